"""The quality of a fitted learner on held-out rows."""

from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import check_scoring

from advgame.core.arrays import Flags, Floats, Indices, Values
from advgame.core.instances import take

type Scorer = Callable[[Any, Any, Any], float]


def read_scoring(learners: Sequence[Any], scoring: str | Scorer | None) -> Scorer:
    """scikit-learn's scorer, but for accuracy, where its checks take longer than the scoring."""
    own = {getattr(type(learner), "score", None) for learner in learners}
    if scoring == "accuracy" or (scoring is None and own == {ClassifierMixin.score}):
        return _accuracy
    return cast(Scorer, check_scoring(learners[0], scoring))


def score_parts(scorer: Scorer, model: Any, X: Any, y: Values, parts: Sequence[Indices]) -> Floats:
    """The score on each of several sets of rows."""
    if scorer is _accuracy:
        correct = _correct(model, X, y)
        return np.array([correct[rows].mean() for rows in parts])
    return np.array([scorer(model, take(X, rows), y[rows]) for rows in parts])


def _accuracy(model: Any, X: Any, y: Values) -> float:
    return float(_correct(model, X, y).mean())


def _correct(model: Any, X: Any, y: Values) -> Flags:
    return np.asarray(np.ravel(model.predict(X)) == y)
