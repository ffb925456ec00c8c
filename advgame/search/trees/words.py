"""The search of a tree ensemble over word counts.

Where each edit changes one word's count, a word is a column with a price for each state. An edit
that changes two, as a synonym does, ties columns together, and its rows go to HiGHS.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from advgame.core.arrays import Floats, Indices, rows_of
from advgame.core.instances import Instances
from advgame.scores import Model
from advgame.scores.words import WordFeatures
from advgame.search.base import Search
from advgame.search.trees.counts import CountMoves, count_moves
from advgame.search.trees.forests import ModelForest
from advgame.spaces.plan import Plan
from advgame.spaces.words import WordBatch, WordSpace
from formulations.trees import TreeBatch
from solvers import solve_trees

_COSTS_AT_ONCE = 2_000_000


class TreeWordSearch(Search[WordSpace]):
    """`words` are those that a tree splits on, and `columns` their places in the forest."""

    name, reason = "trees", "the score is a sum over trees"

    def __init__(self, target: Model, space: WordSpace, method: str, reading: WordFeatures) -> None:
        super().__init__(target, space, method)
        self.model, self._reading, edits = ModelForest(target), reading, space.edits
        self.words = np.flatnonzero(np.isin(reading.feature, self.model.features))
        self.columns = np.searchsorted(self.model.features, reading.feature[self.words])
        self.changes = sparse.csr_array(edits.changes[:, self.words])
        touched, net = np.diff(self.changes.indptr), self.changes.sum(axis=1)
        is_simple = (touched == 1) & (net == np.where(edits.old < 0, 1, -1))
        is_simple &= (edits.old >= 0) | ~edits.writes_phrase
        self.coupled = np.flatnonzero((touched > 0) & ~is_simple)
        self.is_slow_when_rich = bool(len(self.coupled))
        self.simple = np.flatnonzero(is_simple)
        appends, removals = (
            self.simple[side] for side in (edits.old[self.simple] < 0, edits.old[self.simple] >= 0)
        )
        self.first, self.again, self.removal = (
            self._cheapest(each) for each in (appends, appends[edits.repeat[appends]], removals)
        )

    def on(self, space: WordSpace) -> Self:
        return type(self)(self.target, space, self.method, self._reading)

    def read(self, instances: Instances) -> "ScoredTreeWords":
        batch, (state, score, error) = self.space.read(instances), self.model.read(instances)
        moves = count_moves(self.model.trees, self._reading, self.words, instances)
        return ScoredTreeWords(self, batch, state, score, error, moves)

    def _cheapest(self, edits: Indices) -> Indices:
        """For each word, the cheapest of these simple edits that changes it, or -1."""
        best, edits = np.full(len(self.words), -1), edits[np.argsort(-self.space.edits.cost[edits])]
        best[self.changes[edits].indices] = edits
        return best


@dataclass(frozen=True)
class ScoredTreeWords:
    search: TreeWordSearch
    batch: WordBatch
    state: Indices
    score: Floats
    rounding_error: Floats
    moves: CountMoves

    def solve(self, rows: Indices, gap: Floats, budget: Floats) -> Plan:
        size, plan = max(1, _COSTS_AT_ONCE // max(len(self.moves.word), 1)), Plan.idle(len(rows))
        blocks = (slice(start, start + size) for start in range(0, len(rows), size))
        plan.update(np.arange(len(rows)), [self._solve(rows[b], gap[b], budget[b]) for b in blocks])
        plan.withdraw_proof(np.full(len(rows), not self.search.space.complete))
        return plan

    def score_after(self, plan: Plan, edited: Instances) -> Floats:
        return self.search.target(edited)

    def problems(self, rows: Indices, gap: Floats, budget: Floats) -> TreeBatch:
        """The rows' problems, over the edits that each change one word."""
        search, edits = self.search, self.batch.edits
        forest, gap = search.model.goal(self.state[rows], gap, self.rounding_error[rows])
        _, first, added, removed = self._steps(rows)
        price = np.append(edits.cost, np.inf)
        cost = np.where(first >= 0, price[first], 0.0)
        for times, edit in ((added, search.again), (removed, search.removal)):
            cost += times * np.where(times > 0, price[edit[self.moves.word]], 0)
        columns = search.columns[self.moves.word]
        return TreeBatch(forest, self.state[rows], columns, self.moves.to, cost, gap, budget)

    def _steps(self, rows: Indices) -> tuple[Floats, Indices, Floats, Floats]:
        """By row and move: the count, the edit that adds an absent word or -1, and how many
        more copies are added, and removed."""
        counts = self.batch.counts[rows][:, self.search.words].toarray()[:, self.moves.word]
        first = np.where(
            (counts == 0) & (self.moves.low > 0), self.search.first[self.moves.word], -1
        )
        added = np.maximum(self.moves.low - counts, 0) - (first >= 0)
        return counts, first, added, np.maximum(counts - self.moves.high, 0)

    def _solve(self, rows: Indices, gap: Floats, budget: Floats) -> Plan:
        search, problems = self.search, self.problems(rows, gap, budget)
        solution = solve_trees(problems, search.method)
        row, move = rows_of(solution.offsets), solution.chosen
        _, first, added, removed = (each[row, move] for each in self._steps(rows))
        edit = np.concatenate(
            [first, search.again[self.moves.word[move]], search.removal[self.moves.word[move]]]
        )
        times = np.concatenate([1.0 * (first >= 0), added, removed])
        plan = Plan.of(solution, np.tile(row, 3)[times > 0], edit[times > 0], times[times > 0])
        if len(search.coupled):
            self._settle(rows, problems, plan)
        return plan

    def _settle(self, rows: Indices, problems: TreeBatch, plan: Plan) -> None:
        """Improve the plan where a row can make an edit that changes several words."""
        from advgame.search.trees.swaps import settle  # it loads PuLP, which is slow

        search, edits, cap = self.search, self.batch.edits, np.minimum(plan.cost, problems.budget)
        bound = np.full(len(rows), np.inf)
        for r in np.flatnonzero(cap > edits.cost[search.coupled].min()).tolist():
            counts = self.batch.counts[rows[r : r + 1]].toarray()[0]
            if np.append(counts, 1)[edits.old[search.coupled]].any():
                problem = replace(problems.take(slice(r, r + 1)), budget=cap[r : r + 1])
                found = settle(problem, self.moves, edits, search.changes, counts, search.words)
                bound[r] = found.lower_bound[0]
                if np.isfinite(found.cost[0]):
                    plan.update(np.array([r]), [found])
        plan.withdraw_proof(np.minimum(plan.cost, problems.budget) > bound, bound)
