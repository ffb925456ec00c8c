"""The partition of a table's columns into groups that can stand in for each other."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import squareform
from scipy.stats import rankdata

from advgame.core.arrays import Floats, Indices
from advgame.core.instances import canonical_csr, take
from advgame.core.names import require_known

type Table = pd.DataFrame | sparse.sparray | sparse.spmatrix | ArrayLike

MAX_COLUMNS = 10_000
_SAMPLED_ROWS = 10_000
_BINS = 10
_COMMON_VALUES = 50


def correlated_groups(
    X: Table, min_correlation: float = 0.6, n_groups: int | None = None
) -> list[list[int]]:
    """Partition the columns of `X` (rows, columns) by average-linkage clustering.

    Numbers are compared by rank correlation and categories by Cramér's V. A constant column
    correlates with nothing. The groups hold column positions.

    Parameters
    ----------
    min_correlation : groups merge while their mean correlation is at least this.
    n_groups : if given, they merge until this many are left instead.

    >>> correlated_groups([[1, 5, -2], [2, 1, -4], [3, 1, -6], [4, 5, -8]])
    [[0, 2], [1]]
    """
    table: Any = X if sparse.issparse(X) else pd.DataFrame(X)
    n_columns = table.shape[1]
    if not 0 < min_correlation <= 1:
        raise ValueError(f"min_correlation must be above 0 and at most 1, not {min_correlation}")
    if not 1 <= n_columns <= MAX_COLUMNS:
        raise ValueError(
            f"groups can be found among 1 to {MAX_COLUMNS:,} columns, not {n_columns:,}; "
            "give the groups yourself"
        )
    if n_groups is not None and not 1 <= n_groups <= n_columns:
        raise ValueError(f"n_groups must be from 1 to {n_columns}, not {n_groups}")
    if n_columns == 1:
        return [[0]]
    if table.shape[0] > _SAMPLED_ROWS:
        rows = np.random.default_rng(0).choice(table.shape[0], _SAMPLED_ROWS, replace=False)
        table = take(table, rows)
    correlations = _sparse_correlations(table) if sparse.issparse(X) else _correlations(table)
    distance = squareform(1 - correlations, checks=False).clip(0, 1)
    tree = linkage(distance, method="average")
    if n_groups is None:
        n_groups = n_columns - int(np.sum(tree[:, 2] <= 1 - min_correlation + 1e-9))
    labels = cut_tree(tree, n_clusters=n_groups).ravel()
    return sorted(np.flatnonzero(labels == label).tolist() for label in np.unique(labels))


def _correlations(table: pd.DataFrame) -> Floats:
    numeric = np.array([pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes])
    ranks = table.loc[:, numeric].astype(float).rank()
    # A missing value sits at the mean rank, where it adds nothing to any correlation.
    centred = (ranks - ranks.mean()).fillna(0).to_numpy(dtype=float)
    lengths = np.linalg.norm(centred, axis=0)
    unit = centred / np.where(lengths > 0, lengths, 1)
    result = np.zeros((len(numeric), len(numeric)))
    result[np.ix_(numeric, numeric)] = np.abs(unit.T @ unit)
    if not numeric.all():
        codes = [_codes(column) for _, column in table.items()]
        for i in np.flatnonzero(~numeric):
            result[i] = result[:, i] = [_cramers_v(codes[i], other) for other in codes]
    return result


def _sparse_correlations(matrix: Any) -> Floats:
    """The same rank correlations. Ranks are counted from that of zero, which keeps them sparse."""
    ranks, n_rows = canonical_csr(matrix).tocsc(), matrix.shape[0]
    for start, end in pairwise(ranks.indptr):
        values = ranks.data[start:end]
        zero_rank = np.sum(values < 0) + (n_rows - len(values) + 1) / 2
        rank = rankdata(values, nan_policy="omit") + (values > 0) * (n_rows - len(values))
        mean_rank = (n_rows - np.isnan(values).sum() + 1) / 2
        values[:] = np.nan_to_num(rank, nan=mean_rank) - zero_rank
    totals = ranks.sum(axis=0)
    products = (ranks.T @ ranks).toarray() - np.outer(totals, totals / n_rows)
    lengths = np.sqrt(np.maximum(products.diagonal(), 0))
    lengths[lengths == 0] = 1
    return np.asarray(np.abs(products) / lengths / lengths[:, None])


def _codes(column: pd.Series) -> Indices:
    """Number a column's common categories, or its deciles, from zero."""
    if pd.api.types.is_numeric_dtype(column):
        column = np.ceil(column.astype(float).rank(pct=True) * _BINS)
    common = column.isin(column.value_counts().index[:_COMMON_VALUES])
    return np.asarray(pd.factorize(column.where(common), use_na_sentinel=False)[0])


def _cramers_v(first: Indices, second: Indices) -> float:
    """Cramér's V, less what chance alone gives tables of this shape."""
    rows, columns = first.max() + 1, second.max() + 1
    if min(rows, columns) < 2:
        return 0.0
    counts = np.bincount(first * columns + second, minlength=rows * columns).reshape(rows, columns)
    dependence = np.sum(counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))) - 1
    chance = (rows - 1) * (columns - 1) / (len(first) - 1)
    room = min(rows, columns) - 1 - chance
    return float(np.sqrt(max(dependence - chance, 0) / room)) if room > 1e-9 else 0.0


class Columns:
    """The names of a table's columns, by which users may refer to them instead of by position."""

    def __init__(self, names: Iterable[Hashable]) -> None:
        self.names = list(names)
        self._position = {str(name): i for i, name in enumerate(self.names)}

    @classmethod
    def of(cls, groups: Sequence[Sequence[Hashable]]) -> "Columns":
        """The columns that `groups` mentions: positions, or names in order of appearance."""
        members = [column for group in groups for column in group]
        named = all(isinstance(column, str) for column in members)
        return cls(dict.fromkeys(members) if named else range(len(members)))

    def positions(self, columns: Iterable[Hashable]) -> list[int]:
        """The position of each column, given by name or by position."""
        if isinstance(columns, str) or not isinstance(columns, Iterable):
            raise ValueError(f"expected a list of columns, not {columns!r}")
        return [self._find(column) for column in columns]

    def partition(self, groups: Iterable[Sequence[Hashable]]) -> list[list[int]]:
        """`groups` as positions, once it is certain that every column is in exactly one."""
        partition = list(map(self.positions, groups)) if isinstance(groups, Iterable) else []
        if not partition or not all(partition):
            raise ValueError("groups must be a list of non-empty lists of columns")
        counts = Counter(column for group in partition for column in group)
        if repeated := [self.names[i] for i, count in counts.items() if count > 1]:
            raise ValueError(f"groups overlap: these columns appear twice: {repeated[:10]}")
        if missing := [name for i, name in enumerate(self.names) if i not in counts]:
            raise ValueError(f"groups are incomplete: these columns are in none: {missing[:10]}")
        return partition

    def _find(self, column: Hashable) -> int:
        if isinstance(column, str) and isinstance(self.names[0], str):
            require_known(column, self._position, "column")
            return self._position[column]
        if isinstance(column, Integral) and 0 <= int(column) < len(self.names):
            return int(column)
        raise ValueError(f"unknown column {column!r}; positions are 0 to {len(self.names) - 1}")
