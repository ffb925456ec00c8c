"""Training on a table's few features, where every fit teaches the next how the loss curves."""

import numpy as np
from scipy import sparse

from advgame.core.arrays import Flags, Floats, Indices
from advgame.core.utilities import Utilities
from advgame.hardened.bfgs import minimise
from advgame.hardened.problem import Problem
from advgame.hardened.training import Fit, Setting, Trainer

# A step costs the square of the number of features.
MOST_FEATURES = 300
# A first guess at the loss's curvature along a row's features, and along a move that it can make.
_ALONG_ROWS, _ALONG_MOVES = 0.1, 0.3
_MOST_STEPS, _TOLERANCE = 200, 3e-4


class TableTrainer(Trainer):
    """Nothing is appended, so no weight has a floor. The folds share `inverse`, and improve it."""

    def __init__(
        self,
        problem: Problem,
        malicious: Flags,
        rows: Indices,
        utilities: Utilities,
        weight: Floats | None = None,
        *,
        inverse: Floats,
    ) -> None:
        super().__init__(problem, malicious, rows, utilities, weight)
        self._inverse = inverse

    def fit(self, setting: Setting, start: Fit | None = None) -> Fit:
        penalty = self._penalty(setting)

        def objective(point: Floats) -> tuple[float, Floats]:
            value, slope = self.loss(Fit(point[:-1], point[-1], 0.0), penalty, setting.resignation)
            return value, np.append(slope.weights, slope.bias)

        point = np.append(start.weights, start.bias) if start else np.zeros(len(penalty) + 1)
        point = minimise(objective, point, self._inverse, _MOST_STEPS, _TOLERANCE)
        return Fit(point[:-1], point[-1], 0.0)


def inverse_curvature(problem: Problem, strength: float) -> Floats:
    """A guess at the inverse Hessian of the loss, in the weights and then the bias."""
    features, moves = problem.features, problem.exposure.replacements
    products, sums = features.T @ features, features.sum(axis=0)
    products = products.toarray() if sparse.issparse(products) else products
    by_rows = np.block([[products, sums[:, None]], [sums, features.shape[0]]])
    by_moves = (moves.change**2).T @ moves.holds.sum(axis=0)[moves.group]
    diagonal = np.append(_ALONG_MOVES * by_moves, 0) + strength
    return np.linalg.inv(_ALONG_ROWS * by_rows + np.diag(diagonal))
