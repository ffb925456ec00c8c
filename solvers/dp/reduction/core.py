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
        return Pick(*_complete(row.cost, row.gain, *self.fixed, self.free[chosen]))


def core_within(row: Row, prices: Prices, room: float) -> Core:
    """Fix every move that no camouflage with this much room can change."""
    is_taken, cost, gain, free = _fix(row.cost, row.gain, prices.worth, room)
    return Core(Pick(is_taken, cost, gain), free)


def room_for(prices: Prices, moves: int) -> float:
    """The least room that frees this many moves."""
    sizes, rank = np.abs(prices.worth), min(moves, len(prices.worth)) - 1
    sizes.partition(rank)
    return float(sizes[rank])


def room_to_rival(row: Row, prices: Prices, best: Pick) -> float:
    """The most room of any camouflage that is as good as `best`."""
    return max(prices.room(best.cost - 1, 0), prices.room(best.cost, best.gain - row.gap))


@summing_kernel
def _fix(
    cost: Floats, gain: Floats, worth: Floats, room: float
) -> tuple[Mask, float, float, Integers]:
    is_taken, spent, gained, count = np.empty(len(cost), np.bool_), 0.0, 0.0, 0
    for move in range(len(cost)):
        is_taken[move] = worth[move] > room
        spent += cost[move] * (worth[move] > room)
        gained += gain[move] * (worth[move] > room)
        count += abs(worth[move]) <= room
    free, count = np.empty(count + 1, np.int64), 0
    for move in range(len(cost)):
        free[np.uint64(count)] = move
        count += abs(worth[move]) <= room
    return is_taken, spent, gained, free[:count]


@summing_kernel
def _complete(
    cost: Floats, gain: Floats, is_fixed: Mask, spent: float, gained: float, moves: Integers
) -> tuple[Mask, float, float]:
    is_taken = is_fixed.copy()
    for move in moves:
        is_taken[move] = True
        spent, gained = spent + cost[move], gained + gain[move]
    return is_taken, spent, gained
