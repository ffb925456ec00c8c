"""Merging the copies of a row, so that a weight of 2 and a second copy train the same trees."""

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.core.arrays import Floats, Indices
from advgame.core.instances import Instances, canonical_csr


def merge_copies(table: Instances, kind: Indices, weight: Floats) -> tuple[Indices, Floats]:
    """One row for each set of copies of one `kind`, and the set's weight if that is above zero.

    Their order depends only on what they hold. The weights are raised to a mean of 1 at least, as
    boosting libraries do not split what weighs next to nothing.
    """
    if sparse.issparse(table):
        matrix = canonical_csr(table)
        cells = _hashes(np.column_stack([matrix.indices, matrix.data]))
        keys = np.diff(np.append(np.uint64(0), np.cumsum(cells))[matrix.indptr])
    else:
        keys = _hashes(table)
    kept = np.flatnonzero(weight > 0)
    keys = np.column_stack([keys, kind.astype(np.uint64)])[kept]
    _, first, copies = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    total = np.bincount(copies.ravel(), weight[kept])
    return kept[first], total / min(total.mean(), 1)


def _hashes(table: Instances) -> Indices:
    frame = pd.DataFrame(table)
    try:
        return np.asarray(pd.util.hash_pandas_object(frame, index=False))
    except TypeError:  # a cell such as a list, which is the model's to read or refuse
        return _hashes(frame.map(repr))
