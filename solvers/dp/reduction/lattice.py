"""A bound from divisibility: every (cost, gain) total lies on the lattice that the moves span.

The first lattice point that the LP allows can be far past the LP's own bound. Where each move costs
its gain plus a fee, say, it charges for a whole number of fees.
"""

import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from formulations.validation import Floats
from solvers.dp.reduction.prices import EXACT_TOTALS, Prices, Row
from solvers.jit import summing_kernel

_MOST_COSTS = 2**21
_MOST_BASIS_MOVES = 64


class Lattice(NamedTuple):
    """The whole multiples of (`unit`, `shift`), plus those of (0, `period`)."""

    unit: int
    shift: int
    period: int

    def spanning(self, cost: int, gain: int) -> "Lattice":
        """The least lattice that also holds this point, by Euclid's algorithm on the costs."""
        unit, shift, period = self
        while cost:
            times = unit // cost
            unit, shift, cost, gain = cost, gain, unit - times * cost, shift - times * gain
        period = math.gcd(period, gain)
        return Lattice(unit, shift % period if period else shift, period)


def best_points(row: Row, prices: Prices) -> Iterator[tuple[int, int]]:
    """The (cost, gain) totals that a camouflage could have, best first, while they are near."""
    unit, shift, period = _lattice_of(row)
    gap, units = int(row.gap), math.ceil(prices.bound / unit)
    if period == 0:  # all moves have one gain per cost
        yield from ((units * unit, units * shift) for units in count(-(-gap // shift)))
    while True:
        excess, room = (units * shift - gap) % period, prices.room(units * unit, 0)
        skipped = _costs_to_skip(unit, shift, period, excess, room, prices.per_gain)
        if skipped == _MOST_COSTS:
            return
        units += skipped
        most = gap + math.floor(prices.room(units * unit, 0) / prices.per_gain * (1 + 1e-15))
        for gain in range(most - (most - units * shift) % period, gap - 1, -period):
            yield units * unit, gain
        units += 1


def _lattice_of(row: Row) -> Lattice:
    lattice, move = Lattice(0, 0, 0), 0
    for _ in range(_MOST_BASIS_MOVES):
        lattice = lattice.spanning(int(row.cost[move]), int(row.gain[move]))
        move += 1
        if max(lattice) < EXACT_TOTALS:
            move = _next_outside(row.cost, row.gain, move, *lattice)
        if move == len(row.cost) and max(lattice) < EXACT_TOTALS:
            return lattice
        if move == len(row.cost):
            break
    return Lattice(1, 0, 1)


@summing_kernel
def _next_outside(
    cost: Floats, gain: Floats, start: int, unit: int, shift: int, period: int
) -> int:
    """The first move from `start` on that is not surely on the lattice, or the end."""
    if unit == period == 1:
        return len(cost)
    for move in range(start, len(cost)):
        units = np.floor(cost[move] / unit)
        rest = gain[move] - units * shift
        rest_on_lattice = np.floor(rest / max(period, 1)) * period
        if (units * unit != cost[move]) | (rest != rest_on_lattice) | (-rest > EXACT_TOTALS):
            return move
    return len(cost)


@summing_kernel
def _costs_to_skip(
    unit: int, shift: int, period: int, excess: int, room: float, per_gain: float
) -> int:
    """How many units on a cost has a lattice point that closes the gap and is within the LP."""
    for skipped in range(_MOST_COSTS):
        if per_gain * excess <= (room + skipped * unit) * (1 + 1e-15):
            return skipped
        excess += shift - period * (excess + shift >= period)
    return _MOST_COSTS
