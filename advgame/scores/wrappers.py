"""Peeling the wrappers off a fitted model: pipelines, searches, thresholds and the like."""

from collections.abc import Iterator
from typing import Any

from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from advgame.core.utilities import Utilities
from advgame.scores.steps import Step, flatten

THRESHOLD_WRAPPERS = (FixedThresholdClassifier, TunedThresholdClassifierCV)


def is_calibration(layer: Any) -> bool:
    return isinstance(layer, CalibratedClassifierCV) and hasattr(layer, "calibrated_classifiers_")


def layers(estimator: Any, *, through_defences: bool = False) -> Iterator[Step]:
    """`estimator`, then each classifier that it wraps or ends in, with its name.

    A defence that only starts from its `estimator_`, as the aware classifier does, is the last
    layer unless `through_defences`. Of several calibrated models, the first stands for all.
    """
    name = "model"
    while True:
        yield name, estimator
        if isinstance(estimator, Pipeline):
            name, estimator = estimator.steps[-1]
        elif isinstance(estimator, FrozenEstimator):
            estimator = estimator.estimator
        elif isinstance(estimator, THRESHOLD_WRAPPERS):
            estimator = getattr(estimator, "estimator_", estimator.estimator)
        elif is_calibration(estimator):
            estimator = estimator.calibrated_classifiers_[0].estimator
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        # An ensemble's `estimator_` is an unfitted template, which has no classes.
        elif hasattr(getattr(estimator, "estimator_", None), "classes_") and (
            through_defences or getattr(estimator, "predicts_with_estimator", False)
        ):
            estimator = estimator.estimator_
        else:
            return


def peel(estimator: Any, *, through_defences: bool = False) -> list[Step]:
    """The transformers that act on the input, in order, and then the classifier."""
    found = list(layers(estimator, through_defences=through_defences))
    pipelines = (layer for _, layer in found if isinstance(layer, Pipeline))
    return [*flatten(step for pipeline in pipelines for step in pipeline.steps[:-1]), found[-1]]


def own_setting(estimator: Any, name: str) -> Any:
    """The outermost value of a parameter such as `pos_label` among the layers, or None."""
    found = (
        getattr(layer, name, None)
        for _, layer in layers(estimator, through_defences=True)
        # A threshold's `pos_label` says which class it is a threshold on, nothing more.
        if not isinstance(layer, THRESHOLD_WRAPPERS)
    )
    return next((value for value in found if value is not None), None)


def own_utilities(estimator: Any) -> Utilities:
    """The utilities that `estimator` was trained for; by default, equal costs of error."""
    return own_setting(estimator, "utilities") or Utilities()
