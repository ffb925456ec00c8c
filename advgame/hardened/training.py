"""Logistic regression on the scores that the attacker leaves."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from advgame.hardened.exposure import Floats
from advgame.hardened.problem import Problem
from advgame.instances import Rows

# docs/theory/hardening.md gives the objective, and docs/figures.md how these were chosen.
_RATIO_POWER = 0.5
_RARITY_POWER = 1.2
_LENGTH_POWER = 0.4
_DROPOUT = 0.4
_LEAST_RATIO, _LEAST_LENGTH = 0.2, 5
_TYPICAL_CURVATURE = 0.01
_MAX_ITERATIONS, _TOLERANCE = 200, 1e-4


class Fit(NamedTuple):
    """No appended word lowers the score by more than `price` times its cost."""

    weights: Floats
    bias: float
    price: float


class Setting(NamedTuple):
    """`strength` weighs the penalty. With `resignation` q > 0 a malicious row loses at most 1/q,
    so rows that the attacker wins anyway stop pulling at the weights.
    """

    strength: float
    resignation: float = 0.0


class Trainer:
    """Fits weights to some `rows` of a problem. An innocent row counts `innocent_weight` times."""

    def __init__(
        self, problem: Problem, malicious: NDArray[np.bool_], rows: Rows, innocent_weight: float
    ) -> None:
        self._features, malicious = problem.features[rows], malicious[rows]
        self._exposure = problem.exposure.take(rows)
        self._malicious = np.flatnonzero(malicious)
        self._importance = np.where(malicious, 1, innocent_weight)
        self._curvature = _TYPICAL_CURVATURE * (self._features**2).sum(axis=0)
        self._variance = np.ones(self._features.shape[1])
        self._stretch = np.where(malicious, 1.0, -1.0)
        self._noise = sparse.csr_array(self._features.shape)
        if problem.words:
            counts = self._features[:, : problem.words]
            self._variance[: problem.words] = _word_variance(counts, malicious)
            length = (counts**2).sum(axis=1) + _LEAST_LENGTH
            self._stretch *= (np.median(length) / length) ** _LENGTH_POWER
            self._noise = sparse.diags_array(_DROPOUT / 2 * self._stretch**2) @ counts**2
            self._noise.resize(self._features.shape)
        self._features_by_column, self._noise_by_column = self._features.T, self._noise.T

    def loss(self, fit: Fit, setting: Setting) -> tuple[float, Fit]:
        """The objective and its gradient."""
        weights = fit.weights
        gain, pullback = self._exposure.gain(weights, fit.price)
        score = self._features @ weights + fit.bias - gain
        margin = self._stretch * score - self._noise @ weights**2
        losses, pull = np.logaddexp(0, -margin), self._importance * expit(-margin)
        if setting.resignation:
            hope = np.exp(-setting.resignation * losses[self._malicious])
            losses[self._malicious] = (1 - hope) / setting.resignation
            pull[self._malicious] *= hope
        by_score = -pull * self._stretch
        by_weight, by_price = pullback(-by_score)
        shrinkage = setting.strength * weights / self._variance
        by_weight += self._features_by_column @ by_score + shrinkage
        by_weight += 2 * weights * (self._noise_by_column @ pull)
        value = self._importance @ losses + shrinkage @ weights / 2
        return value, Fit(by_weight, by_score.sum(), by_price)

    def fit(self, setting: Setting, start: Fit | None = None) -> Fit:
        """Minimise the loss, over variables in which the floor under a word's weight is a box.

        They are `weights + price * append_cost`, the bias and the price, each scaled by a guess
        at the loss's curvature.
        """
        cost, budget = self._exposure.append_cost, self._exposure.budget
        curvature = setting.strength / self._variance + self._curvature
        of_price = curvature @ cost**2 + _TYPICAL_CURVATURE * budget @ budget
        scale = np.append(curvature, [1, of_price or 1]) ** -0.5

        def unpack(variables: Floats) -> Fit:
            point = variables * scale
            return Fit(point[:-2] - point[-1] * cost, point[-2], point[-1])

        def objective(variables: Floats) -> tuple[float, Floats]:
            value, slope = self.loss(unpack(variables), setting)
            by_price = slope.price - slope.weights @ cost if cost.any() else 0
            return value, np.append(slope.weights, [slope.bias, by_price]) * scale

        start = start or Fit(np.zeros_like(cost), 0.0, 0.0)
        result = minimize(
            objective,
            np.append(start.weights + start.price * cost, [start.bias, start.price]) / scale,
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(np.append(np.where(cost > 0, 0, -np.inf), [-np.inf, 0])),
            options={"maxiter": _MAX_ITERATIONS, "ftol": _TOLERANCE},
        )
        return unpack(result.x)


def _word_variance(counts: Any, malicious: NDArray[np.bool_]) -> Floats:
    """Each weight's prior variance: high for words that are rare, or that naive Bayes trusts."""
    present = counts != 0
    seen = np.array([malicious, ~malicious], np.float64) @ present
    share = (seen + 1) / (seen + 1).sum(axis=1, keepdims=True)
    frequency = np.maximum(seen.sum(axis=0), 1)
    ratio = np.abs(np.log(share[0] / share[1])) + _LEAST_RATIO
    rarity = 1 + np.log(len(malicious) / frequency)
    variance = (ratio**_RATIO_POWER * rarity**_RARITY_POWER) ** 2
    return np.asarray(variance / np.average(variance, weights=frequency))
