"""Trying values in a column of one row, to see what a model makes of them."""

import warnings
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from advgame.core.arrays import Flags, Indices, Values
from advgame.core.instances import Instances, concatenate, replace_cells, take

_PROBE_CELLS = 2_000_000


def probe_columns(
    row: Instances, values: Mapping[int, Values], measure: Callable[[Instances], Any]
) -> list[Any]:
    """For each position in `values`, `measure` of `row` with that column set to each value."""
    firsts = np.cumsum([0, *map(len, values.values())])
    size, measured = max(1, _PROBE_CELLS // row.shape[1]), []
    for start in range(0, firsts[-1], size):
        stop, changes = min(start + size, firsts[-1]), {}
        for (position, distinct), first in zip(values.items(), firsts, strict=False):
            if len(places := np.arange(max(start, first), min(stop, first + len(distinct)))):
                changes[position] = places - start, distinct[places - first]
        measured.append(measure(replace_cells(take(row, np.zeros(stop - start, int)), changes)))
    joined = concatenate(measured) if measured else np.empty(0)
    return [joined[first:last] for first, last in pairwise(firsts)]


def accepted(
    row: Instances, values: Mapping[int, Values], measure: Callable[[Instances], Any]
) -> list[Flags]:
    """For each position in `values`, which of them `measure` takes without an error."""
    firsts = np.cumsum([0, *map(len, values.values())])
    taken, todo = np.ones(firsts[-1], np.bool_), [(0, firsts[-1])]
    while todo:
        start, stop = todo.pop()
        part = {
            position: tried[max(0, start - first) : stop - first]
            for (position, tried), first in zip(values.items(), firsts, strict=False)
            if start - len(tried) < first < stop
        }
        try:
            with warnings.catch_warnings(action="ignore"):
                probe_columns(row, part, measure)
        except (ValueError, TypeError, IndexError):
            middle = (start + stop) // 2
            taken[start] = middle > start
            todo += [(start, middle), (middle, stop)] * int(middle > start)
    return [taken[first:last] for first, last in pairwise(firsts)]


def code_values(*parts: Values) -> tuple[Indices, Values]:
    """The codes of all `parts`, end to end, and their values. An encoder tells None from NaN."""
    dtypes = {part.dtype for part in parts}
    alike = len(dtypes) == 1 or all(dtype.kind in "iuf" for dtype in dtypes)
    both = np.concatenate(parts if alike else list(map(as_objects, parts)))
    codes, _ = pd.factorize(both, use_na_sentinel=False)
    if both.dtype == object:
        codes[[value is None for value in both]] = len(both)
    _, first, codes = np.unique(codes, return_index=True, return_inverse=True)
    return codes, both[first]


def as_objects(values: Values) -> Values:
    is_time = values.dtype.kind in "mM"
    return np.array(pd.Series(values, dtype=object)) if is_time else values.astype(object)
