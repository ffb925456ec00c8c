"""Dominance among moves that exclude each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def frontier(group: NDArray[Any], cost: NDArray[Any], gain: NDArray[Any]) -> NDArray[np.int64]:
    """In each group, by rising cost, the moves that gain more than any that is no dearer."""
    order = np.lexsort((-gain, cost, group))
    group_rank = np.unique(group, return_inverse=True)[1]
    gain_rank = np.unique(gain, return_inverse=True)[1]
    # Each group starts above all of the last one's gains, so one running maximum serves all.
    key = (group_rank * len(gain) + gain_rank)[order]
    return order[np.diff(np.maximum.accumulate(key), prepend=-1) > 0]
