"""Reading and writing the weights of a fitted linear model."""

from typing import Any

import numpy as np

from advgame.hardened.exposure import Floats
from advgame.scores import Margin, UnsupportedModelError


def require_linear(margin: Margin) -> None:
    if not {"coef_", "intercept_"} <= vars(margin.classifier).keys():
        raise UnsupportedModelError(
            f"cannot harden {type(margin.classifier).__name__}: it has no coef_ and intercept_ "
            "to set; use a linear classifier such as LogisticRegression"
        )


def encode(margin: Margin, instances: Any) -> Any:
    """The rows as the classifier receives them."""
    for _, transformer in margin.steps:
        instances = transformer.transform(instances)
    return instances


def set_weights(margin: Margin, weights: Floats, bias: float = 0.0) -> None:
    """Make the model's score `encode(margin, X) @ weights + bias`, in place."""
    classifier = margin.classifier
    classifier.coef_ = margin.sign * weights.reshape(classifier.coef_.shape)
    classifier.intercept_ = np.array([margin.sign * bias + margin.threshold])
