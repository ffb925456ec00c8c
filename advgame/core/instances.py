"""Row and column operations on each form that instances come in.

The forms are a list, an array, a sparse matrix, a Series and a DataFrame. Each function returns
the form that it was given and leaves its argument unchanged.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.core.arrays import Indices, Values

# Any of those forms. pandas and SciPy ship no types, so a union would check nothing more.
type Instances = Any

_NUMBERS = ("ff", "fi", "if", "ii")


def as_instances(given: object, texts: bool | None = None) -> Instances:
    """`given` in one of the forms: as texts, as rows of a table, or by default as it looks."""
    if isinstance(given, str | bytes):
        raise ValueError("pass a list of instances, not one string")
    instances: Instances = given
    if sparse.issparse(instances):
        return instances.tocsr()
    if not isinstance(given, pd.DataFrame | pd.Series | np.ndarray):
        rows = np.asarray(given) if hasattr(given, "__array__") else given
        if not isinstance(rows, Iterable):
            raise ValueError(f"pass a list or a table of instances, not {rows!r:.60}")
        instances = list(rows)
    if texts is None:
        is_flat = getattr(instances, "ndim", 1) == 1
        texts = is_flat and all(isinstance(first, str) for first in take(instances, slice(1)))
    if not texts and isinstance(instances, list):
        instances = pd.DataFrame(instances).to_numpy()
    if not texts and instances.ndim != 2:
        raise ValueError(
            "the model takes a table or a matrix. Reshape your data: a row per instance"
        )
    return instances


def as_texts(instances: Instances) -> list[str]:
    if getattr(instances, "ndim", 1) != 1:
        raise ValueError("the model reads texts, so pass a list of strings, not a table or matrix")
    texts = list(instances) if isinstance(instances, list | tuple) else instances.tolist()
    for text in texts:
        if not isinstance(text, str):
            raise ValueError(f"every text must be a string, but one is {text!r:.60}")
    return texts


def own_copy(instances: Instances) -> Instances:
    """A copy for a model to work on, since a step such as a scaler may overwrite its input."""
    is_mutable = isinstance(instances, pd.DataFrame | np.ndarray) or sparse.issparse(instances)
    return instances.copy() if is_mutable else instances


def form_of(table: Instances) -> list[object]:
    """Something that is equal for tables of the same kind, columns and types."""
    if isinstance(table, pd.DataFrame):
        return [*table.columns, *map(repr, table.dtypes), *table.select_dtypes("category").dtypes]
    return [type(table), table.shape[1], str(table.dtype)]


def count_rows(instances: Instances) -> int:
    return int(instances.shape[0]) if sparse.issparse(instances) else len(instances)


def take(instances: Instances, rows: Indices | slice) -> Instances:
    """The rows at these positions."""
    if isinstance(instances, pd.DataFrame | pd.Series):
        return instances.iloc[rows]
    if isinstance(instances, list | tuple) and not isinstance(rows, slice):
        return [instances[row] for row in rows.tolist()]
    return instances.tocsr()[rows] if sparse.issparse(instances) else instances[rows]


def concatenate(parts: Sequence[Any]) -> Instances:
    first = parts[0]
    if len(parts) == 1:
        return first
    if isinstance(first, pd.DataFrame | pd.Series):
        return pd.concat(_with_shared_categories(parts) if first.ndim == 2 else parts)
    if sparse.issparse(first):
        return sparse.vstack(parts, format="csr")
    return np.concatenate(parts) if isinstance(first, np.ndarray) else list(chain(*parts))


def _with_shared_categories(frames: Sequence[pd.DataFrame]) -> Sequence[pd.DataFrame]:
    """pandas joins categorical columns as such only if they have the same categories."""
    for name in frames[0].select_dtypes("category"):
        known = frames[0][name].cat.categories
        every = known.append([frame[name].cat.categories for frame in frames]).unique()
        if len(every) > min(len(frame[name].cat.categories) for frame in frames):
            dtype = pd.CategoricalDtype(every, frames[0][name].cat.ordered)
            frames = [frame.astype({name: dtype}) for frame in frames]
    return frames


def replace_rows(instances: Instances, rows: Indices, replacements: Instances) -> Instances:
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


def column(table: Instances, position: int) -> Values:
    """One column, as a flat array."""
    if isinstance(table, pd.DataFrame):
        return np.asarray(_series(table, position))
    return np.ravel(
        table[:, [position]].toarray() if sparse.issparse(table) else table[:, position]
    )


def column_type(table: Instances, position: int) -> np.dtype[Any]:
    """The NumPy type behind a column, also a nullable or categorical one."""
    dtype = _series(table, position).dtype if isinstance(table, pd.DataFrame) else table.dtype
    dtype = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
    dtype = getattr(dtype, "numpy_dtype", dtype)
    return dtype if isinstance(dtype, np.dtype) else np.dtype(object)


def is_nullable(table: Instances, position: int) -> bool:
    """Whether a column has one of pandas' own types, all of which can hold a blank."""
    is_frame = isinstance(table, pd.DataFrame)
    return is_frame and not isinstance(_series(table, position).dtype, np.dtype)


def replace_cells(table: Instances, changes: Mapping[int, tuple[Indices, Values]]) -> Instances:
    """`table` with new values: `changes` maps a column's position to (rows, values).

    A column's type widens only if it cannot hold the new values.
    """
    if isinstance(table, pd.DataFrame):
        result = table.copy()
        for position, (rows, values) in changes.items():
            result.isetitem(position, _replace_in_series(_series(table, position), rows, values))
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


def _series(table: pd.DataFrame, position: int) -> pd.Series:
    # By name is several times as fast.
    return table[table.columns[position]] if table.columns.is_unique else table.iloc[:, position]


def _replace_in_series(series: Any, rows: Indices, values: Values) -> Any:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind + values.dtype.kind in _NUMBERS:
        cells = series.to_numpy(np.result_type(series.dtype, _holding(series.dtype, values)), True)
        cells[rows] = values
        return cells
    extra = pd.Series(values, dtype=object)
    if series.dtype != object:
        extra = pd.Series(values).infer_objects()
    if isinstance(series.dtype, pd.CategoricalDtype):
        unseen = pd.Index(extra.dropna().unique()).difference(series.cat.categories)
        series = series.cat.add_categories(unseen) if len(unseen) else series
    # A nullable column holds pd.NA, which NumPy cannot compare.
    is_masked = hasattr(series.dtype, "numpy_dtype")
    values = values[~pd.isna(values)] if is_masked else values
    if _holding(series.dtype.numpy_dtype if is_masked else series.dtype, values) is not values:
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
