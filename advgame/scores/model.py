"""A fitted model as one number per row, positive where the model flags it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import SVC, NuSVC
from sklearn.utils.validation import check_is_fitted

from advgame.core.arrays import Flags, Floats
from advgame.core.instances import Instances, own_copy
from advgame.core.labels import Label, malicious_index
from advgame.naive_bayes import NaiveBayes
from advgame.scores.columns import ColumnUse, read_column_uses
from advgame.scores.steps import Step, redefines, refuse, walk
from advgame.scores.trees import Ensemble, Trees, as_classifier, read_ensemble
from advgame.scores.trees.libraries import find_reader
from advgame.scores.wrappers import THRESHOLD_WRAPPERS, layers, own_setting, peel

_NAIVE_BAYES = (
    naive_bayes.BernoulliNB,
    naive_bayes.CategoricalNB,
    naive_bayes.ComplementNB,
    naive_bayes.GaussianNB,
    naive_bayes.MultinomialNB,
)
# Relative rounding error allowed for in a score: many units in the last place, as it is a sum.
_DOUBLE_ROUNDING, _SINGLE_ROUNDING = 1e-12, 4e-6
_PROBABILITY_ROUNDING = 1e-12
_SCORING = ("transform", "decision_function", "predict_joint_log_proba", "predict_proba", "predict")


@dataclass(frozen=True)
class Model:
    """The score of `estimator`: `sign * (raw score - threshold)`.

    The raw score is the log odds, the decision function, or that of the `ensemble` of trees.
    `flags_ties` says whether a score of exactly 0 is flagged.
    `is_known` is false if a user's own class takes part in the verdict, which then may not be
    the sign of the score.
    """

    estimator: Any
    steps: tuple[Step, ...]
    classifier: Any
    malicious: Any
    sign: int
    threshold: float = 0.0
    threshold_error: float = 0.0
    from_log_odds: bool = False
    is_known: bool = True
    flags_ties: bool = False
    ensemble: Ensemble | None = None

    @cached_property
    def trees(self) -> Trees | None:
        """The score as a sum of trees, or None if it is additive."""
        return self.ensemble and self.ensemble.trees.against(self.threshold, self.sign)

    @property
    def first_step(self) -> Any:
        return self.steps[0][1] if self.steps else self.classifier

    @property
    def reads_texts(self) -> bool:
        """Whether the instances are texts, rather than rows of a table or a matrix."""
        return isinstance(self.first_step, CountVectorizer)

    def column_uses(self, names: Sequence[str], by_name: bool) -> dict[str, ColumnUse]:
        """How the model reads each of a table's columns."""
        fitted = list(getattr(self.first_step, "feature_names_in_", names))
        width = getattr(self.first_step, "n_features_in_", len(fitted))
        if len(fitted if by_name else names) != width:
            raise ValueError(
                f"mismatched lengths: the model takes {width} columns, "
                f"but the table has {len(names)}"
            )
        uses = read_column_uses([*self.steps, ("", self.trees or self.classifier)], width)
        return dict(zip(fitted if by_name else names, uses, strict=True))

    def transform(self, instances: Instances) -> Instances:
        """The instances as they reach the classifier."""
        instances = own_copy(instances) if self.steps else instances
        for _, transformer in self.steps:
            instances = transformer.transform(instances)
        return instances

    def flags(self, instances: Instances) -> Flags:
        """The verdict of the model's own `predict`, which is the judge of every attack."""
        return np.asarray(self.estimator.predict(own_copy(instances)) == self.malicious)

    def measure(self, instances: Instances) -> tuple[Floats, Floats]:
        """Each row's score, and a bound on the rounding error in it."""
        instances = self.transform(instances)
        if self.ensemble is not None:
            raw = self.ensemble.measure(self.classifier, instances)
            return self.sign * (raw - self.threshold), np.full(
                len(raw), self.ensemble.rounding_error
            )
        if self.from_log_odds:
            joint = self.classifier.predict_joint_log_proba(instances)
            raw, size = joint[:, 1] - joint[:, 0], np.abs(joint).sum(axis=1)
        else:
            raw = self.classifier.decision_function(instances)
            size = np.abs(raw) + np.abs(getattr(self.classifier, "intercept_", 0)).sum()
        if not np.isfinite(raw).all():
            raise ValueError(
                "the model gives a score that is not finite; if it is naive Bayes, "
                "fit it with smoothing"
            )
        dtype = getattr(self.classifier, "coef_", raw).dtype
        unit = _SINGLE_ROUNDING if np.float32 in (dtype, raw.dtype) else _DOUBLE_ROUNDING
        score = self.sign * (raw.astype(np.float64) - self.threshold)
        return score, unit * (1 + size.astype(np.float64))

    def __call__(self, instances: Instances) -> Floats:
        return self.measure(instances)[0]

    def through(self, steps: tuple[Step, ...]) -> "Model":
        """The same score, for input that enters at `steps`."""
        return replace(self, steps=steps)


def read_model(model: Any, pos_label: Label = None) -> Model:
    """Take a fitted model apart into its transformers, its classifier and its threshold."""
    model = as_classifier(model)
    wrappers = [layer for _, layer in layers(model)]
    thresholder = next((layer for layer in wrappers if isinstance(layer, THRESHOLD_WRAPPERS)), None)
    *steps, (name, inner) = peel(model)
    if isinstance(inner, type) or not hasattr(inner, "fit"):
        raise refuse((name, inner), "it is not a fitted scikit-learn classifier")
    check_is_fitted(inner)
    if hasattr(inner, "adversary_"):
        raise refuse(
            (name, inner),
            "an aware classifier has no additive score; attack its `estimator_`, the plain model "
            "that it expects to be attacked, and pass the result to its `predict`",
        )
    has_trees = find_reader(inner) is not None
    if has_trees and getattr(inner, "n_outputs_", 1) > 1:
        raise refuse((name, inner), "it predicts several targets, not one of two classes")
    is_linear = not has_trees and hasattr(inner, "coef_") and hasattr(inner, "decision_function")
    if not (has_trees or is_linear or isinstance(inner, (NaiveBayes, *_NAIVE_BAYES))):
        raise refuse(
            (name, inner),
            "its score is not a sum of one term per feature, as those of naive Bayes "
            "and linear classifiers are, nor that of a known tree ensemble",
        )
    pos_label = own_setting(model, "pos_label") if pos_label is None else pos_label
    index = malicious_index(inner.classes_, pos_label)
    ensemble = read_ensemble((name, inner))
    target = Model(
        model,
        tuple(steps),
        inner,
        inner.classes_[index],
        sign=2 * index - 1,
        threshold=ensemble.threshold if ensemble else 0.0,
        from_log_odds=not (is_linear or has_trees),
        flags_ties=index == (ensemble is not None and ensemble.second_wins_ties),
        ensemble=ensemble,
        is_known=not any(redefines(p, *_SCORING) for p in wrappers + [s for _, s in walk(steps)]),
    )
    if thresholder is not None:
        return _under_threshold(target, thresholder, name)
    if isinstance(inner, NaiveBayes):
        return replace(target, threshold=inner.threshold)
    return target


def _under_threshold(target: Model, thresholder: Any, name: str) -> Model:
    classifier = target.classifier
    method = thresholder.response_method
    on_chance = hasattr(classifier, "predict_proba") if method == "auto" else "proba" in method
    if isinstance(thresholder, FixedThresholdClassifier):
        level, label = thresholder.threshold, thresholder.pos_label
        level = (0.5 if on_chance else 0.0) if level == "auto" else level
    else:
        # scikit-learn records the class of a tuned threshold nowhere public.
        level, label = thresholder.best_threshold_, thresholder._curve_scorer._get_pos_label()
    side = 1 if label is None else 2 * malicious_index(classifier.classes_, label) - 1
    target = replace(target, flags_ties=side == target.sign)
    if not on_chance:
        own = classifier.threshold if isinstance(classifier, NaiveBayes) else 0.0
        return replace(target, threshold=side * level + own)
    if not 0 < level <= 1:
        raise refuse((name, thresholder), f"its threshold {level} gives every row the same class")
    if isinstance(classifier, SVC | NuSVC):
        raise refuse((name, classifier), "threshold its decision_function, not its probability")
    if getattr(classifier, "loss", None) == "modified_huber":
        return replace(target, threshold=side * (2 * level - 1))
    ensemble = target.ensemble
    scale = ensemble.log_odds_scale if ensemble else 1.0
    if scale is None:
        return replace(target, threshold=level if side > 0 else 1 - level)
    # Probabilities near 1 are coarse, so a threshold there stands for a range of log odds.
    low = logit(level * (1 - _PROBABILITY_ROUNDING))
    high = min(logit(min(level * (1 + _PROBABILITY_ROUNDING), 1)), 38.0)
    return replace(
        target, threshold=side * (low + high) / 2 / scale, threshold_error=(high - low) / 2 / scale
    )
