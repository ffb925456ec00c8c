"""The selector's randomness: repeatable with a seed, and unpredictable without one."""

import secrets
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import check_random_state

from advgame.core.arrays import Floats, Indices
from advgame.core.instances import canonical_csr

_SEEDS = 2**31 - 1


def seed_from(random_state: int | np.random.RandomState | None) -> int:
    # scikit-learn's reading of None is numpy's global state, which any code may have seeded.
    if random_state is None:
        return secrets.randbelow(_SEEDS)
    return int(check_random_state(random_state).randint(_SEEDS))


def seeded(estimator: Any, seed: int) -> Any:
    """A clone of `estimator` in which every `random_state` left at None is `seed`."""
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))


def draw_rows(X: Any, probabilities: Floats, seed: int | None) -> Indices:
    """An index into `probabilities` for each row.

    With a seed the draw hashes the row, so it does not depend on the other rows of the call.
    Without one nothing is stored, so a saved copy of a model does not repeat or reveal its draws.
    """
    if seed is None:
        bits = np.frombuffer(secrets.token_bytes(8 * X.shape[0]), dtype=np.uint64)
    else:
        bits = pd.util.hash_array(_row_hashes(X) ^ np.uint64(seed))
    return np.searchsorted(np.cumsum(probabilities)[:-1], bits / 2.0**64, side="right")


def _row_hashes(X: Any) -> NDArray[np.uint64]:
    weights = 2 * np.arange(X.shape[1], dtype=np.uint64) + 1
    if sparse.issparse(X):  # zero hashes to zero, so this equals the dense row's hash
        stored = canonical_csr(X)
        stored.data = pd.util.hash_array(stored.data)
        return np.asarray(stored @ weights)
    hashes = np.zeros(len(X), np.uint64)
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        numbers = X
    else:
        table = pd.DataFrame(X)
        numbers = table.select_dtypes(["number", "bool"]).to_numpy(float, na_value=np.nan)
        others = table.select_dtypes(exclude=["number", "bool"])
        if not others.empty:
            hashes += pd.util.hash_pandas_object(others, index=False).to_numpy()
    # Equal numbers must hash alike: 1 as 1.0, and -0.0 as 0.0.
    cells = pd.util.hash_array(np.ravel(numbers.astype(float) + 0.0)).reshape(numbers.shape)
    return np.asarray(hashes + cells @ weights[: cells.shape[1]])
