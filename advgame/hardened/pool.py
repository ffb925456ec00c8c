"""Training rows and the attacker's replies, with their scores by trees that are still growing."""

import numpy as np

from advgame.core.arrays import Floats, Indices
from advgame.core.instances import Instances, concatenate, count_rows, take
from advgame.scores import Model
from solvers.trees.nodes import forest_scores

_CHECKED_ROWS = 20


class Pool:
    """Entry i has `features[i]` and `score[i]`, and is the row `owner[i]` or an edit of it."""

    def __init__(self, features: Instances) -> None:
        self.features, self.owner = features, np.arange(count_rows(features))
        self.score, self._trees = np.zeros(len(self.owner)), 0

    def add(self, owner: Indices, features: Instances, bare: Model) -> None:
        if len(owner):
            self.features = concatenate([self.features, features])
            self.owner = np.append(self.owner, owner)
            self.score = np.append(self.score, bare(features))

    def rescore(self, bare: Model) -> None:
        """Add the leaves of the trees that are new since the last call."""
        assert bare.trees is not None
        forest = bare.trees.forest
        first = forest.roots[self._trees]
        split = np.unique(forest.column[first:][forest.left[first:] >= 0])
        new = forest._replace(
            roots=forest.roots[self._trees :], column=np.searchsorted(split, forest.column)
        )
        self.score += forest_scores(new, bare.trees.states(self.features, columns=split))
        self._trees = len(forest.roots) - 1
        # The first trees come with a bias, and boosting with dropout rescales old trees.
        own = bare(take(self.features, slice(_CHECKED_ROWS)))
        if not np.allclose(self.score[:_CHECKED_ROWS], own, rtol=0, atol=1e-4):
            self.score = np.array(bare(self.features))

    def lowest(self) -> Floats:
        """Each row's lowest score."""
        lowest = np.full(self.owner.max() + 1, np.inf)
        np.minimum.at(lowest, self.owner, self.score)
        return lowest
