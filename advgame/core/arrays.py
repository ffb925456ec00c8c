"""Array types, and the index arithmetic of ragged arrays."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from formulations.validation import Floats as Floats

type Indices = NDArray[np.int64]
type Flags = NDArray[np.bool_]
type Values = NDArray[Any]
# How a score follows a number, apart from jumps. An "arc" is monotone, and convex or concave.
type Effect = Literal["steps", "straight", "arc", "monotone", "any"]
CURVES = ("arc", "monotone", "any")


def rows_of(offsets: Values) -> Indices:
    """The row of each entry of a ragged array."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def ranges(starts: Values, lengths: Values) -> Indices:
    """`range(start, start + length)` for each pair, end to end."""
    ends = np.cumsum(lengths, dtype=np.int64)
    return np.asarray(np.arange(lengths.sum()) + np.repeat(starts - (ends - lengths), lengths))


def one_hot(columns: Indices, width: int) -> sparse.csr_array:
    """A matrix with a one in each row's column, or nothing where that is -1."""
    offsets = np.append(0, np.cumsum(columns >= 0))
    ones = np.ones(offsets[-1], np.int64)
    return sparse.csr_array((ones, columns[columns >= 0], offsets), (len(columns), width))
