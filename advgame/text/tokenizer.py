"""A vectoriser's idea of a word."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from advgame.text.scan import DEFAULT_PATTERN


class Tokenizer:
    """Splits texts as `vectorizer` does before it drops stop words and forms n-grams."""

    def __init__(self, vectorizer: Any) -> None:
        self.preprocess: Callable[[str], str] = vectorizer.build_preprocessor()
        self._tokenize = vectorizer.build_tokenizer() if vectorizer.analyzer == "word" else None
        self._analyze = vectorizer.analyzer
        self._stop_words = (self._tokenize and vectorizer.get_stop_words()) or frozenset()
        self._moves_characters = bool(vectorizer.strip_accents)
        by_pattern = self._tokenize is not None and vectorizer.tokenizer is None
        pattern = vectorizer.token_pattern if by_pattern else r"\w+"
        self._candidates = re.compile(pattern, re.IGNORECASE if vectorizer.lowercase else 0)
        self.is_default: bool = (
            by_pattern and pattern == DEFAULT_PATTERN and vectorizer.preprocessor is None
        )

    def __call__(self, text: str) -> list[str]:
        if self._tokenize is None:
            return list(self._analyze(text))
        return list(self._tokenize(self.preprocess(text)))

    def split_each(self, texts: Sequence[str]) -> dict[str, list[str]]:
        """The tokens of those `texts` that are not one token, spelled as it is."""
        if self.is_default and self(" ".join(texts)) == list(texts):
            return {}
        return {text: tokens for text in texts if (tokens := self(text)) != [text]}

    def ignores(self, words: Sequence[str]) -> NDArray[np.bool_]:
        if not self._stop_words:
            return np.zeros(len(words), np.bool_)
        return np.fromiter(map(self._stop_words.__contains__, words), np.bool_, len(words))

    def keeps_positions(self, text: str, preprocessed: str) -> bool:
        """Whether a default tokenizer finds each word at its position in the original."""
        return len(text) == len(preprocessed) and (text.isascii() or not self._moves_characters)

    def locate(self, text: str) -> Iterator[tuple[str, int, int]]:
        """Each token that a stretch of `text` gives on its own, with the stretch's ends."""
        for match in self._candidates.finditer(text):
            if len(tokens := self(match.group())) == 1:
                yield tokens[0], *match.span(self._candidates.groups)
