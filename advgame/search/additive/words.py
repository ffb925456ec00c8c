"""The cheapest word edits under an additive score."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from advgame.core.arrays import Floats, Indices, rows_of
from advgame.scores import Model
from advgame.scores.words import WordScore
from advgame.search.additive.branching import branch_and_bound, delivers
from advgame.search.additive.misspelling import Misspellings
from advgame.search.additive.presence import ANY, PresenceSwaps, Tweaks
from advgame.search.additive.swaps import CountSwaps, Offer
from advgame.search.lots import LOT_SIZES, MAX_COPIES
from advgame.search.statement import INTERACTING, Statement, inexact
from advgame.search.words import WordSearch
from advgame.spaces.edits import WordEdits
from advgame.spaces.plan import Plan
from advgame.spaces.words import WordBatch, WordSpace
from formulations import CamouflageBatch, Moves
from solvers import EXACT_METHODS, solve_batch
from solvers.dominance import frontier


class AdditiveWordSearch(WordSearch):
    name, reason = "additive", "the score is a sum of one term per word"

    def __init__(self, target: Model, space: WordSpace, method: str, weights: WordScore) -> None:
        super().__init__(target, space, method, weights)
        self.oracle = WordOracle(weights, space.edits)
        self.is_slow_when_rich = self.oracle.may_need_highs

    def score(self, counts: sparse.csr_array) -> Floats:
        return self.oracle.score(counts)

    def solve(self, batch: WordBatch, rows: Indices, gap: Floats, budget: Floats) -> Plan:
        most = batch.most_misspelt_within(rows, budget) if batch.edits.every.any() else None
        return self.oracle.solve(batch.counts[rows], gap, budget, self.method, most)

    def statement(self, batch: WordBatch, rows: Indices, gap: Floats, budget: Floats) -> Statement:
        most = batch.most_misspelt_within(rows, budget)
        return self.oracle.statement(batch.counts[rows], gap, budget, most)


class WordOracle:
    """Finds the cheapest `edits` for rows of word counts, under the additive `score`."""

    def __init__(self, score: WordScore, edits: WordEdits) -> None:
        self.edits = edits
        self.score = score.padded(len(edits.lexicon))
        weight, width = self.score.weight, len(edits.lexicon)
        # Under presence a phrase may find its harmful words there already, so count on that.
        gain = -(edits.written @ (np.minimum(weight, 0) if score.presence else weight))
        helps = (edits.old < 0) & (gain > 0)
        repeats = edits.repeat & (not score.presence)
        once, many = np.flatnonzero(helps & ~repeats), np.flatnonzero(helps & repeats)
        many = many[frontier(np.zeros(len(many)), edits.cost[many], gain[many])]
        self._edit = np.append(once, np.repeat(many, len(LOT_SIZES)))
        self._times = np.append(np.ones_like(once), np.tile(LOT_SIZES, len(many)))
        feature = np.append(edits.new[once], width + np.arange(len(many) * len(LOT_SIZES)))
        self._shared = Moves(
            feature, edits.cost[self._edit] * self._times, gain[self._edit] * self._times
        )
        self._first_own_feature = width + len(many) * len(LOT_SIZES)
        self._horizon = edits.cost[many].min(initial=np.inf) * MAX_COPIES
        self._swaps = (PresenceSwaps if score.presence else CountSwaps)(edits, weight)
        self._misspellings = Misspellings(edits, self.score, self._swaps.usable)

    @property
    def usable(self) -> Indices:
        """The edits that a plan can hold."""
        return np.union1d(self._edit, np.append(self._swaps.usable, self._misspellings.usable))

    @property
    def may_need_highs(self) -> bool:
        """Whether edits interact, so that `solve` may have to settle rows one at a time."""
        interact = isinstance(self._swaps, PresenceSwaps) and self._swaps.interact
        return interact or self._misspellings.may_break_rules

    def solve(
        self,
        counts: Any,
        gap: Floats,
        budget: ArrayLike,
        method: str = "dp",
        most: Indices | None = None,
    ) -> Plan:
        """The canonical edits that lower each row's score by `gap`, for less than `budget`.

        `counts` is a CSR matrix of shape (rows, lexicon), with no stored zeros. Row r misspells
        at most `most[r]` words; without `most`, any number.
        """
        plan, promised = self.relax(counts, gap, budget, method, most=most)
        if not self.may_need_highs:
            return plan
        kept = delivers(plan, promised, self.gain(counts, plan), self.edits)
        kept &= ~self._misspellings.breaks_rules(plan, most)
        rows = np.flatnonzero(np.isfinite(plan.cost) & ~kept)
        counts, gap, budget = counts[rows], gap[rows], np.broadcast_to(budget, gap.shape)[rows]
        exact = method if method in EXACT_METHODS else "dp"

        def relax(at: Indices, extra_gap: Any, tweaks: Tweaks) -> tuple[Plan, Any, Any]:
            chosen = counts[at]
            relaxed, promised = self.relax(chosen, gap[at] + extra_gap, budget[at], exact, tweaks)
            return relaxed, promised, self.gain(chosen, relaxed)

        words, occurrences = counts.indices.tolist(), counts.data.astype(np.int64).tolist()
        row_counts = [
            dict(zip(words[a:b], occurrences[a:b], strict=True)) for a, b in pairwise(counts.indptr)
        ]
        found: list[Plan | None] = [None] * len(rows)
        if not len(self._misspellings.usable):  # branching knows nothing of their rules
            found = branch_and_bound(relax, row_counts, self.edits, self.score.weight)
        caps = (np.diff(counts.indptr) if most is None else most[rows]).tolist()
        settled = [
            found[i] or self._settle(counts[[i]], row_counts[i], gap[i], budget[i], caps[i])
            for i in range(len(rows))
        ]
        plan.update(rows, settled)
        return plan

    def statement(self, counts: Any, gap: Floats, budget: Floats, most: Indices) -> Statement:
        """The problem of the one row of `counts`."""
        if self.may_need_highs:
            raise inexact(INTERACTING)
        if budget[0] > self._horizon:
            raise inexact(f"the reward pays for over {MAX_COPIES:,} copies of a word; lower it")
        offer = self._offer(counts, budget, (), most)
        problem, numbers = self._batch(counts, gap, budget, offer).problem(0)
        return Statement(problem, *self._edits_of(numbers, offer))

    def _settle(
        self, counts: Any, occurrences: dict[int, int], gap: float, budget: float, most: int
    ) -> Plan:
        from advgame.search.additive import settling  # it loads PuLP, which is slow

        edits, budgets = self.edits, np.array([budget])
        if self.score.presence:
            return settling.settle(edits, self.score.weight, occurrences, gap, budget, most)
        offer = self._offer(counts, budgets, (), np.array([most]))
        found = settling.settle_counts(edits, self._shared, offer, occurrences, gap, budget, most)
        return self._plan(found, np.zeros_like(found.chosen), offer, budgets)[0]

    def relax(
        self,
        counts: Any,
        gap: Floats,
        budget: ArrayLike,
        method: str = "dp",
        tweaks: Tweaks = (),
        most: Indices | None = None,
    ) -> tuple[Plan, Floats]:
        """A plan that takes edits to be independent, and the gain that it promises each row.

        Edits interact only where words are swapped under a presence model, or compete with
        misspellings. The plan is then optimistic, so its cost is a lower bound and a row found
        infeasible is infeasible.
        """
        budget = np.broadcast_to(np.asarray(budget, np.float64), gap.shape)
        offer = self._offer(counts, budget, tweaks, most)
        # A word whose gain a tweak has settled cannot also be appended for a gain.
        settled = [(r, t.new) for r, row in enumerate(tweaks) for t in row if t.old == ANY]
        if settled and len(self._edit):
            cells = tuple(np.array(settled).T)
            counts = counts + sparse.csr_array((np.ones(len(settled)), cells), counts.shape)
        solution = solve_batch(self._batch(counts, gap, budget, offer), method)
        return self._plan(solution, rows_of(solution.offsets), offer, budget)

    def _batch(self, counts: Any, gap: Floats, budget: Floats, offer: Offer) -> CamouflageBatch:
        own = Moves(self._first_own_feature + offer.feature, offer.cost, offer.gain)
        return CamouflageBatch(gap, budget, self._shared, counts, own, offer.offsets)

    def _edits_of(self, moves: Indices, offer: Offer) -> tuple[Indices, Indices, Indices]:
        """For each edit of `moves`: its place in `moves`, its number and how often it is made."""
        is_own = moves >= len(self._edit)
        place, edit, times = offer.expand(moves[is_own] - len(self._edit))
        return (
            np.append(np.flatnonzero(~is_own), np.flatnonzero(is_own)[place]),
            np.append(self._edit[moves[~is_own]], edit),
            np.append(self._times[moves[~is_own]], times),
        )

    def _offer(self, counts: Any, budget: Floats, tweaks: Tweaks, most: Indices | None) -> Offer:
        return self._misspellings.added_to(self._swaps.offer(counts, budget, tweaks), counts, most)

    def _plan(
        self, solution: Any, row: Indices, offer: Offer, budget: Floats
    ) -> tuple[Plan, Floats]:
        """The edits and the gain of the moves that `solution` has chosen, each in its `row`."""
        chosen = solution.chosen
        is_own = chosen >= len(self._edit)
        appended, swapped = chosen[~is_own], chosen[is_own] - len(self._edit)
        place, edit, times = self._edits_of(chosen, offer)
        plan = Plan.of(solution, row[place], edit, times)
        plan.withdraw_proof(np.minimum(plan.cost, budget) > self._horizon, self._horizon)
        promised = np.bincount(row[~is_own], self._shared.gain[appended], len(budget))
        return plan, promised + np.bincount(row[is_own], offer.gain[swapped], len(budget))

    def gain(self, counts: Any, plan: Plan) -> Floats:
        """How far the plan's edits lower each row's score."""
        return self.score(counts) - self.score(self.edits.applied(counts, plan))
