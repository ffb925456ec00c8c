"""The values that each column of a table is known to take."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.core.arrays import Values
from advgame.core.instances import column
from advgame.core.names import require_known
from advgame.scores import Model
from advgame.scores.cases import Cases, read_cases
from advgame.threats.moves import MAX_SEEN_VALUES, Domain


class Domains(Mapping[str, Domain]):
    """Each column's known values, worked out only for the columns that a threat asks about."""

    def __init__(self, target: Model, positions: Mapping[str, int], table: Any, reference: Any):
        self._positions, self._table, self._reference = positions, table, reference
        first = target.first_step
        fitted = list(getattr(first, "feature_names_in_", positions))
        if len(fitted) != getattr(first, "n_features_in_", len(fitted)):
            raise ValueError(
                f"mismatched lengths: the model takes {first.n_features_in_} columns, "
                f"but the table has {len(fitted)}"
            )
        if not isinstance(table, pd.DataFrame):
            fitted = list(positions)
        self._cases = dict(zip(fitted, read_cases(target, len(fitted)), strict=True))

    def __getitem__(self, name: str) -> Domain:
        cases, closed, monotone = self._cases.get(name, Cases(np.empty(0)))
        if cases is not None and closed:
            return Domain(cases, closed=True, complete=True)
        seen = self._seen(name)
        if cases is not None:
            return Domain(_with_cases(seen, cases), closed=False, complete=True, effect="steps")
        complete = self._reference is not None
        if not complete and (seen.dtype == bool or self._is_on_off):
            seen, complete = np.arange(2).astype(seen.dtype), True
        return Domain(seen, False, complete, "monotone" if monotone else "any")

    def _seen(self, name: str) -> Values:
        """The column's values in the reference, or else in the table, sorted and thinned."""
        source = self._table if self._reference is None else self._reference
        position = self._positions[name]
        if isinstance(self._reference, pd.DataFrame):
            columns = list(map(str, source.columns))
            require_known(name, columns, "column of the reference data:")
            position = columns.index(name)
        elif source.shape[1] != len(self):
            raise ValueError(
                f"mismatched lengths: the reference has {source.shape[1]} columns, "
                f"but the table has {len(self)}"
            )
        seen = pd.unique(column(source, position))
        values = np.sort(np.asarray(seen[~pd.isna(seen)]))
        if len(values) > MAX_SEEN_VALUES:
            values = values[np.linspace(0, len(values) - 1, MAX_SEEN_VALUES).astype(int)]
        return values

    @cached_property
    def _is_on_off(self) -> bool:
        """Whether the whole table holds zeros and ones only."""
        table = self._table
        cells = table.data if sparse.issparse(table) else table
        return bool(pd.DataFrame(cells, copy=False).isin([0, 1]).all(axis=None))

    def __contains__(self, name: object) -> bool:
        return name in self._positions

    def __iter__(self) -> Iterator[str]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)


def _with_cases(seen: Values, cases: Values) -> Values:
    """A column of integers, in training as now, cannot reach a bin between two of them."""
    if not len(cases):
        return seen
    if seen.dtype.kind in "iu" and not np.any(cases[[0, -1]] % 1):
        cases = cases[cases % 1 == 0].astype(np.int64)
    return np.union1d(seen, cases)
