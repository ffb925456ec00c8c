"""The dynamic program, over a core of groups that grows outward from the LP solution.

Every state is a complete set of choices: the LP's, changed in the groups visited so far. Groups
are visited by how close their slope is to the LP's, so the bounds tighten quickly and most groups
are dismissed without touching a state. The scheme is Pisinger's (1995, 1997).
"""

import math
from typing import Any

from formulations.validation import Integers
from solvers.dp.bounds import (
    Slopes,
    aims_of,
    best_is_unbeatable,
    is_promising,
    needs_wider_window,
    prepare_proof,
)
from solvers.dp.halves import keep_partnered, offer_pairs
from solvers.dp.lineage import NO_CHOICE, ROOT_LINK, settle_rivals
from solvers.dp.menu import Records
from solvers.dp.scaling import limb_ends
from solvers.dp.states import (
    Span,
    first_with_gain,
    merge_states,
    offer,
    offer_cheapest,
)
from solvers.dp.wide import COST, GAIN, LINK, add, compare_gain, copy, subtract
from solvers.dp.workspace import (
    BASE,
    BEST,
    CHANGE,
    DONE,
    FLOOR,
    GOAL,
    NEEDS_STATES,
    TABULATE,
    TRIAL,
    WIDEN,
    Thorough,
    Workspace,
)
from solvers.jit import subkernel

_LEAST_PATIENCE = 64
_FEW_STEPS, _MOST_HALVED_STEPS = 100, 200
_LATER_HALVING = 16
_NO_LIST = (0, 0)


@subkernel
def relax(space: Workspace) -> bool:
    """Set BASE to the whole steps of the LP solution, and offer its cheapest completion.

    Returns False if all the steps together fall short of the goal.
    """
    frame, table, groups, steps = space.frame[0], space.table, space.groups, space.steps
    ends = limb_ends(frame)
    frame.found = frame.tied = False
    frame.nodes = frame.gain_unit = 0
    frame.cut_slope = frame.cut_intercept = frame.slope = 0.0
    frame.work += frame.steps
    for index in range(frame.steps):
        group = groups[steps[index].group]
        group.base, group.is_open = group.low, group.low < group.high
    copy(table, BASE, FLOOR, ends)
    offer(table, frame, BASE, ROOT_LINK, NO_CHOICE)

    for index in range(frame.steps):
        step = steps[index]
        group = groups[step.group]
        if not group.is_open or step.choice <= group.base:
            continue
        if step.choice <= group.high:
            subtract(table, TRIAL, BASE, group.base, ends)
            add(table, TRIAL, TRIAL, step.choice, ends)
            if compare_gain(table, TRIAL, GOAL, ends) < 0:
                copy(table, BASE, TRIAL, ends)
                group.base = step.choice
                continue
        frame.split, frame.slope = index, step.slope
        for choice in range(group.base + 1, group.high + 1):
            subtract(table, TRIAL, BASE, group.base, ends)
            add(table, TRIAL, TRIAL, choice, ends)
            if offer(table, frame, TRIAL, ROOT_LINK, choice):
                break
        return True
    frame.split = frame.steps
    return bool(frame.found)


@subkernel
def search(space: Workspace, first_will_do: bool, thorough: Thorough) -> int:
    """Improve BEST from the relaxation until it is optimal, or with `first_will_do` is matched.

    A search that runs to its end finds the canonical camouflage. One that can stop early leaves
    `tied` set.
    """
    frame, table, groups, steps = space.frame[0], space.table, space.groups, space.steps
    lists = len(space.choices)
    states, partners = _start_list(table, frame, lists), _NO_LIST
    up, down = _next_open(groups, steps, frame.steps, frame.split, frame.split - 1)
    started = met = frame.work
    patience = _LEAST_PATIENCE + frame.steps // 4
    upward = False
    frame.tied = True
    while (up < frame.steps or down >= 0) and states[0] < states[1]:
        if thorough is not None and (
            frame.found if first_will_do else best_is_unbeatable(table, frame)
        ):
            return DONE
        upward = down < 0 or (up < frame.steps and not upward)
        group = groups[steps[up if upward else down].group]
        group.is_open = False
        up, down = _next_open(groups, steps, frame.steps, up, down)
        slopes = (
            steps[up].slope if up < frame.steps else frame.slope_beyond,
            steps[down].slope if down >= 0 else math.inf,
        )
        before, is_halved = states, partners != _NO_LIST
        # A partner can still undo any step since the break.
        alone = (frame.slope, frame.slope) if is_halved else slopes
        states = _vary(space, group, states, partners[0], alone)
        if states[1] < 0:
            return NEEDS_STATES
        if states == before:
            continue

        if frame.work > frame.tabulate_at:
            return TABULATE
        if frame.work > frame.widen_at:
            return WIDEN
        if thorough is None:
            continue
        size, other_size = states[1] - states[0], partners[1] - partners[0]
        if is_halved and 2 * (frame.work - met) > size + other_size:
            offer_pairs(space, states, partners, is_final=False)
            spare = _free_list(frame, lists, states[0], partners[0], 0)
            states = keep_partnered(space, states, partners, spare, slopes)
            met = frame.work
        if frame.work - started > patience:
            patience = 2 * (frame.work - started)
            if not first_will_do:
                prepare_proof(space)
            _pair(space, states, first_will_do)
        if is_halved and states[1] - states[0] > other_size:
            states, partners = partners, states
        elif not is_halved and _should_halve(frame, before[1] - before[0], size):
            spare = _free_list(frame, lists, states[0], 0, 0)
            states, partners = _start_list(table, frame, spare), states

    frame.tied = False
    if thorough is not None and partners != _NO_LIST:
        offer_pairs(space, states, partners, is_final=True)
        return DONE
    aims = aims_of(table, frame)
    for row in range(states[0], states[1]):
        if needs_wider_window(table[row, COST], table[row, GAIN], aims, frame):
            return WIDEN
    if frame.found:
        settle_rivals(space, frame.best_link)
    return DONE


@subkernel
def _should_halve(frame: Any, before: int, size: int) -> bool:
    """Whether a second list will pay. Over many groups both would fill up, as one does."""
    # Bounds prune one list better than two, and the more so the longer the row.
    halve_at = frame.halve_at * (1 if frame.steps <= _FEW_STEPS else _LATER_HALVING)
    is_doubling = size > halve_at and 2 * size > 3 * before
    return bool(is_doubling and frame.steps <= _MOST_HALVED_STEPS and frame.cost_beyond == math.inf)


@subkernel
def _start_list(table: Integers, frame: Any, row: int) -> Span:
    copy(table, row, BASE, limb_ends(frame))
    table[row, LINK] = ROOT_LINK
    return row, row + 1


@subkernel
def _free_list(frame: Any, lists: int, a: int, b: int, c: int) -> int:
    """Where a list starts that is none of those three."""
    while lists in (a, b, c):
        lists += frame.list_size
    return lists


@subkernel
def _next_open(groups: Records, steps: Records, count: int, up: int, down: int) -> tuple[int, int]:
    while up < count and not groups[steps[up].group].is_open:
        up += 1
    while down >= 0 and not groups[steps[down].group].is_open:
        down -= 1
    return up, down


@subkernel
def _vary(space: Workspace, group: Any, states: Span, partners: int, slopes: Slopes) -> Span:
    """The list that `states` become with every choice of `group`; it ends at -1 past the limit."""
    frame, table, nodes = space.frame[0], space.table, space.nodes
    merged, aims = states, aims_of(table, frame)
    frame.work += group.high - group.low
    other_cost = table[BASE, COST] - table[group.base, COST]
    other_gain = table[BASE, GAIN] - table[group.base, GAIN]
    for choice in range(group.low, group.high + 1):
        cost, gain = other_cost + table[choice, COST], other_gain + table[choice, GAIN]
        if choice == group.base or not is_promising(cost, gain, aims, (frame.slope, frame.slope)):
            continue
        out = _free_list(frame, len(space.choices), states[0], merged[0], partners)
        subtract(table, CHANGE, choice, group.base, limb_ends(frame))
        merged = out, merge_states(table, nodes, frame, merged, states, out, choice, aims, slopes)
        if merged[1] < 0 or frame.work > frame.allowance:
            return out, -1
        offer_cheapest(table, frame, merged)
        aims = aims_of(table, frame)
    return merged


@subkernel
def _pair(space: Workspace, states: Span, first_will_do: bool) -> None:
    """Try each open group's nearest choice on the state that suits it best.

    Where many camouflages meet the bound, this finds one long before the core would.
    """
    frame, table = space.frame[0], space.table
    ends, aims = limb_ends(frame), aims_of(table, frame)
    for turn in range(frame.steps):
        upward = frame.split + turn < frame.steps
        step = space.steps[frame.split + turn if upward else frame.steps - 1 - turn]
        group = space.groups[step.group]
        choice = group.base + (1 if upward else -1)
        if not (group.is_open and group.low <= choice <= group.high):
            continue
        extra_gain = table[choice, GAIN] - table[group.base, GAIN]
        extra_cost = table[choice, COST] - table[group.base, COST]
        cost, gain = table[BASE, COST] + extra_cost, table[BASE, GAIN] + extra_gain
        if not is_promising(cost, gain, aims, (frame.slope, frame.slope)):
            continue
        row = first_with_gain(table, states, table[GOAL, GAIN] - extra_gain)
        if row == states[1] or table[row, COST] + extra_cost > table[BEST, COST]:
            continue
        subtract(table, TRIAL, row, group.base, ends)
        add(table, TRIAL, TRIAL, choice, ends)
        if offer(table, frame, TRIAL, table[row, LINK], choice) and (
            first_will_do or best_is_unbeatable(table, frame)
        ):
            return
