"""Row and column operations on each form that instances come in.

The forms are a list, an array, a sparse matrix, a Series and a DataFrame. Each function returns
the form that it was given and leaves its argument unchanged.
"""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.core.arrays import Indices, Values


def count_rows(instances: Any) -> int:
    return int(instances.shape[0]) if sparse.issparse(instances) else len(instances)


def take(instances: Any, rows: Indices | slice) -> Any:
    """The rows at these positions."""
    if isinstance(instances, pd.DataFrame | pd.Series):
        return instances.iloc[rows]
    if isinstance(instances, list | tuple) and not isinstance(rows, slice):
        return [instances[row] for row in rows.tolist()]
    return instances.tocsr()[rows] if sparse.issparse(instances) else instances[rows]


def concatenate(parts: Sequence[Any]) -> Any:
    first = parts[0]
    if len(parts) == 1:
        return first
    if isinstance(first, pd.DataFrame | pd.Series):
        return pd.concat(parts)
    if sparse.issparse(first):
        return sparse.vstack(parts, format="csr")
    return np.concatenate(parts) if isinstance(first, np.ndarray) else list(chain(*parts))


def replace_rows(instances: Any, rows: Indices, replacements: Any) -> Any:
    """`instances` with `replacements` at the positions `rows`."""
    if not len(rows):
        return instances
    order = np.arange(count_rows(instances))
    order[rows] = len(order) + np.arange(len(rows))
    return take(concatenate([instances, replacements]), order)


def canonical_csr(matrix: Any) -> Any:
    """A copy as a CSR array of floats, with sorted indices and no stored zeros or duplicates."""
    result = sparse.csr_array(matrix, dtype=np.float64, copy=True)
    result.sum_duplicates()
    result.eliminate_zeros()
    return result


def narrow_indices(csr: Any, kind: type[Any]) -> Any:
    """A CSR matrix as a `kind`, with 32-bit indices if they fit: some classifiers need them."""
    return kind(sparse.csr_matrix((csr.data, csr.indices, csr.indptr), csr.shape))


def column(table: Any, position: int) -> Values:
    """One column, as a flat array."""
    if isinstance(table, pd.DataFrame):
        return np.asarray(table.iloc[:, position])
    return np.ravel(
        table[:, [position]].toarray() if sparse.issparse(table) else table[:, position]
    )


def replace_cells(table: Any, changes: Mapping[int, tuple[Indices, Values]]) -> Any:
    """`table` with new values: `changes` maps a column's position to (rows, values).

    A column's type widens only if it cannot hold the new values.
    """
    if isinstance(table, pd.DataFrame):
        result = table.copy()
        for position, (rows, values) in changes.items():
            result.isetitem(position, _replace_in_series(table.iloc[:, position], rows, values))
        return result
    dtype = np.result_type(table.dtype, *(_holding(table.dtype, v) for _, v in changes.values()))
    if sparse.issparse(table) and changes:
        rows = np.concatenate([rows for rows, _ in changes.values()])
        values = np.concatenate([values for _, values in changes.values()]).astype(dtype)
        cells = (rows, np.repeat(list(changes), [len(rows) for rows, _ in changes.values()]))
        mask = type(table)((np.ones(len(rows), dtype), cells), shape=table.shape)
        edited = table - table.multiply(mask) + type(table)((values, cells), shape=table.shape)
        return narrow_indices(edited, type(table))
    result = table.astype(dtype)
    for position, (rows, values) in changes.items():
        result[rows, position] = values
    return result


def _replace_in_series(series: Any, rows: Indices, values: Values) -> Any:
    extra = pd.Series(values, dtype=object)
    if series.dtype != object:
        extra = pd.Series(values).infer_objects()
    if isinstance(series.dtype, pd.CategoricalDtype):
        unseen = pd.Index(extra.dropna().unique()).difference(series.cat.categories)
        series = series.cat.add_categories(unseen) if len(unseen) else series
    # A nullable column holds pd.NA, which NumPy cannot compare.
    is_nullable = hasattr(series.dtype, "numpy_dtype")
    values = values[~pd.isna(values)] if is_nullable else values
    if _holding(series.dtype.numpy_dtype if is_nullable else series.dtype, values) is not values:
        extra = extra.astype(series.dtype)
    return replace_rows(series, rows, extra).set_axis(series.index)


def _holding(dtype: Any, values: Values) -> Any:
    """`dtype` if it holds `values` unchanged, and otherwise `values`, for their own type."""
    if not isinstance(dtype, np.dtype) or dtype.kind == "O":
        return dtype
    if dtype.kind == "U":
        return values.astype(str).dtype
    with np.errstate(invalid="ignore"):
        return dtype if np.array_equal(values.astype(dtype), values) else values
