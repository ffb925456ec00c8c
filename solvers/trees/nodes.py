"""A forest laid out for the search.

The cuts that one tree makes in one column divide that column's states into *cells*, at most 64,
so that the states that can reach a node are a mask of bits. With more cuts than that, neighbours
share a cell, which loosens the bound and nothing else.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formulations.trees import Forest
from formulations.validation import Floats, Integers
from solvers.jit import inlined, kernel, subkernel

# `cut` is a split's first cut. `mask` has the cells of the parent's column that lead here,
# counted from `cell`; they lie from `low` up to `high`. `best` is the lowest leaf below.
NODE = np.dtype(
    [("best", np.float64), ("mask", np.uint64)]
    + [(name, np.int32) for name in ("left", "right", "column", "cut", "cell")]
    + [("low", np.int8), ("high", np.int8), ("is_set", np.bool_)],
    align=True,
)
# Cell k holds the places `first` to `last`, and is one of the `size` of its tree and column.
CELL = np.dtype([(name, np.int32) for name in ("first", "last", "size", "column")])
_BITS = 64

type Records = NDArray[Any]


class Nodes(NamedTuple):
    """State s of column j has the *place* `starts[j] + s`; cuts are places too."""

    node: Records
    cell: Records
    roots: Integers
    starts: Integers
    cut_offsets: Integers
    cuts: Integers
    depth: int


def lay_out(forest: Forest) -> Nodes:
    starts = np.append(0, np.cumsum(forest.states))
    counts = np.diff(forest.cut_offsets)
    cuts = forest.cuts + starts[np.repeat(forest.column, counts)]
    node = np.zeros(len(forest.left), NODE)
    node["left"], node["right"], node["column"] = forest.left, forest.right, forest.column
    node["best"], node["is_set"] = forest.value, counts != 1
    node["cut"] = np.append(cuts, 0)[forest.cut_offsets[:-1]]
    cell = np.zeros(len(cuts) + len(node), CELL)
    draft = Nodes(node, cell, forest.roots, starts, forest.cut_offsets, cuts, 0)
    cells, depth = _fill(draft)
    return draft._replace(cell=cell[:cells], depth=depth)


@kernel
def forest_scores(forest: Forest, state: Integers) -> Floats:
    """The score of each row of `state`, which has a column for each of the forest's."""
    scores = np.zeros(len(state))
    for tree in range(len(forest.roots) - 1):
        for row in range(len(state)):
            n = forest.roots[tree]
            while forest.left[n] >= 0:
                goes_right = False
                for k in range(forest.cut_offsets[n], forest.cut_offsets[n + 1]):
                    goes_right ^= state[row, forest.column[n]] >= forest.cuts[k]
                n = forest.right[n] if goes_right else forest.left[n]
            scores[row] += forest.value[n]
    return scores


@inlined
def child(nodes: Nodes, n: int, place: int) -> int:
    """Where split n sends a state."""
    node = nodes.node[n]
    goes_right = place >= node.cut
    if node.is_set:
        goes_right = False
        for k in range(nodes.cut_offsets[n], nodes.cut_offsets[n + 1]):
            goes_right ^= place >= nodes.cuts[k]
    return node.right if goes_right else node.left  # type: ignore[no-any-return]


@kernel
def _fill(nodes: Nodes) -> tuple[int, int]:
    node, cell, starts = nodes.node, nodes.cell, nodes.starts
    parent, order = np.full(len(node), -1), np.empty(len(node), np.int64)
    level, first_cell = np.zeros(len(node), np.int64), np.full(len(starts), -1)
    is_cut, cells = np.zeros(starts[-1] + 1, np.bool_), 0
    for tree in range(len(nodes.roots) - 1):
        root, end, trees_first_cell = nodes.roots[tree], nodes.roots[tree] + 1, cells
        order[root] = root
        for k in range(nodes.cut_offsets[root], nodes.cut_offsets[nodes.roots[tree + 1]]):
            is_cut[nodes.cuts[k]] = True
        at = root
        while at < end:
            n, at = order[at], at + 1
            if node[n].left < 0:
                continue
            j = node[n].column
            if first_cell[j] < trees_first_cell:
                first_cell[j] = cells
                cells = _add_cells(cell, cells, is_cut, j, starts[j], starts[j + 1])
            above = n
            while parent[above] >= 0 and node[parent[above]].column != j:
                above = parent[above]
            for side in (node[n].left, node[n].right):
                parent[side], level[side], order[end], end = n, level[n] + 1, side, end + 1
                reach = node[above].mask if parent[above] >= 0 else ~np.uint64(0)
                _set_mask(nodes, n, side, first_cell[j], reach)
        for k in range(nodes.cut_offsets[root], nodes.cut_offsets[nodes.roots[tree + 1]]):
            is_cut[nodes.cuts[k]] = False
        for at in range(end - 1, root - 1, -1):
            n = order[at]
            if node[n].left >= 0:
                node[n].best = min(node[node[n].left].best, node[node[n].right].best)
    return cells, int(level.max()) if len(level) else 0


@subkernel
def _add_cells(
    cell: Records, cells: int, is_cut: NDArray[np.bool_], column: int, start: int, stop: int
) -> int:
    count, first, seen = 0, cells, 0
    for place in range(start + 1, stop):
        count += is_cut[place]
    stride = count // _BITS + 1
    cell[cells].first = start
    for place in range(start + 1, stop):
        seen += is_cut[place]
        if is_cut[place] and seen % stride == 0:
            cell[cells].last, cells = place - 1, cells + 1
            cell[cells].first = place
    cell[cells].last = stop - 1
    for k in range(first, cells + 1):
        cell[k].size, cell[k].column = cells + 1 - first, column
    return cells + 1


@subkernel
def _set_mask(nodes: Nodes, n: int, side: int, first_cell: int, reach: np.uint64) -> None:
    node = nodes.node[side]
    node.cell = first_cell
    for bit in range(nodes.cell[first_cell].size):
        cell = nodes.cell[first_cell + bit]
        leads_here = child(nodes, n, cell.first) == side
        for k in range(nodes.cut_offsets[n], nodes.cut_offsets[n + 1]):
            leads_here |= cell.first < nodes.cuts[k] <= cell.last
        if leads_here and reach >> np.uint64(bit) & np.uint64(1):
            node.low, node.high = bit if node.mask == 0 else node.low, bit + 1
            node.mask |= np.uint64(1) << np.uint64(bit)
