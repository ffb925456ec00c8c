"""The model's forest, cut down to the features that matter and regrouped by column."""

from collections.abc import Sequence

import numpy as np

from advgame.core.arrays import Floats, Indices, ranges, rows_of
from advgame.core.instances import Instances
from advgame.scores import Model, UnsupportedModelError
from advgame.search.trees.encoding import split_features
from formulations.trees import Forest
from solvers.trees.nodes import forest_scores


class ModelForest:
    """`forest` has a column for each of `features`, those of the model that a tree splits on."""

    def __init__(self, target: Model) -> None:
        assert target.trees is not None
        self._target, self.trees = target, target.trees
        self.features, forest = split_features(self.trees), self.trees.forest
        column = np.where(forest.left >= 0, np.searchsorted(self.features, forest.column), 0)
        self.forest = forest._replace(states=forest.states[self.features], column=column)

    def read(self, instances: Instances) -> tuple[Indices, Floats, Floats]:
        """Each row's states, score and rounding error. The library's own score must agree."""
        target, features = self._target, self._target.transform(instances)
        state = np.ascontiguousarray(self.trees.states(features, columns=self.features))
        score = self.trees.bias + forest_scores(self.forest, state)
        own, error = target.through(()).measure(features)
        if np.any(np.abs(score - own) > error):
            raise UnsupportedModelError(
                "cannot attack the model: its own score differs from that of the trees read from it"
            )
        return state, score, error

    def goal(self, state: Indices, gap: Floats, error: Floats) -> tuple[Forest, Floats]:
        """The forest to search, and the gaps in it.

        A vote that ties exactly may be flagged, and yet one that ties within rounding may pass.
        So a leaf of mixed classes is made to seem lower, and the gap wider.
        """
        forest = self.forest
        leaves = forest.value[forest.left < 0]
        is_vote = np.isclose(np.ptp(leaves) * (len(forest.roots) - 1), 1, rtol=1e-9)
        if not (self._target.flags_ties and is_vote):
            return forest, gap
        slack = error.max(initial=0) + self._target.threshold_error
        is_mixed = (forest.value != leaves.min()) & (forest.value != leaves.max())
        lowered = forest._replace(value=forest.value - 3 * slack * is_mixed)
        shift = forest_scores(forest._replace(value=-3 * slack * is_mixed), state)
        return lowered, np.maximum(gap + 2 * slack + shift, gap / 2)


def regrouped(forest: Forest, groups: Sequence[tuple[Indices, Indices]]) -> Forest:
    """`forest` with a new column for each group, which takes over the splits on its columns.

    A group is some columns, and a table with their states in each state of the new one.
    """
    if not groups:
        return forest
    owner = np.full(len(forest.states), -1)
    for number, (columns, _) in enumerate(groups):
        owner[columns] = number
    group = np.where(forest.left >= 0, np.append(owner, -1)[forest.column], -1)
    node, counts = rows_of(forest.cut_offsets), np.diff(forest.cut_offsets)
    nodes, cuts = [node[group[node] < 0]], [forest.cuts[group[node] < 0]]
    for number, (columns, table) in enumerate(groups):
        splits = np.flatnonzero((group == number) & (counts > 0))
        if len(splits):
            own = ranges(forest.cut_offsets[splits], counts[splits])
            passed = (
                table.T[np.searchsorted(columns, forest.column[node[own]])]
                >= forest.cuts[own, None]
            )
            right = np.logical_xor.reduceat(passed, np.cumsum(counts[splits]) - counts[splits])
            split, cut = np.nonzero(np.diff(right, axis=1, prepend=False))
            nodes.append(splits[split])
            cuts.append(cut)
    node = np.concatenate(nodes)
    return forest._replace(
        states=np.append(forest.states, [len(table) for _, table in groups]),
        column=np.where(group >= 0, len(forest.states) + group, forest.column),
        cut_offsets=np.append(0, np.cumsum(np.bincount(node, minlength=len(group)))),
        cuts=np.concatenate(cuts)[np.argsort(node, kind="stable")],
    )
