"""The moves that are left to the dynamic program once the others are fixed."""

import math
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from formulations import CamouflageProblem
from formulations.validation import Floats, Integers
from solvers.dp.reduction.prices import Prices, Row
from solvers.jit import summing_kernel

type Mask = NDArray[np.bool_]


class Attempt(Protocol):
    def __call__(self, core: CamouflageProblem, is_patient: bool) -> Integers | None:
        """The canonical moves, or None if there are none. It may give up with `TooHard`."""


class TooHard(Exception):
    """An attempt was given up, and proves nothing."""


class Pick(NamedTuple):
    """Moves of a row, and their totals."""

    is_taken: Mask
    cost: float
    gain: float

    def precedes(self, other: "Pick | None") -> bool:
        """Whether it comes first in the canonical order."""
        if other is None or (self.cost, self.gain) != (other.cost, other.gain):
            return other is None or (self.cost, -self.gain) < (other.cost, -other.gain)
        return self.is_taken.tobytes() > other.is_taken.tobytes()


class Core(NamedTuple):
    fixed: Pick
    free: Integers

    def problem(self, row: Row, gap: float, budget: float = math.inf) -> CamouflageProblem:
        """Raise the row's gain to `gap` with free moves that cost less than `budget`."""
        free, gap = self.free, gap - self.fixed.gain
        return CamouflageProblem.unchecked(free, row.cost[free], row.gain[free], gap, budget)

    def completed(self, row: Row, chosen: Integers) -> Pick:
        """The fixed moves, and those that were `chosen` in the core's problem."""
        moves, (is_taken, cost, gain) = self.free[chosen], self.fixed
        is_taken = is_taken.copy()
        is_taken[moves] = True
        # A few whole numbers add up faster in Python than in numpy.
        return Pick(
            is_taken, sum(row.cost[moves].tolist(), cost), sum(row.gain[moves].tolist(), gain)
        )


def core_within(row: Row, prices: Prices, room: float) -> Core:
    """Fix every move that no camouflage with this much room can change."""
    is_taken, cost, gain, is_free = _fix(row.cost, row.gain, prices.worth, room)
    return Core(Pick(is_taken, cost, gain), is_free.nonzero()[0])


def room_for(prices: Prices, moves: int) -> float:
    """The least room that frees this many moves."""
    sizes, rank = np.abs(prices.worth), min(moves, len(prices.worth)) - 1
    sizes.partition(rank)
    return float(sizes[rank])


def room_to_rival(row: Row, prices: Prices, best: Pick) -> float:
    """The most room of any camouflage that is as good as `best`."""
    return max(prices.room(best.cost - 1, 0), prices.room(best.cost, best.gain - row.gap))


@summing_kernel
def _fix(cost: Floats, gain: Floats, worth: Floats, room: float) -> tuple[Mask, float, float, Mask]:
    is_taken, is_free = np.empty(len(cost), np.bool_), np.empty(len(cost), np.bool_)
    spent = gained = 0.0
    for move in range(len(cost)):
        is_taken[move], is_free[move] = worth[move] > room, abs(worth[move]) <= room
        spent += cost[move] * (worth[move] > room)
        gained += gain[move] * (worth[move] > room)
    return is_taken, spent, gained, is_free
