"""A model's score over terms that are not words: n-grams, or the buckets of a hash."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.pipeline import FeatureUnion
from sklearn.utils import murmurhash3_32

from advgame.core.arrays import Floats, Indices
from advgame.scores.model import Model
from advgame.scores.steps import VECTORIZERS, branches, reads_texts, refuse
from advgame.scores.words import (
    Embed,
    TextInput,
    WordScore,
    find_text_input,
    is_signed,
    read_term_score,
)

# Columns of a vectoriser, and an amount of each.
type Tally = tuple[Indices, Floats]


@dataclass(frozen=True)
class TermScore:
    """One vectoriser's part of a score: `weights` has an entry for each of its columns."""

    vectorizer: Any
    weights: WordScore

    @property
    def is_hashed(self) -> bool:
        return isinstance(self.vectorizer, HashingVectorizer)

    @property
    def reads_characters(self) -> bool:
        return self.vectorizer.analyzer in ("char", "char_wb")

    @property
    def orders(self) -> range:
        """The lengths of its n-grams."""
        shortest, longest = self.vectorizer.ngram_range
        return range(1, 2) if callable(self.vectorizer.analyzer) else range(shortest, longest + 1)

    @property
    def reads_single_words(self) -> bool:
        return not self.reads_characters and self.orders[-1] == 1

    @property
    def crosses_spaces(self) -> bool:
        return not (self.reads_single_words or self.vectorizer.analyzer == "char_wb")

    @property
    def norm(self) -> str | None:
        return self.weights.tfidf.norm if self.weights.tfidf else None

    @property
    def is_linear(self) -> bool:
        """Whether each occurrence of a term counts the same, before any norm."""
        tfidf = self.weights.tfidf
        return not (self.weights.presence or (tfidf and tfidf.sublinear))

    @cached_property
    def idf(self) -> Floats:
        tfidf = self.weights.tfidf
        return tfidf.idf if tfidf else np.ones(len(self.weights.weight))

    @property
    def analyze(self) -> Callable[[str], list[str]]:
        return self.vectorizer.build_analyzer()  # type: ignore[no-any-return]

    def locate(self, terms: Sequence[str]) -> Tally:
        """The column and sign of each of `terms` that the vectoriser knows."""
        if not self.is_hashed:
            known = self.vectorizer.vocabulary_
            columns = np.array([known[term] for term in terms if term in known], np.int64)
            return columns, np.ones(len(columns))
        hashes = np.fromiter(map(murmurhash3_32, terms), np.int64, len(terms))
        signs = np.where((hashes < 0) & is_signed(self.vectorizer), -1.0, 1.0)
        return np.abs(hashes) % self.vectorizer.n_features, signs

    def change(self, before: str, after: str) -> Tally:
        """What rewriting one text as another adds to each column."""
        analyze = self.analyze
        old, new = Counter(analyze(before)), Counter(analyze(after))
        made, broken = (self.locate(list(side.elements())) for side in (new - old, old - new))
        columns, place = np.unique(np.append(made[0], broken[0]), return_inverse=True)
        return columns, np.bincount(place, np.append(made[1], -broken[1]), len(columns))

    def count(self, texts: Sequence[str]) -> Any:
        """The raw counts, as a CSR matrix of shape (texts, columns)."""
        found = [self.locate(terms) for terms in map(self.analyze, texts)]
        return stack(found, len(self.weights.weight))

    def frequency(self, counts: Floats) -> Floats:
        """What the weights multiply, before any norm."""
        if self.is_linear:
            return counts
        return (counts > 0) * (1.0 if self.weights.presence else 1 + np.log(np.maximum(counts, 1)))

    def shares(self, columns: Indices, counts: Floats) -> tuple[Floats, Floats]:
        """Each count's term in the weighted sum, and in the sum under the norm."""
        frequency = self.frequency(counts)
        size = np.abs(self.idf[columns] * frequency)
        return self.weights.weight[columns] * frequency, size**2 if self.norm == "l2" else size

    def length(self, bulk: Any) -> Any:
        """What the weighted sum is divided by, given the sum under the norm."""
        if self.norm is None:
            return np.ones_like(bulk)
        bulk = np.where(bulk > 1e-9, bulk, 1.0)
        return np.sqrt(bulk) if self.norm == "l2" else bulk

    def over_words(self, words: Sequence[str]) -> WordScore | None:
        """A hashed score as one weight per word, unless some share a bucket and so interact."""
        terms = list(map(self.analyze, words))
        read = np.flatnonzero([found == [word] for found, word in zip(terms, words, strict=True)])
        columns, signs = self.locate([words[at] for at in read.tolist()])
        if (self.norm or not self.is_linear) and len(np.unique(columns)) < len(columns):
            return None
        weight, idf, tfidf = np.zeros(len(words)), np.zeros(len(words)), self.weights.tfidf
        weight[read], idf[read] = self.weights.weight[columns] * signs, self.idf[columns]
        return replace(self.weights, weight=weight, tfidf=tfidf and tfidf._replace(idf=idf))


def stack(tallies: Sequence[Tally], width: int) -> Any:
    """A CSR matrix with a row for each tally."""
    starts = np.cumsum([0, *(len(columns) for columns, _ in tallies)])
    columns = np.concatenate([np.empty(0, np.int64), *(tally[0] for tally in tallies)])
    amounts = np.concatenate([np.empty(0), *(tally[1] for tally in tallies)])
    matrix = sparse.csr_array((amounts, columns, starts), (len(tallies), width))
    matrix.sum_duplicates()
    return matrix


def find_text_inputs(target: Model, text_column: str | None) -> list[TextInput]:
    """Each vectoriser that reads the text: one, or those of a FeatureUnion."""
    union = target.first_step
    if not (isinstance(union, FeatureUnion) and reads_texts(union)):
        text = find_text_input(target, text_column, VECTORIZERS)
        return [text] if text else []
    (name, _), *rest = target.steps
    found, parts = [], branches(union)
    ends = np.cumsum([0, *(target.through(tuple(b)).transform([""]).shape[1] for _, b, _ in parts)])
    for (label, branch, _), start, stop in zip(parts, ends, ends[1:], strict=False):
        if not isinstance(branch[0][1], VECTORIZERS):
            raise refuse((name, union), "each of its branches must start with a vectoriser")
        scale = (union.transformer_weights or {}).get(label, 1.0)
        embed = Embed(slice(start, stop), ends[-1], scale)
        found.append(TextInput(*branch[0], [*branch[1:], (name, embed), *rest]))
    return found


def read_term_scores(target: Model, texts: Sequence[TextInput]) -> list[TermScore]:
    """The parts whose sum, with a constant, is the score."""
    return [TermScore(text.vectorizer, read_term_score(target, text)) for text in texts]
