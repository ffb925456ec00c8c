"""The cheapest word edits under an additive score."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from advgame.oracle.edits import WordEdits
from advgame.oracle.plan import Indices, Plan, frontier, rows_of
from advgame.oracle.presence import PresenceSwaps
from advgame.oracle.swaps import CountSwaps
from advgame.scores.words import WordScore
from formulations import CamouflageBatch, Moves
from solvers import solve_batch

# A word that may repeat is offered in lots of 1, 2, 4, ... copies, which make up any number.
_LOT_SIZES = 2 ** np.arange(17)
MAX_COPIES = int(_LOT_SIZES.sum())


class WordOracle:
    """Answers rows of word counts. What all rows share is worked out once, here."""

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
        self._edit = np.append(once, np.repeat(many, len(_LOT_SIZES)))
        self._times = np.append(np.ones_like(once), np.tile(_LOT_SIZES, len(many)))
        feature = np.append(edits.new[once], width + np.arange(len(many) * len(_LOT_SIZES)))
        self._shared = Moves(
            feature, edits.cost[self._edit] * self._times, gain[self._edit] * self._times
        )
        self._first_own_feature = width + len(many) * len(_LOT_SIZES)
        self._horizon = edits.cost[many].min(initial=np.inf) * MAX_COPIES
        self._swaps = (PresenceSwaps if score.presence else CountSwaps)(edits, weight)

    @property
    def usable(self) -> Indices:
        """The edits that a plan can hold."""
        return np.union1d(self._edit, self._swaps.usable)

    def solve(
        self, counts: Any, gap: NDArray[np.float64], budget: ArrayLike, method: str = "dp"
    ) -> Plan:
        """The canonical edits that lower each row's score by `gap`, for less than `budget`.

        `counts` is a CSR matrix of shape (rows, lexicon), with no stored zeros.
        """
        plan, promised = self.relax(counts, gap, budget, method)
        if isinstance(self._swaps, PresenceSwaps) and self._swaps.interact:
            gained = self.gain(counts, plan)
            paid = np.bincount(plan.row, plan.times * self.edits.cost[plan.edit], len(gap))
            kept = np.isclose(gained, promised, 1e-12, 1e-10) & np.isclose(
                paid, plan.cost, 1e-12, 0
            )
            rows = np.flatnonzero(np.isfinite(plan.cost) & ~kept)
            budget = np.broadcast_to(budget, gap.shape)
            plan.update(rows, [self._swaps.settle(counts[[r]], gap[r], budget[r]) for r in rows])
        return plan

    def relax(
        self, counts: Any, gap: NDArray[np.float64], budget: ArrayLike, method: str = "dp"
    ) -> tuple[Plan, NDArray[np.float64]]:
        """A plan that takes edits to be independent, and the gain that it promises each row.

        Edits interact only where words are swapped under a presence model. The promise is then
        optimistic, so the cost is a lower bound and a row found infeasible is infeasible.
        """
        budget = np.broadcast_to(np.asarray(budget, np.float64), gap.shape)
        offer = self._swaps.offer(counts, budget)
        own = Moves(self._first_own_feature + offer.feature, offer.cost, offer.gain)
        batch = CamouflageBatch(gap, budget, self._shared, counts, own, offer.offsets)
        solution = solve_batch(batch, method)
        row, chosen = rows_of(solution.offsets), solution.chosen
        is_own = chosen >= len(self._edit)
        appended, swapped = chosen[~is_own], chosen[is_own] - len(self._edit)
        move, edit, times = offer.expand(swapped)
        plan = Plan.of(
            solution,
            np.append(row[~is_own], row[is_own][move]),
            np.append(self._edit[appended], edit),
            np.append(self._times[appended], times),
        )
        plan.doubt(np.minimum(plan.cost, budget) > self._horizon, self._horizon)
        promised = np.bincount(row[~is_own], self._shared.gain[appended], len(gap))
        return plan, promised + np.bincount(row[is_own], offer.gain[swapped], len(gap))

    def gain(self, counts: Any, plan: Plan) -> NDArray[np.float64]:
        """How far the plan's edits lower each row's score."""
        return self.score(counts) - self.score(self.apply(counts, plan))

    def apply(self, counts: Any, plan: Plan) -> Any:
        """`counts` after the plan's edits."""
        return sparse.csr_array(counts + plan.uses(len(self.edits)) @ self.edits.changes)
