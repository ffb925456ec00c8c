"""Choosing the reader for a classifier, without importing a library that is not in use."""

from typing import Any

from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.tree import DecisionTreeClassifier

from advgame.scores.steps import Step, refuse
from advgame.scores.trees import from_lightgbm, from_sklearn, from_xgboost
from advgame.scores.trees.boosters import LightGBMBooster, XGBoostBooster, is_instance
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
    if isinstance(classifier, XGBoostBooster) or is_instance(classifier, "xgboost.XGBClassifier"):
        return from_xgboost.read
    if isinstance(classifier, LightGBMBooster) or is_instance(
        classifier, "lightgbm.LGBMClassifier"
    ):
        return from_lightgbm.read
    return None


def read_ensemble(step: Step) -> Ensemble | None:
    """The trees of a fitted classifier of two classes, or None if it is not made of trees."""
    reader = find_reader(step[1])
    try:
        return None if reader is None else reader(step[1])
    except UnreadableError as error:
        raise refuse(step, str(error)) from error
