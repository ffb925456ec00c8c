"""Writing word edits into texts, leaving the rest of each text as it was."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from advgame.core.arrays import Indices
from advgame.spaces.text.reader import Occurrences, Reader
from solvers.jit import kernel

MISSPELT = -2


def rewrite(
    texts: Sequence[str],
    reader: Reader,
    occurrences: Occurrences,
    row: Indices,
    old: Indices,
    new: Indices,
    respell: Callable[[int, str], str] | None = None,
) -> list[str]:
    """Edit i turns one occurrence of word `old[i]` in text `row[i]` into word `new[i]`.

    Words are indices into the reader's lexicon; -1 is none. Edits come in the order of `row`.
    Where `new[i]` is MISSPELT, the occurrence becomes `respell(i, the occurrence as written)`.
    """
    edited = list(texts)
    lexicon = reader.lexicon
    swaps = np.flatnonzero(old >= 0)
    if len(swaps):
        swaps = swaps[np.lexsort((old[swaps], row[swaps]))]
        spans = locate(texts, reader, occurrences, row[swaps], old[swaps])
        written = ["" if word < 0 else lexicon[word] for word in new[swaps].tolist()]
        if respell:
            edits, rows = swaps.tolist(), row[swaps].tolist()
            for i in np.flatnonzero(new[swaps] == MISSPELT).tolist():
                written[i] = respell(edits[i], texts[rows[i]][slice(*spans[i])])
        for text, first, last in _runs(row[swaps]):
            edited[text] = splice(texts[text], spans[first:last], written[first:last])
    appended = [lexicon[word] for word in new[old < 0].tolist()]
    for text, first, last in _runs(row[old < 0]):
        edited[text] = " ".join([edited[text], *appended[first:last]])
    return edited


def locate(
    texts: Sequence[str], reader: Reader, occurrences: Occurrences, row: Indices, old: Indices
) -> list[tuple[int, int]]:
    """For edits sorted by row and word, the ends of the earliest occurrences that they can use."""
    lexicon, olds = reader.lexicon, old.tolist()
    found = _match(occurrences.offsets, occurrences.words, row, old, len(lexicon))
    starts = occurrences.starts[found].tolist()
    spans = [(start, start + len(lexicon[word])) for start, word in zip(starts, olds, strict=True)]
    for text, first, last in _runs(row):
        if not occurrences.located[text]:
            spans[first:last] = _search(reader, texts[text], olds[first:last])
    return spans


def _runs(row: Indices) -> Iterator[tuple[int, int, int]]:
    bounds = np.flatnonzero(np.diff(row, prepend=-1, append=-1))
    return zip(row[bounds[:-1]].tolist(), bounds[:-1].tolist(), bounds[1:].tolist(), strict=True)


def _search(reader: Reader, text: str, words: list[int]) -> list[tuple[int, int]]:
    """A word that cannot be located gets (-1, -1) and stays; `predict` judges the result."""
    spans = reader.spans(text, Counter(words))
    return [spans[word].pop(0) if spans[word] else (-1, -1) for word in words]


def splice(text: str, spans: list[tuple[int, int]], written: list[str]) -> str:
    pieces, done = [], 0
    for (start, end), word in sorted(zip(spans, written, strict=True)):
        if start >= 0:
            # An empty span lies between two letters of a script without spaces.
            pieces += [text[done:start], word if start < end else f" {word} " if word else " "]
            done = end
    return "".join([*pieces, text[done:]])


@kernel
def _match(
    offsets: Indices, words: NDArray[np.int32], row: Indices, old: Indices, width: int
) -> Indices:
    """For edits sorted by row and word, the earliest occurrences that they can use."""
    found = np.zeros(len(row), np.int64)
    pending = np.full(width, -1, np.int64)
    first = 0
    while first < len(row):
        last = first
        while last < len(row) and row[last] == row[first]:
            last += 1
        for edit in range(last - 1, first - 1, -1):
            pending[old[edit]] = edit
        for occurrence in range(offsets[row[first]], offsets[row[first] + 1]):
            word = words[occurrence]
            edit = pending[word]
            if first <= edit < last and old[edit] == word:
                found[edit] = occurrence
                pending[word] = edit + 1 if edit + 1 < last else -1
        first = last
    return found
