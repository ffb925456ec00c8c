"""Lists of undominated (cost, gain) states, and the best camouflage among them.

A list is a span of table rows by rising cost and gain. A state's LINK is twice its node, plus one
if two different sets of choices lead to it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from formulations.validation import Integers
from solvers.dp.bounds import Aims, Slopes, is_promising
from solvers.dp.scaling import limb_ends
from solvers.dp.wide import COST, GAIN, LINK, add, compare_gain, compare_merit, copy
from solvers.dp.workspace import BEST, CHANGE, GOAL, TRIAL
from solvers.jit import subkernel

type Span = tuple[int, int]

ROOT_LINK = -2
NO_CHOICE = -1


@subkernel
def merge_states(
    table: Integers,
    nodes: NDArray[np.int32],
    frame: Any,
    kept: Span,
    moved: Span,
    out: int,
    choice: int,
    aims: Aims,
    slopes: Slopes,
) -> int:
    """Write from row `out` the promising states of `kept`, and of `moved` with CHANGE added.

    Returns the row where the new list ends, or -1 if there is no room for it.
    """
    ends = limb_ends(frame)
    (old, old_end), (new, new_end) = kept, moved
    start, out_end, node = out, out + frame.list_size, frame.nodes
    extra_cost, extra_gain = table[CHANGE, COST], table[CHANGE, GAIN]
    frame.work += (old_end - old) + (new_end - new)
    while True:
        while new < new_end and not is_promising(
            table[new, COST] + extra_cost, table[new, GAIN] + extra_gain, aims, slopes
        ):
            new += 1
        if new < new_end:
            add(table, TRIAL, new, CHANGE, ends)
        order = -1
        while old < old_end:
            if new < new_end:
                order = compare_merit(table, old, TRIAL, ends)
                if order > 0:
                    break
            if is_promising(table[old, COST], table[old, GAIN], aims, slopes) and (
                out == start or compare_gain(table, old, out - 1, ends) > 0
            ):
                if out == out_end:
                    return -1
                copy(table, out, old, ends)
                table[out, LINK] = table[old, LINK] | (order == 0)
                out += 1
            old += 1
        if new == new_end:
            frame.nodes = node
            return out
        if out == start or compare_gain(table, TRIAL, out - 1, ends) > 0:
            if out == out_end or node == len(nodes):
                return -1
            copy(table, out, TRIAL, ends)
            nodes[node, 0], nodes[node, 1] = table[new, LINK] >> 1, choice
            table[out, LINK] = 2 * node + (table[new, LINK] & 1)
            out, node = out + 1, node + 1
        new += 1


@subkernel
def first_with_gain(table: Integers, states: Span, gain: int) -> int:
    """The first of `states` whose leading limb of gain is at least `gain`, or their end."""
    start, length = states[0], states[1] - states[0]
    while length > 1:
        half = length >> 1
        start += half * (table[start + half - 1, GAIN] < gain)
        length -= half
    return start + int(length == 1 and table[start, GAIN] < gain)


@subkernel
def offer(table: Integers, frame: Any, row: int, link: int, extra: int) -> bool:
    """Make `row` the BEST if it reaches the goal and is no worse. It is state `link` + `extra`."""
    ends = limb_ends(frame)
    if compare_gain(table, row, GOAL, ends) < 0 or compare_merit(table, row, BEST, ends) > 0:
        return False
    copy(table, BEST, row, ends)
    frame.found, frame.best_link, frame.best_extra = True, link, extra
    return True


@subkernel
def offer_cheapest(table: Integers, frame: Any, states: Span) -> None:
    """Offer the cheapest of `states` that reaches the goal."""
    row = first_with_gain(table, states, table[GOAL, GAIN])
    while row < states[1] and compare_gain(table, row, GOAL, limb_ends(frame)) < 0:
        row += 1
    if row < states[1]:
        offer(table, frame, row, table[row, LINK], NO_CHOICE)
