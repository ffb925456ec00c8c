"""Whether a user's own transformer keeps columns apart, found by running it on no numbers.

The stand-in for its input allows only operations that act on each cell alone, and has no values
or length to branch on. So what holds for the stand-in holds for every table.
"""

from collections.abc import Callable
from copy import deepcopy
from numbers import Real
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd
from numpy.lib.mixins import NDArrayOperatorsMixin
from sklearn.preprocessing import FunctionTransformer

from advgame.core.arrays import Effect

_STRAIGHT = (np.add, np.subtract, np.multiply, np.negative, np.positive)
_CONCAVE = (np.log, np.log1p, np.log2, np.log10, np.sqrt)
_MONOTONE = (np.cbrt, np.arcsinh, np.arctan, np.tanh, np.exp, np.expm1, np.minimum, np.maximum)
_BY_GENERALITY: tuple[Effect, ...] = ("straight", "arc", "monotone", "any")


def trace(step: Any) -> Effect | None:
    """How the outputs of `step` follow their input column, or None if they may have several."""
    is_function = type(step) is FunctionTransformer
    if is_function and isinstance(step.func, np.ufunc):
        return _effect_of(step.func)
    names, width = getattr(step, "feature_names_in_", None), getattr(step, "n_features_in_", None)
    row = np.array([[_Cell(at, "straight") for at in range(width or 1)]], object)
    # Where fitting left no record of the input, it may be either.
    inputs = [row] * (names is None or (is_function and step.validate))
    if not inputs or width is None:
        inputs.append(pd.DataFrame(row, columns=names))
    effects: list[Effect] = []
    for cells in inputs:
        given = _Traced(cells, width is not None)
        try:
            if is_function:
                result = step.func(given, **(step.kw_args or {}))
            else:
                # scikit-learn wraps `transform` to set the container of its output.
                own = getattr(type(step).transform, "__wrapped__", type(step).transform)
                result = own(deepcopy(step), given)
        except (Exception, _Untraceable):
            return None
        if type(result) is not _Traced:
            return None
        found = np.ravel(result._cells)
        effects += [cell.effect for cell in found]
        if len({cell.column for cell in found}) < len(found):
            effects.append("any")  # two curves of one column may pull against each other
    return max(effects, key=_BY_GENERALITY.index, default="straight")


def _effect_of(ufunc: np.ufunc) -> Effect:
    if ufunc in _STRAIGHT:
        return "straight"
    return "arc" if ufunc in _CONCAVE else "monotone" if ufunc in _MONOTONE else "any"


class _Untraceable(BaseException):
    """Not an `Exception`, so that the user's code cannot catch it and take another path."""


class _Cell:
    """A function of one input column."""

    def __init__(self, column: int, effect: Effect) -> None:
        self.column, self.effect = column, effect

    def then(self, effect: Effect) -> "_Cell":
        both = (self.effect, effect)
        joint = "monotone" if both == ("arc", "arc") else max(both, key=_BY_GENERALITY.index)
        return _Cell(self.column, joint)


class _Locator(NamedTuple):
    select: Callable[[Any], "_Traced"]

    def __getitem__(self, key: Any) -> "_Traced":  # type: ignore[override]
        return self.select(key)


class _Traced(NDArrayOperatorsMixin):
    """An array, frame or series of one row of `_Cell`s. Without `is_sized`, one stands for all."""

    def __init__(self, cells: Any, is_sized: bool) -> None:
        self._cells, self._is_sized = cells, is_sized

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._cells)  # `isinstance` must take the path that real input takes

    def _refuse(self, *args: object, **keys: object) -> NoReturn:
        raise _Untraceable

    __array__ = __bool__ = __len__ = __iter__ = __contains__ = _refuse

    def __getattr__(self, name: str) -> Any:
        if not hasattr(self._cells, name):
            raise AttributeError(name)
        if name == "values":
            return self._like(self._cells.to_numpy(copy=True))
        if name == "to_numpy":
            return lambda: self.values
        if name in ("loc", "iloc"):
            return _Locator(lambda key: self._select(getattr(self._cells, name), key))
        raise _Untraceable

    def __getitem__(self, key: Any) -> "_Traced":
        if self._names_columns(key):
            return self._like(self._cells[key].copy())
        return self._select(self._cells, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        if not (self._names_columns(key) and type(value) is _Traced):
            raise _Untraceable
        self._cells[key] = value._cells

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keys: Any) -> Any:
        if method != "__call__" or keys or ufunc.signature or ufunc.nout > 1:
            raise _Untraceable
        traced = [given for given in inputs if type(given) is _Traced]
        self._require_constants(*(given for given in inputs if type(given) is not _Traced))
        if any(other._layout() != self._layout() for other in traced):
            raise _Untraceable
        if len(traced) > 1:
            return self._then("any")
        return self._then(
            "straight" if ufunc is np.divide and inputs[0] is self else _effect_of(ufunc)
        )

    def __array_function__(self, function: Any, types: Any, args: Any, keys: Any) -> Any:
        if function is not np.clip or args[0] is not self:
            raise _Untraceable
        return self.clip(*args[1:], **keys)

    def clip(self, *bounds: Any, **named: Any) -> "_Traced":
        if len(bounds) > 2 or named.keys() - {"min", "max", "a_min", "a_max", "lower", "upper"}:
            raise _Untraceable
        self._require_constants(*(b for b in (*bounds, *named.values()) if b is not None))
        return self._then("monotone")

    def copy(self) -> "_Traced":
        return self._like(self._cells.copy())

    def astype(self, dtype: Any) -> "_Traced":
        if np.dtype(dtype) != np.float64:
            raise _Untraceable
        return self.copy()

    def _like(self, cells: Any) -> "_Traced":
        return _Traced(cells, self._is_sized)

    def _then(self, effect: Effect) -> "_Traced":
        return self._like(np.frompyfunc(lambda cell: cell.then(effect), 1, 1)(self._cells))

    def _layout(self) -> list[object]:
        labels = list(getattr(self._cells, "columns", ()))
        return [self._cells.shape, labels, [cell.column for cell in np.ravel(self._cells)]]

    def _names_columns(self, key: Any) -> bool:
        names = key if type(key) is list else [key]
        is_frame = self._is_sized and isinstance(self._cells, pd.DataFrame)
        return is_frame and all(type(name) is str for name in names)

    def _select(self, source: Any, key: Any) -> "_Traced":
        """Columns of all the rows."""
        is_pair = self._is_sized and self._cells.ndim == 2 and type(key) is tuple and len(key) == 2
        if not (is_pair and type(key[0]) is slice and key[0] == slice(None)):
            raise _Untraceable
        if key[1] is None or np.ndim(key[1]) > 1:
            raise _Untraceable
        return self._like(source[key].copy())

    def _require_constants(self, *values: Any) -> None:
        """Each must be a number, or a number for each column."""
        for value in values:
            is_row = self._cells.ndim == 2 and np.ndim(value) == 1
            fits = is_row and (not self._is_sized or len(value) == self._cells.shape[1])
            if not (isinstance(value, Real) or fits):
                raise _Untraceable
