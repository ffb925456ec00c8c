"""The (cost, gain) totals that a camouflage could have: lattice points that the LP allows.

The first can be far past the LP's own bound. Where each move costs its gain plus a fee, say, it
charges for a whole number of fees.
"""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from solvers.dp.reduction.lattice import Lattice, Lattices
from solvers.dp.reduction.prices import Prices, Row
from solvers.jit import summing_kernel

type Point = tuple[int, int]

_MOST_COSTS = 2**21


def best_points(row: Row, prices: Prices, lattices: Lattices) -> Iterator[Point]:
    """The totals that a camouflage could have, best first, while they are near."""
    near, whole, is_stray = lattices
    if not len(is_stray):
        return _points(row, prices, whole)
    in_base = is_stray & (prices.worth > 0)
    base = int(row.cost @ in_base), int(row.gain @ in_base)
    toll = float(np.abs(prices.worth[is_stray]).min())
    with_a_stray = prices._replace(bound=prices.bound + toll)
    return _merged([_points(row, prices, near, base), _points(row, with_a_stray, whole)])


def _merged(sources: list[Iterator[Point]]) -> Iterator[Point]:
    """Best first, until one source ends: what it would have listed next is not known."""
    heads = [next(source, None) for source in sources]
    while len(points := [head for head in heads if head]) == len(sources):
        yield (best := min(points, key=lambda point: (point[0], -point[1])))
        pairs = zip(sources, points, strict=True)
        heads = [next(source, None) if point == best else point for source, point in pairs]


def _points(row: Row, prices: Prices, lattice: Lattice, origin: Point = (0, 0)) -> Iterator[Point]:
    """Those of the lattice, moved to `origin`."""
    unit, shift, period = lattice
    gap, units = int(row.gap), -((origin[0] - math.ceil(prices.bound)) // unit)
    if period == 0:  # all moves have one gain per cost
        yield from ((units * unit, units * shift) for units in count(-(-gap // shift)))
    while True:
        excess = (origin[1] + units * shift - gap) % period
        room = prices.room(origin[0] + units * unit, 0)
        skipped = _costs_to_skip(unit, shift, period, excess, room, prices.per_gain)
        if skipped == _MOST_COSTS:
            return
        units += skipped
        cost = origin[0] + units * unit
        most = gap + math.floor(prices.room(cost, 0) / prices.per_gain * (1 + 1e-15))
        for gain in range(most - (most - origin[1] - units * shift) % period, gap - 1, -period):
            yield cost, gain
        units += 1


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
