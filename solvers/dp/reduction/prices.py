"""LP prices, found by partial sorting (Balas and Zemel, 1980).

At any prices a move is *worth* its gain and its place in the count, less its cost. The *base* takes
the moves of positive worth. A camouflage costs the prices' `bound`, plus the size of the worth of
each move where it differs from the base, plus the price of its gain beyond the gap.
"""

from typing import NamedTuple

import numpy as np

from formulations.validation import Floats, Integers
from solvers.jit import summing_kernel

# Of the sizes that enter a sum; several times what floats can lose.
_ROUNDING = 2e-15
# Below it a total is exact as a float, and as a decimal of 15 digits.
EXACT_TOTALS = 1e15


class Row(NamedTuple):
    """Whole numbers that pass `is_whole_row`, in the order of their features."""

    cost: Floats
    gain: Floats
    gap: float


class Prices(NamedTuple):
    per_gain: float
    per_move: float
    worth: Floats
    bound: float
    """Lowered by all that rounding could have added to it, or to any moves' worth."""

    def room(self, cost: float, excess_gain: float) -> float:
        """How much worth a camouflage with this cost and gain beyond the gap can give up."""
        return cost - self.bound - self.per_gain * excess_gain


@summing_kernel
def is_whole_row(feature: Integers, cost: Floats, gain: Floats, gap: float) -> bool:
    """Whether features ascend, numbers are whole and positive, and all moves close the gap."""
    faults, total_cost, total_gain = 0, 0.0, 0.0
    for move in range(len(cost)):
        faults += (cost[move] != np.floor(cost[move])) | (gain[move] != np.floor(gain[move]))
        faults += min(cost[move], gain[move]) < 1
        total_cost, total_gain = total_cost + cost[move], total_gain + gain[move]
    for move in range(len(cost) - 1):
        faults += feature[move] >= feature[move + 1]
    return faults == 0 and 0 < gap <= total_gain and max(total_cost, total_gain) < EXACT_TOTALS


def lp_prices(row: Row) -> Prices:
    """The prices that are optimal when a move may be taken in part."""
    return prices_at(row, _break_rate(*row), 0.0, 0)


def prices_at(row: Row, per_gain: float, per_move: float, moves: int) -> Prices:
    """Prices that hold for the camouflages of this many moves, or for all if `per_move` is 0."""
    worth, bound = _price(*row, per_gain, per_move, moves)
    return Prices(per_gain, per_move, worth, bound)


@summing_kernel
def _price(
    cost: Floats, gain: Floats, gap: float, per_gain: float, per_move: float, moves: int
) -> tuple[Floats, float]:
    worth = np.empty(len(cost))
    spent = gained = taken = size = 0.0
    for move in range(len(cost)):
        worth[move] = per_gain * gain[move] + per_move - cost[move]
        is_taken = worth[move] > 0
        spent += is_taken * cost[move]
        gained += is_taken * gain[move]
        taken += is_taken
        size += per_gain * gain[move] + abs(per_move) + cost[move]
    bound = spent + per_gain * (gap - gained) + per_move * (moves - taken)
    return worth, bound - _ROUNDING * size


@summing_kernel
def _break_rate(cost: Floats, gain: Floats, gap: float) -> float:
    """The cost per gain at which the moves up to it first close the gap."""
    count, draw = len(cost), 1
    rates, gains = np.empty(count), np.empty(count)
    for move in range(count):
        rates[move], gains[move] = cost[move] / gain[move], gain[move]
    while True:
        draw = draw * 48271 % 2147483647  # a pivot that no order of the moves can spoil
        pivot = rates[draw * count >> 31]
        below = equal = 0.0
        for index in range(count):
            below += gains[index] * (rates[index] < pivot)
            equal += gains[index] * (rates[index] == pivot)
        if below < gap <= below + equal:
            return float(pivot)
        side = 1.0 if below < gap else -1.0
        gap -= (below + equal) * (below < gap)
        kept = 0
        for index in range(count):
            rate = rates[index]
            rates[np.uint64(kept)], gains[np.uint64(kept)] = rate, gains[index]
            kept += side * rate > side * pivot
        count = kept
