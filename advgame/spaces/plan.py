"""A search's answer for a batch of rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from advgame.core.arrays import Flags, Floats, Indices, Values
from solvers import Status


@dataclass
class Plan:
    """Per row, `status`, `cost` (inf if none) and `lower_bound`; and the edits, sorted by row.

    Row `row[i]` makes the edit numbered `edit[i]`, `times[i]` times. An edit to a
    range of numbers sets `number[i]`, which is otherwise NaN.
    """

    status: Values
    cost: Floats
    lower_bound: Floats
    row: Indices
    edit: Indices
    times: Indices
    number: Floats

    @classmethod
    def idle(cls, size: int, status: str = Status.OPTIMAL, cost: float = 0.0) -> Self:
        """No edits in any row."""
        none = np.empty(0, np.int64)
        status_and_costs = np.full(size, status, "U10"), np.full(size, cost), np.zeros(size)
        return cls(*status_and_costs, none, none, none, np.empty(0))

    @classmethod
    def of(
        cls,
        answer: Any,
        row: ArrayLike,
        edit: ArrayLike,
        times: ArrayLike = 1,
        number: ArrayLike = np.nan,
    ) -> Self:
        """The status, cost and bound of a solver's `answer`, with these edits in any order."""
        row, edit = np.asarray(row, np.int64), np.asarray(edit, np.int64)
        order = np.argsort(row, kind="stable")
        return cls(
            np.array(answer.status, "U10", ndmin=1),
            np.array(answer.cost, np.float64, ndmin=1),
            np.array(answer.lower_bound, np.float64, ndmin=1),
            row[order],
            edit[order],
            np.broadcast_to(times, row.shape).astype(np.int64)[order],
            np.broadcast_to(number, row.shape).astype(np.float64)[order],
        )

    def uses(self, edits: int) -> Any:
        """How often each row makes each edit, as a CSR matrix of shape (rows, edits)."""
        return sparse.csr_array((self.times, (self.row, self.edit)), (len(self.cost), edits))

    def update(self, rows: Values, plans: "list[Plan]") -> None:
        """Replace the answers at `rows` by those of `plans`, taken one after another."""
        if not plans:
            return
        for name in ("status", "cost", "lower_bound"):
            getattr(self, name)[rows] = np.concatenate([getattr(plan, name) for plan in plans])
        kept = ~np.isin(self.row, rows)
        firsts = np.cumsum([0] + [len(plan.cost) for plan in plans])
        placed = [rows[first + plan.row] for first, plan in zip(firsts, plans, strict=False)]
        edits = (
            np.concatenate([getattr(self, name)[kept], *(getattr(plan, name) for plan in plans)])
            for name in ("edit", "times", "number")
        )
        vars(self).update(vars(Plan.of(self, np.concatenate([self.row[kept], *placed]), *edits)))

    def improve(self, rows: Indices, other: "Plan") -> None:
        """Replace the answers at `rows` by `other`'s, where those cost no more."""
        is_better = other.cost <= self.cost[rows]
        kept, place = is_better[other.row], np.cumsum(is_better) - 1
        edits = place[other.row[kept]], other.edit[kept], other.times[kept], other.number[kept]
        status, cost, bound = other.status, other.cost, other.lower_bound
        better = Plan(status[is_better], cost[is_better], bound[is_better], *edits)
        self.update(rows[is_better], [better])

    def withdraw_proof(self, rows: Flags, lower_bound: ArrayLike = 0.0) -> None:
        """Withdraw the proofs of these rows: only `lower_bound` is known to hold."""
        bound = np.minimum(self.lower_bound, lower_bound)
        found = np.isfinite(self.cost)
        self.lower_bound[rows] = bound[rows]
        self.status[rows & found & (self.cost > bound)] = Status.FEASIBLE
        self.status[rows & ~found] = Status.UNKNOWN
