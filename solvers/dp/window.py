"""Gather the part of a row's menus that its answer is likely to use.

The window holds the steps of the LP solution and a few more. The search knows the steepest slope
and the least cost beyond it, and asks for a wider one if those could matter. So a row takes time
for the moves that it needs, however long the shared menu is.
"""

import math
from typing import Any

from formulations.validation import Integers
from solvers.dp.menu import Menu, Records, rise
from solvers.dp.wide import to_binary
from solvers.dp.workspace import DONE, FIRST_CHOICE, NEEDS_CHOICES, NO_CAMOUFLAGE, Workspace
from solvers.jit import subkernel

# Sums of floats decide here only by this factor, which is far more than their rounding.
SAFELY_ABOVE = 1 + 1e-8
_UNDERFLOW = 1e-200
_SPARE_STEPS = 8


@subkernel
def gather_window(
    space: Workspace,
    shared: Menu,
    own: Menu,
    blocked: Integers,
    gap: float,
    budget: float,
    breadth: int,
) -> int:
    """Merge the two menus into groups and steps, until the gap is closed and `breadth` times on."""
    frame, groups = space.frame[0], space.groups
    frame.groups = frame.steps = 0
    frame.choices_end, frame.finest_gain = FIRST_CHOICE, 1024
    frame.total_cost = frame.total_gain = frame.slope_beyond = frame.gain_beyond = 0.0
    frame.cost_beyond = math.inf
    if (shared.totals[0].gain + own.totals[0].gain) * SAFELY_ABOVE < gap:
        return NO_CAMOUFLAGE

    shared_at = own_at = copies = spare = 0
    copies_end = -1
    spent = gained = closing_slope = 0.0
    ceiling = math.inf  # the cost of the first camouflage seen
    most_betters = math.inf
    last_move = (-1.0, -1.0)
    while shared_at < shared.totals[0].steps or own_at < own.totals[0].steps:
        is_own = _own_comes_next(shared, shared_at, own, own_at)
        options = own.options if is_own else shared.options
        place = own.order[own_at] if is_own else shared.order[shared_at]
        step = own.steps[place.step] if is_own else shared.steps[place.step]
        if place.betters > most_betters:
            shared_at = place.fewer_betters
            continue
        if 2 * place.copies_end + is_own != copies_end:
            if spare <= 0 and step.slope < closing_slope:
                frame.slope_beyond = step.slope
                _note_beyond(frame, shared, shared_at)
                _note_beyond(frame, own, own_at)
                return DONE
            copies, copies_end, spare = 0, 2 * place.copies_end + is_own, spare - 1
        own_at, shared_at = own_at + is_own, shared_at + (not is_own)
        if not is_own and _contains(blocked, step.feature):
            continue

        source = step.first + is_own * len(shared.options)
        cheapest = options[step.first]
        if step.origin >= step.first:
            group = space.group_of[source]
            is_useful = 0 <= group < frame.groups and groups[group].source == source
        else:
            # Of features with the same options, a canonical answer uses the first few.
            copies += 1
            is_useful = copies * cheapest.cost <= ceiling
        if not is_useful:
            own_at = place.copies_end if is_own else own_at
            shared_at = shared_at if is_own else place.copies_end
            continue

        if step.origin >= step.first:
            choice = groups[group].none + 1 + step.option - step.first
        else:
            if frame.choices_end + 1 + step.stop - step.first > len(space.choices):
                return NEEDS_CHOICES
            if frame.groups == len(groups):
                return NEEDS_CHOICES
            is_single = step.stop == step.first + 1
            is_copy = is_single and last_move == (cheapest.cost, cheapest.gain)
            if not (is_copy and space.choices[frame.choices_end - 1].feature < step.feature):
                space.group_of[source] = frame.groups
                _open_group(frame, groups[frame.groups], source, is_single)
            last_move = (cheapest.cost, cheapest.gain) if is_single else (-1.0, -1.0)
            group = frame.groups - 1
            choice = frame.choices_end + step.option - step.first
            first_move = is_own * len(shared.options)
            _add_choices(frame, space.choices, options, step, ceiling, first_move)
            groups[group].high = frame.choices_end - 1

        cost, gain = rise(options, step)
        if cost == 0:
            groups[group].low = choice
        elif frame.steps == len(space.steps):
            return NEEDS_CHOICES
        else:
            taken = space.steps[frame.steps]
            taken.slope, taken.group, taken.choice = step.slope, group, choice
            frame.steps += 1
        if ceiling == math.inf:
            # At the first step this is Lemma 4.1.
            reach = gained + (budget * SAFELY_ABOVE - spent) * step.slope
            if cost > 0 and reach * SAFELY_ABOVE + _UNDERFLOW < gap:
                return NO_CAMOUFLAGE
            if gained + gain > gap * SAFELY_ABOVE:
                missing = gap * SAFELY_ABOVE - gained
                ceiling = (spent + _cost_to_gain(options, step, missing)) * SAFELY_ABOVE
                spare, closing_slope = breadth * (_SPARE_STEPS + frame.groups), step.slope
                if shared.totals[0].steps:
                    most_betters = len(blocked) + ceiling / shared.order[0].least_cost
            spent, gained = spent + cost, gained + gain
    return DONE if frame.total_gain * SAFELY_ABOVE >= gap else NO_CAMOUFLAGE


@subkernel
def _own_comes_next(shared: Menu, shared_at: int, own: Menu, own_at: int) -> bool:
    if own_at == own.totals[0].steps or shared_at == shared.totals[0].steps:
        return bool(own_at < own.totals[0].steps)
    ours, theirs = own.steps[own.order[own_at].step], shared.steps[shared.order[shared_at].step]
    if ours.slope == theirs.slope:
        return bool(ours.feature < theirs.feature)
    return bool(ours.slope > theirs.slope)


@subkernel
def _note_beyond(frame: Any, menu: Menu, at: int) -> None:
    if at < menu.totals[0].steps:
        frame.cost_beyond = min(frame.cost_beyond, menu.order[at].least_cost)
        frame.gain_beyond = max(frame.gain_beyond, menu.order[at].most_gain)


@subkernel
def _contains(ascending: Integers, value: int) -> bool:
    start, length = 0, len(ascending)
    while length > 1:
        half = length >> 1
        start += half * (ascending[start + half] <= value)
        length -= half
    return bool(length == 1 and ascending[start] == value)


@subkernel
def _cost_to_gain(options: Records, step: Any, gain: float) -> float:
    """The least extra cost at which the step's feature surely gains `gain` more."""
    start_cost = start_gain = 0.0
    if step.origin >= step.first:
        start_cost, start_gain = options[step.origin].cost, options[step.origin].gain
    option = step.origin + 1
    while option < step.option and options[option].gain - start_gain <= gain:
        option += 1
    return float(options[option].cost - start_cost)


@subkernel
def _open_group(frame: Any, group: Any, source: int, is_run: bool) -> None:
    group.source, group.is_run = source, is_run
    group.none = group.low = frame.choices_end
    frame.groups += 1
    frame.choices_end += 1


@subkernel
def _add_choices(
    frame: Any, choices: Records, options: Records, step: Any, ceiling: float, first_move: int
) -> None:
    """Append to the last group the options of the step's feature that cost at most `ceiling`."""
    index = step.first
    while index < step.stop and options[index].cost <= ceiling:
        option, choice = options[index], choices[frame.choices_end]
        choice.move, choice.feature = first_move + option.move, step.feature
        choice.cost_digits, choice.cost_exponent = option.digits, option.exponent
        choice.gain_digits, choice.gain_exponent = to_binary(option.gain)
        choice.group = frame.groups - 1
        frame.finest_gain = min(frame.finest_gain, choice.gain_exponent)
        frame.choices_end += 1
        index += 1
    frame.total_cost += options[index - 1].cost
    frame.total_gain += options[index - 1].gain
