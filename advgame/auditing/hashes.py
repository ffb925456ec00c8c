"""Hashes that tell whether two audits saw the same model and the same rows."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib.hashing import NumpyHasher
from scipy import sparse

# Hashing makes several copies of the texts.
_ROWS_AT_ONCE = 20_000


class _Hasher(NumpyHasher):  # type: ignore[misc]
    def save(self, obj: Any) -> None:
        # A vectoriser keeps a memory address, which differs from run to run.
        if type(obj) is dict and "_stop_words_id" in obj:
            obj = {key: value for key, value in obj.items() if key != "_stop_words_id"}
        # joblib pickles in Python, which takes seconds on a vocabulary.
        if _is_vocabulary(obj):
            obj = "words", json.dumps(obj, sort_keys=True, default=int)
        super().save(obj)


def _is_vocabulary(thing: Any) -> bool:
    """Whether it is a list of strings, or a dictionary from strings to whole numbers."""
    if type(thing) is dict and set(map(type, thing.values())) <= {int, np.int32, np.int64}:
        thing = list(thing)
    return type(thing) is list and set(map(type, thing)) == {str}


def hash_object(thing: object) -> str | None:
    """The SHA-256 of its pickled state, or None if it cannot be pickled."""
    # A user's class can raise anything when pickled, and that must not stop its audit.
    with suppress(Exception):
        return str(_Hasher("sha256").hash(thing))
    return None


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_rows(instances: Any, *per_row: object) -> str | None:
    if isinstance(instances, list):
        instances = pd.Series(instances, dtype=object)
    if sparse.issparse(instances):
        rows = sparse.csr_array(instances)
        instances = rows.data, rows.indices, rows.indptr
    elif isinstance(instances, pd.DataFrame | pd.Series):
        # Far quicker than pickling each cell, where the cells allow it.
        with suppress(TypeError, UnicodeError):
            starts = range(0, len(instances), _ROWS_AT_ONCE)
            blocks = [instances.iloc[start : start + _ROWS_AT_ONCE] for start in starts]
            instances = [pd.util.hash_pandas_object(b, index=False).to_numpy() for b in blocks]
    return hash_object((instances, per_row))
