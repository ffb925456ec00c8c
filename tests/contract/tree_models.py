"""Tiny tree ensembles from each library, and ways of training them that are not a plain `fit`."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import lightgbm
import xgboost
from sklearn import ensemble
from sklearn.tree import DecisionTreeClassifier

SMALL = {"n_estimators": 5, "max_depth": 3, "random_state": 0}
QUIET = {"n_jobs": 1, "verbose": -1}
VALIDATION_ROWS = 80

xgb = partial(xgboost.XGBClassifier, **SMALL, learning_rate=0.6, n_jobs=1)
lgbm = partial(lightgbm.LGBMClassifier, **SMALL, **QUIET, learning_rate=0.6, min_child_samples=8)
tree = partial(DecisionTreeClassifier, max_depth=5, random_state=0)
forest = partial(ensemble.RandomForestClassifier, **SMALL, n_jobs=1)
extra = partial(ensemble.ExtraTreesClassifier, **SMALL, n_jobs=1)
boosting = partial(ensemble.GradientBoostingClassifier, **SMALL, learning_rate=0.6)
histogram = partial(
    ensemble.HistGradientBoostingClassifier,
    max_iter=5,
    max_depth=3,
    learning_rate=0.6,
    min_samples_leaf=8,
    random_state=0,
)


class Trained(NamedTuple):
    """Stands for an unfitted model, where the fitted one comes from a function."""

    fit: Callable

    def __call__(self):
        return self


@Trained
def xgb_booster(X, y):
    options = {"objective": "binary:logistic", "max_depth": 3, "eta": 0.6, "base_score": 0.3}
    return xgboost.train(options | {"nthread": 1}, xgboost.DMatrix(X, y), 5)


def xgb_booster_predict(booster, X):
    return (booster.predict(xgboost.DMatrix(X)) > 0.5).astype(int)


@Trained
def lgbm_booster(X, y):
    options = {"objective": "binary", "max_depth": 3, "learning_rate": 0.6, "min_data_in_leaf": 8}
    return lightgbm.train(options | QUIET, lightgbm.Dataset(X, y), 5)


def lgbm_booster_predict(booster, X):
    return (booster.predict(X) > 0.5).astype(int)


@Trained
def xgb_stopped(X, y):
    """Keeps trees that its `predict` does not use."""
    n = VALIDATION_ROWS
    model = xgb(n_estimators=50, learning_rate=1, early_stopping_rounds=5)
    model.fit(X[n:], y[n:], eval_set=[(X[:n], y[:n])], verbose=False)
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    return model


@Trained
def lgbm_stopped(X, y):
    """Keeps trees that its `predict` does not use."""
    n = VALIDATION_ROWS
    booster = lightgbm.train(
        {"objective": "binary", "max_depth": 3, "learning_rate": 1} | QUIET,
        lightgbm.Dataset(X[n:], y[n:]),
        50,
        valid_sets=[lightgbm.Dataset(X[:n], y[:n])],
        callbacks=[lightgbm.early_stopping(5, verbose=False)],
        keep_training_booster=True,
    )
    assert booster.best_iteration < booster.num_trees()
    return booster
