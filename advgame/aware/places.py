"""Finding a column's cells among values that have been tried in the model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from advgame.core.arrays import Floats, Indices, Values
from advgame.core.instances import column, is_nullable
from advgame.scores.columns import ColumnUse


def bin_ends(use: ColumnUse) -> Floats:
    """Sorted numbers at both ends of each of a column's bins; none unless it is read in bins."""
    edges = np.asarray(use.edges[np.isfinite(use.edges)], np.float64)
    if use.effect != "steps" or use.categories is not None or use.may_refuse or not len(edges):
        return np.empty(0)
    far = 1 + 2 * np.abs(edges).max()
    beside = [np.nextafter(edges, way) for way in (-np.inf, np.inf)]
    return np.unique(np.concatenate([edges, *beside, [-far, far]]))


class Cells(dict[int, tuple[Indices, Values]]):
    """By position, a column's codes (-1 is a blank) and distinct values, read on first use."""

    def __init__(self, table: Any) -> None:
        self.table = table

    def __missing__(self, position: int) -> tuple[Indices, Values]:
        # pandas' own arrays are factorised without a Python object for every cell.
        is_own = is_nullable(self.table, position)
        cells = self.table.iloc[:, position].array if is_own else column(self.table, position)
        codes, found = pd.factorize(cells)
        self[position] = codes, np.asarray(found)
        return self[position]


@dataclass(frozen=True)
class Places:
    """`ends` are the places in `values` of the `bin_ends`, and `outcome` what each comes to.

    Any other number takes the place of the end below it, if both ends of its bin agree.
    """

    values: Values
    ends: Indices
    outcome: Values

    def of(self, codes: Indices, found: Values) -> Indices:
        """The place of each cell's value, or -1, for one column of `Cells`."""
        if found.dtype.kind in "iuf" and self.values.dtype.kind in "iuf":
            places = self._of_numbers(found)
        else:
            places = np.array([self._place.get(value, -1) for value in pd.Index(found).tolist()])
        return np.append(places, self._blank).astype(np.int64)[codes]

    def _of_numbers(self, numbers: Values) -> Indices:
        order, ranked = self._sorted
        if not len(order):
            return np.full(len(numbers), -1)
        at = np.minimum(np.searchsorted(ranked, numbers), len(order) - 1)
        places = np.where(ranked[at] == numbers, order[at], -1)
        # In single precision a step may put its edges elsewhere.
        if len(self.ends) and (numbers.dtype.kind != "f" or numbers.dtype == np.float64):
            above = np.searchsorted(self.values[self.ends], numbers).clip(1, len(self.ends) - 1)
            agree = (self.outcome[above - 1] == self.outcome[above]) & np.isfinite(numbers)
            places = np.where((places < 0) & agree, self.ends[above - 1], places)
        return places

    @cached_property
    def _sorted(self) -> tuple[Indices, Values]:
        order = np.argsort(self.values)
        return order, self.values[order]

    @cached_property
    def _place(self) -> dict[Any, int]:
        return {value: place for place, value in enumerate(pd.Index(self.values).tolist())}

    @cached_property
    def _blank(self) -> int:
        return int(np.append(np.flatnonzero(pd.isna(self.values)), -1)[0])
