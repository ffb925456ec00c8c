"""Reading scikit-learn's trees, forests and gradient boosting."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils import get_tags

from advgame.core.arrays import Floats, Values
from advgame.core.instances import Instances
from advgame.scores.trees.building import build_trees
from advgame.scores.trees.ensemble import Ensemble
from advgame.scores.trees.inputs import Inputs
from advgame.scores.trees.nodes import Nodes, UnreadableError, last_single_at_most, read_nodes

# Up to this many rows, handing a forest's trees to joblib takes longer than walking them.
_FEW_ROWS = 2000


def read_forest(classifier: Any) -> Ensemble:
    """A decision tree or a forest. Its raw score is the probability of the second class."""
    members = getattr(classifier, "estimators_", [classifier])
    # treelite takes no single tree, and trusts `n_estimators`, which a warm start may have raised.
    forest = RandomForestClassifier(len(members))
    forest.estimators_, forest.n_classes_, forest.n_outputs_ = members, 2, 1
    forest.n_features_in_ = classifier.n_features_in_
    nodes = _read_single(forest, members)
    # A leaf holds p1 - p0, and the two add up to 1.
    nodes = replace(nodes, value=nodes.value / (2 * len(members)), base=0.5)
    trees = build_trees(nodes, _numeric_inputs(classifier))
    error = nodes.double_rounding_error()
    return Ensemble(trees, _probability, error, threshold=0.5, log_odds_scale=None)


def read_boosting(classifier: Any) -> Ensemble:
    start = classifier.init_
    is_constant = isinstance(start, DummyClassifier) and start.strategy != "stratified"
    if not (is_constant or start == "zero"):
        raise UnreadableError(f"its `init`, {type(start).__name__}, is not a constant score")
    bare = copy(classifier)
    bare.n_estimators, bare.init_ = len(classifier.estimators_), "zero"
    base = classifier._raw_predict_init(np.zeros((1, classifier.n_features_in_), np.float32))
    members = list(classifier.estimators_[:, 0])
    nodes = replace(_read_single(bare, members), base=float(base[0, 0]))
    return Ensemble(
        build_trees(nodes, _numeric_inputs(classifier)),
        _decision,
        nodes.double_rounding_error(),
        second_wins_ties=True,
        log_odds_scale=2.0 if classifier.loss == "exponential" else 1.0,
    )


def read_histogram_boosting(classifier: Any) -> Ensemble:
    # treelite cannot undo the encoding of every kind of category, so it reads the trees on codes.
    bare = copy(classifier)
    bare._preprocessor = None
    nodes = _import(bare)
    known = encoded_categories(classifier)
    # The encoder puts the categorical features first.
    order = np.argsort([values is None for values in known], kind="stable")
    nodes = replace(nodes, feature=np.where(nodes.left < 0, -1, order[nodes.feature]))
    codes = {j: np.append(np.arange(len(v)), np.nan) for j, v in enumerate(known) if v is not None}
    trees = build_trees(nodes, Inputs(known, codes, takes_codes=False))
    return Ensemble(trees, _decision, nodes.double_rounding_error())


def encoded_categories(classifier: Any) -> tuple[Values | None, ...]:
    """The known categories of each feature that the classifier itself encodes, or None."""
    known: list[Values | None] = [None] * classifier.n_features_in_
    if classifier.is_categorical_ is not None:
        encoded = classifier._preprocessor.transformers_[0][1].categories_
        for j, values in zip(np.flatnonzero(classifier.is_categorical_), encoded, strict=True):
            known[j] = values[~pd.isna(values)]
    return tuple(known)


def _import(classifier: Any) -> Nodes:
    import treelite

    return read_nodes(treelite.sklearn.import_model(classifier))


def _read_single(classifier: Any, members: list[Any]) -> Nodes:
    """The nodes of trees that cast their input to float32."""
    if any(np.any(getattr(member, "is_categorical_", None)) for member in members):
        raise UnreadableError(
            "its `categorical_features` cannot be read; encode them in a pipeline instead"
        )
    nodes = _import(classifier)
    return replace(nodes, threshold=last_single_at_most(nodes.threshold))


def _numeric_inputs(classifier: Any) -> Inputs:
    takes_blank = get_tags(classifier).input_tags.allow_nan
    return Inputs((None,) * classifier.n_features_in_, {}, takes_blank=takes_blank)


def _decision(classifier: Any, features: Instances) -> Floats:
    return np.asarray(classifier.decision_function(features))


def _probability(classifier: Any, features: Instances) -> Floats:
    if not hasattr(classifier, "estimators_") or np.shape(features)[0] > _FEW_ROWS:
        return np.asarray(classifier.predict_proba(features)[:, 1])
    checked = classifier._validate_X_predict(features)
    votes = sum(member.tree_.predict(checked)[:, 1] for member in classifier.estimators_)
    return np.asarray(votes / len(classifier.estimators_))
