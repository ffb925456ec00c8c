"""A normaliser and the vectoriser after it as one vectoriser, which is how searches read them."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any

from advgame.normalising.normaliser import TextNormaliser


@dataclass(frozen=True)
class NormalisingPreprocessor:
    """`normaliser`, then the vectoriser's `own` preprocessing: a user's, if `is_custom`."""

    normaliser: TextNormaliser
    own: Callable[[str], str]
    is_custom: bool

    def __call__(self, text: str) -> str:
        return self.own(self.normaliser.normalise(text))


def merge(normaliser: TextNormaliser, vectorizer: Any) -> Any:
    """A copy of `vectorizer`, sharing what it has learnt, that normalises for itself."""
    merged = copy(vectorizer)
    merged.preprocessor = NormalisingPreprocessor(
        normaliser, vectorizer.build_preprocessor(), vectorizer.preprocessor is not None
    )
    return merged
