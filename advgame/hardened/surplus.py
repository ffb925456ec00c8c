"""The inner loops of `Exposure.gain`, with gains and prices in units of the temperature.

Row r holds `count[e]` of group `group[e]`, for e from `offsets[r]` to `offsets[r + 1]`. Group g's
moves run from `firsts[g]` to `firsts[g + 1]`. Its `level[p, g]` is the log-sum-exp of 0 and each
move's surplus, `gain - prices[p] * cost`.
"""

import math

from advgame.core.arrays import Floats, Indices
from solvers.jit import inlined, kernel

type Holds = tuple[Indices, Indices, Floats]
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

    Only the levels on the way are worked out; the others stay negative, as they are given.
    """
    offsets, group, count = holds
    for row in range(len(budget)):
        start = p = best[row]
        way, bound[row] = 1, math.inf
        while True:
            total = math.inf
            if 0 <= p < len(prices):
                total = budget[row] * prices[p]
                for e in range(offsets[row], offsets[row + 1]):
                    g = group[e]
                    if level[p, g] < 0:
                        level[p, g] = _level(moves, g, prices[p])
                    total += count[e] * level[p, g]
            if total < bound[row]:
                bound[row], best[row], p = total, p, p + way
            elif way == 1 and best[row] == start:
                way, p = -1, start - 1
            else:
                break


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
        for e in range(offsets[row], offsets[row + 1]):
            due[best[row], group[e]] += pull[row] * count[e]
    for row in range(len(pull)):
        for e in range(offsets[row], offsets[row + 1]):
            p, g = best[row], group[e]
            if due[p, g] != 0:
                for m in range(firsts[g], firsts[g + 1]):
                    uses[m] += due[p, g] * _odds(gain[m] - prices[p] * cost[m] - level[p, g])
                due[p, g] = 0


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
