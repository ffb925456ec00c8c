"""How a model reads each input column: as categories, in bins or as a number."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn import preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.pipeline import FeatureUnion

from advgame.core.arrays import Effect, Floats, Values
from advgame.naive_bayes import NaiveBayes
from advgame.scores.steps import Step, branches, select, traced_effect, walk
from advgame.scores.trees import Trees

_TURNING = (
    ColumnTransformer,
    FeatureUnion,
    GaussianNB,
    preprocessing.KBinsDiscretizer,
    preprocessing.SplineTransformer,
)
_CURVING = (preprocessing.PowerTransformer, preprocessing.QuantileTransformer)
_IMPUTING = (MissingIndicator, SimpleImputer)


@dataclass(frozen=True)
class ColumnUse:
    """What a model makes of one column. By default, nothing: it ignores it.

    Attributes
    ----------
    effect : how the score follows a number, apart from jumps at or just above the `edges`.
    examples : a number in each of the model's bins. If `examples_suffice`, no data is needed.
    categories : an encoder's categories, other than a blank.
    sentinels : values other than NaN that an imputer takes for a blank.
    takes_blank, takes_unseen : False if a blank, or a new category, is sure to be refused.
    may_refuse : whether a number may be refused, as 0 is by a logarithm.
    """

    effect: Effect = "steps"
    edges: Floats = field(default_factory=lambda: np.empty(0))
    examples: Floats = field(default_factory=lambda: np.empty(0))
    categories: Values | None = None
    sentinels: tuple[object, ...] = ()
    takes_blank: bool = True
    takes_unseen: bool = True
    may_refuse: bool = False
    examples_suffice: bool = False


def read_column_uses(steps: Sequence[Step], width: int) -> list[ColumnUse]:
    """The use of each of so many input columns by `steps`, which end in the classifier."""
    uses: list[list[ColumnUse]] = [[] for _ in range(width)]
    _follow(steps, np.arange(width), (), uses)
    return [found[0] if len(found) == 1 else _together(found) for found in uses]


def _together(uses: list[ColumnUse]) -> ColumnUse:
    effects = [use.effect for use in uses if use.effect != "steps"]
    jumps = any(len(use.edges) for use in uses if not use.sentinels)
    effect: Effect = "any"
    if set(effects) <= {"straight"} or (len(effects) == 1 and not jumps):
        effect = effects[0] if effects else "steps"
    encoded = [(use.categories, use.takes_unseen) for use in uses if use.categories is not None]
    listed = [categories for categories, is_lenient in encoded if not is_lenient][:1]
    if not listed and effect == "steps" and not any(len(use.examples) for use in uses):
        listed = [categories for categories, _ in encoded]
    return ColumnUse(
        effect,
        np.unique(np.concatenate([[], *(use.edges for use in uses)])),
        np.unique(np.concatenate([[], *(use.examples for use in uses)])),
        pd.unique(np.concatenate(listed)) if listed else None,
        tuple(value for use in uses for value in use.sentinels),
        any(use.takes_blank for use in uses),
        all(use.takes_unseen for use in uses),
        any(use.may_refuse for use in uses),
    )


def _follow(
    steps: Sequence[Step], origin: Values, later: Sequence[Step], uses: list[list[ColumnUse]]
) -> Any:
    """Follow the columns `origin` through `steps`, noting in `uses` what first changes each.

    Returns the input column that each output column still is, or -1. `later` are the steps
    that take this output together with that of other branches.
    """
    for at, (_, step) in enumerate(steps):
        if isinstance(step, SelectorMixin):
            origin = origin[step.get_support()]
        elif isinstance(step, _IMPUTING):
            _note(uses, origin, [_imputed(step.missing_values)] * len(origin))
            if isinstance(step, MissingIndicator):
                return -1
            kept = origin if step.keep_empty_features else origin[~pd.isna(step.statistics_)]
            indicators = len(step.indicator_.features_) if step.add_indicator else 0
            origin = np.append(kept, np.full(indicators, -1))
        elif isinstance(step, ColumnTransformer | FeatureUnion):
            after = [*steps[at + 1 :], *later]
            outputs = {
                name: _follow(branch, select(step, columns, origin), after, uses)
                for name, branch, columns in branches(step)
            }
            if isinstance(step, FeatureUnion) or step.transformer_weights:
                for output in map(np.atleast_1d, outputs.values()):
                    _note(uses, output, [_as_number(after)] * len(output))
                return -1
            origin = np.full(max(part.stop for part in step.output_indices_.values()), -1)
            for name, output in outputs.items():
                origin[step.output_indices_[name]] = output
        else:
            found = _in_cases(step, len(origin))
            _note(uses, origin, found or [_as_number([*steps[at:], *later])] * len(origin))
            return -1
    return origin


def _note(uses: list[list[ColumnUse]], origin: Values, found: list[ColumnUse]) -> None:
    for position, use in zip(origin, found, strict=True):
        if position >= 0:
            uses[position].append(use)


def _imputed(missing: Any) -> ColumnUse:
    if pd.isna(missing):
        return ColumnUse()
    return ColumnUse(edges=np.array([missing] * isinstance(missing, Real)), sentinels=(missing,))


def _as_number(steps: Sequence[Step]) -> ColumnUse:
    """The use of a column by steps that do not begin by sorting it into cases."""
    parts = [part for _, part in walk(steps)]
    imputers = [part for part in parts if isinstance(part, _IMPUTING)]
    curves = [
        part
        for part in parts
        if isinstance(part, _CURVING)
        or getattr(part, "clip", False)
        or _cut(part) is not None
        or traced_effect(part) not in (None, "straight")
    ]
    # An imputer may fill in for a number that a curve could not take.
    turns = any(map(_turns, parts)) or any(
        curves or not pd.isna(p.missing_values) for p in imputers
    )
    effect: Effect = "any" if turns else "monotone" if curves else "straight"
    takes_blank = (
        turns or bool(imputers) or getattr(parts[-1], "takes_blank", False) if parts else True
    )
    if effect == "monotone" and len(curves) == 1 and _bends_one_way(curves[0]):
        effect = "arc"
    return ColumnUse(effect, takes_blank=takes_blank, may_refuse=effect != "straight")


def _turns(step: Any) -> bool:
    """Whether a supported step can make the score fall and rise again as a number grows."""
    if effect := traced_effect(step):
        return effect == "any"
    return isinstance(step, _TURNING) or hasattr(step, "categories_") or _counts_codes(step)


def _bends_one_way(step: Any) -> bool:
    is_power = isinstance(step, preprocessing.PowerTransformer)
    return is_power or traced_effect(step) == "arc"


def _counts_codes(step: Any) -> bool:
    return hasattr(step, "n_categories_")


def _cut(step: Any) -> float | None:
    """The level above which a step takes a number as on."""
    if isinstance(step, preprocessing.Binarizer):
        return float(step.threshold)
    if isinstance(step, BernoulliNB):
        return None if step.binarize is None else float(step.binarize)
    return 0.0 if isinstance(step, NaiveBayes) and step.event_model == "bernoulli" else None


def _in_cases(step: Any, width: int) -> list[ColumnUse] | None:
    if isinstance(step, Trees):  # the search finds its thresholds, which may lie behind other steps
        number = ColumnUse(
            "straight",
            np.array(step.sentinels, np.float64),
            sentinels=tuple(step.sentinels),
            takes_blank=step.takes_blank,
        )
        return [
            number
            if known is None
            else replace(_encoded(known, step.takes_unseen), takes_blank=step.takes_blank)
            for known in step.categories
        ]
    if hasattr(step, "categories_"):
        lenient = getattr(step, "handle_unknown", None) != "error"
        return [_encoded(values, lenient) for values in step.categories_]
    if _counts_codes(step):
        return [_encoded(np.arange(count), False) for count in step.n_categories_]
    if isinstance(step, preprocessing.KBinsDiscretizer):
        return [
            ColumnUse(
                edges=np.nextafter(edges[1:-1], -np.inf),
                examples=_one_per_bin(edges),
                takes_blank=False,
            )
            for edges in step.bin_edges_
        ]
    if (level := _cut(step)) is None:
        return None
    use = ColumnUse(
        edges=np.array([level]), examples=np.floor(level) + np.arange(2), takes_blank=False
    )
    return [use] * width


def _encoded(values: Values, lenient: bool) -> ColumnUse:
    blank = pd.isna(values)
    known = values[~blank]
    return ColumnUse(
        edges=np.array([value for value in known if isinstance(value, Real)], np.float64),
        categories=known,
        takes_blank=lenient or bool(blank.any()),
        takes_unseen=lenient,
    )


def _one_per_bin(edges: Floats) -> Floats:
    """A whole number in each bin that has one, else its middle; and the ends of the range."""
    if len(edges) <= 2:
        return np.empty(0)
    middle = (edges[:-1] + edges[1:]) / 2
    whole = np.maximum(np.floor(middle), np.ceil(edges[:-1]))
    return np.unique(np.append(np.where(whole < edges[1:], whole, middle), edges[[0, -1]]))
