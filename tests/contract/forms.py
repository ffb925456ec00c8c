"""The forms in which a caller can pass rows. The suite itself always holds them in a DataFrame."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse


@dataclass(frozen=True)
class Form:
    """`write` gives a new object each time, so a model that works in place spoils nothing."""

    name: str
    write: Callable

    def read(self, instances, columns) -> pd.DataFrame:
        if isinstance(instances, pd.DataFrame):
            return instances[list(columns)].reset_index(drop=True)
        values = instances.toarray() if sparse.issparse(instances) else np.asarray(instances)
        return pd.DataFrame(values.reshape(len(values), -1), columns=columns)


def _relabelled(rows):
    """A copy with an index that is not the rows' positions."""
    return rows.set_axis(3 * np.arange(len(rows), 0, -1)).copy()


LIST = Form("list", lambda rows: rows.text.tolist())
SERIES = Form("series", lambda rows: _relabelled(rows).text)
STRINGS = Form("strings", lambda rows: np.array(rows.text.tolist()))
FRAME = Form("frame", _relabelled)
DENSE = Form("dense", lambda rows: rows.to_numpy(copy=True))
SPARSE = Form("sparse", lambda rows: sparse.csr_matrix(rows.to_numpy()))

TEXTS = (LIST, SERIES, STRINGS)
MATRICES = (FRAME, DENSE, SPARSE)
