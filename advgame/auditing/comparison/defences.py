"""Training each defence."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import expit
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from advgame.adversary import Adversary
from advgame.auditing.comparison.stand_ins import bayes_model, linear_model
from advgame.aware import AdversaryAwareClassifier
from advgame.core.arrays import Flags, Floats, Indices, Values
from advgame.core.instances import concatenate, own_copy, take
from advgame.core.labels import read_labels
from advgame.core.utilities import Utilities
from advgame.hardened import HardenedClassifier
from advgame.hardened.linear import set_weights
from advgame.hardened.problem import standardise
from advgame.hardened.threshold import best_threshold, reachable_gain
from advgame.hardened.tuning import Folds, make_folds
from advgame.scores import Model
from advgame.scores.trees.boosters import is_bare_booster
from advgame.search.queries import DEFAULT_QUERIES
from advgame.threats import Threat
from advgame.threats.feature_costs import for_aware

DEFENCES = ("none", "threshold", "retrained", "non-negative", "aware", "hardened")
RETRAINING_ROUNDS = 5
_FOLDS = 3
# No threshold is considered that blocks more than this share of the innocent rows.


@dataclass(frozen=True)
class Defence:
    """Flags the rows whose `score` is above `threshold`; with none, those that `predict` does.

    `adversary` attacks the deployed model exactly or, for the aware classifier, its base model.
    The `training` rows suggest values to an attacker of the aware classifier itself.
    """

    adversary: Adversary
    threshold: float | None = None
    aware: AdversaryAwareClassifier | None = None
    training: Any = None

    def flags(self, instances: Any) -> Flags:
        target = self.adversary.target
        if self.aware is not None:
            return np.asarray(self.aware.predict(instances) == target.malicious)
        if self.threshold is None:
            return target.flags(instances)
        return target(instances) > self.threshold

    def score(self, instances: Any) -> Floats:
        target = self.adversary.target
        if self.aware is None:
            return target(instances)
        return target.sign * self.aware.decision_function(instances)


@dataclass(frozen=True)
class DefenceTrainer:
    """The training rows and the game. Each method trains one defence."""

    model: Any
    instances: Any
    labels: Values
    threat: Threat
    reward: float | str | None
    utilities: Utilities
    pos_label: Any
    random_state: int | None
    reference: Any = None
    max_queries: int = DEFAULT_QUERIES

    def train(self, name: str) -> Defence:
        defence: Defence = getattr(self, name.replace("-", "_"))()
        return defence

    @cached_property
    def plain(self) -> Adversary:
        if reason := reason_not_to_compare(self.model):
            raise ValueError(f"cannot compare defences: {reason}")
        model = _unfitted(self.model).fit(own_copy(self.instances), self.labels)
        return self._adversary(model, self.pos_label)

    def none(self) -> Defence:
        return Defence(self.plain)

    def threshold(self) -> Defence:
        target = self.plain.target
        return self._tuned(
            target,
            lambda rows: clone(target.classifier).fit(
                take(self._features, rows), self.labels[rows]
            ),
        )

    def retrained(self) -> Defence:
        """Attack the training rows, add the evasions to them, refit, and do it again."""
        target, attacked = self.plain.target, np.flatnonzero(self._malicious)
        target.require_structure()
        features, origin = self._features, np.arange(len(self.labels))

        def fit(rows: Indices) -> Any:
            kept = np.flatnonzero(np.isin(origin, rows))
            return clone(target.classifier).fit(take(features, kept), self.labels[origin[kept]])

        adversary = self.plain
        for done in range(RETRAINING_ROUNDS):
            if done:
                adversary = self._behind(target, fit(origin))
            attack = adversary.attack(take(self.instances, attacked))
            if not len(evaded := np.flatnonzero(attack.evaded)):
                break
            features = concatenate([features, target.transform(take(attack.instances, evaded))])
            origin = np.append(origin, attacked[evaded])
        return self._tuned(target, fit)

    def non_negative(self) -> Defence:
        """Logistic regression in which no feature can count towards innocence."""
        target, features = self.plain.target, self._features
        if self._linear is not self.plain.model:
            target = self._rival(
                clone(self._linear).fit(own_copy(self.instances), self.labels)
            ).target
            features = target.transform(self.instances)

        def fit(rows: Indices) -> Any:
            copy = replace(target, classifier=deepcopy(target.classifier), threshold=0.0)
            set_weights(copy, *_non_negative_weights(take(features, rows), self._malicious[rows]))
            return copy.classifier

        return self._tuned(target, fit)

    def aware(self) -> Defence:
        aware = AdversaryAwareClassifier(
            bayes_model(self.plain, self.instances, self.utilities),
            for_aware(self.threat),
            self.reward,
            pos_label=self.plain.target.malicious,
        ).fit(own_copy(self.instances), self.labels)
        return Defence(
            self._rival(aware.estimator_),
            aware=aware,
            training=self.plain.read_instances(self.instances),
        )

    def hardened(self) -> Defence:
        hardened = HardenedClassifier(
            self._linear,
            self.threat,
            self.reward,
            utilities=self.utilities,
            pos_label=self.plain.target.malicious,
            random_state=self.random_state,
        )
        return Defence(self._rival(hardened.fit(own_copy(self.instances), self.labels)))

    @cached_property
    def _malicious(self) -> Flags:
        return read_labels(self.labels, self.plain.target.malicious)[1]

    @cached_property
    def _features(self) -> Any:
        return self.plain.target.transform(self.instances)

    @cached_property
    def _linear(self) -> Any:
        return linear_model(self.plain, self.instances)

    @cached_property
    def _folds(self) -> Folds:
        return make_folds(self._features, self._malicious, _FOLDS, self.random_state)

    def _rival(self, model: Any) -> Adversary:
        return self._adversary(model, self.plain.target.malicious)

    def _adversary(self, model: Any, pos_label: Any) -> Adversary:
        adversary = Adversary(
            model,
            self.threat,
            self.reward,
            pos_label=pos_label,
            reference=self.reference,
            max_queries=self.max_queries,
        )
        return adversary.among(adversary.read_instances(self.instances))

    def _behind(self, target: Model, classifier: Any) -> Adversary:
        """The adversary of `classifier` behind the fitted transformers of `target`."""
        steps = [*(step for _, step in target.steps), classifier]
        return self._rival(Pipeline([(str(k), step) for k, step in enumerate(steps)]))

    def _tuned(self, target: Model, fit: Callable[[Indices], Any]) -> Defence:
        """The classifier that `fit` gives, at the threshold that does best on attacked folds."""
        # Finding how far each score can fall would take a search by queries many times over.
        target.require_structure()
        malicious = self._malicious
        scores, gain = np.zeros((2, len(malicious)))
        for train, test in self._folds:
            adversary = self._behind(target, fit(train))
            scores[test] = adversary.target(take(self.instances, test))
            innocent = scores[test][~malicious[test]]
            attacked = test[malicious[test]]
            gain[attacked] = reachable_gain(adversary, take(self.instances, attacked), innocent)
        threshold, _ = best_threshold(scores, gain, malicious, self.utilities)
        return Defence(self._behind(target, fit(np.arange(len(malicious)))), threshold)


def reason_not_to_compare(model: Any) -> str | None:
    """Why no copy of `model` can be fitted, if that is so."""
    if is_bare_booster(model):
        return (
            "a bare booster does not record how it was trained, so it cannot be fitted again; "
            "give its scikit-learn class, such as XGBClassifier or LGBMClassifier"
        )
    return None


def _unfitted(model: Any) -> Any:
    """A copy to fit. XGBoost's and LightGBM's early stopping would need rows to validate on."""
    copy = clone(model)
    stops = [name for name in copy.get_params() if "early_stopping_round" in name]
    return copy.set_params(**dict.fromkeys(stops))


def _non_negative_weights(features: Any, malicious: Flags) -> tuple[Floats, float]:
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
