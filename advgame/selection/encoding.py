"""A transformer for whichever columns of a mixed table the selector hands it."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, assert_all_finite
from sklearn.utils.validation import check_is_fitted, validate_data

from advgame.core.arrays import Floats
from advgame.core.table_encoding import category_codes, commonest_categories


class TableEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Standardise numbers and one-hot encode the commonest categories; missing values become 0.

    It names no columns, so it fits any subset of them, and in a fraction of the time of the
    equivalent `ColumnTransformer`, which counts over thousands of fits.

    Parameters
    ----------
    max_categories : the most categories that a column keeps.

    Attributes
    ----------
    sources_ : for each encoded column, the position of the column that it comes from.

    Examples
    --------
    >>> table = pd.DataFrame({"age": [20, None, 40], "home": ["own", "rent", "own"]})
    >>> TableEncoder().fit_transform(table).round(1).tolist()
    [[-1.2, 1.0, 0.0], [0.0, 0.0, 1.0], [1.2, 1.0, 0.0]]
    """

    def __init__(self, max_categories: int = 30) -> None:
        self.max_categories = max_categories

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the scales and categories of `X` (rows, columns)."""
        table = self._table(X, reset=True)
        self.numeric_ = np.array([pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes])
        numbers = self._numbers(table)
        present = np.maximum(np.sum(~np.isnan(numbers), axis=0), 1)
        self.mean_ = np.nansum(numbers, axis=0) / present
        spread = np.sqrt(np.nansum((numbers - self.mean_) ** 2, axis=0) / len(numbers))
        self.scale_ = np.where(spread > 1e-12 * np.abs(self.mean_), spread, 1)
        self.categories_ = [
            commonest_categories(values, self.max_categories) for values in self._others(table)
        ]
        others = np.repeat(np.flatnonzero(~self.numeric_), list(map(len, self.categories_)))
        self.sources_ = np.append(np.flatnonzero(self.numeric_), others)
        return self

    def transform(self, X: Any) -> Floats:
        """The numeric columns, then a column for each category."""
        check_is_fitted(self)
        table = self._table(X, reset=False)
        lines = list(np.nan_to_num((self._numbers(table) - self.mean_) / self.scale_).T)
        for known, values in zip(self.categories_, self._others(table), strict=True):
            lines += list(category_codes(values, known) == np.arange(len(known))[:, None])
        return np.array(lines, dtype=float).reshape(len(lines), len(table)).T

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        is_frame = isinstance(X, pd.DataFrame)
        X = validate_data(self, X, reset=reset, skip_check_array=is_frame, ensure_all_finite=False)
        return pd.DataFrame(X)

    def _numbers(self, table: pd.DataFrame) -> Floats:
        numeric = table.take(np.flatnonzero(self.numeric_), axis=1)
        numbers: Floats = numeric.to_numpy(dtype=float, na_value=np.nan)
        assert_all_finite(numbers, allow_nan=True, input_name="X")
        return numbers

    def _others(self, table: pd.DataFrame) -> list[pd.Series]:
        columns = zip(table.items(), self.numeric_, strict=True)
        return [values for (_, values), numeric in columns if not numeric]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
