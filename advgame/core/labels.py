"""Which of two classes is the malicious one, and which rows belong to it."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.multiclass import check_classification_targets

from advgame.core.arrays import Flags, Values
from advgame.core.class_names import is_malicious_name

type Label = object


def malicious_index(classes: ArrayLike, pos_label: Label = None) -> int:
    """The place of the malicious class in `classes`.

    That is `pos_label`, or else the class that the names point to, or else the second.

    >>> malicious_index(["fraud", "legit"]), malicious_index([0, 1])
    (0, 1)
    """
    labels = np.asarray(classes).tolist()
    if len(labels) == 1:
        raise ValueError(
            f"only one class is present ({labels[0]!r}): both innocent and malicious "
            "examples are needed"
        )
    if len(labels) != 2:
        raise ValueError(
            f"Only binary classification is supported. There are {len(labels)} classes."
        )
    if pos_label is None:
        first, second = (is_malicious_name(str(label)) for label in labels)
        return 0 if first != second and (first is True or second is False) else 1
    if pos_label not in labels:
        raise ValueError(f"pos_label {pos_label!r} is not one of the classes {labels}")
    return int(labels.index(pos_label))


def read_labels(y: ArrayLike, pos_label: Label = None) -> tuple[Values, Flags]:
    """The two sorted classes of training labels, and whether each label is malicious."""
    check_classification_targets(y)
    classes, codes = np.unique(np.asarray(y), return_inverse=True)
    return classes, codes == malicious_index(classes, pos_label)


def malicious_rows(y: ArrayLike, rows: int, classes: ArrayLike, malicious: Label) -> Flags:
    """Which of so many `rows` are malicious, by labels in a fitted model's `classes`.

    Unless those are 0 and 1, booleans that mark the malicious rows will do.
    """
    labels, known = np.asarray(y), np.asarray(classes).tolist()
    if labels.shape != (rows,) or not rows:
        raise ValueError(f"mismatched lengths: {labels.size} labels for {rows} rows")
    if labels.dtype == np.bool_ and set(known) != {0, 1}:
        return labels
    if strangers := [label for label in pd.unique(labels).tolist() if label not in known]:
        raise ValueError(f"the label {strangers[0]!r} is not one of the model's classes {known}")
    return np.asarray(labels == malicious)
