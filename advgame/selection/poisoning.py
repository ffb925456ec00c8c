"""Attacks on one column of the training data.

An attack is any callable `attack(values, y, rng)` that returns the tampered `values` (rows,).
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from advgame.core.arrays import Floats, Values

type Attack = Callable[[Values, Values, np.random.Generator], Values]


@dataclass(frozen=True)
class OneFeatureAttack:
    """Replace a share `rate` (the paper's epsilon) of the values by draws that ignore the label.

    A draw copies a value from a class picked at random, so its mean u is midway between the
    class means, and each class mean m moves to (1 - rate) m + rate u. Copies are valid values
    of any column, categories too.

    >>> values, y = np.array([0.0, 10.0] * 5000), np.array([0, 1] * 5000)
    >>> tampered = OneFeatureAttack(rate=0.4)(values, y, np.random.default_rng(0))
    >>> round(tampered[y == 0].mean()), round(tampered[y == 1].mean())
    (2, 8)
    """

    rate: float = 1.0

    def __post_init__(self) -> None:
        if not 0 <= self.rate <= 1:
            raise ValueError(f"the attack's rate must be from 0 to 1, not {self.rate}")

    def __call__(self, values: Values, y: Values, rng: np.random.Generator) -> Values:
        _, label, counts = np.unique(y, return_inverse=True, return_counts=True)
        # Each class draws evenly spread quantiles. Independent draws would leave a chance
        # difference between the classes, from which a learner is right half of the time.
        turn = np.argsort(np.lexsort((rng.random(len(y)), label))) % counts[label]
        quantile = (turn + rng.random(len(y))) / counts[label]
        order = np.argsort(pd.factorize(values, sort=True)[0], kind="stable")
        steps = np.cumsum(1 / (counts[label[order]] * len(counts)))
        donors = order[np.searchsorted(steps[:-1], quantile)]
        return np.where(rng.random(len(y)) < self.rate, values[donors], values)


def squaring_attack(values: Values, y: Values, rng: np.random.Generator) -> Floats:
    """Replace every value by its square.

    >>> squaring_attack(np.array([-2, 3]), np.array([0, 1]), np.random.default_rng())
    array([4., 9.])
    """
    return _numbers(values, "squaring") ** 2


def mirroring_attack(values: Values, y: Values, rng: np.random.Generator) -> Floats:
    """Reflect the values about their mean, so that a model learns the column's effect backwards.

    >>> mirroring_attack(np.array([1, 2, 6]), np.array([0, 0, 1]), np.random.default_rng())
    array([5., 4., 0.])
    """
    numbers = _numbers(values, "mirroring")
    return np.asarray(2 * np.nanmean(numbers) - numbers)


def _numbers(values: Values, attack: str) -> Floats:
    try:
        return values.astype(float)
    except (TypeError, ValueError):
        raise ValueError(f"the {attack} attack needs numbers, not categories") from None
