"""Logistic regression on the scores that the attacker leaves."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, minimize

from advgame.core.arrays import Flags, Floats, Indices
from advgame.core.utilities import Utilities
from advgame.hardened.problem import Problem

# docs/theory/hardening.md gives the objective, and docs/figures.md how these were chosen.
_RARITY_POWER = 1.2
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
    """`strength` weighs the penalty, and `trust` eases it for words that naive Bayes finds telling.

    With `resignation` q > 0 a malicious row loses at most 1/q, so rows that the attacker wins
    anyway stop pulling at the weights.
    """

    strength: float
    trust: float = 0.25
    resignation: float = 0.0


class Trainer:
    """Fits weights to some `rows` of a problem.

    `trusts` are those worth trying on words. A word's weight is drawn towards `lean` of its floor.
    The penalty follows the words' `holders` among the rows, unless `seen` gives others.
    """

    trusts: tuple[float, ...] = (0.25, 0.7)
    length_power, lean = 0.4, 0.0

    def __init__(
        self,
        problem: Problem,
        malicious: Flags,
        rows: Indices,
        utilities: Utilities,
        weight: Floats | None = None,
        *,
        seen: Floats | None = None,
    ) -> None:
        self._features, malicious = problem.features[rows], malicious[rows]
        self._exposure = problem.exposure.take(rows)
        self._malicious = np.flatnonzero(malicious)
        self._importance = np.exp(np.where(malicious, -0.5, 0.5) * utilities.log_threshold)
        self._importance *= 1 if weight is None else weight[rows]
        self._curvature = _TYPICAL_CURVATURE * (self._features**2).sum(axis=0)
        counts = sparse.csr_array(self._features[:, : problem.words])
        self._seen = holders(counts, malicious) if seen is None else seen
        self._stretch = np.where(malicious, 1.0, -1.0)
        self._noise = sparse.csr_array(self._features.shape)
        if problem.words:
            length = (counts**2).sum(axis=1) + _LEAST_LENGTH
            self._stretch *= (np.median(length) / length) ** self.length_power
            self._noise = sparse.diags_array(_DROPOUT / 2 * self._stretch**2) @ counts**2
            self._noise.resize(self._features.shape)
        self._features_by_column, self._noise_by_column = self._features.T, self._noise.T

    def loss(self, fit: Fit, penalty: Floats, resignation: float) -> tuple[float, Fit]:
        """The objective and its gradient."""
        weights, leaning = fit.weights, self.lean * self._exposure.append_cost
        spread = weights + fit.price * leaning
        gain, pullback = self._exposure.gain(weights, fit.price)
        score = self._features @ weights + fit.bias - gain
        margin = self._stretch * score - self._noise @ spread**2
        # numpy's logaddexp and scipy's expit take one number at a time, and several times as long.
        losses = np.log1p(np.exp(-np.abs(margin))) - np.minimum(margin, 0)
        pull = self._importance * -np.expm1(-losses)
        if resignation:
            hope = np.exp(-resignation * losses[self._malicious])
            losses[self._malicious] = (1 - hope) / resignation
            pull[self._malicious] *= hope
        by_score = -pull * self._stretch
        by_weight, by_price = pullback(-by_score)
        by_spread = spread * (penalty + 2 * (self._noise_by_column @ pull))
        by_weight += self._features_by_column @ by_score + by_spread
        value = self._importance @ losses + penalty @ spread**2 / 2
        return value, Fit(by_weight, by_score.sum(), by_price + by_spread @ leaning)

    def fit(self, setting: Setting, start: Fit | None = None) -> Fit:
        """Minimise the loss, over variables in which the floor under a word's weight is a box.

        They are `weights + price * append_cost`, the bias and the price, each scaled by a guess
        at the loss's curvature.
        """
        cost, budget = self._exposure.append_cost, self._exposure.budget
        penalty = self._penalty(setting)
        curvature = penalty + self._curvature
        of_price = curvature @ cost**2 + _TYPICAL_CURVATURE * budget @ budget
        scale = np.append(curvature, [1, of_price or 1]) ** -0.5

        def unpack(variables: Floats) -> Fit:
            point = variables * scale
            return Fit(point[:-2] - point[-1] * cost, point[-2], point[-1])

        def objective(variables: Floats) -> tuple[float, Floats]:
            value, slope = self.loss(unpack(variables), penalty, setting.resignation)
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

    def _penalty(self, setting: Setting) -> Floats:
        """One over each weight's prior variance, which is high for rare or telling words."""
        variance = np.ones(self._features.shape[1])
        if self._seen.size:
            share = (self._seen + 1) / (self._seen + 1).sum(axis=1, keepdims=True)
            frequency = np.maximum(self._seen.sum(axis=0), 1)
            ratio = np.abs(np.log(share[0] / share[1])) + _LEAST_RATIO
            rarity = 1 + np.log(self._features.shape[0] / frequency)
            of_words = (ratio**setting.trust * rarity**_RARITY_POWER) ** 2
            variance[: len(of_words)] = of_words / np.average(of_words, weights=frequency)
        return setting.strength / variance


def holders(features: Any, malicious: Flags) -> Floats:
    """How many malicious rows hold each column, and below that how many innocent ones."""
    return np.asarray(np.array([malicious, ~malicious], np.float64) @ (features != 0))
