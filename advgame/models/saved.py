"""A fitted model, with what a command must know to use it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.pipeline import Pipeline

from advgame.aware import AdversaryAwareClassifier
from advgame.core.arrays import Flags, Floats, Values
from advgame.core.class_names import label_key
from advgame.core.instances import take
from advgame.core.labels import Label, malicious_index
from advgame.core.progress import track
from advgame.core.utilities import Utilities
from advgame.files.names import listing
from advgame.models import inputs
from advgame.models.command import CommandModel
from advgame.models.recipes import Scenario
from advgame.models.unlabelled import Unlabelled
from advgame.scores.model import read_structure
from advgame.scores.steps import redefines
from advgame.scores.trees import as_classifier
from advgame.scores.wrappers import own_setting, peel

_CHUNK_ROWS = 20_000


@dataclass(frozen=True)
class SavedModel:
    """A fitted model with its malicious class, as `load_model` gives it.

    Attributes
    ----------
    estimator : the fitted classifier.
    pos_label : the malicious one of its classes.
    class_names : what users call the legitimate class, then the malicious one.
    scenario : the threat and the reward that it was trained for, if known.
    utilities : what each outcome was worth in training, if known.
    is_hardened : whether its file says that hardening made the estimator.
    """

    estimator: BaseEstimator
    pos_label: Label
    class_names: tuple[str, str]
    scenario: Scenario | None = None
    utilities: Utilities | None = None
    is_hardened: bool = False

    @classmethod
    def of(cls, estimator: BaseEstimator, positive: Label = None) -> "SavedModel":
        """Wrap a fitted classifier whose malicious class is `positive`.

        By default that is its `pos_label`, a class named like 'spam' or 'bad', or `classes_[1]`.
        """
        estimator = as_classifier(estimator)
        kind = type(estimator).__name__
        is_other = isinstance(estimator, BaseEstimator) and not is_classifier(estimator)
        is_other = is_other and not _has_own_predict(estimator)
        if not hasattr(estimator, "predict") or (is_other and not hasattr(estimator, "classes_")):
            raise ValueError(f"expected a fitted classifier, but found {kind}")
        if not hasattr(estimator, "classes_"):
            if not _has_own_predict(estimator):
                raise ValueError(
                    f"expected a fitted classifier, but this {kind} has not been fitted"
                )
            names = ("legitimate", "malicious" if positive is None else str(positive))
            return cls(Unlabelled(estimator, positive), True, names)
        classes = np.asarray(estimator.classes_).tolist()
        own = own_setting(estimator, "pos_label")
        keys = [label_key(label) for label in classes]
        index = malicious_index(classes, own if own in classes else None)
        if positive is not None and label_key(positive) != keys[index]:
            # It expects attacks from one class, so it cannot be read the other way round.
            if isinstance(estimator, AdversaryAwareClassifier):
                raise ValueError(
                    f"this aware classifier was fitted with {str(classes[index])!r} as its "
                    f"malicious class, not {str(positive)!r}; fit it again with pos_label"
                )
            if label_key(positive) not in keys:
                raise ValueError(
                    f"{str(positive)!r} is not among the model's classes, {listing(keys)}"
                )
            index = 1 - index
        return cls(estimator, classes[index], (str(classes[1 - index]), str(classes[index])))

    def knowing(self, malicious_name: str) -> "SavedModel":
        """This model, taking the class that a data set calls malicious if it has one so named."""
        if isinstance(self.estimator, Unlabelled):
            return self
        named = label_key(malicious_name) in map(label_key, self.estimator.classes_)
        if named and self.scenario is None:
            return self.of(self.estimator, malicious_name)
        return self

    @property
    def target(self) -> BaseEstimator:
        """The model that defences start from: of an aware classifier, the plain one inside."""
        aware = isinstance(self.estimator, AdversaryAwareClassifier)
        return self.estimator.estimator_ if aware else self.estimator

    @property
    def columns(self) -> list[str] | None:
        """The columns that the model reads: `None` for text, and empty if they have no names."""
        return inputs.column_names(self.target)

    @property
    def string_columns(self) -> list[str]:
        """The columns that the model takes as strings, even where they look like numbers."""
        known = inputs.categories(self.target).items()
        named = [name for name, values in known if any(isinstance(v, str) for v in values)]
        return named + self.text_columns

    @property
    def text_columns(self) -> list[str]:
        """The columns of a table that the model reads as text."""
        return inputs.text_columns(self.target)

    def conform(self, instances: Any) -> Any:
        """Texts or a table from a file, with the model's column names, order and spellings."""
        return inputs.conform(self.target, instances)

    def prepare_queries(self, instances: Any) -> dict[str, Any]:
        """Learn whether a program prints scores, and give what `Adversary` needs to ask it."""
        if not isinstance(self.estimator, CommandModel):
            return {}
        self.estimator.tried_on(instances)
        # Each run has its own limit, and one call may make thousands of runs.
        return {"query_timeout": np.inf}

    def predict(self, instances: Any) -> Values:
        """The estimator's own prediction, of shape (n,)."""
        return np.asarray(self.estimator.predict(instances))

    def judge(self, instances: Any, progress: bool = False) -> tuple[Flags, Floats]:
        """Whether each instance is flagged, and its score, which is NaN if the model has none."""
        starts = range(0, len(instances), _CHUNK_ROWS)
        parts = [
            self._judge(take(instances, slice(start, start + _CHUNK_ROWS)))
            for start in track(starts, "Classifying", show=progress and len(starts) > 1)
        ]
        flagged, scores = zip(*parts, strict=True)
        return np.concatenate(flagged), np.concatenate(scores)

    def _judge(self, instances: Any) -> tuple[Flags, Floats]:
        if isinstance(self.estimator, CommandModel):
            return self.estimator.judge(instances)
        if self.target is not self.estimator:
            bounds: pd.DataFrame = self.estimator.bounds(instances)
            return bounds.flagged.to_numpy(), bounds.lower.to_numpy()
        model = self.estimator
        if isinstance(model, Pipeline) and len(model) > 1:
            # Transforming is nearly all of the work, so do it once for the verdict and the score.
            model, instances = model[-1], model[:-1].transform(instances)
        flagged = np.asarray(model.predict(instances) == self.pos_label)
        try:
            target = read_structure(model, self.pos_label)
        except ValueError:
            return flagged, np.full(len(flagged), np.nan)
        return flagged, target(instances)


def _has_own_predict(model: Any) -> bool:
    """Whether the verdict comes from a user's class, which need not state its classes."""
    inner = peel(model)[-1][1]
    return not isinstance(inner, type) and redefines(inner, "predict")
