"""The textbook program over every total cost, for windows whose costs span few units.

When many moves have one gain per cost, as they do against a hardened model, bounds prune nothing
and ties abound. This takes a known time instead, and since it visits features in descending order
and lets the later one win each tie, its answer is already canonical.
"""

from solvers.dp.bounds import beyond_cannot_help
from solvers.dp.lineage import CHOICE, NO_CHOICE, PARENT, ROOT_LINK, pick_best
from solvers.dp.scaling import limb_ends
from solvers.dp.sorting import ITEM, KEY, sort_items
from solvers.dp.states import offer
from solvers.dp.wide import COST, GAIN, LINK, add, compare_gain, copy, subtract
from solvers.dp.workspace import DONE, FLOOR, NEEDS_STATES, TRIAL, WIDEN, Workspace
from solvers.jit import subkernel

_UNREACHED = -(2**62)


@subkernel
def tabulate(space: Workspace) -> int:
    """Pick the window's canonical camouflage, from the most gain at each cost up to BEST's."""
    frame, table, nodes = space.frame[0], space.table, space.nodes
    ends = limb_ends(frame)
    free = len(space.choices)
    cells = frame.cost_levels * frame.choices_end
    if free + frame.cost_levels > len(table) or cells > len(nodes):
        return NEEDS_STATES
    frame.work += cells
    dearest = free + frame.cost_levels - 1
    for cell in range(free, dearest + 1):
        table[cell, GAIN] = _UNREACHED
    copy(table, free, FLOOR, ends)
    table[free, LINK] = ROOT_LINK

    node = 0
    for index in range(_list_features(space)):
        last = space.sorter[ITEM, index]
        group = space.groups[space.choices[last].group]
        first = last if group.is_run else group.low + 1
        for cell in range(dearest, free, -1):
            for choice in range(first, last + 1):
                value = group.none + 1 if group.is_run else choice
                source = cell - space.choices[value].cost_level
                if source < free:
                    break
                # Leading limbs settle most cells; a carry from below adds at most one.
                gain = table[source, GAIN] + table[value, GAIN] - table[group.low, GAIN]
                if gain + 1 < max(table[cell, GAIN], 0):
                    continue
                add(table, TRIAL, source, value, ends)
                if group.low > group.none:
                    subtract(table, TRIAL, TRIAL, group.low, ends)
                if compare_gain(table, TRIAL, cell, ends) >= 0:
                    copy(table, cell, TRIAL, ends)
                    nodes[node, PARENT], nodes[node, CHOICE] = table[source, LINK], choice
                    table[cell, LINK] = 2 * node
                    node += 1

    for cell in range(free, dearest + 1):
        if offer(table, frame, cell, table[cell, LINK], NO_CHOICE):
            break
    pick_best(space)
    return DONE if beyond_cannot_help(table, frame) else WIDEN


@subkernel
def _list_features(space: Workspace) -> int:
    """Sort each feature's last choice by descending feature, and start every group from low."""
    frame, sorter = space.frame[0], space.sorter
    count = 0
    for index in range(frame.groups):
        group = space.groups[index]
        group.base = group.low
        for choice in range(group.low + 1, group.high + 1):
            space.choices[choice].cost_level = round(space.table[choice, COST] / frame.cost_unit)
            if group.is_run or choice == group.high:
                sorter[KEY, count], sorter[ITEM, count] = -space.choices[choice].feature, choice
                count += 1
    sort_items(sorter, 0, count)
    return count
