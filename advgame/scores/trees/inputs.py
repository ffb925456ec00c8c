"""From a classifier's input to the state of each feature."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.core.arrays import Floats, Indices, Values
from advgame.core.instances import Instances


class Sentinel(NamedTuple):
    """A number that counts as missing, as do all that are over `low` and at most `high`.

    Unless `covers_codes`, it does so only in splits on a threshold.
    """

    value: float
    low: float
    high: float
    covers_codes: bool

    def covers(self, numbers: Floats) -> Values:
        return (numbers > self.low) & (numbers <= self.high)


@dataclass(frozen=True, eq=False)
class Inputs:
    """How a library reads its input.

    Attributes
    ----------
    categories : for each feature, None or the known categories as the user writes them.
    codes : for each feature with categories, the number that the trees see for each of them, and
        then for an unseen one.
    takes_codes : whether a column that is not a pandas categorical holds codes, not categories.
    cuts_codes_as_single : whether a code is rounded to float32, and must not be negative, before it
        is cut to a whole number.
    absent : what an entry that a sparse matrix does not store stands for.
    rounds_integers : whether a matrix of integers is cast to float32 though one of floats is not.
    """

    categories: tuple[Values | None, ...]
    codes: dict[int, Floats]
    sentinel: Sentinel | None = None
    takes_blank: bool = True
    takes_unseen: bool = True
    takes_codes: bool = True
    cuts_codes_as_single: bool = False
    absent: float = 0.0
    rounds_integers: bool = False


def read_states(
    features: Instances,
    columns: Indices,
    counts: Indices,
    edges: tuple[Floats, ...],
    inputs: Inputs,
) -> Indices:
    """The state of each row in `columns`, where feature j has `counts[j]` states."""
    is_frame = isinstance(features, pd.DataFrame)
    table: Any = features if is_frame or sparse.issparse(features) else np.asarray(features)
    if table.ndim != 2 or table.shape[1] != len(counts):
        raise ValueError(
            f"mismatched lengths: the model takes {len(counts)} columns, "
            f"but the input has shape {table.shape}"
        )
    states = np.zeros((table.shape[0], len(columns)), np.int64)
    places = np.flatnonzero(counts[columns] > 1)
    if not is_frame and inputs.rounds_integers and table.dtype.kind in "iu":
        table = table.astype(np.float32)
    if sparse.issparse(table):
        stored = sparse.csc_array(sparse.csr_array(table)[:, columns[places]])
        stored.sum_duplicates()
        for k, place in enumerate(places.tolist()):
            j, part = int(columns[place]), slice(*stored.indptr[k : k + 2])
            found = _states(np.append(stored.data[part], inputs.absent), j, edges[j], inputs)
            states[:, place] = found[-1]
            states[stored.indices[part], place] = found[:-1]
        return states
    if is_frame and all(isinstance(t, np.dtype) and t.kind in "biuf" for t in table.dtypes):
        table, is_frame = table.to_numpy(np.float64), False
    for place in places.tolist():
        j = int(columns[place])
        states[:, place] = _states(
            table.iloc[:, j] if is_frame else table[:, j], j, edges[j], inputs
        )
    return states


def _states(cells: Any, j: int, edges: Floats, inputs: Inputs) -> Indices:
    known = inputs.categories[j]
    if known is not None and (
        isinstance(cells.dtype, pd.CategoricalDtype) or not inputs.takes_codes
    ):
        places, values = pd.factorize(cells)
        state_of = {category: state for state, category in enumerate(known.tolist())}
        found = [state_of.get(value, len(known)) for value in values.tolist()]
        return np.asarray(np.array([*found, len(known) + 1])[places])
    if isinstance(cells, pd.Series):
        numbers = cells.to_numpy(np.float64, na_value=np.nan)
    else:
        numbers = cells.astype(np.float64)
    missing = np.isnan(numbers)
    if known is None:
        states, last = edges.searchsorted(numbers), len(edges) + 1
    else:
        whole = (
            np.floor(numbers.astype(np.float32))
            if inputs.cuts_codes_as_single
            else np.trunc(numbers)
        )
        states = pd.Index(inputs.codes[j][:-1]).get_indexer(whole.astype(np.float64))
        states[states < 0], last = len(known), len(known) + 1
    if inputs.sentinel is not None and (known is None or inputs.sentinel.covers_codes):
        missing |= inputs.sentinel.covers(numbers)
    return np.where(missing, last, states)
