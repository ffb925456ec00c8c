"""Reading and writing the weights of a fitted linear model."""

import numpy as np

from advgame.core.arrays import Floats
from advgame.scores import Model, UnsupportedModelError


def require_linear(target: Model) -> None:
    if target.is_calibrated:
        raise UnsupportedModelError("cannot harden a calibrated model; harden it, then calibrate")
    if not {"coef_", "intercept_"} <= vars(target.classifier).keys():
        raise UnsupportedModelError(
            f"cannot harden {type(target.classifier).__name__}: it has no coef_ and intercept_ "
            "to set; use a linear classifier such as LogisticRegression, or boosted trees"
        )


def set_weights(target: Model, weights: Floats, bias: float = 0.0) -> None:
    """Make the model's score `target.transform(X) @ weights + bias`, in place."""
    classifier = target.classifier
    classifier.coef_ = target.sign * weights.reshape(classifier.coef_.shape)
    classifier.intercept_ = np.array([target.sign * bias + target.threshold])
