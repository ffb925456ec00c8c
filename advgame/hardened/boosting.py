"""Growing a library's boosted trees a few at a time, and moving their score by a constant."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier

from advgame.core.arrays import Floats, Values
from advgame.core.instances import Instances
from advgame.scores.trees.boosters import is_lightgbm, is_xgboost

_XGBOOST_DEFAULT_TREES = 100


def is_boosting(classifier: Any) -> bool:
    own = isinstance(classifier, GradientBoostingClassifier | HistGradientBoostingClassifier)
    return own or is_xgboost(classifier) or is_lightgbm(classifier)


def count_trees(template: Any) -> int:
    """How many rounds of boosting its parameters ask for."""
    return int(getattr(template, _size_parameter(template)) or _XGBOOST_DEFAULT_TREES)


def without_early_stopping(template: Any) -> Any:
    """An unfitted copy. A loss on rows that keep changing says nothing about when to stop."""
    given = template.get_params()
    off = {name: None for name in given if name.startswith("early_stopping_round")}
    if isinstance(template, GradientBoostingClassifier):
        off["n_iter_no_change"] = None
    if isinstance(template, HistGradientBoostingClassifier):
        return clone(template).set_params(early_stopping=False)
    return clone(template).set_params(**off)


def grow(
    booster: Any,
    had: int,
    total: int,
    features: Instances,
    labels: Values,
    weight: Floats,
    score: Floats | None = None,
) -> None:
    """Add trees, fitted to these rows, to a `booster` that `had` some, until it has `total`.

    Giving its raw `score` of the rows may save working that out.
    """
    more: dict[str, Any] = {}
    if is_xgboost(booster) or is_lightgbm(booster):
        booster.set_params(n_estimators=total - had)
        if had and is_xgboost(booster):
            more["xgb_model"] = booster.get_booster()
        elif had:
            more["init_model"] = booster.booster_
        booster.fit(features, labels, sample_weight=weight, **more)
        booster.set_params(n_estimators=total)
    else:
        booster.set_params(warm_start=had > 0, **{_size_parameter(booster): total})
        is_binned = had and isinstance(booster, HistGradientBoostingClassifier)
        with _as_fitted(booster, features, score) if is_binned else nullcontext():
            booster.fit(features, labels, sample_weight=weight).set_params(warm_start=False)


def shift_score(booster: Any, amount: float) -> None:
    """Add `amount` to every raw score, in place, so that a threshold needs no wrapper."""
    if isinstance(booster, HistGradientBoostingClassifier):
        booster._baseline_prediction += amount
    elif isinstance(booster, GradientBoostingClassifier):
        booster.estimators_[0, 0].tree_.value[:] += amount / booster.learning_rate
    elif is_lightgbm(booster):
        model = booster.booster_
        for leaf in range(model.dump_model(num_iteration=1)["tree_info"][0]["num_leaves"]):
            model.set_leaf_output(0, leaf, model.get_leaf_output(0, leaf) + amount)
    else:
        document = json.loads(booster.get_booster().save_raw("json"))
        forest = document["learner"]["gradient_booster"]
        amount /= forest.get("weight_drop", [1])[0]
        tree = forest.get("gbtree", forest)["model"]["trees"][0]
        for node, left in enumerate(tree["left_children"]):
            tree["split_conditions"][node] += amount * (left < 0)
        booster.get_booster().load_model(bytearray(json.dumps(document).encode()))


@contextmanager
def _as_fitted(booster: Any, features: Instances, score: Floats | None) -> Iterator[None]:
    """A warm start bins and codes its rows anew, and would read the old trees in the new bins."""
    raw = np.array(booster.decision_function(features) if score is None else score)[:, None]
    coded, bins = booster._preprocess_X(features, reset=False), booster._bin_mapper
    known = None if booster.is_categorical_ is None else booster._check_categories()

    def in_old_bins(*args: Any, **keys: Any) -> Any:
        booster._bin_mapper = bins
        return bins.transform(coded)

    booster._raw_predict = lambda *args, **keys: raw
    booster._preprocess_X = lambda *args, **keys: (coded, known)
    booster._bin_data = in_old_bins
    try:
        yield
    finally:
        del booster._raw_predict, booster._preprocess_X, booster._bin_data


def _size_parameter(booster: Any) -> str:
    return "max_iter" if isinstance(booster, HistGradientBoostingClassifier) else "n_estimators"
