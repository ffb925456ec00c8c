"""A fitted model as one number per row, positive where the model flags it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import naive_bayes
from sklearn.utils.validation import check_is_fitted

from advgame.core.arrays import Flags, Floats, Values
from advgame.core.instances import Instances, own_copy
from advgame.core.labels import Label, malicious_index
from advgame.naive_bayes import NaiveBayes
from advgame.scores.columns import ColumnUse, read_column_uses
from advgame.scores.steps import Step, reads_texts, redefines, refuse, traced_effect, walk
from advgame.scores.thresholds import find_turn
from advgame.scores.trees import Ensemble, Trees, as_classifier, find_reader, read_ensemble
from advgame.scores.trees.boosters import is_lightgbm
from advgame.scores.wrappers import is_calibration, layers, own_setting, peel

_NAIVE_BAYES = (
    naive_bayes.BernoulliNB,
    naive_bayes.CategoricalNB,
    naive_bayes.ComplementNB,
    naive_bayes.GaussianNB,
    naive_bayes.MultinomialNB,
)
# Relative rounding error allowed for in a score: many units in the last place, as it is a sum.
_DOUBLE_ROUNDING, _SINGLE_ROUNDING = 1e-12, 4e-6
_SCORING = ("transform", "decision_function", "predict_joint_log_proba", "predict_proba", "predict")


@dataclass(frozen=True)
class Model:
    """The score of `estimator`: `sign * (raw score - threshold)`.

    The raw score is the log odds, the decision function, or that of the `ensemble` of trees.
    `flags_ties` says whether a score of exactly 0 is flagged.
    `is_known` is false if a user's own class takes part in the verdict, which then may not be
    the sign of the score. With a `front`, it takes tables whose dummy columns that has folded.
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
    is_calibrated: bool = False
    flags_ties: bool = False
    ensemble: Ensemble | None = None
    front: Any = None

    @cached_property
    def trees(self) -> Trees | None:
        """The score as a sum of trees, or None if it is additive."""
        if self.ensemble is None:
            return None
        return self.ensemble.trees.against(self.threshold, self.sign)

    @property
    def first_step(self) -> Any:
        return self.steps[0][1] if self.steps else self.classifier

    @property
    def reads_texts(self) -> bool | None:
        """Whether the instances are texts, rather than rows of a table or a matrix."""
        return reads_texts(self.first_step)

    def require_structure(self) -> None:
        """Refuse a model that can only be asked."""

    def classes_among(self, labels: ArrayLike) -> Values:
        """The model's classes or, if it does not state them, its malicious one and `labels`."""
        if hasattr(self.classifier, "classes_"):
            return np.asarray(self.classifier.classes_)
        given = np.asarray(labels)
        others = np.unique(given[given != self.malicious]).tolist()[:1]
        return np.array([*others, self.malicious], object)

    def column_uses(self, names: Sequence[str], by_name: bool) -> dict[str, ColumnUse]:
        """How the model reads each of a table's columns."""
        if front := self.front:
            own = Model.column_uses(replace(self, front=None), front.names, front.is_frame)
            return dict(front.uses(own))
        fitted = list(getattr(self.first_step, "feature_names_in_", names))
        if is_lightgbm(self.first_step):
            # LightGBM records a column's name with underscores for its spaces.
            spelled = {str(name).replace(" ", "_"): name for name in names}
            fitted = [spelled.get(name, name) for name in fitted]
        width = getattr(self.first_step, "n_features_in_", len(fitted))
        if len(fitted if by_name else names) != width:
            raise ValueError(
                f"mismatched lengths: the model takes {width} columns, "
                f"but the table has {len(names)}"
            )
        uses = read_column_uses([*self.steps, ("", self.trees or self.classifier)], width)
        return dict(zip(fitted if by_name else names, uses, strict=True))

    def fold(self, table: Instances) -> Instances:
        """A user's table as this model takes it."""
        return self.front.fold(table) if self.front else table

    def unfold(self, instances: Instances) -> Instances:
        """The instances as the estimator takes them."""
        return self.front.unfold(instances) if self.front else instances

    def transform(self, instances: Instances) -> Instances:
        """The instances as they reach the classifier."""
        instances = self.unfold(instances)
        instances = own_copy(instances) if self.steps else instances
        for _, transformer in self.steps:
            instances = transformer.transform(instances)
        return instances

    def flags(self, instances: Instances) -> Flags:
        """The verdict of the model's own `predict`, which is the judge of every attack."""
        given = own_copy(self.unfold(instances))
        return np.asarray(self.estimator.predict(given) == self.malicious)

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
        return replace(self, steps=steps, front=None)


def read_structure(model: Any, pos_label: Label = None) -> Model:
    """Take a fitted model apart into its transformers, its classifier and its threshold."""
    model = as_classifier(model)
    named_layers = list(layers(model))
    wrappers = [layer for _, layer in named_layers]
    *steps, (name, inner) = peel(model)
    if isinstance(inner, type) or not hasattr(inner, "fit"):
        raise refuse((name, inner), "it shows no structure, only its answers")
    if hasattr(inner, "__sklearn_tags__") and not redefines(inner, "predict"):
        check_is_fitted(inner)
    if not hasattr(inner, "classes_"):
        raise refuse((name, inner), "it states no classes_")
    if hasattr(inner, "adversary_"):
        raise refuse((name, inner), "an aware classifier has no additive score")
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
    turn = find_turn(named_layers, ensemble)
    untraced = [step for _, step in walk(steps) if traced_effect(step) is None]
    return Model(
        model,
        tuple(steps),
        inner,
        inner.classes_[index],
        sign=1 if index == turn.rises else -1,
        threshold=turn.threshold,
        threshold_error=turn.error,
        from_log_odds=not (is_linear or has_trees),
        is_known=not any(redefines(p, *_SCORING) for p in wrappers + untraced),
        is_calibrated=any(map(is_calibration, wrappers)),
        flags_ties=index == turn.second_wins_ties,
        ensemble=ensemble,
    )
