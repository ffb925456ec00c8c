"""Boosted trees and their features in the model file."""

from dataclasses import asdict
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, FiniteFloat, model_validator
from sklearn.base import BaseEstimator
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator

from advgame.core.arrays import Values
from advgame.core.schema import Schema
from advgame.core.table_encoding import Column
from advgame.models.tree_encoding import tree_columns, tree_encoder


class _Column(Schema):
    name: str | int
    categories: list[Any] | None = None
    fill: FiniteFloat | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.categories) == (self.fill is not None):
            raise ValueError(f"{self.name!r} needs either categories or a fill")
        return self


class TreeTable(Schema):
    kind: Literal["tree-table"]
    columns: Annotated[list[_Column], Field(min_length=1)]

    def build(self) -> tuple[BaseEstimator, list[int]]:
        columns = [Column(**column.stated()) for column in self.columns]
        if len({column.name for column in columns}) < len(columns):
            raise ValueError("two columns have one name")
        return FrozenEstimator(tree_encoder(columns)), []


class Tree(Schema):
    """By node. A row goes left if its `feature` is at most `value`; a leaf's feature is -1."""

    feature: Annotated[list[Annotated[int, Field(ge=-1)]], Field(min_length=1)]
    value: list[FiniteFloat]
    left: list[int]
    right: list[int]

    @model_validator(mode="after")
    def _check(self) -> Self:
        # scikit-learn walks the nodes unchecked, so a loop or a stray child must stop here.
        size = len(self.feature)
        if {len(self.value), len(self.left), len(self.right)} != {size}:
            raise ValueError("a tree's lists must be equally long")
        splits = [node for node in range(size) if self.feature[node] >= 0]
        links = [(node, side[node]) for node in splits for side in (self.left, self.right)]
        is_tree = sorted(child for _, child in links) == list(range(1, size))
        if not is_tree or any(child <= node for node, child in links):
            raise ValueError("each node but the first must be the child of one earlier node")
        return self

    def like(self, other: Any) -> Any:
        """This tree as histogram boosting holds `other`, which has no split on categories."""
        nodes = np.zeros(len(self.feature), other.nodes.dtype)
        is_split = np.array(self.feature) >= 0
        nodes["is_leaf"], nodes["count"] = ~is_split, 1
        nodes["value"] = np.where(is_split, 0, self.value)
        stated: dict[str, Any] = {"feature_idx": self.feature, "num_threshold": self.value}
        for field, values in (stated | {"left": self.left, "right": self.right}).items():
            nodes[field] = np.where(is_split, values, 0)
        return type(other)(nodes, other.binned_left_cat_bitsets, other.raw_left_cat_bitsets)


class BoostedTrees(Schema):
    kind: Literal["trees"]
    bias: FiniteFloat
    trees: Annotated[list[Tree], Field(min_length=1)]

    def build(self, classes: Values, width: int, codes: list[int]) -> BaseEstimator:
        if max(max(tree.feature) for tree in self.trees) >= width:
            raise ValueError(f"a tree splits on a feature beyond the {width} that there are")
        # scikit-learn cannot be given trees, so fit one to made-up rows and replace it.
        model = HistGradientBoostingClassifier(max_iter=1).fit(np.zeros((2, width)), classes)
        [[seed]] = model._predictors
        model._predictors = [[tree.like(seed)] for tree in self.trees]
        model._baseline_prediction[:] = self.bias
        return model.set_params(max_iter=len(self.trees))


def tree_table_keys(step: BaseEstimator) -> dict[str, Any] | None:
    """What the file says of a frozen `tree_encoder`; None for any other step."""
    if not (isinstance(step, FrozenEstimator) and (found := tree_columns(step.estimator))):
        return None
    columns = [{k: v for k, v in asdict(c).items() if v is not None} for c in found]
    return {"kind": "tree-table", "columns": columns}


def trees_keys(step: BaseEstimator) -> dict[str, Any] | None:
    """What the file says of histogram boosting on numbers; None for any other classifier."""
    if type(step) is not HistGradientBoostingClassifier or step.is_categorical_ is not None:
        return None
    trees = []
    for predictor, *_ in step._predictors:
        nodes = predictor.nodes
        is_leaf = nodes["is_leaf"].astype(bool)
        trees.append(
            {
                "feature": np.where(is_leaf, -1, nodes["feature_idx"]).tolist(),
                "value": np.where(is_leaf, nodes["value"], nodes["num_threshold"]).tolist(),
                "left": nodes["left"].tolist(),
                "right": nodes["right"].tolist(),
            }
        )
    return {"kind": "trees", "bias": step._baseline_prediction.flat[0].item(), "trees": trees}
