"""Training each defence."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize
from scipy.special import expit
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from advgame.adversary import Adversary
from advgame.adversary.chunk import Floats
from advgame.aware import AdversaryAwareClassifier
from advgame.comparison.raid import Raid
from advgame.comparison.stand_ins import bayes_model, linear_model
from advgame.hardened import HardenedClassifier
from advgame.hardened.linear import encode, set_weights
from advgame.hardened.problem import standardise
from advgame.hardened.threshold import best_threshold
from advgame.hardened.tuning import Folds, make_folds
from advgame.instances import Rows, concatenate, take
from advgame.labels import read_labels
from advgame.scores import Margin
from advgame.threats import TableThreat, Threat
from advgame.utilities import Utilities

DEFENCES = ("none", "threshold", "retrained", "non-negative", "aware", "hardened")
RETRAINING_ROUNDS = 5
_FOLDS = 3
# No threshold is considered that blocks more than this share of the innocent rows.
_MOST_BLOCKED = 0.9


@dataclass(frozen=True)
class Defence:
    """Flags the rows whose `score` is above `threshold`.

    `adversary` attacks the deployed model exactly or, for the aware classifier, its base model.
    """

    adversary: Adversary
    threshold: float = 0.0
    aware: AdversaryAwareClassifier | None = None

    def score(self, instances: Any) -> Floats:
        margin = self.adversary.margin
        if self.aware is None:
            return margin(instances)
        return margin.sign * self.aware.decision_function(instances)


@dataclass(frozen=True)
class Workshop:
    """The training rows and the game. Each method trains one defence."""

    model: Any
    instances: Any
    labels: NDArray[Any]
    threat: Threat
    reward: float | str | None
    utilities: Utilities
    pos_label: Any
    random_state: int | None

    def train(self, name: str) -> Defence:
        defence: Defence = getattr(self, name.replace("-", "_"))()
        return defence

    @cached_property
    def plain(self) -> Adversary:
        model = clone(self.model).fit(self.instances, self.labels)
        return self._adversary(model, self.pos_label)

    def none(self) -> Defence:
        return Defence(self.plain)

    def threshold(self) -> Defence:
        margin = self.plain.margin
        return self._tuned(
            margin,
            lambda rows: clone(margin.classifier).fit(
                take(self._features, rows), self.labels[rows]
            ),
        )

    def retrained(self) -> Defence:
        """Attack the training rows, add the evasions to them, refit, and do it again."""
        margin, attacked = self.plain.margin, np.flatnonzero(self._malicious)
        features, origin = self._features, np.arange(len(self.labels))

        def fit(rows: Rows) -> Any:
            kept = np.flatnonzero(np.isin(origin, rows))
            return clone(margin.classifier).fit(take(features, kept), self.labels[origin[kept]])

        adversary = self.plain
        for done in range(RETRAINING_ROUNDS):
            if done:
                adversary = self._behind(margin, fit(origin))
            attack = adversary.attack(take(self.instances, attacked))
            if not len(evaded := np.flatnonzero(attack.evaded)):
                break
            features = concatenate([features, encode(margin, take(attack.instances, evaded))])
            origin = np.append(origin, attacked[evaded])
        return self._tuned(margin, fit)

    def non_negative(self) -> Defence:
        """Logistic regression in which no feature can count towards innocence."""
        margin, features = self.plain.margin, self._features
        if self._linear is not self.plain.model:
            margin = self._rival(clone(self._linear).fit(self.instances, self.labels)).margin
            features = encode(margin, self.instances)

        def fit(rows: Rows) -> Any:
            copy = replace(margin, classifier=deepcopy(margin.classifier), threshold=0.0)
            set_weights(copy, *_non_negative_weights(take(features, rows), self._malicious[rows]))
            return copy.classifier

        return self._tuned(margin, fit)

    def aware(self) -> Defence:
        aware = AdversaryAwareClassifier(
            bayes_model(self.plain, self.instances, self.utilities),
            self.threat,
            self.reward,
            pos_label=self.plain.margin.malicious,
        ).fit(self.instances, self.labels)
        return Defence(self._rival(aware.estimator_), aware=aware)

    def hardened(self) -> Defence:
        hardened = HardenedClassifier(
            self._linear,
            self.threat,
            self.reward,
            utilities=self.utilities,
            pos_label=self.plain.margin.malicious,
            random_state=self.random_state,
        )
        return Defence(self._rival(hardened.fit(self.instances, self.labels)))

    @cached_property
    def _malicious(self) -> NDArray[np.bool_]:
        return read_labels(self.labels, self.plain.margin.malicious)[1]

    @cached_property
    def _features(self) -> Any:
        return encode(self.plain.margin, self.instances)

    @cached_property
    def _linear(self) -> Any:
        return linear_model(self.plain)

    @cached_property
    def _folds(self) -> Folds:
        return make_folds(self._features, self._malicious, _FOLDS, self.random_state)

    def _rival(self, model: Any) -> Adversary:
        return self._adversary(model, self.plain.margin.malicious)

    def _adversary(self, model: Any, pos_label: Any) -> Adversary:
        reference = self.instances if isinstance(self.threat, TableThreat) else None
        return Adversary(model, self.threat, self.reward, pos_label=pos_label, reference=reference)

    def _behind(self, margin: Margin, classifier: Any) -> Adversary:
        """The adversary of `classifier` behind the fitted transformers of `margin`."""
        steps = [*(step for _, step in margin.steps), classifier]
        return self._rival(Pipeline([(str(k), step) for k, step in enumerate(steps)]))

    def _tuned(self, margin: Margin, fit: Callable[[Rows], Any]) -> Defence:
        """The classifier that `fit` gives, at the threshold that does best on attacked folds."""
        malicious = self._malicious
        scores, gain = np.zeros((2, len(malicious)))
        for train, test in self._folds:
            adversary = self._behind(margin, fit(train))
            scores[test] = adversary.margin(take(self.instances, test))
            floor = np.quantile(scores[test][~malicious[test]], 1 - _MOST_BLOCKED)
            attacked = test[malicious[test]]
            gain[attacked] = Raid(adversary, take(self.instances, attacked)).largest_gain(floor)
        threshold, _ = best_threshold(scores, gain, malicious, self.utilities)
        return Defence(self._behind(margin, fit(np.arange(len(malicious)))), threshold)


def _non_negative_weights(features: Any, malicious: NDArray[np.bool_]) -> tuple[Floats, float]:
    """Weights and bias under scikit-learn's default penalty."""
    scaled, unit = standardise(features)
    sign = np.where(malicious, 1.0, -1.0)

    def objective(point: Floats) -> tuple[float, Floats]:
        weights = point[:-1]
        margin = sign * (scaled @ weights + point[-1])
        slope = -sign * expit(-margin)
        value = np.logaddexp(0, -margin).sum() + weights @ weights / 2
        return value, np.append(slope @ scaled + weights, slope.sum())

    floor = np.append(np.zeros(len(unit)), -np.inf)
    point = minimize(objective, np.zeros(len(floor)), jac=True, bounds=Bounds(floor), tol=1e-5).x
    weights = point[:-1] / unit
    return weights, point[-1] + np.ravel(
        scaled[:1] @ point[:-1] - take(features, slice(1)) @ weights
    )[0]
