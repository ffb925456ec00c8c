"""scikit-learn's default tokenisation, compiled.

An attack has to tokenise each text and then pay for the model's own `predict` as well, so its
speed depends on this being several times faster than the regular expression.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from advgame.core.arrays import Flags, Indices
from advgame.normalising.scripts import WORD_CHARACTER, WORD_PATTERN
from solvers.jit import kernel

DEFAULT_PATTERN = r"(?u)\b\w\w+\b"
SCANNED_PATTERNS = (DEFAULT_PATTERN, WORD_PATTERN)

type Codes = NDArray[np.uint32]


class Scanner:
    """Finds `words` among the runs of two or more word characters in texts."""

    def __init__(self, words: Sequence[str], pattern: str = DEFAULT_PATTERN) -> None:
        self._pattern = pattern
        self._codes, self._bounds = _encode(words)
        self._slots = _hash_words(self._codes, self._bounds)

    def scan(self, texts: Sequence[str]) -> tuple[Indices, NDArray[np.int32], NDArray[np.int32]]:
        """Each text's offset among the words found, each word's index, and where it starts."""
        codes, bounds = _encode(texts)
        is_word = _word_characters(self._pattern)
        return _scan(codes, bounds, is_word, self._codes, self._bounds, self._slots)


def _encode(texts: Sequence[str]) -> tuple[Codes, Indices]:
    joined = "".join(texts).encode("utf-32-le", "surrogatepass")
    bounds = np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)), out=bounds[1:])
    return np.frombuffer(joined, np.uint32).copy(), bounds


@cache
def _word_characters(pattern: str) -> Flags:
    """By code point, what `pattern` takes for part of a word."""
    table = np.strings.isalnum(np.arange(0x110000, dtype=np.uint32).view("U1"))
    table[ord("_")] = True
    if pattern == WORD_PATTERN:
        table[:0x10000] = [bool(WORD_CHARACTER.match(chr(code))) for code in range(0x10000)]
    return table


@kernel
def _first_slot(codes: Codes, start: int, end: int, size: int) -> int:
    digest = np.uint64(0)
    for position in range(start, end):
        digest = (digest + np.uint64(codes[position])) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64(digest >> np.uint64(32)) & (size - 1)  # type: ignore[return-value]


@kernel
def _hash_words(codes: Codes, bounds: Indices) -> NDArray[np.int32]:
    size = 2
    while size < 3 * len(bounds):
        size *= 2
    slots = np.full(size, -1, np.int32)
    for word in range(len(bounds) - 1):
        slot = _first_slot(codes, bounds[word], bounds[word + 1], size)
        while slots[slot] >= 0:
            slot = (slot + 1) & (size - 1)
        slots[slot] = word
    return slots


@kernel
def _scan(
    codes: Codes,
    bounds: Indices,
    is_word: Flags,
    word_codes: Codes,
    word_bounds: Indices,
    slots: NDArray[np.int32],
) -> tuple[Indices, NDArray[np.int32], NDArray[np.int32]]:
    offsets = np.zeros(len(bounds), np.int64)
    words = np.empty(len(codes) // 2 + 1, np.int32)
    starts = np.empty_like(words)
    found = 0
    for text in range(len(bounds) - 1):
        start, stop = bounds[text], bounds[text + 1]
        while start < stop:
            end = start
            while end < stop and is_word[codes[end]]:
                end += 1
            length = end - start
            slot = _first_slot(codes, start, end, len(slots))
            while length > 1 and slots[slot] >= 0:
                word = slots[slot]
                first, same = word_bounds[word], 0
                if word_bounds[word + 1] - first == length:
                    while same < length and word_codes[first + same] == codes[start + same]:
                        same += 1
                if same == length:
                    words[found], starts[found] = word, start - bounds[text]
                    found += 1
                    break
                slot = (slot + 1) & (len(slots) - 1)
            start = end + 1
        offsets[text + 1] = found
    return offsets, words[:found], starts[:found]
