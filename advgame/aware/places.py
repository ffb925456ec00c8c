"""Finding a column's cells among values that have been tried in the model."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from advgame.core.arrays import Floats, Indices, Values
from advgame.core.instances import column
from advgame.scores.columns import ColumnUse

# Comparing a column with each of this many numbers is quicker than a binary search for each cell.
_FEW_ENDS = 64


def bin_ends(use: ColumnUse) -> Floats:
    """Sorted numbers at both ends of each of a column's bins; none unless it is read in bins."""
    edges = np.asarray(use.edges[np.isfinite(use.edges)], np.float64)
    if use.effect != "steps" or use.categories is not None or use.may_refuse or not len(edges):
        return np.empty(0)
    far = 1 + 2 * np.abs(edges).max()
    beside = [np.nextafter(edges, way) for way in (-np.inf, np.inf)]
    return np.unique(np.concatenate([edges, *beside, [-far, far]]))


class Cells(dict[int, Any]):
    """By position, a column as an array of NumPy's or of pandas' own, read on first use."""

    def __init__(self, table: Any) -> None:
        self.table = table

    def __missing__(self, position: int) -> Any:
        if not isinstance(self.table, pd.DataFrame):
            self[position] = column(self.table, position)
        else:
            # Listing all of a frame's columns is several times as fast as picking each.
            for at, (_, cells) in enumerate(self.table.items()):
                self[at] = cells.to_numpy() if isinstance(cells.dtype, np.dtype) else cells.array
        return self[position]


@dataclass(frozen=True)
class Places:
    """`ends` are the places in `values` of the `bin_ends`, and `outcome` what each comes to.

    A number between two ends takes the place of the one below, if they agree.
    """

    values: Values
    ends: Indices
    outcome: Values

    def of(self, cells: Any) -> Indices:
        """The place of each cell's value, or -1, for one column of `Cells`."""
        has_numbers = self.values.dtype.kind in "iuf"
        if has_numbers and isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf":
            return self._of_numbers(cells)
        # pandas' own arrays are factorised without a Python object for every cell.
        codes, found = pd.factorize(cells)
        found = np.asarray(found)
        if has_numbers and found.dtype.kind in "iuf":
            places = self._of_numbers(found)
        else:
            places = np.array([self._place.get(value, -1) for value in pd.Index(found).tolist()])
        return np.asarray(np.append(places, self._blank).astype(np.int64)[codes])

    def _of_numbers(self, numbers: Values) -> Indices:
        # In single precision a step may put its edges elsewhere.
        if not len(self.ends) or (numbers.dtype.kind == "f" and numbers.dtype != np.float64):
            return self._of_listed(numbers)
        (ends, place_of), cells = self._bins, np.ascontiguousarray(numbers, np.float64)
        if len(ends) <= _FEW_ENDS:
            below = (
                (ends[:, None] < cells).view(np.uint8).sum(axis=0, dtype=np.uint8).astype(np.intp)
            )
        else:
            below = np.searchsorted(ends, cells)
        places: Indices = place_of.take(2 * below + (ends.take(below, mode="clip") == cells))
        if (others := (places < 0) | ~np.isfinite(cells)).any():
            places[others] = self._of_listed(numbers[others])
        return places

    def _of_listed(self, numbers: Values) -> Indices:
        order, ranked = self._sorted
        if not len(order):
            return np.full(len(numbers), -1)
        at = np.minimum(np.searchsorted(ranked, numbers), len(order) - 1)
        unlisted = np.where(np.isnan(numbers), self._blank, -1)
        return np.where(ranked[at] == numbers, order[at], unlisted)

    @cached_property
    def _bins(self) -> tuple[Floats, Indices]:
        """The ends, and the place of what is below each, of the end itself and of what is above."""
        between = np.where(self.outcome[:-1] == self.outcome[1:], self.ends[:-1], -1)
        places = np.empty(2 * len(self.ends) + 1, np.int64)
        places[1::2], places[::2] = self.ends, np.pad(between, 1, "edge")
        return self.values[self.ends].astype(np.float64), places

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
