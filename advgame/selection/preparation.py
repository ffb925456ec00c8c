"""From a person's table to features, a target and ready-made learners."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from advgame.core.arrays import Indices, Values
from advgame.core.names import require_known
from advgame.files import find_column, fold_rows, split_rows
from advgame.files.names import listing

_MOST_NUMBERED_CLASSES = 20
_SMALLEST_STRATUM = 6
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|key|index)$)|[a-z](Id|ID)$")
_LEARNERS = {
    "linear": (LogisticRegression(max_iter=1000), Ridge()),
    "tree": (DecisionTreeClassifier(min_samples_leaf=5), DecisionTreeRegressor(min_samples_leaf=5)),
    "forest": (RandomForestClassifier(30), RandomForestRegressor(30)),
    "svm": (SVC(), TransformedTargetRegressor(SVR(), transformer=StandardScaler())),
}


@dataclass(frozen=True, eq=False)
class Task:
    """What is to be learned, with `notes` on everything that was left out."""

    X: pd.DataFrame
    y: Values
    label: str
    regression: bool
    notes: list[str]

    @classmethod
    def of(cls, table: pd.DataFrame, label: str, regression: bool | None = None) -> "Task":
        """Unless told, a label with fractions or over 20 distinct numbers means regression."""
        label = find_column(table.columns, label)
        notes = list(table.attrs.get("notes", ()))
        if unlabelled := int(table[label].isna().sum()):
            notes.append(f"left out rows with no label: {unlabelled}")
        table = table.dropna(subset=label).reset_index(drop=True)
        target, X = table[label], table.drop(columns=label)
        if target.nunique() < 2:
            raise ValueError(f"column {label!r} needs at least two different values")

        numeric = pd.api.types.is_numeric_dtype(target)
        if regression is None:
            few = _MOST_NUMBERED_CLASSES if numeric and (target % 1 == 0).all() else 2
            regression = numeric and target.nunique() > few
        if not regression and target.nunique() > max(_MOST_NUMBERED_CLASSES, len(target) / 2):
            raise ValueError(f"column {label!r} holds no classes: most of its values are distinct")
        if regression and not numeric:
            raise ValueError(f"regression needs numbers, and column {label!r} holds text")

        left_out = []
        for reason, unusable in ("identifiers", _is_identifier), ("empty columns", _is_empty):
            if names := [name for name, column in X.items() if unusable(column)]:
                left_out.append(f"left out {reason}: {listing(names, most=20)}")
                X = X.drop(columns=names)
        if X.shape[1] == 0:
            raise ValueError("; ".join(["there is no column to learn from", *left_out]))
        # Numbered classes fit faster, and scorers such as f1 look for the class 1.
        y = target.to_numpy(dtype=float) if regression else pd.factorize(target, sort=True)[0]
        return cls(X, y, label, regression, notes + left_out)

    def splits(self, seed: int) -> tuple[Indices, Indices, list[tuple[Indices, Indices]]]:
        """Training rows, test rows, and folds of the training rows. Copies stay together."""
        strata = np.zeros(len(self.y), dtype=int)
        if not self.regression:
            _, strata, counts = np.unique(self.y, return_inverse=True, return_counts=True)
            if np.sum(counts >= _SMALLEST_STRATUM) < 2:
                raise ValueError(
                    f"column {self.label!r} needs two classes of at least {_SMALLEST_STRATUM} rows"
                )
            # A class too rare to be in every fold goes wherever chance puts it.
            strata[counts[strata] < _SMALLEST_STRATUM] = counts.argmax()
        train, test = split_rows(self.X, strata, random_state=seed)
        return train, test, fold_rows(self.X.iloc[train], strata[train], 3, random_state=seed)

    def learner(self, name: str) -> Any:
        """The estimator of this name, for encoded columns."""
        require_known(name, _LEARNERS, "model")
        return _LEARNERS[name][self.regression]


def _is_identifier(column: pd.Series) -> bool:
    values = column.dropna()
    if values.nunique() <= max(_MOST_NUMBERED_CLASSES, len(values) / 2):
        return False
    if not pd.api.types.is_numeric_dtype(values):
        return True
    steps = np.diff(np.unique(values))
    return bool(_ID_NAME.search(str(column.name)) or (len(steps) > 100 and np.all(steps == 1)))


def _is_empty(column: pd.Series) -> bool:
    return bool(column.isna().all())
