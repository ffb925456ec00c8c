"""An oracle's answer for a batch of rows."""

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

    Row `row[i]` makes the edit numbered `edit[i]`, `times[i]` times.
    """

    status: Values
    cost: Floats
    lower_bound: Floats
    row: Indices
    edit: Indices
    times: Indices

    @classmethod
    def idle(cls, size: int, status: str = Status.OPTIMAL, cost: float = 0.0) -> Self:
        """No edits in any row."""
        none = np.empty(0, np.int64)
        return cls(
            np.full(size, status, "U10"), np.full(size, cost), np.zeros(size), none, none, none
        )

    @classmethod
    def of(cls, answer: Any, row: ArrayLike, edit: ArrayLike, times: ArrayLike = 1) -> Self:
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
        merged = Plan.of(
            self,
            np.concatenate([self.row[kept], *placed]),
            np.concatenate([self.edit[kept], *(plan.edit for plan in plans)]),
            np.concatenate([self.times[kept], *(plan.times for plan in plans)]),
        )
        self.row, self.edit, self.times = merged.row, merged.edit, merged.times

    def withdraw_proof(self, rows: Flags, lower_bound: ArrayLike = 0.0) -> None:
        """Withdraw the proofs of these rows: only `lower_bound` is known to hold."""
        bound = np.minimum(self.lower_bound, lower_bound)
        found = np.isfinite(self.cost)
        self.lower_bound[rows] = bound[rows]
        self.status[rows & found & (self.cost > bound)] = Status.FEASIBLE
        self.status[rows & ~found] = Status.UNKNOWN
