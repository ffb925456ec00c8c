"""The cheapest word edits under a normalised score, as that of TF-IDF with a linear model."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formulations.validation import Floats, Integers, refuse_nan


class Weighting(NamedTuple):
    """A text's score is A / N, or 0 if N is.

    Over its words, A sums `weight * tf`, and N is the `power`-norm of `idf * tf`, or 1 with a
    power of 0. `tf` is a word's count, its `presence`, or if `sublinear` 1 plus its logarithm.
    """

    weight: Floats
    idf: Floats
    presence: bool
    sublinear: bool
    power: int

    def terms(self, words: Any, counts: Any) -> tuple[Floats, Floats]:
        """What words with these counts add to A, and to the sum Q of which N is the root."""
        tf = np.minimum(counts, 1) if self.presence else np.asarray(counts, np.float64)
        if self.sublinear:
            tf = np.where(tf > 0, 1 + np.log(np.maximum(tf, 1)), 0)
        return self.weight[words] * tf, (self.idf[words] * tf) ** self.power * (self.power > 0)

    def ratio(self, total: Any, size: Any) -> Floats:
        """The score of texts with these sums A and Q."""
        norm = (
            np.asarray(size, np.float64) ** (1 / self.power) if self.power else np.ones_like(total)
        )
        return np.asarray(np.divide(total, norm, out=np.zeros_like(norm), where=norm > 0))

    def scores(self, counts: Any) -> Floats:
        """The score of each row of a CSR matrix of counts."""
        row = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        sums = (
            np.bincount(row, each, counts.shape[0])
            for each in self.terms(counts.indices, counts.data)
        )
        return self.ratio(*(each.astype(np.float64) for each in sums))


class Rewrites(NamedTuple):
    """Edit e takes an occurrence of word `old[e]`, and writes `written[offsets[e]:offsets[e + 1]]`.

    With an `old` of -1 it only writes; unless it can `repeat`, once, and only a word that the
    text lacks. If `every`, it takes all occurrences for one `cost`, and no other edit takes any.
    """

    old: Integers
    cost: Floats
    repeat: NDArray[np.bool_]
    every: NDArray[np.bool_]
    offsets: Integers
    written: Integers

    def writes(self, edit: int) -> list[int]:
        return list(self.written[self.offsets[edit] : self.offsets[edit + 1]].tolist())

    def changes(self, edit: int, counts: dict[int, int]) -> dict[int, int]:
        """What making `edit` once adds to the counts of a text that began with `counts`."""
        old = int(self.old[edit])
        change = {old: -counts[old] if self.every[edit] else -1} if old >= 0 else {}
        for word in self.writes(edit):
            change[word] = change.get(word, 0) + 1
        return change


@dataclass(frozen=True, eq=False)
class NormalisedBatch:
    """For each row: the cheapest edits under its `budget` that take its score to `goal` or below.

    `counts` is a CSR matrix of shape (rows, words). A row can make at most `most_every` edits
    that take every occurrence.
    """

    weighting: Weighting
    rewrites: Rewrites
    counts: Any
    goal: Floats
    budget: Floats
    most_every: Integers

    def __post_init__(self) -> None:
        weight, idf = self.weighting[:2]
        refuse_nan(
            weight=weight, idf=idf, cost=self.rewrites.cost, goal=self.goal, budget=self.budget
        )

    def __len__(self) -> int:
        return len(self.goal)

    def words(self, row: int) -> dict[int, int]:
        """The count of each word of one row."""
        own = slice(self.counts.indptr[row], self.counts.indptr[row + 1])
        counts = self.counts.data[own].astype(np.int64)
        return dict(zip(self.counts.indices[own].tolist(), counts.tolist(), strict=True))

    def edited(self, row: int, made: dict[int, int]) -> dict[int, int]:
        """The row's counts after each edit is `made` so many times."""
        before = self.words(row)
        after = dict(before)
        for edit, times in made.items():
            for word, change in self.rewrites.changes(edit, before).items():
                after[word] = after.get(word, 0) + times * change
        return after

    def sums(self, counts: dict[int, int]) -> tuple[float, float]:
        """A and Q of a text with these counts."""
        words, amounts = (np.fromiter(each, np.int64) for each in (counts, counts.values()))
        total, size = self.weighting.terms(words, amounts)
        return float(total.sum()), float(size.sum())

    def passes(self, row: int, made: dict[int, int]) -> bool:
        return bool(self.weighting.ratio(*self.sums(self.edited(row, made))) <= self.goal[row])
