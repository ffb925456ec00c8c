"""Lists of undominated (cost, gain) states, and the best camouflage among them.

A list is a span of table rows by rising cost and gain. A state's LINK leads to its `lineage`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from formulations.validation import Integers
from solvers.dp.bounds import Aims, Slopes, is_promising
from solvers.dp.lineage import CHOICE, NO_CHOICE, NO_RIVAL, PARENT, RIVAL, ROOT_LINK
from solvers.dp.scaling import limb_ends
from solvers.dp.wide import COST, GAIN, LINK, TAIL, add, compare_gain, compare_merit, copy
from solvers.dp.workspace import BEST, CHANGE, GOAL, TRIAL
from solvers.jit import subkernel

type Span = tuple[int, int]

# Stands after a list, so that a merge need not ask where it ends.
_PAST_ANY_COST = 2**62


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
    has_tails = ends[1] > TAIL
    frame.work += (kept[1] - kept[0]) + (moved[1] - moved[0])
    table[kept[1], COST] = table[moved[1], COST] = _PAST_ANY_COST
    extra_cost, extra_gain = table[CHANGE, COST], table[CHANGE, GAIN]
    # Written for speed: indices are unsigned, and without tails nothing branches on the data.
    old, new = np.uint64(kept[0]), np.uint64(moved[0])
    row, node = np.uint64(out), np.uint64(frame.nodes)
    end, last_row = np.uint64(kept[1] + moved[1]), np.uint64(out + frame.list_size - 1)
    most_gain = -1
    while old + new < end:
        if row == last_row or node == np.uint64(len(nodes)):
            return -1
        old_cost, new_cost = table[old, COST], table[new, COST] + extra_cost
        old_gain, new_gain = table[old, GAIN], table[new, GAIN] + extra_gain
        order = old_cost - new_cost
        order += (order == 0) * (new_gain - old_gain)
        if has_tails and abs(old_cost - new_cost) <= 1:
            add(table, TRIAL, _signed(new), CHANGE, ends)
            order = compare_merit(table, _signed(old), TRIAL, ends)
        takes_old, takes_new = order <= 0, order >= 0
        cost, gain = min(old_cost, new_cost), old_gain + (order > 0) * (new_gain - old_gain)
        is_kept = is_promising(cost, gain, aims, slopes)
        if not has_tails:
            table[row, COST], table[row, GAIN] = cost, gain
            is_kept, most_gain = is_kept & (gain > most_gain), max(gain, most_gain)
        elif is_kept:
            here = _signed(row)
            if takes_old:
                copy(table, here, _signed(old), ends)
            else:
                add(table, here, _signed(new), CHANGE, ends)
            is_kept = here == out or compare_gain(table, here, here - 1, ends) > 0
        old_link, new_link = table[old, LINK], table[new, LINK]
        nodes[node, PARENT], nodes[node, CHOICE] = new_link, choice
        nodes[node, RIVAL] = NO_RIVAL + takes_old * (old_link - NO_RIVAL)
        link = 2 * _signed(node) + ((new_link & 1) | takes_old)
        table[row, LINK] = old_link + takes_new * (link - old_link)
        old, new = old + np.uint64(takes_old), new + np.uint64(takes_new)
        row, node = row + np.uint64(is_kept), node + np.uint64(is_kept & takes_new)
    frame.nodes = node
    return _signed(row)


@subkernel
def _signed(index: np.uint64) -> int:
    return int(np.int64(index))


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
    frame.best_partner = ROOT_LINK
    return True


@subkernel
def offer_cheapest(table: Integers, frame: Any, states: Span) -> None:
    """Offer the cheapest of `states` that reaches the goal."""
    row = first_with_gain(table, states, table[GOAL, GAIN])
    while row < states[1] and compare_gain(table, row, GOAL, limb_ends(frame)) < 0:
        row += 1
    if row < states[1]:
        offer(table, frame, row, table[row, LINK], NO_CHOICE)
