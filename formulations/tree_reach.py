"""The parts of a forest that one row can reach within its budget."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from formulations.trees import Forest, TreeBatch

# Float sums of decimal costs may be a little too high, and a leaf in reach must never be dropped.
_SLACK = 1 + 1e-12


class Split(NamedTuple):
    """A node that the row can leave either way, and the leaves in reach on each side.

    The side changes at each of the `cuts`, which are states that the row can take.
    """

    node: int
    column: int
    cuts: list[int]
    starts_left: bool
    left: list[int]
    right: list[int]


class Tree(NamedTuple):
    """The leaf that the unedited row ends in, all the leaves in reach, and the splits to them."""

    origin: int
    leaves: list[int]
    splits: list[Split]


def leaf_of(forest: Forest, root: int, state: Sequence[int]) -> int:
    """The leaf that a row in these states ends in."""
    node = root
    while forest.left[node] >= 0:
        cuts = forest.cuts[forest.cut_offsets[node] : forest.cut_offsets[node + 1]]
        passed = bisect_right(cuts, state[forest.column[node]])
        node = int((forest.right if passed % 2 else forest.left)[node])
    return node


class Reach:
    """What the first row of a batch can afford. `moves[column]` lists that column's moves."""

    def __init__(self, batch: TreeBatch) -> None:
        self._forest = Forest(*(part.tolist() for part in batch.forest))
        self._state, self._budget = batch.state[0].tolist(), float(batch.budget[0]) * _SLACK
        cost, is_change = batch.cost[0], batch.move_state != batch.state[0, batch.move_column]
        self.moves: defaultdict[int, list[int]] = defaultdict(list)
        # For each column, the price of the cheapest way to each state.
        self._prices = [{state: 0.0} for state in self._state]
        for move in np.flatnonzero(is_change & (cost < self._budget)).tolist():
            column, state = int(batch.move_column[move]), int(batch.move_state[move])
            self.moves[column].append(move)
            prices = self._prices[column]
            prices[state] = min(prices.get(state, math.inf), float(cost[move]))
        self._states = [sorted(prices) for prices in self._prices]

    def trees(self) -> Iterator[Tree]:
        """Each tree. One that no affordable moves affect has no splits."""
        for root in self._forest.roots[:-1]:
            splits: list[Split] = []
            leaves = self._descend(root, {}, splits)
            yield Tree(
                leaf_of(self._forest, root, self._state), leaves, splits if leaves[1:] else []
            )

    def _descend(
        self, node: int, path: dict[int, dict[int, float]], splits: list[Split]
    ) -> list[int]:
        """The leaves in reach under `node`, given the states left in each column on the `path`."""
        forest = self._forest
        if forest.left[node] < 0:
            return [node]
        column = forest.column[node]
        cuts = forest.cuts[forest.cut_offsets[node] : forest.cut_offsets[node + 1]]
        sides: tuple[dict[int, float], dict[int, float]] = {}, {}
        for state, price in path.get(column, self._prices[column]).items():
            sides[bisect_right(cuts, state) % 2][state] = price
        if not all(sides):
            return self._descend((forest.left if sides[0] else forest.right)[node], path, splits)

        below = []
        for child, side in zip((forest.left[node], forest.right[node]), sides, strict=True):
            onward = path | {column: side}
            spent = sum(min(prices.values()) for prices in onward.values())
            below.append(self._descend(child, onward, splits) if spent < self._budget else [])
        states = self._states[column]
        is_left = [bisect_right(cuts, state) % 2 == 0 for state in states]
        turns = [states[k] for k in range(1, len(states)) if is_left[k] != is_left[k - 1]]
        splits.append(Split(node, column, turns, is_left[0], *below))
        return below[0] + below[1]
