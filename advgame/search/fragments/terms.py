"""The columns that words feed, and how each spelling changes them."""

from collections.abc import Collection
from functools import cached_property
from typing import NamedTuple

import numpy as np

from advgame.core.arrays import Flags, Floats, Indices
from advgame.normalising.fragments import (
    HEADING,
    LEVELS,
    UNKNOWN,
    FragmentVectorizer,
    is_word,
    terms_of,
)
from advgame.spaces.text.tokenizer import Tokenizer
from advgame.threats.misspelling import spellings


class Changes(NamedTuple):
    """Option `option[i]` adds `sign[i]` to the number of words that feed `column[i]`.

    For each option, `number` is its place in `spellings`, and `unknown` what it adds to the
    number of unknown words.
    """

    option: Indices
    column: Indices
    sign: Indices
    number: Indices
    unknown: Indices


class Terms:
    """What a vectoriser makes of words, whatever the weights."""

    def __init__(self, vectorizer: FragmentVectorizer) -> None:
        self.vectorizer, self.tokenizer = vectorizer, Tokenizer(vectorizer)
        self.names: list[str] = vectorizer.get_feature_names_out().tolist()
        self._changes: dict[tuple[str, str, bool], Changes] = {}

    @cached_property
    def is_word(self) -> Flags:
        return np.array(list(map(is_word, self.names)))

    @cached_property
    def words(self) -> list[str]:
        return list(filter(is_word, self.names))

    def columns(self, words: Collection[str], in_heading: bool) -> set[int]:
        known = self.vectorizer.vocabulary_
        terms = [term for word in words for term in terms_of(word)]
        terms += [HEADING + word for word in words if in_heading]
        return {known[term] for term in terms if term in known}

    def unknown_scores(self, weight: Floats) -> Floats:
        """The score of 0, 1, 2, ... unknown words, up to the last level."""
        known, steps = self.vectorizer.vocabulary_, np.zeros(LEVELS[-1] + 1)
        for level in LEVELS:
            if (term := f"{UNKNOWN}{level}") in known:
                steps[level] = weight[known[term]]
        return np.cumsum(steps)

    def misspelling(self, word: str, written: str, in_heading: bool) -> Changes:
        """An option for each different reading of the spellings of `word`, as it is `written`."""
        if (key := (word, written, in_heading)) not in self._changes:
            readings: dict[tuple[str, ...], int] = {}
            for number, spelling in enumerate(spellings(written)):
                readings.setdefault(tuple(self.tokenizer(spelling)), number)
            self._changes[key] = self.changes((word,), readings, in_heading)
        return self._changes[key]

    def changes(
        self, old: tuple[str, ...], readings: dict[tuple[str, ...], int], in_heading: bool
    ) -> Changes:
        """For writing each of `readings`, which map to their numbers, in place of `old`."""
        before, is_unknown = self.columns(old, in_heading), self.vectorizer.is_unknown
        cells = [
            (option, column, -1 if column in before else 1)
            for option, words in enumerate(readings)
            for column in before ^ self.columns(words, in_heading)
        ]
        unknown = [sum(map(is_unknown, words)) for words in readings]
        option, column, sign = np.array(cells, np.int64).reshape(-1, 3).T
        more = np.array(unknown, np.int64) - sum(map(is_unknown, old))
        return Changes(option, column, sign, np.array([*readings.values()], np.int64), more)


def join(parts: list[Changes]) -> tuple[Changes, Indices]:
    """All the options, numbered through, and the part that each comes from."""
    sizes = [len(part.number) for part in parts]
    none = np.empty(0, np.int64)
    option, *rest = (np.concatenate([none, *(part[at] for part in parts)]) for at in range(5))
    first = np.cumsum([0, *sizes])[:-1]
    option += np.repeat(first, [len(part.option) for part in parts])
    return Changes(option, *rest), np.repeat(np.arange(len(parts)), sizes)
