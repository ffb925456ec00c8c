"""XGBoost's and LightGBM's bare boosters as scikit-learn classifiers."""

import json
import sys
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin

from advgame.core.arrays import Floats, Values
from advgame.core.instances import Instances
from advgame.scores.steps import refuse

XGBOOST_OBJECTIVES = (
    "binary:logistic",
    "reg:logistic",
    "binary:logitraw",
    "binary:hinge",
    "multi:softprob",
    "multi:softmax",
)
LIGHTGBM_OBJECTIVES = ("binary", "cross_entropy", "multiclass")


def is_instance(value: object, kind: str) -> bool:
    """`isinstance` for a class such as 'xgboost.Booster', whose library may not be installed."""
    library, _, name = kind.partition(".")
    return isinstance(value, getattr(sys.modules.get(library), name, ()))


def is_xgboost(classifier: Any) -> bool:
    return isinstance(classifier, XGBoostBooster) or is_instance(
        classifier, "xgboost.XGBClassifier"
    )


def is_lightgbm(classifier: Any) -> bool:
    return isinstance(classifier, LightGBMBooster) or is_instance(
        classifier, "lightgbm.LGBMClassifier"
    )


def is_bare_booster(model: Any) -> bool:
    return isinstance(as_classifier(model), _Booster)


def as_classifier(model: Any) -> Any:
    """A bare booster with `classes_` and `predict`; any other model as it is."""
    if is_instance(model, "xgboost.Booster"):
        _require_objective(model, xgboost_task(model)[0], XGBOOST_OBJECTIVES)
        return XGBoostBooster(model)
    if is_instance(model, "lightgbm.Booster"):
        _require_objective(model, lightgbm_objective(model)[0], LIGHTGBM_OBJECTIVES)
        return LightGBMBooster(model)
    return model


def xgboost_task(booster: Any) -> tuple[str, int]:
    """The booster's objective and its number of classes."""
    learner = json.loads(booster.save_config())["learner"]
    return learner["objective"]["name"], max(2, int(learner["learner_model_param"]["num_class"]))


def lightgbm_objective(booster: Any) -> tuple[str, dict[str, str]]:
    """The booster's objective and its settings, such as `sigmoid`."""
    lines = booster.model_to_string(num_iteration=1).partition("\n\n")[0].splitlines()
    line = next((line for line in lines if line.startswith("objective=")), "objective=custom")
    name, *settings = line.removeprefix("objective=").split()
    return name, dict(setting.partition(":")[::2] for setting in settings)


def _require_objective(booster: Any, objective: str, known: tuple[str, ...]) -> None:
    if objective not in known:
        raise refuse(
            ("model", booster),
            f"its objective is {objective!r}, not one that classifies, such as {known[0]!r}",
        )


class _Booster(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A trained booster, whose classes are numbered from 0."""

    def __init__(self, booster: Any) -> None:
        self.booster = booster

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def fit(self, X: Instances, y: Values) -> Self:
        raise TypeError("a bare booster cannot be fitted again; use its scikit-learn class")


class XGBoostBooster(_Booster):
    """An `xgboost.Booster`. Like its own `predict`, this uses all rounds, not just the best."""

    missing = np.nan

    def __init__(self, booster: Any) -> None:
        super().__init__(booster)
        self.objective_, classes = xgboost_task(booster)
        self.classes_ = np.arange(classes)
        self.n_features_in_ = booster.num_features()
        if booster.feature_names:
            self.feature_names_in_ = np.array(booster.feature_names, object)

    def get_booster(self) -> Any:
        return self.booster

    def predict(self, X: Instances, output_margin: bool = False) -> Values:
        """Each row's class, by the rule of `XGBClassifier`, or else its raw score."""
        if output_margin:
            return self._predict(X, "margin")
        value = self._predict(X, "value")
        return np.asarray(value.argmax(axis=1) if value.ndim > 1 else value > 0.5, np.int64)

    def _predict(self, X: Instances, kind: str) -> Values:
        X = sparse.csr_matrix(X) if sparse.issparse(X) else X
        # As in `XGBClassifier`, an array stands for the named columns in their order.
        return np.asarray(self.booster.inplace_predict(X, predict_type=kind))


class LightGBMBooster(_Booster):
    """A `lightgbm.Booster`."""

    def __init__(self, booster: Any) -> None:
        super().__init__(booster)
        self.classes_ = np.arange(max(2, booster.num_model_per_iteration()))
        self.n_features_in_ = booster.num_feature()
        names = booster.feature_name()
        if names != [f"Column_{j}" for j in range(len(names))]:
            self.feature_names_in_ = np.array(names, object)

    @property
    def booster_(self) -> Any:
        return self.booster

    def predict(self, X: Instances, raw_score: bool = False) -> Values:
        """Each row's class, by the rule of `LGBMClassifier`, or else its raw score."""
        if sparse.issparse(X):
            X = sparse.csr_matrix(X, dtype=np.float32 if X.dtype.kind != "f" else None)
        value: Floats = self.booster.predict(X, raw_score=raw_score)
        if raw_score:
            return value
        return np.asarray(value.argmax(axis=1) if value.ndim > 1 else value > 0.5, np.int64)
