"""The inner loops of `Exposure.gain`, with gains and prices in units of the temperature.

Row r holds `count[e]` of group `group[e]`, for e from `offsets[r]` to `offsets[r + 1]`. Group g's
moves run from `firsts[g]` to `firsts[g + 1]`. Its `level[g, p]` is the log-sum-exp of 0 and each
move's surplus, `gain - prices[p] * cost`.
"""

import math

import numpy as np

from advgame.core.arrays import Floats, Indices, Values
from solvers.jit import inlined, kernel

# The indices are unsigned, which spares numba a check for negative ones.
type Holds = tuple[Values, Values, Floats]
type Moves = tuple[Indices, Floats, Floats]

# A move this many temperatures behind the best has no share, and most are.
_FAR = 25.0


@kernel
def find_bounds(
    holds: Holds,
    moves: Moves,
    prices: Floats,
    budget: Floats,
    level: Floats,
    best: Indices,
    bound: Floats,
) -> None:
    """Move each row's `best` price downhill to its lowest `bound`, which is convex in the price.

    Only the levels on the way are worked out; the others stay NaN, as they are given. A row
    whose `best` is negative starts where the one before it ended.
    """
    p = 0
    for row in range(len(budget)):
        p = p if best[row] < 0 else best[row]
        low, high, stride = 0, len(prices) - 1, 1
        while True:
            under, here, over = _bounds_around(holds, prices, level, row, budget[row], p)
            if math.isnan(under + here + over):
                _fill_around(holds, moves, prices, level, row, p)
                under, here, over = _bounds_around(holds, prices, level, row, budget[row], p)
            if over < here and p < high:
                low = p + 1
                p = min(p + stride, (low + high) // 2)
            elif under < here and p > low:
                high = p - 1
                p = max(p - stride, (low + high) // 2)
            else:
                break
            stride *= 2
        bound[row], best[row] = here, p


@kernel
def add_uses(
    holds: Holds,
    moves: Moves,
    prices: Floats,
    pull: Floats,
    level: Floats,
    best: Indices,
    uses: Floats,
    due: Floats,
) -> None:
    """Add the gradient in the gains to `uses`, given that in the bounds. `due` is and stays 0."""
    (offsets, group, count), (firsts, gain, cost) = holds, moves
    for row in range(len(pull)):
        p, share = np.uint64(best[row]), pull[row]
        for e in range(offsets[row], offsets[row + 1]):
            due[group[e], p] += share * count[e]
    for g in range(len(due)):
        for k, price in enumerate(prices):
            if due[g, k] != 0:
                for m in range(firsts[g], firsts[g + 1]):
                    uses[m] += due[g, k] * _odds(gain[m] - price * cost[m] - level[g, k])
                due[g, k] = 0


@inlined
def _bounds_around(
    holds: Holds, prices: Floats, level: Floats, row: int, budget: float, p: int
) -> tuple[float, float, float]:
    """A row's bound at price `p` and at its neighbours, which share one pass over its groups."""
    offsets, group, count = holds
    a, b, c = _around(p, len(prices))
    under, here, over = budget * prices[a], budget * prices[b], budget * prices[c]
    for e in range(offsets[row], offsets[row + 1]):
        g = group[e]
        under += count[e] * level[g, a]
        here += count[e] * level[g, b]
        over += count[e] * level[g, c]
    return under, here, over


@inlined
def _fill_around(
    holds: Holds, moves: Moves, prices: Floats, level: Floats, row: int, p: int
) -> None:
    offsets, group, _ = holds
    a, b, c = _around(p, len(prices))
    for g in group[offsets[row] : offsets[row + 1]]:
        if math.isnan(level[g, a] + level[g, b] + level[g, c]):
            for k in (a, b, c):
                if math.isnan(level[g, k]):
                    level[g, k] = _level(moves, g, prices[k])


@inlined
def _around(p: int, count: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    return np.uint64(max(p - 1, 0)), np.uint64(p), np.uint64(min(p + 1, count - 1))


@inlined
def _level(moves: Moves, g: int, price: float) -> float:
    firsts, gain, cost = moves
    peak = 0.0
    for m in range(firsts[g], firsts[g + 1]):
        surplus = gain[m] - price * cost[m]
        peak = surplus if surplus > peak else peak
    total = _odds(-peak)
    for m in range(firsts[g], firsts[g + 1]):
        total += _odds(gain[m] - price * cost[m] - peak)
    return peak if total == 1 else peak + math.log(total)


@inlined
def _odds(lead: float) -> float:
    return 1.0 if lead == 0 else math.exp(lead) if lead > -_FAR else 0.0
