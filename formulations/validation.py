"""Turn a caller's numbers into flat, read-only arrays, or say what is wrong with them."""

import math
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]

LARGEST = 1e100
SMALLEST_COST = 1e-100


def flat_floats(name: str, values: ArrayLike) -> Floats:
    """A read-only copy of `values`, which are one-dimensional."""
    try:
        array = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from None
    if array.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, but has shape {array.shape}")
    array.setflags(write=False)
    return array


def checked_indices(name: str, values: ArrayLike) -> Integers:
    """A read-only copy of `values`, which are non-negative integers."""
    given = np.asarray(values)
    if given.ndim != 1 or given.dtype.kind not in "iu":
        given = flat_floats(name, given)
        whole = (given == np.floor(given)) & (np.abs(given) < 2.0**63)
        if not whole.all():
            _refuse(name, "be integers", given, whole)
    array = given.astype(np.int64)
    if _least(array) < 0:
        _refuse(name, "not be negative", array, array >= 0)
    array.setflags(write=False)
    return array


def checked_scores(name: str, values: ArrayLike) -> Floats:
    """Gains or gaps: finite and of either sign."""
    array = flat_floats(name, values)
    if not (_are_integers(values) or (_least(array) >= -LARGEST and _most(array) <= LARGEST)):
        rule = f"be finite (no NaN or infinity) and at most {LARGEST:g} in size"
        _refuse(name, rule, array, np.abs(array) <= LARGEST)
    return array


def checked_budgets(name: str, values: ArrayLike) -> Floats:
    """Amounts to spend: not negative, and possibly infinite."""
    array = flat_floats(name, values)
    if not _least(array) >= 0:
        _refuse(name, "not be negative or NaN", array, array >= 0)
    return array


def checked_costs(name: str, values: ArrayLike) -> Floats:
    """Prices: zero, or positive and finite."""
    array = flat_floats(name, values)
    if not (_least(array) >= SMALLEST_COST and (_are_integers(values) or _most(array) <= LARGEST)):
        checked_budgets(name, array)
        allowed = (array == 0) | ((array >= SMALLEST_COST) & (array <= LARGEST))
        if not allowed.all():
            _refuse(name, f"be finite: 0, or from {SMALLEST_COST:g} to {LARGEST:g}", array, allowed)
    return array


def refuse_nan(**arrays: Floats) -> None:
    """Every comparison with NaN fails, which a search would take for a proof."""
    for name, array in arrays.items():
        if math.isnan(_least(flat := np.ravel(array))):
            _refuse(name, "not be NaN", flat, ~np.isnan(flat))


def _are_integers(values: ArrayLike) -> bool:
    """Whether their type alone says that they are finite and far below the largest allowed."""
    return isinstance(values, np.ndarray) and values.dtype.kind in "iu"


def _least(array: NDArray[Any]) -> float:
    """The least entry, or NaN if one is. On a short array `argmin` is far quicker than `min`."""
    return array.item(array.argmin()) if len(array) else math.inf


def _most(array: NDArray[Any]) -> float:
    return array.item(array.argmax()) if len(array) else -math.inf


def _refuse(name: str, rule: str, array: NDArray[Any], allowed: NDArray[np.bool_]) -> NoReturn:
    index = int(np.argmin(allowed))
    culprit = f"{name}[{index}]" if len(array) > 1 else "it"
    raise ValueError(f"{name} must {rule}, but {culprit} is {array[index]}")
