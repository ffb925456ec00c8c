"""A model whose structure cannot be read, and which is known only by its answers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.pipeline import FeatureUnion
from sklearn.utils.validation import check_is_fitted

from advgame.core.arrays import Flags, Floats, Values
from advgame.core.instances import Instances, count_rows, own_copy
from advgame.core.labels import Label, malicious_index
from advgame.scores.calls import DEFAULT_TIMEOUT, QueryError, call
from advgame.scores.columns import ColumnUse
from advgame.scores.model import Model, read_structure
from advgame.scores.steps import (
    Step,
    UnsupportedModelError,
    branches,
    reads_texts,
    redefines,
    refuse,
    require_columnwise,
    walk,
)
from advgame.scores.trees import as_classifier
from advgame.scores.trees.nodes import SeveralTargetsError
from advgame.scores.wrappers import is_calibration, layers, own_setting, peel

VECTORIZERS = (CountVectorizer, HashingVectorizer)
_TINY = np.finfo(np.float64).tiny


@dataclass(frozen=True)
class OpaqueModel(Model):
    """`unread` says why the structure was not read, and `timeout` limits each call in seconds.

    The score is the decision function or the log odds, moved to the side of 0 that the verdict is
    on. A model with neither scores 1 or -1.
    """

    unread: str = ""
    timeout: float = DEFAULT_TIMEOUT

    @property
    def first_step(self) -> Any:
        return peel(self.estimator, through_defences=True)[0][1]

    @property
    def reads_texts(self) -> bool | None:
        """None if only the instances can tell."""
        if _reads_texts(first := self.first_step):
            return True
        return False if hasattr(first, "n_features_in_") else None

    @property
    def vectorizers(self) -> list[Any]:
        inside = peel(self.estimator, through_defences=True)[:-1]
        # Peeling copies a vectoriser that follows a normaliser, and callers compare by identity.
        steps = walk([*self.steps, *inside[len(self.steps) :]])
        return [step for _, step in steps if isinstance(step, VECTORIZERS)]

    @property
    def first_steps(self) -> list[Step]:
        """The steps through which all of the input is known to pass; proofs may use them."""
        wrappers = [layer for _, layer in layers(self.estimator)][:-1]
        # Each of several calibrated models has a vocabulary and categories of its own.
        averages = any(is_calibration(w) and len(w.calibrated_classifiers_) > 1 for w in wrappers)
        if averages or any(redefines(wrapper, "predict") for wrapper in wrappers):
            return []
        return list(takewhile(lambda step: not redefines(step[1], "transform"), self.steps))

    @property
    def scorer(self) -> str | None:
        """The name of the method that gives scores."""
        names = ("decision_function", "predict_proba")
        return next((name for name in names if callable(getattr(self.estimator, name, None))), None)

    def require_structure(self) -> None:
        raise UnsupportedModelError(self.unread)

    def column_uses(self, names: Sequence[str], by_name: bool) -> dict[str, ColumnUse]:
        """Any number may matter. Categories are known where an encoder comes first."""
        steps = []
        with suppress(UnsupportedModelError):
            for step in self.first_steps:
                require_columnwise([step])
                steps.append(step)
        known = replace(self, steps=tuple(steps), classifier=None)
        return {
            name: ColumnUse("any") if use.categories is None else replace(use, effect="any")
            for name, use in Model.column_uses(known, names, by_name).items()
        }

    def flags(self, instances: Instances) -> Flags:
        verdicts = self._call("predict", instances)
        if verdicts.size != len(verdicts):
            raise QueryError("the model's predict must give one of two classes for each instance")
        others = [v for v in pd.unique(verdicts.ravel()).tolist() if v != self.malicious]
        is_named = isinstance(self.malicious, str)
        if len(others) > 1 or any(pd.isna(v) or isinstance(v, str) != is_named for v in others):
            raise QueryError(
                f"the model's predict must give {self.malicious!r} or one other class, but gave "
                f"{others[:3]}; name the malicious class with pos_label"
            )
        return np.asarray(verdicts.ravel() == self.malicious)

    def ask(self, instances: Instances) -> tuple[Floats, Floats]:
        """Each row's score, and the model's own number, whose threshold need not be 0."""
        flagged = self.flags(instances)
        raw = np.where(flagged, 1.0, -1.0) if self.scorer is None else self._raw(instances)
        return np.where(flagged, np.maximum(raw, _TINY), np.minimum(raw, 0)), raw

    def measure(self, instances: Instances) -> tuple[Floats, Floats]:
        return self.ask(instances)[0], np.zeros(count_rows(instances))

    def _raw(self, instances: Instances) -> Floats:
        given = self._call(str(self.scorer), instances)
        given = given.reshape(len(given), -1)
        if given.dtype.kind not in "biuf" or given.shape[1] > 2 or pd.isna(given).any():
            raise QueryError(f"the model's {self.scorer} must give one or two numbers a row")
        given = np.clip(given.astype(np.float64), -1e100, 1e100)
        if self.scorer == "predict_proba":
            given = np.hstack([1 - given, given]) if given.shape[1] == 1 else given
            given = np.log(np.maximum(given, _TINY))
        return np.asarray(self.sign * (given[:, -1] - given[:, :-1].sum(axis=1)))

    def _call(self, name: str, instances: Instances) -> Values:
        given = list(instances) if isinstance(instances, list) else own_copy(self.unfold(instances))
        answer = np.asarray(call(getattr(self.estimator, name), name, given, self.timeout))
        if answer.shape[:1] != (rows := count_rows(instances),):
            raise QueryError(f"the model's {name} gave {answer.size} answers for {rows} instances")
        return answer


def read_model(model: Any, pos_label: Label = None) -> Model:
    """A fitted two-class model, with its structure if that can be read."""
    model = as_classifier(model)
    try:
        return read_structure(model, pos_label)
    except UnsupportedModelError as error:
        if isinstance(error.__cause__, SeveralTargetsError):
            raise
        return read_opaque(model, pos_label, str(error))


def read_opaque(model: Any, pos_label: Label, unread: str) -> OpaqueModel:
    """`model` as something to be asked. Without `classes_`, its scores rise with malice."""
    *steps, (name, inner) = peel(model)
    if isinstance(inner, type) or not callable(getattr(model, "predict", None)):
        raise refuse((name, inner), "it is not a fitted classifier, or anything else with predict")
    kinds = type(inner).__mro__
    if any(k.__module__.startswith("sklearn.") and "predict" in vars(k) for k in kinds):
        check_is_fitted(inner)
        if not hasattr(inner, "classes_") or getattr(inner, "n_outputs_", 1) > 1:
            raise refuse((name, inner), "it predicts numbers or several targets, not two classes")
    pos_label = own_setting(model, "pos_label") if pos_label is None else pos_label
    if (classes := getattr(inner, "classes_", None)) is None:
        malicious = 1 if pos_label is None else pos_label
        index = int(malicious != 0)
    else:
        index = malicious_index(classes, pos_label)
        malicious = classes[index]
    return OpaqueModel(model, tuple(steps), inner, malicious, 2 * index - 1, unread=unread)


def _reads_texts(step: Any) -> bool:
    if isinstance(step, FeatureUnion):
        return any(_reads_texts(branch[0][1]) for _, branch, _ in branches(step) if branch)
    return reads_texts(step)
