"""Many numbers as mixes of a few, so that what is worked out for the few serves them all."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from advgame.core.arrays import Floats, Indices, Values

# So many anchors are spread evenly by rank, and so many by distance.
_BY_RANK, _BY_DISTANCE = 10, 10


class Mix(NamedTuple):
    """Entry i lies `share[i]` of the way from anchor `first[i]` to anchor `second[i]`."""

    first: Indices
    second: Indices
    share: Floats

    @classmethod
    def pure(cls, anchor: Indices) -> Self:
        return cls(anchor, anchor, np.zeros(len(anchor)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        none = cls.pure(np.empty(0, np.int64))
        return cls._make(map(np.concatenate, zip(none, *parts, strict=True)))

    def shifted(self, by: int) -> Self:
        return self._replace(first=self.first + by, second=self.second + by)

    def matrix(self, rows: Indices, shape: tuple[int, int]) -> sparse.csr_array:
        """With a column for each anchor, and the shares of entry i added to `rows[i]`."""
        mixed = np.flatnonzero(self.share)
        shares = np.append(1 - self.share, self.share[mixed])
        places = np.append(rows, rows[mixed]), np.append(self.first, self.second[mixed])
        return sparse.csr_array((shares, places), shape)

    def take(self, entries: Indices | slice) -> "Mix":
        return Mix(self.first[entries], self.second[entries], self.share[entries])

    def interpolate(self, at_anchors: Floats) -> Floats:
        start = at_anchors[self.first]
        return np.asarray(start + self.share * (at_anchors[self.second] - start))

    def examples(self) -> Indices:
        """For each anchor, the first entry that lies on it."""
        entries = np.flatnonzero(self.share == 0)
        return entries[np.unique(self.first[entries], return_index=True)[1]]


def anchored(numbers: Values) -> Mix:
    """`numbers` between a few of their own. A blank or an infinity is its own anchor."""
    numbers = np.asarray(numbers, np.float64)
    anchors = np.unique(numbers)
    finite = anchors[np.isfinite(anchors)]
    if len(finite) > _BY_RANK + _BY_DISTANCE:
        by_rank = np.arange(_BY_RANK) * (len(finite) - 1) // (_BY_RANK - 1)
        evenly = finite[0] + (finite[-1] - finite[0]) * np.arange(_BY_DISTANCE) / _BY_DISTANCE
        kept = finite[by_rank], finite[np.searchsorted(finite, evenly)]
        anchors = np.unique(np.concatenate([*kept, anchors[~np.isfinite(anchors)]]))
    first = np.searchsorted(anchors, numbers, "right") - 1
    with np.errstate(invalid="ignore"):
        share = (numbers - anchors[first]) / (np.append(anchors[1:], np.nan) - anchors)[first]
    share[~np.isfinite(share)] = 0
    return Mix(first, first + (share > 0), share)
