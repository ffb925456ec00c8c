"""The cases that a model tells apart in each input column: categories, bins, on and off."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    KBinsDiscretizer,
    SplineTransformer,
)

from advgame.core.arrays import Floats, Values
from advgame.naive_bayes import NaiveBayes
from advgame.scores.model import Model
from advgame.scores.steps import Step, branches, select, walk

_MONOTONE_UFUNCS = (np.log, np.log1p, np.log2, np.log10, np.sqrt, np.cbrt, np.arcsinh)


class Cases(NamedTuple):
    """A value of each case; `closed` if no other value is valid.

    If the model reads the column as a number, there are no cases, and `values` is None. It is
    then `monotone` if the score is known to move one way only as the number grows.
    """

    values: Values | None = None
    closed: bool = False
    monotone: bool = False


def read_cases(target: Model, width: int) -> list[Cases]:
    """How the model reads each input column. One that it ignores has an empty list of cases."""
    uses: list[list[Cases]] = [[] for _ in range(width)]
    _follow([*target.steps, ("", target.classifier)], np.arange(width), (), uses)
    return [_together(all_uses) for all_uses in uses]


def _together(uses: list[Cases]) -> Cases:
    if len(uses) <= 1:
        return uses[0] if uses else Cases(np.empty(0))
    return next((cases for cases in uses if cases.closed), Cases())


def _follow(
    steps: Sequence[Step], origin: Values, later: Sequence[Step], uses: list[list[Cases]]
) -> Any:
    """Follow the columns `origin` through `steps`, noting in `uses` what first changes each.

    Returns the input column that each output column still is, or -1. `later` are the steps
    that take this output together with that of other branches.
    """
    for at, (_, step) in enumerate(steps):
        if isinstance(step, SelectorMixin):
            origin = origin[step.get_support()]
        elif isinstance(step, SimpleImputer):
            kept = origin if step.keep_empty_features else origin[~pd.isna(step.statistics_)]
            indicators = len(step.indicator_.features_) if step.add_indicator else 0
            origin = np.append(kept, np.full(indicators, -1))
        elif isinstance(step, ColumnTransformer | FeatureUnion):
            after = [*steps[at + 1 :], *later]
            outputs = {
                name: _follow(branch, select(step, columns, origin), after, uses)
                for name, branch, columns in branches(step)
            }
            if isinstance(step, FeatureUnion) or step.transformer_weights:
                for output in map(np.atleast_1d, outputs.values()):
                    _note(uses, output, [Cases()] * len(output))
                return -1
            origin = np.full(max(part.stop for part in step.output_indices_.values()), -1)
            for name, output in outputs.items():
                origin[step.output_indices_[name]] = output
        else:
            monotone = not any(_bends(part) for _, part in walk([*steps[at:], *later]))
            numbers = [Cases(monotone=monotone)] * len(origin)
            _note(uses, origin, _cases(step, len(origin)) or numbers)
            return -1
    return origin


def _note(uses: list[list[Cases]], origin: Values, found: list[Cases]) -> None:
    for position, cases in zip(origin, found, strict=True):
        if position >= 0:
            uses[position].append(cases)


def _bends(step: Any) -> bool:
    """Whether a supported step can make the score fall and rise again as a number grows."""
    if isinstance(step, FunctionTransformer):
        return step.func not in _MONOTONE_UFUNCS
    kinds = (ColumnTransformer, FeatureUnion, GaussianNB, KBinsDiscretizer, SplineTransformer)
    return isinstance(step, kinds) or hasattr(step, "categories_") or hasattr(step, "n_categories_")


def _cases(step: Any, width: int) -> list[Cases] | None:
    if hasattr(step, "categories_"):
        return [Cases(values[~pd.isna(values)], True) for values in step.categories_]
    if hasattr(step, "n_categories_"):
        return [Cases(np.arange(count), True) for count in step.n_categories_]
    if isinstance(step, KBinsDiscretizer):
        return [Cases(_one_per_bin(edges)) for edges in step.bin_edges_]
    if isinstance(step, Binarizer):
        level = step.threshold
    elif isinstance(step, BernoulliNB):
        level = step.binarize or 0
    elif isinstance(step, NaiveBayes) and step.event_model == "bernoulli":
        level = 0
    else:
        return None
    return [Cases(int(np.floor(level)) + np.arange(2))] * width


def _one_per_bin(edges: Floats) -> Floats:
    """A whole number in each bin that has one, else its middle; and the ends of the range."""
    if len(edges) <= 2:
        return np.empty(0)
    middle = (edges[:-1] + edges[1:]) / 2
    whole = np.maximum(np.floor(middle), np.ceil(edges[:-1]))
    return np.unique(np.append(np.where(whole < edges[1:], whole, middle), edges[[0, -1]]))
