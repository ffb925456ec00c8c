"""A model's score as a bias and one weight per word."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import (
    CountVectorizer,
    HashingVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)
from sklearn.feature_selection import SelectorMixin
from sklearn.naive_bayes import CategoricalNB, ComplementNB, GaussianNB, MultinomialNB

from advgame.core.arrays import Floats, Indices, one_hot
from advgame.core.instances import take
from advgame.core.names import require_known
from advgame.scores.model import Model
from advgame.scores.steps import (
    VECTORIZERS,
    Step,
    branches,
    refuse,
    require_columnwise,
    select,
    traced_effect,
    walk,
)

_DENSE_PROBE_CELLS = 4_000_000


class Tfidf(NamedTuple):
    """How counts become the vector that the weights multiply."""

    idf: Floats
    sublinear: bool = False
    norm: str | None = None


@dataclass(frozen=True)
class WordScore:
    """`bias + counts @ weight`, where each count is first capped at 1 if `presence`.

    `counts_words` is true if the model is known to take counts. `rounding_error` bounds the
    error in the score of a short text. With `tfidf` the score is not additive.
    """

    bias: float
    weight: Floats
    presence: bool
    counts_words: bool = False
    rounding_error: float = 0.0
    tfidf: Tfidf | None = None

    def __call__(self, counts: Any) -> Floats:
        """The additive score of each row of a CSR matrix of counts."""
        if self.presence:
            present = (counts.data > 0).astype(np.float64)
            counts = sparse.csr_array((present, counts.indices, counts.indptr), counts.shape)
        return np.asarray(self.bias + counts @ self.weight)

    def rounding_error_of(self, counts: Any) -> Floats:
        return np.asarray(self.rounding_error * (1 + counts.sum(axis=1) / 100))

    def padded(self, width: int) -> "WordScore":
        """The same score over a longer list of words; the added ones weigh nothing."""
        return replace(self, weight=np.pad(self.weight, (0, width - len(self.weight))))


class TextInput(NamedTuple):
    """Where a model reads text: the vectoriser, the steps after it, and its column if any."""

    name: str
    vectorizer: Any
    after: list[Step]
    column: str | int | None = None

    @property
    def terms(self) -> list[str]:
        """The vectoriser's words and n-grams, in the order of its columns."""
        vocabulary = self.vectorizer.vocabulary_
        terms = np.empty(len(vocabulary), object)
        terms[np.fromiter(vocabulary.values(), np.intp)] = list(vocabulary)
        return list(terms.tolist())


class WordFeatures(NamedTuple):
    """For a model that takes counts as they are: the feature that each word feeds, or -1."""

    target: Model
    feature: Indices
    presence: bool

    def features_at(self, counts: Floats, words: Indices, instances: Any) -> Any:
        """A row for each count, which all `words` have, in the form that the classifier gets."""
        like = self.target.transform(take(instances, slice(1)))
        amounts = np.minimum(counts, 1) if self.presence else counts
        ones = sparse.csr_array(one_hot(self.feature[words], like.shape[1]).sum(axis=0)[None])
        rows = sparse.csr_matrix(sparse.csr_array(amounts[:, None]) @ ones)
        if isinstance(like, pd.DataFrame):
            return pd.DataFrame(rows.toarray(), columns=like.columns)
        return rows if sparse.issparse(like) else rows.toarray()


def read_word_features(target: Model, text: TextInput | None) -> WordFeatures:
    """How words reach a classifier that has no weights."""
    steps = list(target.steps) if text is None else text.after
    if text and (
        isinstance(text.vectorizer, TfidfVectorizer)
        or text.vectorizer.analyzer in ("char", "char_wb")
    ):
        raise refuse((text.name, text.vectorizer), "trees are read exactly only over word counts")
    feature = np.arange(target.first_step.n_features_in_ if text is None else len(text.terms))
    matrix = one_hot(feature, len(feature))
    for step in steps:
        if not isinstance(step[1], SelectorMixin | Embed):
            raise refuse(step, "trees are read exactly only over word counts")
        matrix = (
            matrix[:, step[1].get_support()]
            if isinstance(step[1], SelectorMixin)
            else step[1].transform(matrix)
        )
    cells = sparse.coo_array(matrix)
    feature[:], feature[cells.row] = -1, cells.col
    if np.any(cells.data != 1):
        raise refuse(steps[0], "trees are read exactly only over word counts")
    return WordFeatures(target, feature, bool(text and text.vectorizer.binary))


def find_text_input(
    target: Model, text_column: str | None = None, kinds: tuple[type, ...] = (CountVectorizer,)
) -> TextInput | None:
    if not target.steps:
        return None
    (name, first), *rest = target.steps
    if isinstance(first, kinds):
        return TextInput(name, first, rest)
    if not isinstance(first, ColumnTransformer):
        return None
    found = [
        (label, branch, column)
        for label, branch, column in branches(first)
        if branch and isinstance(branch[0][1], kinds)
    ]
    if text_column is not None:
        require_known(text_column, [str(column) for _, _, column in found], "text column")
        found = [entry for entry in found if str(entry[2]) == text_column]
    if not found:
        return None
    if len(found) > 1:
        raise refuse(
            (name, first), "it has several vectorisers; name a column of one with text_column="
        )
    label, branch, column = found[0]
    positions = np.arange(first.n_features_in_)
    place = select(first, column, positions)[0]
    if sum(place in select(first, chosen, positions) for _, _, chosen in branches(first)) > 1:
        raise refuse((name, first), f"several of its branches read the text in {column!r}")
    width = max(part.stop for part in first.output_indices_.values())
    scale = (first.transformer_weights or {}).get(label, 1.0)
    embed = Embed(first.output_indices_[label], width, scale)
    return TextInput(*branch[0], [*branch[1:], (name, embed), *rest], column)


def read_text_score(target: Model, text: TextInput) -> WordScore:
    """The weights of the words, or n-grams of words, that the vectoriser lists."""
    if text.vectorizer.analyzer in ("char", "char_wb"):
        raise refuse((text.name, text.vectorizer), "it must read words from the texts themselves")
    return read_term_score(target, text)


def read_term_score(target: Model, text: TextInput) -> WordScore:
    """The weights of the vectoriser's columns, whatever they count."""
    vectorizer, after = text.vectorizer, text.after
    if vectorizer.input != "content":
        raise refuse((text.name, vectorizer), "it must read words from the texts themselves")
    is_hashed = isinstance(vectorizer, HashingVectorizer)
    own_norm = vectorizer.norm if is_hashed else None
    weighting = vectorizer if isinstance(vectorizer, TfidfVectorizer) else None
    if weighting is None and after and isinstance(after[0][1], TfidfTransformer):
        weighting, after = after[0][1], after[1:]
    _require_even(step for step in after if not isinstance(step[1], Embed))
    width = vectorizer.n_features if is_hashed else len(vectorizer.vocabulary_)
    rest, negative = target.through(tuple(after)), (-1,) * is_signed(vectorizer)
    if weighting is None and own_norm is None:
        score = _probe(rest, width, () if vectorizer.binary else (2, 64, *negative))
        return replace(score, counts_words=not score.presence)
    sublinear = bool(weighting and weighting.sublinear_tf)
    if sublinear and (own_norm or negative):
        raise refuse((text.name, vectorizer), "a logarithm is taken of what are not counts")
    score = _probe(rest, width, (1e-9, 0.25, 64, *negative))
    if score.presence:
        return score
    idf = np.asarray(weighting.idf_, float) if weighting and weighting.use_idf else np.ones(width)
    # A second norm undoes the first; without one, the idf comes after the only norm.
    norm = weighting.norm if weighting else None
    sizes = np.ones(width) if own_norm and not norm else idf
    tfidf = Tfidf(sizes, sublinear and not vectorizer.binary, norm or own_norm)
    return replace(
        score,
        weight=score.weight * idf,
        presence=vectorizer.binary,
        counts_words=not vectorizer.binary,
        tfidf=tfidf if tfidf.sublinear or tfidf.norm else None,
    )


def is_signed(vectorizer: Any) -> bool:
    """Whether some terms count as -1."""
    return bool(getattr(vectorizer, "alternate_sign", False) and not vectorizer.binary)


def _require_even(steps: Iterable[Step]) -> None:
    """Refuse what mixes columns, or could bend at a count that `_probe` does not try."""
    require_columnwise(steps := list(steps))
    for step in walk(steps):
        is_ufunc = isinstance(getattr(step[1], "func", None), np.ufunc)
        if not is_ufunc and traced_effect(step[1]) not in (None, "straight"):
            raise refuse(step, "a word's effect follows neither its presence nor its count")


def read_matrix_score(target: Model) -> WordScore:
    """The weights of the columns of a model that takes a matrix of word counts."""
    _require_even(target.steps)
    for step in walk(target.steps):
        if isinstance(step[1], VECTORIZERS):
            raise refuse(
                step, "a vectoriser must start the pipeline or a branch of its ColumnTransformer"
            )
        if any(values.dtype.kind in "OU" for values in getattr(step[1], "categories_", ())):
            raise ValueError(f"{step[0]!r} reads categories, not word counts, so use FeatureCosts")
    first = target.first_step
    event_model = getattr(target.classifier, "event_model", None)
    only_on_off = event_model == "categorical" or isinstance(
        target.classifier, CategoricalNB | GaussianNB
    )
    score = _probe(target, first.n_features_in_, () if only_on_off else (2, 64))
    multinomial = event_model == "multinomial" or isinstance(
        target.classifier, MultinomialNB | ComplementNB
    )
    return replace(score, counts_words=multinomial and not score.presence)


def _probe(target: Model, width: int, amounts: tuple[float, ...]) -> WordScore:
    """Score each word alone, once and in other `amounts`, to find how it counts."""
    scores, rounding_errors = _score_rows(
        target, sparse.eye_array(width + 1, width, k=-1, format="csr")
    )
    bias, weight, rounding_error = (
        float(scores[0]),
        scores[1:] - scores[0],
        float(rounding_errors.max()),
    )
    presence = linear = True
    for amount in amounts:
        scores, rounding_errors = _score_rows(
            target, amount * sparse.eye_array(width, format="csr")
        )
        slack = rounding_errors + rounding_error * (1 + amount)
        presence &= bool(np.all(np.abs(scores - bias - weight) <= slack))
        linear &= bool(np.all(np.abs(scores - bias - amount * weight) <= slack))
    if not (presence or linear):
        raise refuse(
            target.steps[-1] if target.steps else ("model", target.classifier),
            "a word's effect follows neither its presence nor its count",
        )
    return WordScore(bias, weight, presence, rounding_error=rounding_error)


def _score_rows(target: Model, rows: Any) -> tuple[Floats, Floats]:
    first = target.first_step
    names = getattr(first, "feature_names_in_", None)
    if names is None:
        try:
            return target.measure(rows)
        except (TypeError, ValueError):
            pass  # some step takes dense input only
    size = max(1, _DENSE_PROBE_CELLS // rows.shape[1])
    blocks = (rows[start : start + size].toarray() for start in range(0, rows.shape[0], size))
    measured = [
        target.measure(b if names is None else pd.DataFrame(b, columns=names)) for b in blocks
    ]
    scores, rounding_errors = zip(*measured, strict=True)
    return np.concatenate(scores), np.concatenate(rounding_errors)


class Embed:
    """Places one branch's output in `columns` of so many, with zeros for the other branches."""

    def __init__(self, columns: slice, width: int, scale: float) -> None:
        self._matrix = scale * sparse.eye_array(
            columns.stop - columns.start, width, k=columns.start, format="csr"
        )

    def transform(self, rows: Any) -> Any:
        return rows @ self._matrix
