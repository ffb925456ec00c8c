"""Seeded, stratified splits in which copies of an instance stay on one side."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from advgame.core.arrays import Floats, Indices


def split_rows(
    instances: Any,
    labels: ArrayLike | None = None,
    test_size: float = 0.25,
    random_state: int | None = 0,
) -> tuple[Indices, Indices]:
    """The training rows and test rows of n texts, or of a frame or matrix of n rows.

    Each class of `labels`, shape (n,), is on both sides. Texts that differ only in letter case
    or spacing count as copies.

    >>> train, test = split_rows(["a", "A", "b", "c"], test_size=0.5)
    >>> (0 in test) == (1 in test)
    True
    """
    if not 0 < test_size < 1:
        raise ValueError(f"test_size must lie between 0 and 1, got {test_size}")
    side = _assign(instances, labels, np.array([test_size, 1.0]), random_state)
    return np.flatnonzero(side == 1), np.flatnonzero(side == 0)


def fold_rows(
    instances: Any, labels: ArrayLike | None = None, n_folds: int = 5, random_state: int | None = 0
) -> list[tuple[Indices, Indices]]:
    """Like `split_rows` for each of `n_folds` folds; scikit-learn takes the result as `cv`.

    >>> [len(test) for _, test in fold_rows(list("abcdef"), n_folds=3)]
    [2, 2, 2]
    """
    if n_folds < 2:
        raise ValueError(f"n_folds must be at least 2, got {n_folds}")
    fold = _assign(instances, labels, np.arange(1, n_folds + 1) / n_folds, random_state)
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(n_folds)]


def _assign(instances: Any, labels: ArrayLike | None, edges: Floats, seed: int | None) -> Indices:
    """Each row's part, where part k ends at the share `edges[k]` of every class."""
    group = duplicate_groups(instances)
    if labels is None:
        labels = np.zeros(len(group))
    classes, names = pd.factorize(np.asarray(labels), use_na_sentinel=False)
    if len(classes) != len(group):
        raise ValueError(f"{len(group)} instances have {len(classes)} labels")
    if not len(group):
        raise ValueError("there are no instances to split")
    size = np.bincount(group)
    # Copies with conflicting labels count towards the rarest of their classes.
    rank = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
    group_rank = np.full(len(size), len(names))
    np.minimum.at(group_rank, group, rank[classes])

    random = np.random.default_rng(seed)
    part = np.empty(len(size), dtype=np.intp)
    for name, class_rank in zip(names.tolist(), rank, strict=True):
        members = random.permutation(np.flatnonzero(group_rank == class_rank))
        if len(members) < len(edges):
            which = f" of class {name!r}" if len(names) > 1 else ""
            raise ValueError(
                f"splitting into {len(edges)} parts needs at least {len(edges)} distinct "
                f"instances{which}, but there are only {len(members)}"
            )
        middles = (np.cumsum(size[members]) - size[members] / 2) / size[members].sum()
        # Shifting the cuts by these steps leaves every part at least one group.
        steps = np.arange(1, len(edges))
        spare = np.clip(np.searchsorted(middles, edges[:-1]) - steps, 0, len(members) - len(edges))
        cuts = np.maximum.accumulate(spare) + steps
        part[members] = np.searchsorted(cuts, np.arange(len(members)), side="right")
    return part[group]


def duplicate_groups(instances: Any) -> Indices:
    """A number for each row, from 0 in order of appearance, that its copies share."""
    if sparse.issparse(instances):
        matrix = sparse.csr_array(instances, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        keys: Any = [
            hash((matrix.indices[start:end].tobytes(), matrix.data[start:end].tobytes()))
            for start, end in zip(matrix.indptr[:-1], matrix.indptr[1:], strict=True)
        ]
    elif not isinstance(instances, pd.DataFrame) and isinstance(next(iter(instances), ""), str):
        keys = [hash("".join(text.casefold().split())) for text in instances]
    else:
        keys = pd.util.hash_pandas_object(pd.DataFrame(instances), index=False)
    groups: Indices = pd.factorize(np.asarray(keys))[0]
    return groups
