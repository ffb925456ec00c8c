"""Checks and splits of the selector's data. A DataFrame stays one, with its categories."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.model_selection import KFold, StratifiedKFold, check_cv
from sklearn.utils import assert_all_finite, check_consistent_length, column_or_1d, get_tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from advgame.core.arrays import Values
from advgame.core.instances import take


def checked_table(selector: Any, X: Any, reset: bool = False) -> Any:
    if not reset:
        check_is_fitted(selector)
    if isinstance(X, pd.DataFrame):
        if X.empty:
            raise ValueError(f"the table is empty: its shape is {X.shape}")
        return validate_data(selector, X, reset=reset, skip_check_array=True)
    # A pipeline may hold an encoder or an imputer that its tags do not tell of.
    piped = any(hasattr(learner, "steps") for learner in selector._learners())
    gaps = piped or get_tags(selector).input_tags.allow_nan
    return validate_data(
        selector,
        X,
        reset=reset,
        accept_sparse="csr" if get_tags(selector).input_tags.sparse else False,
        dtype=None if piped else "numeric",
        ensure_all_finite="allow-nan" if gaps else True,
    )


def checked_rows(selector: Any, X: Any, y: Any, reset: bool = False) -> tuple[Any, Values]:
    if y is None:
        raise ValueError("StrategicSelector requires y to be passed, but the target y is None")
    X, y = checked_table(selector, X, reset), column_or_1d(y, warn=True)
    check_consistent_length(X, y)
    assert_all_finite(y, input_name="y")
    if is_classifier(selector):
        check_classification_targets(y)
        if len(np.unique(y)) < 2:
            raise ValueError("y holds only one class")
    return X, y


def held_out_splits(
    X: Any, y: Values, cv: Any, stratify: bool, seed: int
) -> Iterator[tuple[Any, Any, Any, Any]]:
    """(X_train, y_train, X_test, y_test) for each fold. A number of folds shuffles the rows."""
    if isinstance(cv, Integral):
        cv = (StratifiedKFold if stratify else KFold)(cv, shuffle=True, random_state=seed)
    for train, test in check_cv(cv).split(X, y):
        yield take(X, train), y[train], take(X, test), y[test]
