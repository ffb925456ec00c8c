import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin


def correlated_table(n_rows, n_groups, size, seed=0):
    """Noisy copies of hidden factors, and a label that follows the factors' sum."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(n_rows, n_groups))
    X = np.repeat(factors, size, axis=1) + 0.25 * rng.normal(size=(n_rows, n_groups * size))
    return X, (factors.sum(axis=1) > 0).astype(int)


class LeastSquares(ClassifierMixin, BaseEstimator):
    """A learner of 0/1 labels that is quick enough to fit by the thousand."""

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        self.weights_ = np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), y)[0]
        return self

    def predict(self, X):
        return (np.asarray(X) @ self.weights_[1:] + self.weights_[0] > 0.5).astype(int)

    def score(self, X, y):
        return np.mean(self.predict(X) == y)
