"""A slow, plain program for problems too large to enumerate. It has no bounds and no windows."""

import math
from collections import defaultdict
from fractions import Fraction

from tests.solvers.brute_force import decimal


def whole_numbers(fractions):
    scale = math.lcm(*(value.denominator for value in fractions))
    return [int(value * scale) for value in fractions], scale


def reference(problem):
    """The canonical camouflage as (cost, moves), or (inf, []) if there is none."""
    if problem.gap <= 0:
        return 0.0, []
    budget = min(problem.budget, 1 + 2 * problem.cost.sum())
    (limit, *costs), scale = whole_numbers([decimal(cost) for cost in [budget, *problem.cost]])
    (gap, *gains), _ = whole_numbers([Fraction(gain) for gain in [problem.gap, *problem.gain]])
    moves_of = defaultdict(list)
    for move, feature in enumerate(problem.feature.tolist()):
        moves_of[feature].append(move)

    states = [(0, 0, ())]
    for feature in sorted(moves_of, reverse=True):
        options = [(0, 0, -1), *((costs[move], -gains[move], move) for move in moves_of[feature])]
        candidates = sorted(
            (cost + extra, loss + change, change, move, chosen)
            for extra, change, move in options
            for cost, loss, chosen in states
        )
        states = []
        for cost, loss, _, move, chosen in candidates:
            if cost < limit and (not states or -gap < states[-1][1] > loss):
                states.append((cost, loss, chosen if move < 0 else (move, *chosen)))
    if states and -states[-1][1] >= gap:
        return float(Fraction(states[-1][0], scale)), sorted(states[-1][2])
    return math.inf, []
