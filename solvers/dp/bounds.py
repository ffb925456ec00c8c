"""LP bounds: what a partial answer can still become.

They are computed in floats from leading limbs, and every margin errs toward keeping a state.
"""

import math
from typing import Any

import numpy as np

from formulations.validation import Integers
from solvers.dp.decimals import from_decimal, power_of_ten
from solvers.dp.wide import COST, GAIN
from solvers.dp.workspace import BASE, BEST, FIRST_CHOICE, GOAL, Workspace
from solvers.jit import subkernel

type Target = tuple[int, int]
type Aims = tuple[Target, Target]
type Slopes = tuple[float, float]


@subkernel
def _target(cost: int, gain: int, best_cost: int) -> Target:
    """The target "at most `cost`, at least `gain`", loosened by the rounding of any bound."""
    return cost + (best_cost >> 46) + 4, gain - (gain >> 39) - 4


@subkernel
def aims_of(table: Integers, frame: Any) -> Aims:
    """The two ways to matter: reach the goal for less than BEST, or match BEST at its cost.

    Nothing matters above the budget.
    """
    cost = table[BEST, COST]
    cheaper = _target(min(cost - frame.cost_unit, frame.budget), table[GOAL, GAIN], cost)
    equal = _target(cost, table[BEST, GAIN], cost)
    return cheaper, equal if cost <= _target(frame.budget, 0, cost)[0] else cheaper


@subkernel
def can_hit(cost: int, gain: int, target: Target, slopes: Slopes) -> bool:
    room = target[0] - cost
    return room * (slopes[0] if room >= 0 else slopes[1]) >= target[1] - gain


@subkernel
def is_promising(cost: int, gain: int, aims: Aims, slopes: Slopes) -> bool:
    """Whether a state can matter, if spending gains at slopes[0] and saving loses at slopes[1]."""
    return can_hit(cost, gain, aims[0], slopes) | can_hit(cost, gain, aims[1], slopes)


@subkernel
def needs_wider_window(cost: int, gain: int, aims: Aims, frame: Any) -> bool:
    """Whether a state can matter by taking moves from outside the window."""
    for target in aims:
        moves = np.ceil((target[1] - gain) / frame.gain_beyond) if target[1] > gain else 1.0
        if target[0] - cost >= moves * frame.cost_beyond and can_hit(
            cost, gain, target, (frame.slope_beyond, math.inf)
        ):
            return True
    return False


@subkernel
def beyond_cannot_help(table: Integers, frame: Any) -> bool:
    """Whether the LP rules out, for every state at once, any move from outside the window."""
    if frame.cost_beyond == math.inf:
        return True
    loss = int(min(frame.cost_beyond * (frame.slope - frame.slope_beyond), 2.0**61))
    slopes = frame.slope, frame.slope
    return not is_promising(
        table[BASE, COST], table[BASE, GAIN] - loss, aims_of(table, frame), slopes
    )


@subkernel
def lower_bound(table: Integers, frame: Any, unit: tuple[int, int]) -> float:
    """The cost of the LP relaxation, rounded up to a multiple of the decimal `unit`."""
    _, gain = _target(table[BASE, COST], table[GOAL, GAIN], table[BASE, COST])
    missing = gain - table[BASE, GAIN]
    limbs = table[BASE, COST] + (missing / frame.slope if missing > 0 < frame.slope else 0.0)
    bound = limbs * power_of_ten(frame.cost_exponent) * (1 - 1e-13)
    digits = bound / power_of_ten(unit[1])
    if 0 < digits < 1e14:
        return from_decimal(math.ceil(digits / unit[0]) * unit[0], unit[1])
    return float(bound)


@subkernel
def best_is_unbeatable(table: Integers, frame: Any) -> bool:
    """Whether the LP or the cardinality bound leaves nothing better than BEST, ties aside."""
    if frame.gain_unit == 0:
        return False
    cost = table[BEST, COST]
    goal = -(-table[GOAL, GAIN] // frame.gain_unit) * frame.gain_unit
    for target in (
        _target(cost - frame.cost_unit, goal, cost),
        _target(cost, table[BEST, GAIN] + frame.gain_unit, cost),
    ):
        if frame.cut_slope * target[1] + frame.cut_intercept <= target[0] and can_hit(
            table[BASE, COST], table[BASE, GAIN], target, (frame.slope, frame.slope)
        ):
            return False
    return True


@subkernel
def prepare_proof(space: Workspace) -> None:
    """Find what `best_is_unbeatable` needs: the divisor of the gains and the cardinality bound.

    When cost is about slope * gain + fee for every move, the LP is weak because it pays only part
    of one fee. A camouflage has a whole number of moves, and the bound charges for them all.
    """
    frame, table, steps = space.frame[0], space.table, space.steps
    if frame.cost_beyond < math.inf or frame.gain_end > frame.cost_end:
        return
    unit = table[FIRST_CHOICE + 1, GAIN]
    for row in range(FIRST_CHOICE, frame.choices_end):
        if table[row, GAIN] % unit:
            unit = math.gcd(unit, table[row, GAIN])
    frame.gain_unit = unit

    steep = space.groups[steps[0].group].none + 1
    flat = space.groups[steps[frame.steps - 1].group].none + 1
    group = space.groups[steps[frame.split].group]
    critical = group.none + 1 if group.is_run else group.high
    slope = (table[steep, COST] - table[flat, COST]) / (table[steep, GAIN] - table[flat, GAIN])
    if not (0 < slope < math.inf and table[critical, COST] > 0):
        return
    fee = table[steep, COST] - slope * table[steep, GAIN]
    if fee > 0:  # the fewest moves that reach the goal
        size, goal = float(table[critical, GAIN]), table[GOAL, GAIN]
        moves = math.ceil((goal + _least_total(space, 0.0, 1.0, -size)) / size - 1e-6)
    else:  # the most moves that cost no more than BEST
        size, cost = float(table[critical, COST]), table[BEST, COST] + 1
        moves = math.floor((cost - _least_total(space, 1.0, 0.0, size)) / size + 1e-6)
    frame.cut_slope = slope
    frame.cut_intercept = fee * moves - 1e-13 * abs(fee * moves)
    frame.cut_intercept += _least_total(space, 1.0, slope, fee)


@subkernel
def _least_total(space: Workspace, per_cost: float, per_gain: float, per_move: float) -> float:
    """A lower bound on per_cost * cost - per_gain * gain - per_move * moves, over all answers."""
    frame, table = space.frame[0], space.table
    total = 0.0
    for index in range(frame.groups):
        group = space.groups[index]
        least = 0.0
        for row in range(group.none + 1, group.high + 1):
            cost, gain = per_cost * table[row, COST], per_gain * table[row, GAIN]
            fees = per_move * (row - group.none if group.is_run else 1)
            least = min(least, cost - gain - fees - 1e-14 * (cost + gain + abs(fees)))
        total += least
    return float(total * (1 + 1e-15 * frame.groups))
