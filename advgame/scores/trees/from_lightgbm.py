"""Reading LightGBM's trees."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from advgame.core.arrays import Values
from advgame.core.instances import Instances
from advgame.scores.trees.boosters import LIGHTGBM_OBJECTIVES, lightgbm_objective
from advgame.scores.trees.building import build_trees
from advgame.scores.trees.ensemble import Ensemble
from advgame.scores.trees.inputs import Inputs, Sentinel
from advgame.scores.trees.nodes import Nodes, UnreadableError, read_nodes

# LightGBM reads any number this close to zero as zero.
_TINY = float(np.float32(1e-35))
_ZERO = Sentinel(0.0, float(np.nextafter(-_TINY, -1)), _TINY, covers_codes=False)
# The bits of a split's `decision_type`.
_CATEGORICAL, _ZERO_IS_MISSING, _NAN_IS_MISSING, _MISSING = 1, 4, 8, 12


def read(classifier: Any) -> Ensemble:
    booster = classifier.booster_
    objective, settings = lightgbm_objective(booster)
    text = booster.model_to_string()
    if objective not in LIGHTGBM_OBJECTIVES:
        raise UnreadableError(f"its objective is {objective!r}, not 'binary'")
    if "\nis_linear=1" in text:
        raise UnreadableError("with `linear_tree`, its leaves are not constant")
    if classifier.get_params(deep=False).get("pred_early_stop"):
        raise UnreadableError("with `pred_early_stop`, its score is not the sum of all its trees")
    kinds = np.array(" ".join(_lines(text, "decision_type=")).split(), np.int64)
    missing = set((kinds[kinds & _CATEGORICAL == 0] & _MISSING).tolist())
    if {_ZERO_IS_MISSING, _NAN_IS_MISSING} <= missing:
        raise UnreadableError("only some of its trees were trained with `zero_as_missing`")
    sentinel = _ZERO if _ZERO_IS_MISSING in missing else None
    nodes = _read_nodes(booster if sentinel is None else _with_nan_as_missing(text))
    # A random forest's raw score is the sum of its trees, though its probability is their mean's.
    rounds = (len(nodes.roots) - 1) // booster.num_model_per_iteration()
    scale = float(settings.get("sigmoid", 1)) / (rounds if "\naverage_output\n" in text else 1)
    trees = build_trees(nodes, _inputs(booster, text, nodes, sentinel))
    return Ensemble(trees, _raw_score, nodes.double_rounding_error(), log_odds_scale=scale)


def named_categories(booster: Any) -> dict[int, Values]:
    """The categories of each feature that was a pandas categorical in training.

    LightGBM keeps them in order, but not which features they belong to. Usually those are its
    categorical features. An ordered categorical counts as a number, and is found by its range.
    """
    lists = booster.pandas_categorical or []
    if not lists:
        return {}
    text = booster.model_to_string(num_iteration=1)
    summaries = _lines(text, "feature_infos=")[0].split()
    declared = re.findall(r"\d+", "".join(_lines(text, r"\[categorical_feature: ")))
    places = sorted({*map(int, declared), *_seen_codes(summaries)})
    if len(places) != len(lists):
        places = _match(lists, summaries, places)
    return {j: pd.Index(values).to_numpy() for j, values in zip(places, lists, strict=True)}


def _match(lists: list[list[Any]], summaries: list[str], categorical: list[int]) -> list[int]:
    """The features that can hold the codes of `lists`, in order, if only one choice fits best."""
    seen = _seen_codes(summaries)
    # By how many lists are placed: the best fit so far, and up to two choices that reach it.
    best: dict[int, tuple[int, list[list[int]]]] = {0: (0, [[]])}
    for j, summary in enumerate(summaries):
        for placed, (fit, choices) in sorted(best.items(), reverse=True):
            if placed == len(lists):
                continue
            last = len(lists[placed]) - 1
            if j in categorical:
                top = seen[j].max(initial=0) if j in seen else 0
                fits, fit = top <= last, fit + 2 + (top == last)
            else:
                ends = re.fullmatch(r"\[(\d+):(\d+)\]", summary)
                fits = summary == "none" or (ends is not None and int(ends[2]) <= last)
                fit += summary == f"[0:{last}]"
            rival, others = best.get(placed + 1, (-1, []))
            if fits and fit >= rival:
                longer = [[*choice, j] for choice in choices]
                best[placed + 1] = fit, (longer + others if fit == rival else longer)[:2]
    choices = best.get(len(lists), (0, []))[1]
    if len(choices) != 1:
        raise UnreadableError(
            "it does not record which columns were pandas categoricals; "
            "name just those in `categorical_feature`, or encode them in a pipeline"
        )
    return choices[0]


def _with_nan_as_missing(text: str) -> Any:
    """A booster whose splits take NaN for missing, as treelite keeps the side of no others."""
    import lightgbm

    def rewrite(line: re.Match[str]) -> str:
        kinds = np.array(line[0].split(), np.int64)
        kinds[kinds & _MISSING == _ZERO_IS_MISSING] ^= _MISSING
        return " ".join(map(str, kinds))

    # The sizes, in characters, only serve to read the trees in parallel.
    text = re.sub("\ntree_sizes=.*", "", text)
    return lightgbm.Booster(model_str=re.sub("(?<=\ndecision_type=).*", rewrite, text))


def _read_nodes(booster: Any) -> Nodes:
    """The nodes, with no threshold in the band read as zero, and blank categories going right."""
    import treelite

    try:
        nodes = read_nodes(treelite.frontend.from_lightgbm(booster))
    except treelite.TreeliteError as error:
        raise UnreadableError(f"treelite cannot read it ({error})") from error
    threshold, missing_left = nodes.threshold, nodes.missing_left.copy()
    missing_left[list(nodes.sets)] = False
    moved = np.where(threshold < 0, _ZERO.low, _ZERO.high)
    threshold = np.where(_ZERO.covers(threshold), moved, threshold)
    return replace(nodes, threshold=threshold, missing_left=missing_left)


def _inputs(booster: Any, text: str, nodes: Nodes, sentinel: Sentinel | None) -> Inputs:
    seen = _seen_codes(_lines(text, "feature_infos=")[0].split())
    # Training that went on with other data leaves splits on codes that the summary lacks.
    listed: dict[int, list[Values]] = {j: [values] for j, values in seen.items()}
    for node, (values, _) in nodes.sets.items():
        listed.setdefault(int(nodes.feature[node]), []).append(values)
    seen = {j: np.unique(np.concatenate(parts)) for j, parts in listed.items()}
    named = named_categories(booster)
    codes = {j: np.append(values, np.inf) for j, values in seen.items()}
    codes |= {j: np.append(np.arange(len(values)), np.nan) for j, values in named.items()}
    return Inputs(
        tuple(named.get(j, seen.get(j)) for j in range(booster.num_feature())),
        codes,
        sentinel=sentinel,
        rounds_integers=True,
    )


def _seen_codes(summaries: list[str]) -> dict[int, Values]:
    """The codes that each categorical feature had in training, from LightGBM's summary of it."""
    return {
        j: np.setdiff1d(np.array(summary.split(":"), np.int64), [-1])
        for j, summary in enumerate(summaries)
        if summary != "none" and not summary.startswith("[")
    }


def _lines(text: str, start: str) -> list[str]:
    return re.findall(f"\n{start}(.*)", text)


def _raw_score(classifier: Any, features: Instances) -> Values:
    return np.asarray(classifier.predict(features, raw_score=True))
