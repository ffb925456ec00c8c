"""Choose the canonical camouflage among those of equal cost and gain.

Features are settled in ascending order, each on the highest gain that some optimal camouflage
still allows. The camouflage in hand or a bound decides nearly all; the rest take one search each.
"""

import math
from typing import Any

from formulations.validation import Integers
from solvers.dp.bounds import aims_of, is_promising
from solvers.dp.lineage import pick_best
from solvers.dp.scaling import limb_ends
from solvers.dp.search import relax, search
from solvers.dp.sorting import ITEM, KEY, sort_items
from solvers.dp.wide import COST, GAIN, LimbEnds, add, compare_cost, copy, subtract
from solvers.dp.workspace import (
    ANCHOR,
    BASE,
    BEST,
    DONE,
    FLOOR,
    GOAL,
    NEEDS_STATES,
    TABULATE,
    Workspace,
)
from solvers.jit import subkernel


@subkernel
def break_ties(space: Workspace) -> int:
    """Turn the groups' picks, which are optimal, into the canonical ones."""
    frame, table = space.frame[0], space.table
    ends = limb_ends(frame)
    frame.widen_at = math.inf
    copy(table, GOAL, BEST, ends)
    copy(table, ANCHOR, BASE, ends)
    aims, slopes = aims_of(table, frame), (frame.slope, frame.slope)
    for index in range(_list_undecided_choices(space)):
        choice = space.sorter[ITEM, index]
        group = space.groups[space.choices[choice].group]
        low, high = group.low, group.high
        if not low < choice <= high:
            continue
        _restrict(table, group, choice, high if group.is_run else choice, ends)
        if group.pick >= choice:
            continue
        if compare_cost(table, FLOOR, BEST, ends) <= 0 and is_promising(
            table[ANCHOR, COST], table[ANCHOR, GAIN], aims, slopes
        ):
            if frame.work > frame.allowance:
                return NEEDS_STATES
            outcome = search(space, first_will_do=True, thorough=True) if relax(space) else DONE
            if outcome in (TABULATE, NEEDS_STATES):
                return outcome
            if frame.found:
                pick_best(space)
                group.pick = max(group.pick, choice)
                if not frame.tied:
                    return DONE
                _drop_settled_steps(space)
                continue
        _restrict(table, group, low, low if choice == low + 1 else high, ends)
    return DONE


@subkernel
def _restrict(table: Integers, group: Any, low: int, high: int, ends: LimbEnds) -> None:
    """Allow the choices low to high, and keep FLOOR and ANCHOR the totals of what is allowed."""
    if low != group.low:
        subtract(table, FLOOR, FLOOR, group.low, ends)
        add(table, FLOOR, FLOOR, low, ends)
    before, after = min(max(group.anchor, group.low), group.high), min(max(group.anchor, low), high)
    if before != after:
        subtract(table, ANCHOR, ANCHOR, before, ends)
        add(table, ANCHOR, ANCHOR, after, ends)
    group.low, group.high = low, high


@subkernel
def _list_undecided_choices(space: Workspace) -> int:
    """Settle the groups that the LP bound decides, and sort the others' choices by precedence."""
    frame, table, sorter = space.frame[0], space.table, space.sorter
    ends = limb_ends(frame)
    aims, slopes = aims_of(table, frame), (frame.slope, frame.slope)
    count = 0
    for index in range(frame.groups - 1, -1, -1):
        group = space.groups[index]
        group.anchor = group.base
        other_cost = table[BASE, COST] - table[group.base, COST]
        other_gain = table[BASE, GAIN] - table[group.base, GAIN]
        possible = 0
        for choice in range(group.low, group.high + 1):
            cost, gain = other_cost + table[choice, COST], other_gain + table[choice, GAIN]
            possible += choice == group.pick or is_promising(cost, gain, aims, slopes)
        if possible == 1:
            _restrict(table, group, group.pick, group.pick, ends)
        for choice in range(group.high, group.low, -1):
            sorter[KEY, count], sorter[ITEM, count] = space.choices[choice].feature, choice
            count += 1
    _drop_settled_steps(space)
    sort_items(sorter, 0, count)
    return count


@subkernel
def _drop_settled_steps(space: Workspace) -> None:
    """Forget the steps of groups that have one choice left, or can afford no other."""
    frame, table, steps = space.frame[0], space.table, space.steps
    room = table[BEST, COST] - table[FLOOR, COST] + 2
    kept = 0
    for index in range(frame.steps):
        group = space.groups[steps[index].group]
        if group.low < group.high and table[group.low + 1, COST] - table[group.low, COST] > room:
            _restrict(table, group, group.low, group.low, limb_ends(frame))
        if group.low < group.high and steps[index].choice > group.low:
            steps[kept] = steps[index]
            kept += 1
    frame.steps = kept
