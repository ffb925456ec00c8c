"""What each column's states can gain, from one point of the search.

A reachable leaf that beats a tree's present one needs some columns to change. Its gain, less
what those columns have been credited with in that tree already, is shared among them by their
costs. No set of changes then gains more than its credits add up to, which leaves a camouflage
problem.
"""

from typing import NamedTuple

import numpy as np

from formulations.validation import Floats, Integers
from solvers.jit import inlined, subkernel
from solvers.trees.nodes import Nodes, Records, child

# A column is at the place `at`, and may go to those from `low` to `high`, for `cheapest` or more.
COLUMN = np.dtype(
    [(name, np.int64) for name in ("at", "low", "high")]
    + [("cheapest", np.float64), ("credited", np.bool_)],
    align=True,
)
# On the way to a leaf, `column` must change so as to reach `node`, which costs `extra`.
NEED = np.dtype([("column", np.int32), ("node", np.int32), ("extra", np.float64)])


class Point(NamedTuple):
    """Where the search stands. The floats are by place, but for `credit` (by cell) and leaves.

    `extra` is what going to a place adds to the cost. `upward` is the least of that from a place
    on, and `downward` up to it. `pending` and `needs` are a stack for walking a tree.
    """

    column: Records
    cost: Floats
    extra: Floats
    upward: Floats
    downward: Floats
    gain: Floats
    credit: Floats
    leaf: Floats
    first_leaf: Floats
    touched: Integers
    pending: Integers
    needs: Records


def new_point(nodes: Nodes) -> Point:
    places, depth = nodes.starts[-1] + 1, nodes.depth + 2
    return Point(
        column=np.zeros(len(nodes.starts) - 1, COLUMN),
        cost=np.zeros(places),
        extra=np.zeros(places),
        upward=np.zeros(places),
        downward=np.zeros(places),
        gain=np.zeros(places),
        credit=np.zeros(len(nodes.cell)),
        leaf=np.zeros(len(nodes.roots)),
        first_leaf=np.zeros(len(nodes.roots)),
        touched=np.zeros(len(nodes.cell) + 1, np.int64),
        pending=np.zeros((depth, 2), np.int64),
        needs=np.zeros((depth, depth), NEED),
    )


@subkernel
def confine(nodes: Nodes, point: Point, j: int, at: int, low: int, high: int) -> None:
    """Put column j at a place, and allow it only those from `low` to `high`."""
    column, least = point.column[j], np.inf
    column.at, column.low, column.high = at, low, high
    for place in range(nodes.starts[j], nodes.starts[j + 1]):
        is_open = low <= place <= high and place != at
        point.extra[place] = max(point.cost[place] - point.cost[at], 0.0) if is_open else np.inf
        least = point.downward[place] = min(least, point.extra[place])
    column.cheapest, least = least, np.inf
    for place in range(nodes.starts[j + 1] - 1, nodes.starts[j] - 1, -1):
        least = point.upward[place] = min(least, point.extra[place])


@subkernel
def gained(nodes: Nodes, point: Point) -> float:
    """How far the score has fallen from `first_leaf`. Each tree's part is left in `leaf`."""
    total = 0.0
    for tree in range(len(nodes.roots) - 1):
        n = nodes.roots[tree]
        while nodes.node[n].left >= 0:
            n = child(nodes, n, point.column[nodes.node[n].column].at)
        point.leaf[tree] = nodes.node[n].best
        total += point.first_leaf[tree] - nodes.node[n].best
    return total


@subkernel
def credit_gains(nodes: Nodes, point: Point, room: float, alone: bool) -> int:
    """Fill `point.gain` for changes that cost at most `room`, and return the work done.

    `gained` must be up to date. With `alone` each gain is that of one change, and may be a loss.
    """
    node, pending, needs, work = nodes.node, point.pending, point.needs, 0
    for j in range(len(point.column)):
        if point.column[j].credited:
            point.column[j].credited = False
            for place in range(nodes.starts[j], nodes.starts[j + 1]):
                point.gain[place] = 0.0
    for tree in range(len(nodes.roots) - 1):
        present = point.leaf[tree]
        worth_a_visit = np.inf if alone else present
        pending[0, 0], pending[0, 1] = nodes.roots[tree], 0
        top, touched = 0 if node[nodes.roots[tree]].best < worth_a_visit else -1, 0
        while top >= 0:
            n, count, work = pending[top, 0], pending[top, 1], work + 1
            if node[n].left < 0:
                if count:
                    touched = _share(nodes, point, top, count, present - node[n].best, touched)
                top -= 1
                continue
            j, need, others = node[n].column, count, 0.0
            for k in range(count):
                if needs[top, k].column == j:
                    need = k
                else:
                    others += needs[top, k].extra
            near = child(nodes, n, point.column[j].at)
            far = node[n].left + node[n].right - near
            far_extra = near_extra = np.inf
            if others + point.column[j].cheapest <= room and not (alone and need):
                if node[far].best < worth_a_visit:
                    far_extra = _extra(nodes, point, far)
                if node[near].best < worth_a_visit and need < count:
                    near_extra = _extra(nodes, point, near)
            goes_near = node[near].best < worth_a_visit and (
                need == count or others + near_extra <= room
            )
            if others + far_extra <= room:
                if goes_near:
                    for k in range(count):
                        needs[top + 1, k] = needs[top, k]
                made = needs[top, need]
                made.column, made.node, made.extra = j, far, far_extra
                pending[top, 0], pending[top, 1] = far, max(count, need + 1)
                top += 1
            if goes_near:
                pending[top, 0], pending[top, 1] = near, count
                if need < count:
                    needs[top, need].node, needs[top, need].extra = near, near_extra
            else:
                top -= 1
        for k in range(touched):
            first, before = point.touched[k], 0.0
            point.column[nodes.cell[first].column].credited = True
            for at in range(first, first + nodes.cell[first].size):
                point.gain[nodes.cell[at].first] += point.credit[at] - before
                before, point.credit[at] = point.credit[at], 0.0
    for j in range(len(point.column)):
        if point.column[j].credited:
            for place in range(nodes.starts[j] + 1, nodes.starts[j + 1]):
                point.gain[place] += point.gain[place - 1]
    return work + len(point.gain) // 4


@inlined
def _extra(nodes: Nodes, point: Point, n: int) -> float:
    """No more than it costs to change the column of its parent so that it leads to node n."""
    node, least = nodes.node[n], np.inf
    for bit in range(node.low, node.high):
        if node.mask >> np.uint64(bit) & np.uint64(1):
            cell = nodes.cell[node.cell + bit]
            if cell.first == cell.last:
                least = min(least, point.extra[cell.first])
            else:
                least = min(least, max(point.upward[cell.first], point.downward[cell.last]))
    return least


@inlined
def _share(nodes: Nodes, point: Point, top: int, count: int, gain: float, touched: int) -> int:
    """Credit the needs at `top` of the stack with a leaf's gain."""
    needs, credit, is_loss = point.needs, point.credit, gain < 0
    held, paid = needs[top + 1], 0.0
    for k in range(count):
        node, least = nodes.node[needs[top, k].node], np.inf
        for bit in range(node.low, node.high):
            if node.mask >> np.uint64(bit) & np.uint64(1):
                least = min(least, credit[node.cell + bit])
        held[k].extra, gain = least, gain - least
        paid += needs[top, k].extra + 1e-30
    if gain <= 0 and not is_loss:
        return touched
    for k in range(count):
        node, is_new = nodes.node[needs[top, k].node], True
        share = (needs[top, k].extra + 1e-30) / paid
        height = held[k].extra + gain * share
        for bit in range(node.low, node.high):
            if node.mask >> np.uint64(bit) & np.uint64(1):
                credit[node.cell + bit] = (
                    height if is_loss else max(credit[node.cell + bit], height)
                )
        for other in range(touched):
            is_new &= point.touched[other] != node.cell
        point.touched[touched] = node.cell
        touched += is_new
    return touched
