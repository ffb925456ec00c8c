"""A list of moves, made ready for the search.

A feature's *options* are its undominated moves, cheapest first. Its *steps* climb the concave
hull of those options. The LP relaxation takes the steps of all features by falling *slope*, which
is gain per cost, and that is the order of a menu.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formulations.validation import Floats, Integers
from solvers.dp.decimals import common_unit, float_bits, power_of_ten, to_decimal
from solvers.dp.sorting import ITEM, KEY, sort_items
from solvers.jit import subkernel

type Records = NDArray[Any]
type MoveArrays = tuple[Integers, Floats, Floats]

OPTION = np.dtype(
    [("cost", "f8"), ("gain", "f8"), ("digits", "i8"), ("exponent", "i8"), ("move", "i8")]
)
STEP = np.dtype(
    [
        ("slope", "f8"),
        ("feature", "i8"),
        ("first", "i4"),  # the feature's options are first:stop
        ("stop", "i4"),
        ("origin", "i4"),  # the option that the step leaves; first - 1 stands for no move
        ("option", "i4"),  # the option that it reaches
    ]
)
PLACE = np.dtype(
    [
        ("step", "i4"),
        ("copies_end", "i4"),  # the next place whose feature has other options than this one's
        ("betters", "i4"),  # how many other moves, at least, dominate this one
        ("fewer_betters", "i4"),  # the next place that has fewer
        ("least_cost", "f8"),  # of any feature whose first paid step is here or later
        ("most_gain", "f8"),  # of any feature with a step here or later
    ]
)
TOTALS = np.dtype([("steps", "i8"), ("gain", "f8"), ("unit_digits", "i8"), ("unit_exponent", "i8")])

# Slopes keep 44 bits, so that those equal but for rounding tie, and then follow the features.
_SLOPE_NOISE_BITS = 8


class Menu(NamedTuple):
    options: Records
    steps: Records
    order: Records
    totals: Records
    """One record: the number of steps, the most gain, and a decimal that divides every cost."""


def empty_menu(moves: int) -> Menu:
    """Room for the menu of this many moves."""
    return Menu(
        np.empty(moves, OPTION), np.empty(moves, STEP), np.empty(moves, PLACE), np.zeros(1, TOTALS)
    )


@subkernel
def write_menu(
    menu: Menu, moves: MoveArrays, start: int, stop: int, ceiling: float, sorter: Integers
) -> None:
    """Write the options and steps of the moves start:stop that cost at most `ceiling`."""
    feature, cost, gain = moves
    count = 0
    for move in range(start, stop):
        sorter[KEY, count], sorter[ITEM, count] = feature[move], move
        count += (gain[move] > 0) & (cost[move] <= ceiling)
    sort_items(sorter, 0, count)

    totals = menu.totals[0]
    totals.steps = totals.unit_digits = totals.unit_exponent = 0
    totals.gain = 0.0
    options, steps = menu.options, menu.steps
    unit = decimal = (0, 0)
    last_cost = rounded = 0.0
    begin = written = 0
    while begin < count:
        label, end = sorter[KEY, begin], begin + 1
        while end < count and sorter[KEY, end] == label:
            end += 1
        if end - begin > 1:
            for index in range(begin, end):
                sorter[KEY, index] = float_bits(abs(cost[sorter[ITEM, index]]))
            sort_items(sorter, begin, end)
        first = written
        for index in range(begin, end):
            move = sorter[ITEM, index]
            if cost[move] != last_cost:
                last_cost, decimal = cost[move], to_decimal(cost[move])
                rounded = decimal[0] * power_of_ten(decimal[1])
                unit = common_unit(unit, decimal)
            if written > first:
                previous = options[written - 1]
                if previous.cost == rounded and previous.gain == gain[move]:
                    previous.move = min(previous.move, move)
                if previous.gain >= gain[move]:
                    continue
                written -= previous.cost == rounded
            option = options[written]
            option.cost, option.gain, option.move = rounded, gain[move], move
            option.digits, option.exponent = decimal
            written += 1
        totals.steps = _write_steps(options, steps, totals.steps, label, first, written)
        totals.gain += options[written - 1].gain
        begin = end
    totals.unit_digits, totals.unit_exponent = unit


@subkernel
def rise(options: Records, step: Any) -> tuple[float, float]:
    """The cost and the gain that `step` adds."""
    reached = options[step.option]
    if step.origin < step.first:
        return reached.cost, reached.gain
    return reached.cost - options[step.origin].cost, reached.gain - options[step.origin].gain


@subkernel
def _write_steps(
    options: Records, steps: Records, start: int, feature: int, first: int, stop: int
) -> int:
    """Append the hull of options first:stop at `steps[start]`; return where it ends."""
    end = start
    for option in range(first, stop):
        origin = option - 1
        while True:
            step = steps[end]
            step.feature, step.first, step.stop = feature, first, stop
            step.origin, step.option = origin, option
            cost, gain = rise(options, step)
            step.slope = gain / cost
            if end == start or steps[end - 1].slope > step.slope:
                break
            end -= 1
            origin = steps[end].origin
        end += 1

    kept = start
    for index in range(start, end):
        step = steps[index]
        bits = (float_bits(step.slope) + (1 << (_SLOPE_NOISE_BITS - 1))) >> _SLOPE_NOISE_BITS
        slope = np.int64(bits << _SLOPE_NOISE_BITS).view(np.float64)
        if kept == start or steps[kept - 1].slope != slope:
            steps[kept].slope, steps[kept].origin = slope, step.origin
            kept += 1
        steps[kept - 1].option = step.option
    return kept


@subkernel
def order_menu(menu: Menu, sorter: Integers, copies_together: bool) -> None:
    """Order the steps by falling slope, then by cost if `copies_together`, then by feature.

    A window skips the copies that it cannot use in one jump, which a long shared menu needs.
    Otherwise feature order is better, since it starts the search near the canonical answer.
    """
    options, steps, order = menu.options, menu.steps, menu.order
    count = menu.totals[0].steps
    for index in range(count):
        sorter[KEY, index] = float_bits(options[steps[index].first].cost) if copies_together else 0
        sorter[ITEM, index] = index
    sort_items(sorter, 0, count)
    for index in range(count):
        sorter[KEY, index] = -float_bits(steps[sorter[ITEM, index]].slope)
    sort_items(sorter, 0, count)

    least_cost, most_gain, copies_end = math.inf, 0.0, count
    for index in range(count - 1, -1, -1):
        step = steps[sorter[ITEM, index]]
        if step.origin < step.first or options[step.origin].cost == 0:
            least_cost = min(least_cost, options[step.origin + 1].cost)
        if index + 1 < count and not _are_copies(options, step, steps[sorter[ITEM, index + 1]]):
            copies_end = index + 1
        most_gain = max(most_gain, options[step.stop - 1].gain)
        place = order[index]
        place.step, place.copies_end = sorter[ITEM, index], copies_end
        place.least_cost, place.most_gain, place.betters = least_cost, most_gain, 0


@subkernel
def _are_copies(options: Records, a: Any, b: Any) -> bool:
    """Whether `a` and `b` are the same step of two features that have the same options."""
    if a.slope != b.slope or a.stop - a.first != b.stop - b.first:
        return False
    for offset in range(a.stop - a.first):
        ours, theirs = options[a.first + offset], options[b.first + offset]
        if ours.cost != theirs.cost or ours.gain != theirs.gain:
            return False
    return True
