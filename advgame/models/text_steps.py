"""The features of text in the model file: each kind's keys, and the fitted step they make."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, FiniteFloat
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import FeatureUnion

from advgame.core.schema import Schema, plain
from advgame.normalising import WORD_PATTERN, FragmentVectorizer

_TRAINING_SETTINGS = ("max_df", "max_features", "min_df", "smooth_idf")
# Patterns are named, since one from a file could take any time to match.
_PATTERNS = {"default": CountVectorizer().token_pattern, "all-scripts": WORD_PATTERN}
_PATTERN_NAMES = {pattern: name for name, pattern in _PATTERNS.items()}


class _Terms(Schema):
    analyzer: Literal["word", "char", "char_wb"] = "word"
    binary: bool
    lowercase: bool
    ngram_range: Annotated[list[int], Field(min_length=2, max_length=2)]
    stop_words: list[str] | None
    strip_accents: Literal["ascii", "unicode"] | None
    token_pattern: Literal["default", "all-scripts"] = "default"
    vocabulary: list[str]

    def settings(self) -> dict[str, Any]:
        return self.model_dump(exclude={"kind", "idf"}) | {
            "ngram_range": tuple(self.ngram_range),
            "token_pattern": _PATTERNS[self.token_pattern],
        }


class Words(_Terms):
    kind: Literal["words"]
    step: ClassVar[type] = CountVectorizer

    def build(self) -> tuple[BaseEstimator, list[int]]:
        """The fitted step, and each column's number of codes if its output is ordinal."""
        return CountVectorizer(**self.settings()).fit([""]), []


class Tfidf(_Terms):
    kind: Literal["tfidf"]
    norm: Literal["l1", "l2"] | None
    sublinear_tf: bool
    idf: list[FiniteFloat] | None
    step: ClassVar[type] = TfidfVectorizer

    def build(self) -> tuple[BaseEstimator, list[int]]:
        vectorizer = TfidfVectorizer(**self.settings(), use_idf=self.idf is not None).fit([""])
        if self.idf is not None:
            vectorizer.idf_ = np.array(self.idf)
        return vectorizer, []


class Fragments(Schema):
    kind: Literal["fragments"]
    vocabulary: list[Annotated[str, Field(min_length=1)]]

    def build(self) -> tuple[BaseEstimator, list[int]]:
        return FragmentVectorizer(vocabulary=self.vocabulary).fit([]), []


class _Part(Schema):
    name: str
    weight: FiniteFloat | None
    features: Annotated[Words | Tfidf, Field(discriminator="kind")]


class Union(Schema):
    kind: Literal["union"]
    parts: Annotated[list[_Part], Field(min_length=1)]

    def build(self) -> tuple[BaseEstimator, list[int]]:
        steps = [(part.name, part.features.build()[0]) for part in self.parts]
        weights = {part.name: part.weight for part in self.parts if part.weight is not None}
        return FeatureUnion(steps, transformer_weights=weights or None), []


def text_keys(step: BaseEstimator) -> dict[str, Any] | None:
    """What the file says of a vectoriser or a union of them; None of any other step."""
    if type(step) is CountVectorizer:
        return {"kind": "words"} | _vectorizer_keys(step, Words)
    if type(step) is TfidfVectorizer:
        idf = step.idf_.tolist() if step.use_idf else None
        return {"kind": "tfidf", "idf": idf} | _vectorizer_keys(step, Tfidf)
    if type(step) is FragmentVectorizer:
        return {"kind": "fragments", "vocabulary": step.get_feature_names_out().tolist()}
    if type(step) is FeatureUnion:
        weights = step.transformer_weights or {}
        parts = [
            {"name": name, "weight": plain(weights.get(name)), "features": text_keys(part)}
            for name, part in step.transformer_list
        ]
        if all(
            part["features"] and part["features"]["kind"] in ("words", "tfidf") for part in parts
        ):
            return {"kind": "union", "parts": parts}
    return None


def _vectorizer_keys(step: Any, schema: type[Words | Tfidf]) -> dict[str, Any]:
    settings, usual = step.get_params(), schema.step().get_params()
    held = {*schema.model_fields, *_TRAINING_SETTINGS, "use_idf"}
    for name, value in settings.items():
        is_kept = name in held and not callable(value)
        if name == "token_pattern":
            is_kept = value in _PATTERN_NAMES
        if not is_kept and value != usual[name]:
            raise unsupported(f"a {type(step).__name__} with its own {name}")
    settings |= {
        "stop_words": sorted(step.get_stop_words() or []) or None,
        "token_pattern": _PATTERN_NAMES[step.token_pattern],
        "vocabulary": None,
    }
    kept = {name: plain(settings[name]) for name in schema.model_fields if name in settings}
    return kept | {"vocabulary": step.get_feature_names_out().tolist()}


def unsupported(what: str) -> ValueError:
    return ValueError(f"the model file cannot hold {what}; save it with skops instead")
