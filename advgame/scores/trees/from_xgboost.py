"""Reading XGBoost's trees."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from advgame.core.arrays import Values
from advgame.core.instances import Instances
from advgame.scores.trees.boosters import XGBOOST_OBJECTIVES, xgboost_task
from advgame.scores.trees.building import build_trees
from advgame.scores.trees.ensemble import Ensemble
from advgame.scores.trees.inputs import Inputs, Sentinel
from advgame.scores.trees.nodes import (
    Nodes,
    UnreadableError,
    last_single_at_most,
    last_single_below,
    read_nodes,
)

_UNIT = 2.0**-24


def read(classifier: Any) -> Ensemble:
    booster = classifier.get_booster()
    kind = json.loads(booster.save_config())["learner"]["gradient_booster"]["name"]
    objective = xgboost_task(booster)[0]
    if kind == "gblinear":
        raise UnreadableError("its booster is 'gblinear', which has no trees")
    if objective not in XGBOOST_OBJECTIVES:
        raise UnreadableError(f"its objective {objective!r} is not one that classifies")
    best = getattr(classifier, "best_iteration", None)
    model = _import(booster if best is None else booster[: best + 1])
    nodes = read_nodes(model)
    nodes = replace(nodes, threshold=last_single_below(nodes.threshold))
    bases = np.abs(model.get_header_accessor().get_field("base_scores")).sum()
    # `predict` takes what these two give for a probability: the raw score, or whether it is over 0.
    is_raw = objective == "binary:logitraw"
    return Ensemble(
        build_trees(nodes, _inputs(classifier, nodes)),
        _margin,
        _rounding_error(
            nodes, float(bases), is_plain=kind == "gbtree" and "multi" not in objective
        ),
        threshold=0.5 if is_raw else 0.0,
        log_odds_scale=None if is_raw else np.inf if objective == "binary:hinge" else 1.0,
        is_single=True,
    )


def named_categories(booster: Any) -> dict[int, Values]:
    """The categories of each feature that was a pandas categorical in training."""
    if "c" not in (booster.feature_types or ()):
        return {}
    found = booster.get_categories(export_to_arrow=True).to_arrow() or []
    return {
        j: values.to_numpy(zero_copy_only=False).copy()
        for j, (_, values) in enumerate(found)
        if values is not None
    }


def _import(booster: Any) -> Any:
    import treelite

    try:
        if "c" not in (booster.feature_types or ()):
            return treelite.frontend.from_xgboost(booster)
        # treelite refuses a model that names its categories. The trees only hold their codes.
        document = json.loads(booster.save_raw("json"))
        trees = document["learner"]["gradient_booster"]
        trees.get("gbtree", trees)["model"].pop("cats", None)
        return treelite.frontend.from_xgboost_json(json.dumps(document))
    except treelite.TreeliteError as error:
        raise UnreadableError(f"treelite cannot read it ({error})") from error


def _inputs(classifier: Any, nodes: Nodes) -> Inputs:
    booster = classifier.get_booster()
    named = named_categories(booster)
    sizes = {j: 0 for j, kind in enumerate(booster.feature_types or ()) if kind == "c"}
    for node, (listed, _) in nodes.sets.items():
        j = int(nodes.feature[node])
        sizes[j] = max(sizes.get(j, 0), int(listed.max(initial=-1)) + 1)
    known = {j: np.arange(size) for j, size in sizes.items()} | named
    codes = {j: np.append(np.arange(len(values)), np.inf) for j, values in known.items()}
    sentinel = _sentinel(classifier.missing)
    if sentinel is not None and any(sentinel.covers(codes[j][:-1]).any() for j in named):
        raise UnreadableError(
            f"with `missing={classifier.missing}`, which pandas category is missing depends on "
            "their order in each frame"
        )
    return Inputs(
        tuple(known.get(j) for j in range(booster.num_features())),
        codes,
        sentinel=sentinel,
        takes_unseen=not named,
        cuts_codes_as_single=True,
        absent=np.nan,
    )


def _sentinel(missing: float | None) -> Sentinel | None:
    if missing is None or np.isnan(missing):
        return None
    single = np.array([np.float32(missing)], np.float64)
    low, high = last_single_below(single)[0], last_single_at_most(single)[0]
    return Sentinel(float(missing), low, high, covers_codes=True)


def _rounding_error(nodes: Nodes, base: float, is_plain: bool) -> float:
    """XGBoost adds up the trees in order in float32; each sum is off by half a unit at most."""
    low, high = nodes.leaf_ranges()
    if is_plain:
        sums = base + np.maximum(np.abs(low.cumsum()), np.abs(high.cumsum()))
        adding = np.spacing((1.001 * sums).astype(np.float32)).sum(dtype=np.float64) / 2
    else:
        # Dropout also weighs each tree, and with a score for each class there are two sums.
        largest = np.maximum(np.abs(low), np.abs(high))
        adding = 4 * _UNIT * (base + largest.cumsum()).sum()
    # The base score is stored as a probability, and the class is read off one.
    return float(adding + _UNIT * (8 + 4 * base + np.exp(min(base, 16.0))))


def _margin(classifier: Any, features: Instances) -> Values:
    return np.asarray(classifier.predict(features, output_margin=True))
