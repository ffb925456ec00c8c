"""Folds whose columns are encoded once, for the many fits on subsets of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge

from advgame.core.arrays import Floats, Indices
from advgame.selection.encoding import TableEncoder
from advgame.selection.measurement import Fold, Trial, take_columns


def constant_like(learner: Any) -> Any:
    """The model of no columns: the majority class, or the mean."""
    return DummyClassifier() if is_classifier(learner) else DummyRegressor()


class EncodedFold(Fold):
    """A `Fold` for learners that follow a `TableEncoder`, which treats each column on its own.

    `train_lines` and `test_lines` are (encoded columns, rows).
    """

    def __init__(self, *fields: Any) -> None:
        super().__init__(*fields)
        places = np.arange(self.X_train.shape[1])
        train = pd.DataFrame(self.X_train).set_axis(places, axis=1)
        test = take_columns(pd.DataFrame(self.X_test), (places % self.X_test.shape[1]).tolist())
        encoder = TableEncoder().fit(train)
        order = np.argsort(encoder.sources_, kind="stable")
        self.train_lines = encoder.transform(train).T[order]
        self.test_lines = encoder.transform(test.set_axis(places, axis=1)).T[order]
        self._source, self._label_hashes = encoder.sources_[order], pd.util.hash_array(self.y_train)
        hashed = (pd.util.hash_pandas_object(train[[i]], index=False).to_numpy() for i in places)
        self._hashes = np.array(
            [pd.util.hash_array(h ^ np.uint64(i)) for i, h in enumerate(hashed)]
        )

    def lines(self, trial: Trial) -> Indices:
        """The encoded columns that the trial learns from."""
        used = np.zeros(len(self._hashes), bool)
        used[self.columns(trial)] = True
        return np.flatnonzero(used[self._source])

    def train(self, learners: Sequence[Any], trial: Trial) -> Any:
        learner, X = learners[trial.choice.kind], self.train_lines[self.lines(trial)].T
        if not X.shape[1]:
            return constant_like(learner).fit(X, self.y_train)
        # A weight is the same as copies for these; not so for a leaf's size or a bootstrap.
        if type(learner) not in (LogisticRegression, Ridge) or getattr(
            learner, "class_weight", None
        ):
            return clone(learner).fit(X, self.y_train)
        keys = self._hashes[self.columns(trial)].sum(axis=0) + self._label_hashes
        _, rows, copies = np.unique(keys, return_index=True, return_counts=True)
        return clone(learner).fit(X[rows], self.y_train[rows], sample_weight=copies)

    def test_rows(self, trial: Trial) -> Floats:
        return np.asarray(self.test_lines[self.lines(trial)].T)
