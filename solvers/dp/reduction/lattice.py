"""Divisibility: every (cost, gain) total lies on the lattice that the moves span.

The moves near the break may span a coarser lattice than all do. The others are then *strays*, and a
total off the coarse lattice needs one of them, which gives up much worth.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from formulations.validation import Floats, Integers
from solvers.dp.reduction.core import Mask
from solvers.dp.reduction.prices import EXACT_TOTALS, Row
from solvers.jit import inlined, summing_kernel

_MOST_BASIS_MOVES = 64
# A lattice that is coarser than this is an accident of the few moves that span it.
_MOST_CLASSES = 16
# The square of a period below it fits in 64 bits.
_LONGEST_PERIOD = 2**31
_BLOCK = 64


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


class Lattices(NamedTuple):
    """Those of the moves near the break and of all, and which moves are strays, if any are."""

    near: Lattice
    whole: Lattice
    is_stray: Mask


_ORIGIN, _ALL_POINTS = Lattice(0, 0, 0), Lattice(1, 0, 1)
_NO_STRAYS = np.zeros(0, np.bool_)


def lattices_of(row: Row, near_moves: Integers) -> Lattices:
    near = _spanning(_ORIGIN, row.cost[near_moves], row.gain[near_moves])
    whole = near if near == _ALL_POINTS else _spanning(near, row.cost, row.gain)
    classes = near.unit * near.period // max(whole.unit * whole.period, 1)
    if not 1 < classes <= _MOST_CLASSES or near.period >= _LONGEST_PERIOD:
        return Lattices(whole, whole, _NO_STRAYS)
    is_stray = is_off(*near, row.cost.astype(np.int64), row.gain.astype(np.int64))
    return Lattices(near, whole, is_stray) if is_stray.any() else Lattices(near, near, _NO_STRAYS)


@inlined
def is_off(unit: int, shift: int, period: int, cost: Any, gain: Any) -> Any:
    """Whether whole totals, or arrays of them, are off a lattice that has a period."""
    return (cost % unit != 0) | ((gain - cost // unit % period * shift) % period != 0)


def _spanning(lattice: Lattice, cost: Floats, gain: Floats) -> Lattice:
    """The least lattice that also holds these moves, or a finer one if that is hard to find."""
    move = 0
    for _ in range(_MOST_BASIS_MOVES):
        is_exact = lattice.unit > 0 and max(lattice) < EXACT_TOTALS
        if is_exact:
            move = _next_outside(cost, gain, move, *lattice)
        if move == len(cost):
            return lattice if is_exact else _ALL_POINTS
        lattice, move = lattice.spanning(int(cost[move]), int(gain[move])), move + 1
        if lattice == _ALL_POINTS:
            break
    return _ALL_POINTS


@summing_kernel
def _next_outside(
    cost: Floats, gain: Floats, start: int, unit: int, shift: int, period: int
) -> int:
    """The first move from `start` on that is not surely on the lattice, or the end."""
    # A block without a way out is checked several moves at a time.
    for block in range(start, len(cost), _BLOCK):
        costs, gains = cost[block : block + _BLOCK], gain[block : block + _BLOCK]
        first = _BLOCK
        for move in range(len(costs)):
            units = np.floor(costs[move] / unit)
            rest = gains[move] - units * shift
            on_lattice = np.floor(rest / max(period, 1)) * period
            is_outside = (units * unit != costs[move]) | (rest != on_lattice)
            first = min(first, move if is_outside | (-rest > EXACT_TOTALS) else _BLOCK)
        if first < _BLOCK:
            return block + first
    return len(cost)
