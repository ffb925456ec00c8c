"""Which of two classes is the malicious one."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import check_classification_targets


def malicious_index(classes: ArrayLike, pos_label: Any = None) -> int:
    """The place of the malicious class in `classes`: 1, unless `pos_label` names the other."""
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
        return 1
    if pos_label not in labels:
        raise ValueError(f"pos_label {pos_label!r} is not one of the classes {labels}")
    return int(labels.index(pos_label))


def read_labels(y: ArrayLike, pos_label: Any = None) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """The two sorted classes of `y`, and whether each of its entries is malicious."""
    check_classification_targets(y)
    classes, codes = np.unique(np.asarray(y), return_inverse=True)
    return classes, codes == malicious_index(classes, pos_label)
