"""The training rows of a pipeline, in the units that hardening works in."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from advgame.core.arrays import Flags, Floats, Indices
from advgame.hardened.exposure import Exposure
from advgame.spaces.plan import Plan

type Oracle = Callable[[Indices, Floats, Floats], Plan]


@dataclass(frozen=True)
class Problem:
    """`features` has a row per instance; its first `words` columns count words.

    Up to a constant, column j times `unit[j]` is the classifier's input number `position[j]`.
    `oracle(weights)` gives the function that plans attacks from rows, gaps and rewards.
    If `only_appends`, `exposure` omits the other edits.
    `reach(weights, rows)`, if there is one, bounds the attacked rows' gains from below and above.
    """

    features: Any
    words: int
    position: Indices
    unit: Floats
    exposure: Exposure
    oracle: Callable[[Floats], Oracle]
    only_appends: bool = False
    reach: Callable[[Floats, Indices], tuple[Floats, Floats]] | None = None


@dataclass(frozen=True, kw_only=True)
class FragmentProblem(Problem):
    """`misspelt` has the features of each malicious row with its most telling words misspelt.

    A column that `must_incriminate` gets no weight unless it is far commoner in malicious rows.
    """

    misspelt: Any
    is_word: Flags
    must_incriminate: Flags


def standardise(features: Any) -> tuple[Any, Floats]:
    """The columns in comparable units, and each one's unit. Indicators keep theirs."""
    if sparse.issparse(features):
        features = sparse.csr_array(features, dtype=np.float64)
        unit = np.sqrt(features.power(2).sum(axis=0) / np.maximum((features != 0).sum(axis=0), 1))
        unit[unit == 0] = 1
        return features @ sparse.diags_array(1 / unit), unit
    features = np.asarray(features, np.float64)
    keeps_unit = np.all((features == 0) | (features == 1), axis=0) | (np.ptp(features, axis=0) == 0)
    unit = np.where(keeps_unit, 1, features.std(axis=0))
    return (features - features.mean(axis=0)) / unit, unit
