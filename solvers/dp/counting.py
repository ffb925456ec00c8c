"""Split a hard row by its number of moves, which the LP lets be a fraction.

A camouflage of at least k moves still closes the gap when each move gains a bonus and the gap
grows by k of them (Martello and Toth, 1997). A negative bonus does the same for at most k. If the
canonical answer of such a relaxation has exactly k moves, it is the best on its side of k.
"""

import math
from collections.abc import Callable

import numpy as np

from formulations import CamouflageProblem
from formulations.validation import Floats
from solvers.solution import Solution
from solvers.status import Status

_EXACT_SUMS = 2.0**50
_MOST_BONUS_PER_GAIN = 64
_ROUNDS = 40


def solve_by_counting(
    problem: CamouflageProblem, solve: Callable[[CamouflageProblem], Solution]
) -> Solution | None:
    """The canonical camouflage, if costs and gains are whole and the relaxations settle it."""
    is_useful = problem.gain > 0
    cost, gain = problem.cost[is_useful], problem.gain[is_useful]
    numbers = np.concatenate([cost, gain * _MOST_BONUS_PER_GAIN])
    if len(numbers) * numbers.max(initial=0) > _EXACT_SUMS or (cost % 1).any() or (gain % 1).any():
        return None
    gap = math.ceil(problem.gap)
    fewest = int(np.searchsorted(np.sort(gain)[::-1].cumsum(), gap)) + 1
    in_lp = int(np.searchsorted(gain[np.argsort(cost / gain)].cumsum(), gap)) + 1
    if in_lp > len(gain):
        return None
    sides = [(in_lp, 1), (in_lp - 1, -1)] if in_lp > fewest else [(fewest, 1)]

    answers, unsettled = [], math.inf
    for moves, sign in sides:
        # The half keeps every gain off zero, where a move would be dropped from a tie.
        bonus = sign * (math.floor(max(sign * _best_bonus(cost, gain, gap, moves), 0)) + 0.5)
        raised, wider = problem.gain + bonus * is_useful, gap + bonus * moves
        found = solve(
            CamouflageProblem(problem.feature, problem.cost, raised, wider, problem.budget)
        )
        if found.status == Status.OPTIMAL and len(found.chosen) == moves:
            answers.append(found)
        else:
            unsettled = min(unsettled, found.lower_bound)
    cheaper = [found for found in answers if found.cost < unsettled]
    return min(cheaper, key=lambda found: _precedence(problem, found), default=None)


def _precedence(
    problem: CamouflageProblem, found: Solution
) -> tuple[float, float, list[tuple[int, float]]]:
    gains = problem.gain[found.chosen]
    by_feature = zip(problem.feature[found.chosen].tolist(), (-gains).tolist(), strict=True)
    return found.cost, -gains.sum(), sorted(by_feature)


def _best_bonus(cost: Floats, gain: Floats, gap: int, moves: int) -> float:
    """The LP's price of a move over that of gain, given that many moves. Any bonus is valid."""

    def cheapest(net_cost: Floats) -> tuple[float, float, float]:
        taken = net_cost.argpartition(moves - 1)[:moves]
        return cost[taken].sum(), gain[taken].sum(), net_cost[taken[-1]]

    most = float(_MOST_BONUS_PER_GAIN * gain.max())
    short, enough = cheapest(cost), cheapest(-gain)
    if short[1] >= gap:
        return most
    for _ in range(_ROUNDS):
        slope = (enough[0] - short[0]) / (enough[1] - short[1])
        middle = cheapest(cost - slope * gain)
        if not short[1] < middle[1] < enough[1]:
            break
        short, enough = (middle, enough) if middle[1] < gap else (short, middle)
    return float(np.clip(middle[2] / slope, -most, most)) if slope > 0 else most
