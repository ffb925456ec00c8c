"""Which transformers keep columns apart."""

from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline

from advgame.core.arrays import Effect, Values
from advgame.normalising import TextNormaliser
from advgame.normalising.merging import merge
from advgame.scores.tracing import trace

type Step = tuple[str, Any]

# Each output column of these depends on one input column.
_COLUMNWISE = (
    preprocessing.Binarizer,
    preprocessing.KBinsDiscretizer,
    preprocessing.MaxAbsScaler,
    preprocessing.MinMaxScaler,
    preprocessing.OneHotEncoder,
    preprocessing.OrdinalEncoder,
    preprocessing.PowerTransformer,
    preprocessing.QuantileTransformer,
    preprocessing.RobustScaler,
    preprocessing.SplineTransformer,
    preprocessing.StandardScaler,
    preprocessing.TargetEncoder,
    MissingIndicator,
    SelectorMixin,
    SimpleImputer,
)
VECTORIZERS = (CountVectorizer, HashingVectorizer)
_KNOWN_LIBRARIES = ("advgame", "lightgbm", "sklearn", "xgboost")


class UnsupportedModelError(ValueError):
    """The model has a step that advgame cannot attack."""


def refuse(step: Step, reason: str) -> UnsupportedModelError:
    name, estimator = step
    return UnsupportedModelError(f"cannot attack {name!r} ({type(estimator).__name__}): {reason}")


def flatten(steps: Iterable[Step]) -> list[Step]:
    """The transformers that act, in order, with nested pipelines opened.

    A `TextNormaliser` becomes part of the vectorisers that follow it.
    """
    flat: list[Step] = []
    for name, step in steps:
        if isinstance(step, FrozenEstimator):
            flat += flatten([(name, step.estimator)])
        elif isinstance(step, Pipeline):
            flat += flatten(step.steps)
        elif step is not None and not isinstance(step, str) and not _is_identity(step):
            flat.append((name, step))
    for at in reversed(range(len(flat) - 1)):
        (_, first), (name, second) = flat[at : at + 2]
        if _is_normaliser(first) and (merged := _normalising(first, second)) is not None:
            flat[at : at + 2] = [(name, merged)]
    return flat


def _is_normaliser(step: Any) -> bool:
    return type(step) is TextNormaliser and not redefines(step, "transform", "normalise")


def _normalising(normaliser: TextNormaliser, step: Any) -> Any:
    """One step that does the work of both, or None."""
    if redefines(step, "transform", "build_analyzer", "build_preprocessor", "decode"):
        return None
    if isinstance(step, VECTORIZERS):
        prepares = step.input == "content" and not callable(step.analyzer)
        return merge(normaliser, step) if prepares else None
    if not (isinstance(step, FeatureUnion) and reads_texts(step)):
        return None
    union = copy(step)
    union.transformer_list = [
        (name, Pipeline([("normaliser", normaliser), ("rest", part)]))
        for name, part in step.transformer_list
        if part != "drop"
    ]
    return union


def branches(transformer: Any) -> list[tuple[str, list[Step], Any]]:
    """The name, steps and columns of each branch of a ColumnTransformer or FeatureUnion."""
    if isinstance(transformer, FeatureUnion):
        parts = [(name, part, slice(None)) for name, part in transformer.transformer_list]
    else:
        parts = transformer.transformers_
    return [
        (name, flatten([(name, part)]), columns)
        for name, part, columns in parts
        if part != "drop" and (isinstance(columns, slice) or np.size(columns))
    ]


def select(transformer: Any, columns: Any, per_input: Values) -> Values:
    """Of one entry per input column, those of a branch's `columns`, however they are written."""
    table = pd.Series(per_input, index=getattr(transformer, "feature_names_in_", None))
    keys = [columns.start, columns.stop] if isinstance(columns, slice) else np.ravel(columns)
    by_name = any(isinstance(key, str) for key in keys)
    return np.array((table.loc if by_name else table.iloc)[columns], ndmin=1)


def walk(steps: Iterable[Step]) -> Iterator[Step]:
    """Every step, with those inside its branches."""
    for name, step in steps:
        yield name, step
        if isinstance(step, ColumnTransformer | FeatureUnion):
            for _, branch, _ in branches(step):
                yield from walk(branch)


def reads_texts(step: Any) -> bool:
    """Whether `step` is a normaliser, a vectoriser, or a FeatureUnion of them."""
    if isinstance(step, FeatureUnion):
        return all(branch and reads_texts(branch[0][1]) for _, branch, _ in branches(step))
    return isinstance(step, (*VECTORIZERS, TextNormaliser))


def redefines(estimator: Any, *methods: str) -> bool:
    """Whether one of `methods` comes from a class that is not ours or a known library's."""
    return not getattr(estimator, "__dict__", {}).keys().isdisjoint(methods) or any(
        kind.__module__.partition(".")[0] not in _KNOWN_LIBRARIES
        and not vars(kind).keys().isdisjoint(methods)
        for kind in type(estimator).__mro__
    )


def require_columnwise(steps: Iterable[Step]) -> None:
    """Refuse any step that mixes columns, since the score would not be a sum over them."""
    for name, step in steps:
        if isinstance(step, ColumnTransformer | FeatureUnion):
            for _, branch, _ in branches(step):
                # A vectoriser's branch reads one column, whatever it then does.
                if not (branch and isinstance(branch[0][1], VECTORIZERS)):
                    require_columnwise(branch)
        elif not isinstance(step, _COLUMNWISE) and traced_effect(step) is None:
            raise refuse(
                (name, step),
                "it is not known to keep columns apart, so the score may not be a sum over them",
            )


def _is_identity(step: Any) -> bool:
    return isinstance(step, preprocessing.FunctionTransformer) and step.func is None


def traced_effect(step: Any) -> Effect | None:
    """For a function or a user's own transformer that keeps columns apart, what it does to them."""
    if isinstance(step, (*_COLUMNWISE, *VECTORIZERS)) or hasattr(step, "predict"):
        return None
    is_function = isinstance(step, preprocessing.FunctionTransformer)
    if "transform" in getattr(step, "__dict__", ()):
        return None
    if is_function and isinstance(step.func, np.ufunc) and not redefines(step, "transform"):
        return trace(preprocessing.FunctionTransformer(step.func))
    return trace(step) if is_function or redefines(step, "transform") else None
