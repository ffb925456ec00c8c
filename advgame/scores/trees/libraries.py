"""Choosing the reader for a classifier, without importing a library that is not in use."""

from typing import Any

from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.tree import DecisionTreeClassifier

from advgame.core.arrays import Values
from advgame.scores.steps import Step, refuse
from advgame.scores.trees import from_lightgbm, from_sklearn, from_xgboost
from advgame.scores.trees.boosters import is_lightgbm, is_xgboost
from advgame.scores.trees.ensemble import Ensemble, Reader
from advgame.scores.trees.nodes import UnreadableError


def find_reader(classifier: Any) -> Reader | None:
    """The function that reads this kind of tree ensemble, or None for any other classifier."""
    if isinstance(
        classifier, DecisionTreeClassifier | RandomForestClassifier | ExtraTreesClassifier
    ):
        return from_sklearn.read_forest
    if isinstance(classifier, GradientBoostingClassifier):
        return from_sklearn.read_boosting
    if isinstance(classifier, HistGradientBoostingClassifier):
        return from_sklearn.read_histogram_boosting
    if is_xgboost(classifier):
        return from_xgboost.read
    if is_lightgbm(classifier):
        return from_lightgbm.read
    return None


def native_categories(classifier: Any) -> dict[int, Values]:
    """The categories, by feature, that an ensemble takes by value and with no encoder before it."""
    reader = find_reader(classifier)
    if reader is from_xgboost.read:
        return from_xgboost.named_categories(classifier.get_booster())
    if reader is from_lightgbm.read:
        return from_lightgbm.named_categories(classifier.booster_)
    if reader is None or getattr(classifier, "is_categorical_", None) is None:
        return {}
    known = enumerate(from_sklearn.encoded_categories(classifier))
    return {j: values for j, values in known if values is not None}


def read_ensemble(step: Step) -> Ensemble | None:
    """The trees of a fitted classifier of two classes, or None if it is not made of trees."""
    reader = find_reader(step[1])
    try:
        return None if reader is None else reader(step[1])
    except UnreadableError as error:
        raise refuse(step, str(error)) from error
