"""A least-squares stand-in for the learner, cheap enough to search with.

It only proposes columns and attacks. Every reported quality is that of the real learner.
"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from advgame.selection.encoded import EncodedFold
from advgame.selection.measurement import Trial
from advgame.selection.payoffs import Payoffs
from advgame.selection.strategies import Strategy


class _LeastSquares:
    """Ridge regression on any of a fold's columns, from one matrix of their products."""

    def __init__(self, fold: EncodedFold, classify: bool) -> None:
        self._fold, self._classify = fold, classify
        if classify:
            classes = np.unique(fold.y_train)
            targets = (fold.y_train[:, None] == classes).astype(float)
            self._truth = pd.Index(classes).get_indexer(pd.Index(fold.y_test))
        else:
            targets, self._truth = fold.y_train[:, None].astype(float), fold.y_test.astype(float)
        means = fold.train_lines.mean(axis=1, keepdims=True)
        centred = fold.train_lines - means
        self._products = centred @ centred.T + np.eye(len(centred))
        self._moments, self._base = centred @ targets, targets.mean(axis=0)[:, None]
        self._test = (fold.test_lines - means).astype(np.float32)

    def quality(self, trial: Trial) -> float:
        """Accuracy, or minus the squared error."""
        lines = self._fold.lines(trial)
        weights = np.linalg.solve(self._products[lines][:, lines], self._moments[lines])
        if self._classify and len(self._base) == 2:  # one score decides, which is cheaper
            score = weights[:, 1].astype(np.float32) @ self._test[lines] + self._base[1]
            return float(np.mean((score > 0.5) == self._truth))
        scores = weights.T.astype(np.float32) @ self._test[lines] + self._base
        if self._classify:
            return float(np.mean(scores.argmax(axis=0) == self._truth))
        return -float(np.mean((scores[0] - self._truth) ** 2))


class SketchedPayoffs(Payoffs):
    """The stand-in's mean quality over the folds."""

    def __init__(self, folds: Sequence[EncodedFold], classify: bool) -> None:
        super().__init__()
        self._fits = [_LeastSquares(fold, classify) for fold in folds]

    def _needs(self, choice: Strategy, tampering: Strategy) -> Iterable[Hashable]:
        return [Trial.of(choice, tampering)]

    def _evaluate(self, keys: list[Any]) -> Iterable[float]:
        return (sum(fit.quality(key) for fit in self._fits) / len(self._fits) for key in keys)

    def _payoff(self, choice: Strategy, tampering: Strategy) -> float:
        return float(self.known[Trial.of(choice, tampering)])
