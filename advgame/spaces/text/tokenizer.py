"""A vectoriser's idea of a word."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from advgame.core.arrays import Flags
from advgame.normalising.merging import NormalisingPreprocessor
from advgame.scores.steps import redefines
from advgame.spaces.text.disguised import stretches
from advgame.spaces.text.scan import SCANNED_PATTERNS

_WORDS_AT_ONCE = 1000


class Tokenizer:
    """Splits texts as `vectorizer` does before it drops stop words and forms n-grams."""

    def __init__(self, vectorizer: Any) -> None:
        self.preprocess: Callable[[str], str] = vectorizer.build_preprocessor()
        # To a threat, a model of characters has the words that it would have as a model of words.
        by_words = not (callable(vectorizer.analyzer) or redefines(vectorizer, "build_analyzer"))
        reads_words = by_words and vectorizer.analyzer == "word"
        self._tokenize = vectorizer.build_tokenizer() if by_words else None
        self._vectorizer = vectorizer
        self.forms_ngrams = reads_words and tuple(vectorizer.ngram_range) != (1, 1)
        self._stop_words = (reads_words and vectorizer.get_stop_words()) or frozenset()
        self._moves_characters = bool(vectorizer.strip_accents)
        by_pattern = by_words and not (
            vectorizer.tokenizer or redefines(vectorizer, "build_tokenizer")
        )
        pattern = vectorizer.token_pattern if by_pattern else r"\w+"
        self._candidates = re.compile(pattern, re.IGNORECASE if vectorizer.lowercase else 0)
        self.pattern: str = pattern
        given = vectorizer.preprocessor
        merged = given if isinstance(given, NormalisingPreprocessor) else None
        self.normaliser = merged.normaliser if merged else None
        self._own_preprocess = merged.own if merged else self.preprocess
        prepares = (merged.is_custom if merged else given) or redefines(
            vectorizer, "build_preprocessor"
        )
        self.is_default: bool = by_pattern and pattern in SCANNED_PATTERNS and not prepares

    def __call__(self, text: str) -> list[str]:
        if self._tokenize is None:
            return list(self._vectorizer.build_analyzer()(text))
        return list(self._tokenize(self.preprocess(text)))

    @property
    def reading(self) -> tuple[object, ...]:
        """The settings on which default tokenizers must agree to find the same words."""
        segment = self.normaliser and self.normaliser.segment
        return self._vectorizer.lowercase, self._vectorizer.strip_accents, self.pattern, segment

    def kept(self, text: str) -> list[str]:
        """The tokens that are not stop words."""
        return [token for token in self(text) if token not in self._stop_words]

    def words_in(self, texts: Iterable[str]) -> list[str]:
        """The distinct tokens of `texts`, sorted."""
        return sorted({token for text in texts for token in self(text)})

    def split_each(self, texts: Sequence[str]) -> dict[str, list[str]]:
        """The tokens of those `texts` that are not one token, spelled as it is."""
        if self.is_default and self(" ".join(texts)) == list(texts):
            return {}
        return {text: tokens for text in texts if (tokens := self(text)) != [text]}

    def keeps_apart(self, words: Sequence[str]) -> bool:
        """Whether `words`, written with spaces between them, are read as just those words."""
        runs = (words[i : i + _WORDS_AT_ONCE] for i in range(0, len(words), _WORDS_AT_ONCE))
        return all(sorted(self(" ".join(run))) == sorted(run) for run in runs)

    def tokens_of(self, words: Collection[str]) -> list[str]:
        """`words`, and how the model spells each of them that is one token."""
        return [*words, *(found[0] for found in map(self, words) if len(found) == 1)]

    def counts_terms_as_tfidf(self, words: Sequence[str]) -> bool:
        """Whether the counts of `words` give the vectoriser's TF-IDF, to double precision."""
        is_plain = type(self._vectorizer) is TfidfVectorizer and not self.forms_ngrams
        return is_plain and self._vectorizer.dtype is np.float64 and not self.ignores(words).any()

    def ignores(self, words: Sequence[str]) -> Flags:
        if not self._stop_words:
            return np.zeros(len(words), np.bool_)
        return np.fromiter(map(self._stop_words.__contains__, words), np.bool_, len(words))

    def keeps_positions(self, text: str, preprocessed: str) -> bool:
        """Whether a default tokenizer finds each word at its position in the original."""
        if len(text) != len(preprocessed):
            return False
        if text.isascii():
            return True
        is_normal = self.normaliser is None or preprocessed == self._own_preprocess(text)
        return is_normal and not self._moves_characters

    def locate(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each token that a stretch of `text` gives on its own, with the stretch's ends.

        Pairs of letters overlap, so a pair gets the empty stretch between its two: a space there
        removes that pair and no other.
        """
        if self.normaliser is None or (text.isascii() and self.normaliser.normalise(text) == text):
            yield from self._locate_plain(text, 0, len(text))
            return
        read: dict[str, list[str]] = {}
        for start, end, middle in stretches(text, self.normaliser):
            if (written := text[start:end]) not in read:
                read[written] = self(written)
            if len(tokens := read[written]) == 1:
                yield (tokens[0], start, end) if middle is None else (tokens[0], middle, middle)
            elif tokens:
                yield from self._locate_plain(text, start, end)

    def _locate_plain(self, text: str, start: int, end: int) -> Iterator[tuple[str, int, int]]:
        for match in self._candidates.finditer(text, start, end):
            if len(tokens := self(match.group())) == 1:
                yield tokens[0], *match.span(self._candidates.groups)
