"""What the camouflage solvers return."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from formulations.validation import Floats, Integers
from solvers.status import Status


@dataclass(frozen=True, eq=False)
class Solution:
    """The answer to one camouflage problem.

    `chosen` holds the indices of the moves, ascending, and `cost` is their decimal sum; without a
    camouflage they are empty and infinite. No camouflage costs less than `lower_bound`.
    """

    status: Status
    cost: float = math.inf
    chosen: Integers = field(default_factory=lambda: np.zeros(0, np.int64))
    lower_bound: float = math.inf


def bounded(cost: float, chosen: Sequence[int], lower_bound: float) -> Solution:
    """The best answer that was found, if any, where no other costs less than `lower_bound`."""
    found, is_proved = cost < math.inf, lower_bound >= cost
    status = [[Status.UNKNOWN, Status.INFEASIBLE], [Status.FEASIBLE, Status.OPTIMAL]]
    return Solution(
        status[int(found)][int(is_proved)],
        cost,
        np.array(sorted(chosen), np.int64),
        min(lower_bound, cost),
    )


@dataclass(frozen=True, eq=False)
class BatchSolution:
    """The answers to a batch; `solution[r]` is row r's `Solution`.

    `status`, `cost` and `lower_bound` have shape (n_rows,). Row r chose the moves
    `chosen[offsets[r]:offsets[r + 1]]`.
    """

    status: NDArray[np.str_]
    cost: Floats
    lower_bound: Floats
    chosen: Integers
    offsets: Integers

    @classmethod
    def of(cls, solutions: Sequence[Solution]) -> Self:
        """The batch with these rows."""
        return cls(
            np.array([solution.status.value for solution in solutions], dtype=np.str_),
            np.array([solution.cost for solution in solutions], dtype=np.float64),
            np.array([solution.lower_bound for solution in solutions], dtype=np.float64),
            np.concatenate([np.zeros(0, np.int64), *(solution.chosen for solution in solutions)]),
            np.cumsum([0, *(len(solution.chosen) for solution in solutions)]),
        )

    def rows_with(self, status: Status) -> list[int]:
        rows: list[int] = (self.status == status.value).nonzero()[0].tolist()
        return rows

    def with_rows(self, solutions: dict[int, Solution]) -> "BatchSolution":
        """The batch with these answers, by ascending row, for rows that had chosen no moves."""
        if not solutions:
            return self
        rows, new = list(solutions), BatchSolution.of(list(solutions.values()))
        status, cost, bound = self.status.copy(), self.cost.copy(), self.lower_bound.copy()
        status[rows], cost[rows], bound[rows] = new.status, new.cost, new.lower_bound
        lengths = np.diff(self.offsets)
        lengths[rows] = np.diff(new.offsets)
        chosen = np.insert(self.chosen, self.offsets[rows].repeat(lengths[rows]), new.chosen)
        return BatchSolution(status, cost, bound, chosen, np.append(0, lengths.cumsum()))

    def __len__(self) -> int:
        return len(self.cost)

    def __getitem__(self, row: int) -> Solution:
        row = range(len(self))[row]
        return Solution(
            Status(self.status[row]),
            float(self.cost[row]),
            self.chosen[self.offsets[row] : self.offsets[row + 1]],
            float(self.lower_bound[row]),
        )
