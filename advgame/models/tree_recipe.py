"""The boosted trees that `train` tries on a table."""

from dataclasses import replace
from itertools import pairwise
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline, make_pipeline

from advgame.core.table_encoding import commonest_categories, describe_columns
from advgame.hardened import HardenedClassifier
from advgame.models.tree_encoding import tree_encoder
from advgame.models.tree_steps import BoostedTrees, Tree, trees_keys

_MOST_CATEGORIES = 30
_MOST_TREES, _FEWEST_TREES, _ROWS_A_TREE = 100, 12, 40
# A column is closed if so many rows show no more than these categories, none rare, and no blank.
_CLOSED_ROWS, _CLOSED_CATEGORIES, _RARE = 1000, 5, 10


def default_trees(table: pd.DataFrame, random_state: int = 0) -> Pipeline:
    """Trees for `WaryTrees` to fit on `table`, with True for malicious.

    An unseen or blank category sets no feature, and must be the most suspicious. So a category's
    feature can only lower the score, except in a closed column: that costs too much detection.
    """
    columns = [
        replace(c, categories=sorted(commonest_categories(table[c.name], _MOST_CATEGORIES)))
        if c.categories
        else c
        for c in describe_columns(table)
    ]
    signs = [
        np.full(len(c.categories), 0 if _is_closed(table[c.name]) else -1)
        for c in columns
        if c.categories
    ]
    trees = HistGradientBoostingClassifier(
        max_iter=min(max(len(table) // _ROWS_A_TREE, _FEWEST_TREES), _MOST_TREES),
        learning_rate=0.2,
        max_leaf_nodes=16,
        min_samples_leaf=10,
        l2_regularization=1,
        monotonic_cst=np.hstack([*signs, *(0 for c in columns if not c.categories)]).tolist(),
        early_stopping=False,
        random_state=random_state,
    )
    return make_pipeline(FrozenEstimator(tree_encoder(columns)), trees)


class WaryTrees(HardenedClassifier):
    """Hardens `default_trees`, then flags any row with another value in a closed column."""

    def fit(self, X: pd.DataFrame, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        super().fit(X, y, sample_weight)
        encoder, trees = self.estimator_[0].estimator, self.estimator_[-1]
        one_hot = encoder.named_transformers_.get("categories")
        firsts = np.cumsum([0, *map(len, one_hot.categories_ if one_hot else ())]).tolist()
        closed = [range(*ends) for ends in pairwise(firsts) if not trees.monotonic_cst[ends[0]]]
        if closed:
            self.estimator_.steps[-1] = self.estimator_.steps[-1][0], _guarded(trees, closed)
        return self


def _guarded(trees: HistGradientBoostingClassifier, closed: list[range]) -> BaseEstimator:
    """scikit-learn cannot add a given tree, so they are rebuilt as from a model file."""
    stated = BoostedTrees.model_validate(trees_keys(trees))
    leaves = [np.array(tree.value)[np.array(tree.feature) < 0] for tree in stated.trees]
    # More than the other trees can take back, or lack to flag a row.
    penalty = 1 + abs(stated.bias) + 2 * sum(abs(values).max() for values in leaves)
    guarded = [*stated.trees, *(_unless_any(features, penalty) for features in closed)]
    stated = stated.model_copy(update={"trees": guarded})
    return stated.build(trees.classes_, trees.n_features_in_, []).set_params(**trees.get_params())


def _is_closed(cells: pd.Series) -> bool:
    counts = cells.value_counts()
    is_full = counts.sum() == len(cells) >= _CLOSED_ROWS
    return (
        is_full
        and len(counts := counts[counts > 0]) <= _CLOSED_CATEGORIES
        and counts.min() >= _RARE
    )


def _unless_any(features: range, penalty: float) -> Tree:
    """A tree that adds `penalty` to a row with none of these one-hot features."""
    splits = range(0, 2 * len(features), 2)
    nodes = [
        node
        for at, feature in zip(splits, features, strict=True)
        for node in ((feature, 0.5, at + 2, at + 1), (-1, 0.0, 0, 0))
    ]
    feature, value, left, right = map(list, zip(*nodes, (-1, float(penalty), 0, 0), strict=True))
    return Tree(feature=feature, value=value, left=left, right=right)
