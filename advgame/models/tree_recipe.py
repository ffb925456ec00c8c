"""The boosted trees that `train` tries on a table."""

from dataclasses import replace

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline, make_pipeline

from advgame.core.table_encoding import commonest_categories, describe_columns
from advgame.models.tree_encoding import tree_encoder

_MOST_CATEGORIES = 30
_MOST_TREES, _FEWEST_TREES, _ROWS_A_TREE = 100, 12, 40


def default_trees(table: pd.DataFrame, random_state: int = 0) -> Pipeline:
    """Trees to fit on `table` with True for malicious. No category is more suspicious than an
    unseen or blank one: that sets no feature, and a category's feature can only lower the score."""
    columns = [
        replace(c, categories=sorted(commonest_categories(table[c.name], _MOST_CATEGORIES)))
        if c.categories
        else c
        for c in describe_columns(table)
    ]
    falling = [-1 for c in columns for _ in c.categories or ()]
    trees = HistGradientBoostingClassifier(
        max_iter=min(max(len(table) // _ROWS_A_TREE, _FEWEST_TREES), _MOST_TREES),
        learning_rate=0.2,
        max_leaf_nodes=16,
        min_samples_leaf=10,
        l2_regularization=1,
        monotonic_cst=falling + [0 for c in columns if not c.categories],
        early_stopping=False,
        random_state=random_state,
    )
    return make_pipeline(FrozenEstimator(tree_encoder(columns)), trees)
