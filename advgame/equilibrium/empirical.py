"""The equilibrium on the distinct instances of a data set, with costs from a threat."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from advgame.core.arrays import Flags, Floats, Indices
from advgame.core.instances import as_instances, as_texts, canonical_csr, column, count_rows, take
from advgame.core.labels import read_labels
from advgame.core.names import require_known
from advgame.core.utilities import Utilities
from advgame.equilibrium.nash import (
    NashEquilibrium,
    nash_equilibrium,
    read_amounts,
)
from advgame.equilibrium.tables import TableCosts, number_rows
from advgame.equilibrium.words import WordCosts, as_counts, number_bags
from advgame.spaces.counts import column_words
from advgame.spaces.text.tokenizer import Tokenizer
from advgame.threats import TableThreat, Threat
from advgame.threats.moves import DEFAULT_REWARD, check_threat
from formulations.equilibrium import require_solvable
from solvers.equilibrium import TIME_LIMIT

type Instances = Sequence[str] | pd.DataFrame | sparse.sparray | sparse.spmatrix | ArrayLike

MAX_PAIRS = 100_000_000
_BLOCK_PAIRS = 250_000


@dataclass(frozen=True, repr=False, eq=False)
class EmpiricalEquilibrium(NashEquilibrium):
    """A `NashEquilibrium` over `instances`: the distinct ones, in order of first appearance."""

    instances: Instances

    def flag_chance_of(self, instances: Instances) -> Floats:
        """The chance of flagging each row. One never seen is never innocent, so it is flagged."""
        size = len(self.flag_chance)
        numbers = _number(_joined(self.instances, _as_instances(instances)))[size:]
        return np.append(self.flag_chance, 1.0)[np.minimum(numbers, size)]

    def flags(self, instances: Instances, random_state: int | None = None) -> Flags:
        """Draw the classifier's decision for each row; unpredictably, unless seeded."""
        chance = self.flag_chance_of(instances)
        return np.random.default_rng(random_state).random(len(chance)) < chance


def empirical_equilibrium(
    instances: Instances,
    y: ArrayLike,
    threat: Threat,
    reward: float | str | None = None,
    utilities: Utilities | None = None,
    *,
    sample_weight: ArrayLike = 1,
    pos_label: Hashable = None,
    feature_names: Sequence[str] | None = None,
    time_limit: float | None = TIME_LIMIT,
) -> EmpiricalEquilibrium:
    """`nash_equilibrium` for labelled data: its frequencies, and the threat's costs between rows.

    Parameters
    ----------
    instances : n texts (each read as a bag of words), or a table or matrix of n rows.
    y, sample_weight : shape (n,). The malicious class is the second, or else `pos_label`.
    reward : a number or a column's name; by default the threat's own, or else 20.
    feature_names : the words or names of a bare matrix's columns.
    time_limit : the seconds allowed for solving, once the costs are known.

    The data is taken as the whole distribution, so this suits domains whose rows repeat. The
    distinct malicious instances times all distinct instances may number up to 100 million.

    >>> from advgame import AddWords
    >>> texts, is_spam = ["pills", "pills", "pills trial"], [1, 1, 0]
    >>> equilibrium = empirical_equilibrium(texts, is_spam, AddWords(), reward=4)
    >>> equilibrium.flag_chance_of(["trial pills", "pills"])
    array([0.75, 1.  ])
    """
    check_threat(threat)
    instances = _as_instances(instances)
    if np.shape(y) != (count_rows(instances),):
        raise ValueError(
            f"mismatched lengths: {np.size(y)} labels for {count_rows(instances)} rows"
        )
    _, is_malicious = read_labels(y, pos_label)
    weight = read_amounts(sample_weight, len(is_malicious), "sample_weight")
    numbers = _number(instances)
    innocent = np.bincount(numbers, weight * ~is_malicious).astype(float)
    malicious = np.bincount(numbers, weight * is_malicious).astype(float)
    origins = np.flatnonzero(malicious)
    if len(origins) * len(innocent) > MAX_PAIRS:
        raise ValueError(
            f"the game is too large: {len(origins):,} distinct malicious instances times "
            f"{len(innocent):,} distinct instances is over the limit of {MAX_PAIRS:,} pairs"
        )

    distinct = take(instances, np.unique(numbers, return_index=True)[1])
    names = _names(distinct, feature_names)
    rewards = _rewards(
        distinct, names, getattr(threat, "reward", None) if reward is None else reward
    )
    costs = _affordable(_pricer(distinct, threat, names), origins, rewards)
    equilibrium = nash_equilibrium(
        innocent, malicious, costs, rewards, utilities, time_limit=time_limit
    )
    return EmpiricalEquilibrium(**vars(equilibrium), instances=distinct)


def _as_instances(instances: Any) -> Any:
    """A list of texts, a DataFrame, a CSR array or a two-dimensional array."""
    instances = as_instances(instances)
    if not count_rows(instances):
        raise ValueError("there are no instances")
    if sparse.issparse(instances):
        return sparse.csr_array(instances)
    return instances if getattr(instances, "ndim", 1) == 2 else as_texts(instances)


def _joined(known: Any, new: Any) -> Any:
    if isinstance(known, pd.DataFrame) and isinstance(new, pd.DataFrame):
        if missing := [name for name in known.columns if name not in new.columns]:
            raise ValueError(f"the instances lack the column {missing[0]!r}")
        new = new[known.columns]
    if isinstance(known, list) and isinstance(new, list):
        return known + new
    if isinstance(known, list) or isinstance(new, list) or known.shape[1] != new.shape[1]:
        raise ValueError("the instances must be in the form of those that the game was built on")
    if sparse.issparse(known) or sparse.issparse(new):
        return sparse.vstack([sparse.csr_array(known), sparse.csr_array(new)])
    return pd.concat(
        pd.DataFrame(part).set_axis(range(new.shape[1]), axis=1) for part in (known, new)
    )


def _number(instances: Any) -> Indices:
    if isinstance(instances, list):
        return number_bags(canonical_csr(CountVectorizer().fit_transform(instances)))
    return (
        number_bags(canonical_csr(instances))
        if sparse.issparse(instances)
        else number_rows(instances)
    )


def _names(instances: Any, feature_names: Sequence[str] | None) -> list[str] | None:
    if isinstance(instances, pd.DataFrame):
        feature_names = instances.columns
    if feature_names is None or isinstance(instances, list):
        return None
    names = list(map(str, feature_names))
    if not len(set(names)) == len(names) == instances.shape[1]:
        raise ValueError(f"the {instances.shape[1]} columns need as many distinct names")
    return names


def _rewards(instances: Any, names: list[str] | None, reward: Any) -> Floats:
    if isinstance(reward, str):
        require_known(reward, names or [], "reward column")
        reward = pd.Series(column(instances, (names or []).index(reward))).infer_objects()
    elif np.ndim(reward):
        raise ValueError("the reward must be one number or a column's name")
    return read_amounts(
        DEFAULT_REWARD if reward is None else reward, count_rows(instances), "reward"
    )


def _pricer(
    instances: Any, threat: Threat, names: list[str] | None
) -> Callable[[Indices, Floats], Floats]:
    if isinstance(instances, list):
        if isinstance(threat, TableThreat):
            raise ValueError("these instances are texts, so use a threat such as AddWords()")
        vectorizer = CountVectorizer()
        counts = as_counts(vectorizer.fit_transform(instances))
        words = vectorizer.get_feature_names_out().tolist()
        return WordCosts(counts, threat, words, Tokenizer(vectorizer)).costs_from
    if isinstance(threat, TableThreat):
        return TableCosts(
            instances, threat, names or list(map(str, range(instances.shape[1])))
        ).costs_from
    return WordCosts(
        as_counts(instances), threat, column_words(threat, names, instances.shape[1]), None
    ).costs_from


def _affordable(
    costs_from: Callable[[Indices, Floats], Floats], origins: Indices, rewards: Floats
) -> Any:
    """The sparse matrix of costs under the reward, worked out a few origins at a time."""
    size, moves = len(rewards), 0
    found = [(np.empty(0), np.empty(0, np.intp), np.empty(0, np.intp))]
    step = max(1, _BLOCK_PAIRS // size)
    for start in range(0, len(origins), step):
        block = origins[start : start + step]
        costs = costs_from(block, rewards[block])
        rows, targets = np.nonzero(costs < rewards[block, None])
        require_solvable(moves := moves + len(rows))
        found.append((costs[rows, targets], block[rows], targets))
    cost, origin, target = map(np.concatenate, zip(*found, strict=True))
    return sparse.csr_array((cost, (origin, target)), (size, size))
