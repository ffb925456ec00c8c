"""Write a window's costs and gains as exact numbers on one scale."""

import math
from typing import Any

from formulations.validation import Integers
from solvers.dp.decimals import float_bits, magnitude, power_of_ten, to_decimal
from solvers.dp.wide import (
    COST_LIMB_DIGITS,
    GAIN_LIMB_BITS,
    TAIL,
    LimbEnds,
    add,
    clear,
    compare_cost,
    place_cost,
    place_gain,
    to_binary,
)
from solvers.dp.workspace import BEST, DONE, FLOOR, GOAL, NEEDS_COLUMNS, TRIAL, Workspace
from solvers.jit import subkernel

# Keeps the factor that rescales the slopes finite.
_LOWEST_GAIN_EXPONENT = -500


@subkernel
def limb_ends(frame: Any) -> LimbEnds:
    return frame.cost_end, frame.gain_end


@subkernel
def scale_window(space: Workspace, gap: float, budget: float, unit: tuple[int, int]) -> int:
    """Fill the table with every choice, GOAL and FLOOR. `unit` is a decimal dividing every cost.

    From here on costs, gains and slopes count in leading limbs.
    """
    frame, table = space.frame[0], space.table
    # A leading limb has room for twice the window's total.
    cost_exponent = magnitude(frame.total_cost) + 2 - COST_LIMB_DIGITS if frame.total_cost else 0
    gain_exponent = (float_bits(frame.total_gain) >> 52) - 1023 + 2 - GAIN_LIMB_BITS
    gain_exponent = max(gain_exponent, _LOWEST_GAIN_EXPONENT)
    frame.cost_exponent = cost_exponent
    frame.cost_end = TAIL + max(0, -((unit[1] - cost_exponent) // COST_LIMB_DIGITS))
    frame.gain_end = frame.cost_end + max(
        0, -((frame.finest_gain - gain_exponent) // GAIN_LIMB_BITS)
    )
    if frame.gain_end > table.shape[1]:
        return NEEDS_COLUMNS
    ends = limb_ends(frame)

    clear(table, FLOOR, ends)
    for index in range(frame.groups):
        group = space.groups[index]
        clear(table, group.none, ends)
        for row in range(group.none + 1, group.high + 1):
            choice = space.choices[row]
            clear(table, row, ends)
            if group.is_run and row > group.none + 1:
                add(table, row, row - 1, group.none + 1, ends)
                continue
            if choice.cost_digits:
                shift = choice.cost_exponent - cost_exponent
                place_cost(table, row, choice.cost_digits, shift, ends)
            place_gain(table, row, choice.gain_digits, choice.gain_exponent - gain_exponent, ends)
        group.base = group.pick = group.low
        space.choices[group.none].group = index
        if group.low > group.none:
            add(table, FLOOR, FLOOR, group.low, ends)
    digits, exponent = to_binary(gap)
    clear(table, GOAL, ends)
    place_gain(table, GOAL, digits, exponent - gain_exponent, ends)

    limb_cost = power_of_ten(cost_exponent)
    slope_factor = math.ldexp(limb_cost, -gain_exponent)
    for index in range(frame.steps):
        space.steps[index].slope *= slope_factor
    frame.slope_beyond *= slope_factor
    frame.cost_beyond /= limb_cost
    frame.gain_beyond = math.ldexp(frame.gain_beyond, -gain_exponent)
    frame.budget = int(min(budget / limb_cost, 2e18)) + 1
    frame.cost_unit = int(min(unit[0] * power_of_ten(unit[1]) / limb_cost, 1e18))
    return DONE


@subkernel
def best_is_under(table: Integers, frame: Any, budget: float) -> bool:
    """Whether BEST costs less than `budget`, exactly."""
    if budget == 0 or budget > 2 * frame.total_cost:
        return budget > 0
    ends = limb_ends(frame)
    digits, exponent = to_decimal(budget)
    clear(table, TRIAL, ends)
    place_cost(table, TRIAL, digits, exponent - frame.cost_exponent, ends)
    return compare_cost(table, BEST, TRIAL, ends) < 0
