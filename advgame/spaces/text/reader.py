"""Texts as occurrences of the words of a lexicon."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from advgame.core.arrays import Flags, Indices
from advgame.spaces.text.scan import Scanner
from advgame.spaces.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Occurrences:
    """The words of text i are `words[offsets[i]:offsets[i + 1]]`, in order.

    `starts` gives their positions in the texts for which `located` is true.
    """

    offsets: Indices
    words: NDArray[np.int32]
    starts: NDArray[np.int32]
    located: Flags

    def counts(self, width: int) -> Any:
        """A CSR matrix of shape (texts, width)."""
        ones = np.ones(len(self.words), np.int32)
        shape = (len(self.located), width)
        # Changing format twice sorts in linear time; sorting each row is slower.
        by_word = sparse.csr_array((ones, self.words, self.offsets), shape=shape).tocsc()
        by_word.sum_duplicates()
        return by_word.tocsr()


class Reader:
    """Finds the words of `lexicon` in texts, as `tokenizer` splits them."""

    def __init__(self, tokenizer: Tokenizer, lexicon: Sequence[str]) -> None:
        self.tokenizer = tokenizer
        self.lexicon = lexicon
        self._scanner = Scanner(lexicon, tokenizer.pattern) if tokenizer.is_default else None

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.lexicon)}

    def read(self, texts: Sequence[str]) -> Occurrences:
        if self._scanner is not None:
            prepared = list(map(self.tokenizer.preprocess, texts))
            kept = map(self.tokenizer.keeps_positions, texts, prepared)
            return Occurrences(*self._scanner.scan(prepared), np.fromiter(kept, np.bool_))
        index = self.index
        found = [[index[t] for t in self.tokenizer(text) if t in index] for text in texts]
        words = np.array([word for row in found for word in row], np.int32)
        offsets = np.cumsum([0, *map(len, found)], dtype=np.int64)
        return Occurrences(offsets, words, np.zeros_like(words), np.zeros(len(texts), np.bool_))

    def spans(self, text: str, wanted: dict[int, int]) -> dict[int, list[tuple[int, int]]]:
        """Where the first `wanted[word]` occurrences of each word lie: the slow, general way."""
        spans: dict[int, list[tuple[int, int]]] = {word: [] for word in wanted}
        missing = sum(wanted.values())
        for token, start, end in self.tokenizer.locate(text):
            word = self.index.get(token, -1)
            if word in spans and len(spans[word]) < wanted[word]:
                spans[word].append((start, end))
                if not (missing := missing - 1):
                    break
        return spans
