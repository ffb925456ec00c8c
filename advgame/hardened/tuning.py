"""Choosing the strength and the threshold on held-out folds of the training rows."""

import math
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from advgame.files.splitting import fold_rows
from advgame.hardened.exposure import Floats
from advgame.hardened.problem import Problem
from advgame.hardened.threshold import best_threshold, largest_gain
from advgame.hardened.training import Fit, Trainer
from advgame.instances import Rows
from advgame.utilities import Utilities

type Folds = list[tuple[Rows, Rows]]

_SHARP = 1e-6


class Tuned(NamedTuple):
    """The weights, with the threshold in their bias, and their held-out utility under attack."""

    fit: Fit
    strength: float
    utility: float


def make_folds(features: Any, malicious: NDArray[np.bool_], count: int, seed: int | None) -> Folds:
    try:
        return fold_rows(features, malicious, count, seed)
    except ValueError as error:
        warnings.warn(f"the threshold is chosen on the training rows: {error}", stacklevel=3)
        return [(np.arange(len(malicious)),) * 2]


def tune(
    problem: Problem,
    malicious: NDArray[np.bool_],
    reward: Floats,
    utilities: Utilities,
    strengths: Sequence[float],
    folds: Folds,
) -> Tuned:
    """Compare the strengths under the attacker's bound; place the threshold by the exact oracle."""
    innocent_weight = math.sqrt(utilities.block_loss / utilities.miss_loss)
    strengths = sorted(strengths, reverse=True)
    scores, bounds = np.empty((2, len(strengths), len(malicious)))
    paths = []
    for train, test in folds:
        trainer = Trainer(problem, malicious, train, innocent_weight)
        features, exposure = problem.features[test], problem.exposure.take(test)
        path: list[Fit] = []
        for k, strength in enumerate(strengths):
            path.append(fit := trainer.fit(strength, path[-1] if path else None))
            scores[k, test] = features @ fit.weights + fit.bias
            bounds[k, test] = exposure.gain(fit.weights, fit.price, _SHARP)[0]
        paths.append(path)
    trials = zip(scores, bounds, strict=True)
    best = int(np.argmax([best_threshold(*trial, malicious, utilities)[1] for trial in trials]))

    fits, gain = [path[best] for path in paths], bounds[best]
    for fit, (_, test) in zip(fits, folds, strict=True):
        gain[test] = largest_gain(problem.oracle(fit.weights), test, reward[test], gain[test])
    threshold, _ = best_threshold(scores[best], gain, malicious, utilities)
    utility = utilities.score(malicious, scores[best] - gain > threshold)

    start = Fit(*(np.mean(part, axis=0) for part in zip(*fits, strict=True)))
    trainer = Trainer(problem, malicious, np.arange(len(malicious)), innocent_weight)
    fit = trainer.fit(strengths[best], start)
    return Tuned(fit._replace(bias=fit.bias - threshold), strengths[best], utility)
