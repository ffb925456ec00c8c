"""The cases that a model tells apart in each input column: categories, bins, on and off."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import Binarizer, KBinsDiscretizer

from advgame.naive_bayes import NaiveBayes
from advgame.scores.margin import Margin
from advgame.scores.steps import Step, branches


class Cases(NamedTuple):
    """A value of each case; `closed` if no other value is valid."""

    values: NDArray[Any]
    closed: bool


def read_cases(margin: Margin, width: int) -> dict[int, Cases]:
    """By position, the columns whose every use in the model is as a few cases."""
    uses: dict[int, list[Cases | None]] = {}
    for position, cases in _follow([*margin.steps, ("", margin.classifier)], np.arange(width)):
        uses.setdefault(int(position), []).append(cases)
    found = {}
    for position, all_uses in uses.items():
        discrete = [cases for cases in all_uses if cases is not None]
        if closed := [cases for cases in discrete if cases.closed]:
            found[position] = closed[0]
        elif len(discrete) == len(all_uses) == 1:
            found[position] = discrete[0]
    return found


def _follow(steps: Sequence[Step], origin: NDArray[Any]) -> Iterator[tuple[int, Cases | None]]:
    """Follow the columns `origin` through `steps` until one changes their values."""
    step, rest = (steps[0][1], steps[1:]) if steps else (None, steps)
    if isinstance(step, SelectorMixin):
        yield from _follow(rest, origin[step.get_support()])
    elif isinstance(step, SimpleImputer):
        kept = origin if step.keep_empty_features else origin[~pd.isna(step.statistics_)]
        indicators = len(step.indicator_.features_) if step.add_indicator else 0
        yield from _follow(rest, np.append(kept, np.full(indicators, -1)))
    elif isinstance(step, ColumnTransformer | FeatureUnion):
        table = pd.Series(origin, index=getattr(step, "feature_names_in_", None))
        for _, branch, columns in branches(step):
            keys = (
                [columns.start, columns.stop] if isinstance(columns, slice) else np.ravel(columns)
            )
            by_name = any(isinstance(key, str) for key in keys)
            yield from _follow(
                branch, np.atleast_1d((table.loc if by_name else table.iloc)[columns])
            )
    else:
        pairs = zip(origin, _cases(step, len(origin)), strict=True)
        yield from ((position, cases) for position, cases in pairs if position >= 0)


def _cases(step: Any, width: int) -> Sequence[Cases | None]:
    if hasattr(step, "categories_"):
        return [Cases(values[~pd.isna(values)], True) for values in step.categories_]
    if hasattr(step, "n_categories_"):
        return [Cases(np.arange(count), True) for count in step.n_categories_]
    if isinstance(step, KBinsDiscretizer):
        return [Cases(_one_per_bin(edges), False) for edges in step.bin_edges_]
    if isinstance(step, Binarizer):
        level = step.threshold
    elif isinstance(step, BernoulliNB):
        level = step.binarize or 0
    elif isinstance(step, NaiveBayes) and step.event_model == "bernoulli":
        level = 0
    else:
        return [None] * width
    return [Cases(int(np.floor(level)) + np.arange(2), False)] * width


def _one_per_bin(edges: NDArray[np.float64]) -> NDArray[np.float64]:
    """A whole number in each bin that has one, else its middle; and the ends of the range."""
    if len(edges) <= 2:
        return np.empty(0)
    middle = (edges[:-1] + edges[1:]) / 2
    inside = np.where(np.floor(middle) >= edges[:-1], np.floor(middle), middle)
    return np.unique(np.append(inside, edges[[0, -1]]))
