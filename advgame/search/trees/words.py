"""The search of a tree ensemble over word counts.

Where each edit changes one word's count, a word is a column with a price for each state. An edit
that changes two, as a synonym does, ties columns together, and its rows go to HiGHS. So does a
row that would misspell too many words where it could also delete them.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import sparse

from advgame.core.arrays import Flags, Floats, Indices, rows_of
from advgame.core.instances import Instances
from advgame.scores import Model
from advgame.scores.words import WordFeatures
from advgame.search.base import Search
from advgame.search.statement import INTERACTING, UNLISTED_WORDS, Statement, inexact
from advgame.search.trees.counts import CountMoves, count_moves
from advgame.search.trees.forests import ModelForest
from advgame.spaces.plan import Plan
from advgame.spaces.words import WordBatch, WordSpace
from formulations.trees import TreeBatch
from solvers import Status, solve_trees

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
        self.simple = np.flatnonzero(is_simple)
        appends, removals = (
            self.simple[side] for side in (edits.old[self.simple] < 0, edits.old[self.simple] >= 0)
        )
        self.first, self.again = map(self._cheapest, (appends, appends[edits.repeat[appends]]))
        every = edits.every[removals]
        self.removal, self.misspelling = map(self._cheapest, (removals[~every], removals[every]))
        self.misspells = bool(every.any())
        self.is_slow_when_rich = bool(len(self.coupled)) or (self.misspells and not every.all())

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
        """The rows' problems, over the edits that each change one word.

        The cap on misspellings counts only those for which deleting is no alternative.
        """
        search = self.search
        forest, gap = search.model.goal(self.state[rows], gap, self.rounding_error[rows])
        plain, misspelling = self._costs(rows)
        cost, columns = np.minimum(plain, misspelling), search.columns[self.moves.word]
        batch = TreeBatch(forest, self.state[rows], columns, self.moves.to, cost, gap, budget)
        if not search.misspells:
            return batch
        weight = np.isinf(plain) & np.isfinite(cost)
        most = self.batch.most_misspelt_within(rows, budget)
        if self.batch.edits.every.all():  # a budget that the cap can spend prunes far more
            budget = np.minimum(budget, (most + 0.5) * self.batch.edits.cost.max())
        weights, limit = weight[None].astype(np.float64), most[None].astype(np.float64)
        return replace(batch, budget=budget, weight=weights, limit=limit)

    def _costs(self, rows: Indices) -> tuple[Floats, Floats]:
        """By row and move, the cost without misspelling the word, and with it."""
        search, word, low = self.search, self.moves.word, self.moves.low
        _, first, added, removed = self._steps(rows)
        price = np.append(self.batch.edits.cost, np.inf)
        cost = np.where(first >= 0, price[first], 0.0)
        for times, edit in ((added, search.again), (removed, search.removal)):
            cost += times * np.where(times > 0, price[edit[word]], 0)
        # To leave a few occurrences, misspell them all and append those again.
        anew = price[search.misspelling[word]] + low * np.where(low, price[search.again[word]], 0)
        return cost, np.where(removed > 0, anew, np.inf)

    def _steps(self, rows: Indices) -> tuple[Floats, Indices, Floats, Floats]:
        """By row and move: the count, the edit that adds an absent word or -1, and how many
        more copies are added, and removed."""
        counts = self.batch.counts[rows][:, self.search.words].toarray()[:, self.moves.word]
        first = np.where(
            (counts == 0) & (self.moves.low > 0), self.search.first[self.moves.word], -1
        )
        added = np.maximum(self.moves.low - counts, 0) - (first >= 0)
        return counts, first, added, np.maximum(counts - self.moves.high, 0)

    def statement(self, row: int, gap: float, budget: float) -> Statement:
        if self.search.is_slow_when_rich:
            raise inexact(INTERACTING)
        if not self.search.space.complete:
            raise inexact(UNLISTED_WORDS)
        rows = np.array([row])
        problem = self.problems(rows, np.array([gap]), np.array([budget]))
        move = np.flatnonzero(np.isfinite(problem.cost[0]))
        place, edit, times, _ = self._edits_of(rows, np.zeros_like(move), move)
        return Statement(problem, move[place], edit, times)

    def _edits_of(
        self, rows: Indices, row: Indices, move: Indices
    ) -> tuple[Indices, Indices, Indices, Flags]:
        """For each edit of `move[i]` in `rows[row[i]]`: that i, its number and how often it is
        made. Then whether each move misspells."""
        search = self.search
        _, first, added, removed = (each[row, move] for each in self._steps(rows))
        word, misspelt = self.moves.word[move], np.zeros(len(row), np.bool_)
        if search.misspells:
            misspelt = np.greater(*self._costs(rows))[row, move]
        added, removed = np.where(misspelt, [self.moves.low[move], misspelt], [added, removed])
        removal = np.where(misspelt, search.misspelling[word], search.removal[word])
        edit = np.concatenate([first, search.again[word], removal])
        times = np.concatenate([1.0 * (first >= 0), added, removed])
        place, made = np.tile(np.arange(len(move)), 3), times > 0
        return place[made], edit[made].astype(np.int64), times[made].astype(np.int64), misspelt

    def _solve(self, rows: Indices, gap: Floats, budget: Floats) -> Plan:
        search, problems = self.search, self.problems(rows, gap, budget)
        solution = solve_trees(problems, search.method)
        row, move = rows_of(solution.offsets), solution.chosen
        place, edit, times, misspelt = self._edits_of(rows, row, move)
        plan = Plan.of(solution, row[place], edit, times)
        most = problems.limit[0] if search.misspells else np.zeros(len(rows))
        broken = np.bincount(row[misspelt], minlength=len(rows)) > most
        if len(search.coupled) or broken.any():
            self._settle(rows, problems, plan, most, broken)
        return plan

    def _settle(
        self, rows: Indices, problems: TreeBatch, plan: Plan, most: Floats, broken: Flags
    ) -> None:
        """Improve the plan where a row can make an edit that changes several words, and replace
        it where it has `broken` the cap of `most` misspellings."""
        from advgame.search.trees.swaps import settle  # it loads PuLP, which is slow

        again = np.flatnonzero(broken)
        plan.update(again, [Plan.idle(len(again), Status.UNKNOWN, np.inf)])
        search, edits, cap = self.search, self.batch.edits, np.minimum(plan.cost, problems.budget)
        bound = np.full(len(rows), np.inf)
        cheapest = edits.cost[search.coupled].min(initial=np.inf)
        for r in np.flatnonzero(broken | (cap > cheapest)).tolist():
            counts = self.batch.counts[rows[r : r + 1]].toarray()[0]
            if broken[r] or np.append(counts, 1)[edits.old[search.coupled]].any():
                problem = replace(problems.take(slice(r, r + 1)), budget=cap[r : r + 1])
                found = settle(
                    problem, self.moves, edits, search.changes, counts, search.words, int(most[r])
                )
                bound[r] = found.lower_bound[0]
                if broken[r] or np.isfinite(found.cost[0]):
                    plan.update(np.array([r]), [found])
        plan.withdraw_proof(np.minimum(plan.cost, problems.budget) > bound, bound)
