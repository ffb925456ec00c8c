import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import check_scoring

from advgame.selection.scoring import read_scoring, score_parts


class Strict(LogisticRegression):
    def score(self, X, y):
        return super().score(X, y) - 1


@pytest.mark.parametrize(
    ("learner", "scoring"),
    [
        (LogisticRegression(), None),
        (LogisticRegression(), "accuracy"),
        (LogisticRegression(), "f1"),
        (Strict(), None),
        (Ridge(), None),
    ],
)
def test_scores_are_those_of_scikit_learn(learner, scoring):
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 2))
    y = (X[:, 0] > random.normal(size=60)).astype(int)
    model, parts = learner.fit(X, y), [np.arange(20), np.arange(10, 60)]
    ours, theirs = read_scoring([model], scoring), check_scoring(model, scoring)
    assert ours(model, X, y) == theirs(model, X, y)
    expected = [theirs(model, X[rows], y[rows]) for rows in parts]
    assert score_parts(ours, model, X, y, parts).tolist() == expected
