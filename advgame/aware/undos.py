"""Edits run backwards: what the search for origins needs to know of any form of instance."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from advgame.core.arrays import Flags, Floats, Indices, ranges, rows_of

# Sums of decimal costs carry rounding error, so the oracle decides what is this near the reward.
REWARD_SLACK = 1 + 1e-9
FIRST_SEARCH_WAVE, LARGEST_WAVE = 4, 256


def count_moves(moves: Indices, sizes: Iterable[int], width: int) -> sparse.csr_array:
    """A row for each candidate, which undoes the next of `sizes` among `moves`."""
    offsets = np.cumsum([0, *sizes])
    return sparse.csr_array((np.ones_like(moves), moves, offsets), (len(offsets) - 1, width))


class Effort(NamedTuple):
    """Work on a row ends once `settled(score, lower, upper)`, or after `max_queries`.

    Without `combine` only single undos are tried, which gives Theorem 5.4's two bounds.
    The `top` origins of each row are kept. If only a decision is asked for, `enough(score)` is
    the log mass above which a row is flagged.
    """

    settled: Callable[[Floats, Floats, Floats], Flags]
    max_queries: int
    combine: bool
    top: int
    enough: Callable[[Floats], Floats] | None


class Tally(NamedTuple):
    """Per row: the log mass found and that of all origins, the work, and if the cap applies."""

    lower: Floats
    upper: Floats
    origins: Indices
    queries: Indices
    unfinished: Flags


class Undos(NamedTuple):
    """Row `row[i]` may be the result of move `move[i]`, made up to `most[i]` times.

    Undoing it once multiplies P(x | malicious) by at most `exp(log_ratio[i])`. An origin undoes
    at most one move of each `group`.
    """

    row: Indices
    move: Indices
    group: Indices
    cost: Floats
    most: Floats
    log_ratio: Floats

    def take(self, which: Any) -> "Undos":
        return Undos(*(array[which] for array in self))

    def log_series(self) -> Floats:
        """The log of the ratio's powers from 1 to `most`, summed."""
        rate = np.maximum(np.abs(self.log_ratio), 1e-12)
        largest = self.log_ratio * np.where(self.log_ratio > 0, self.most, 1)
        return np.asarray(largest + np.log(np.expm1(-rate * self.most) / np.expm1(-rate)))


class Answers(NamedTuple):
    """The oracle's word on each candidate origin.

    `log_ratio` is log P(candidate | malicious) / P(row | malicious), or -inf if the adversary
    would not turn the candidate into the row. Equal candidates have equal `fingerprint`s.

    Undoing more cannot turn a rejected candidate into an origin (Theorem 5.2), with two
    exceptions: if it is `inconclusive`, or if a further undo changes one of the features
    that the adversary edited instead, which `relied_on` counts for each and then lists.
    """

    log_ratio: Floats
    fingerprint: Indices
    inconclusive: Flags
    relied_on: tuple[Indices, Indices]

    @property
    def extendable(self) -> Flags:
        """Whether any further undo may give an origin."""
        return np.asarray(self.inconclusive | (self.log_ratio > -np.inf))


class Observed(Protocol):
    """Rows to classify, as the plain model sees them. `size` is the work of editing each."""

    score: Floats
    rounding_error: Floats
    reward: Floats
    size: Indices

    @property
    def moves(self) -> "MoveIndex": ...

    @property
    def features(self) -> Any:
        """A CSR matrix that marks what each row holds, in the terms of `moves.result`."""

    def can_evade(self, rows: Indices) -> Flags:
        """Whether the adversary would camouflage each of these flagged rows."""

    def log_ceiling(self, shortfall: Floats) -> Floats:
        """A bound on each row's mass that takes no listing of undos, or inf."""

    def tally(self, rows: Indices, enough: Floats, effort: Effort) -> Tally | None:
        """What the search would find in these passed rows, if that takes no oracle."""

    def undos(self, row: Indices, move: Indices) -> Undos: ...

    def ask(self, row: Indices, undone: Any) -> Answers:
        """Candidate i is `row[i]` less the moves that row i of the CSR matrix `undone` counts."""

    def restore(self, row: Indices, undone: Any) -> Any:
        """The same candidates, in the form that the rows were given."""


class MoveIndex:
    """The adversary's moves, sorted by the feature they result in and then by falling gain.

    `result` is -1 for a move that leaves no trace. Row m of the CSR matrix `changes` marks
    the features that undoing move m takes away, in the terms of `Answers.relied_on`.
    """

    def __init__(self, result: Indices, gain: Floats, changes: Any, n_features: int) -> None:
        self.result, self.gain, self.changes = result, gain, changes
        self._starts = starts = np.searchsorted(result, np.arange(-1, n_features + 1))
        self._best = np.where(np.diff(starts) > 0, np.append(gain, 0)[starts[:-1]], -np.inf)
        self._keys = _pairs(result, -gain)

    def __len__(self) -> int:
        return len(self.gain)

    def count(self, features: Any, score: Floats) -> Indices:
        """How many moves `suspected` finds for each row."""
        row, _, lengths = self._spans(features, score)
        return np.bincount(row, lengths, len(score)).astype(np.int64)

    def suspected(self, features: Any, score: Floats) -> tuple[Indices, Indices]:
        """The (row, move) pairs of Lemma 5.1 (FV): undoing the move alone flags the row."""
        row, first, lengths = self._spans(features, score)
        return np.repeat(row, lengths), ranges(first, lengths)

    def _spans(self, features: Any, score: Floats) -> tuple[Indices, Indices, Indices]:
        row, traceless = rows_of(features.indptr), np.flatnonzero(self._best[0] > -score)
        entry = np.flatnonzero(self._best[1:].take(features.indices) > (-score).take(row))
        row = np.append(traceless, row[entry])
        result = np.append(np.full(len(traceless), -1), features.indices[entry])
        # Complex numbers sort by their real part first, so one search serves every feature.
        ends = np.searchsorted(self._keys, _pairs(result, score[row]))
        return row, self._starts[result + 1], ends - self._starts[result + 1]


def move_order(result: Indices, gain: Floats) -> Indices:
    """The order in which `MoveIndex` keeps moves."""
    return np.lexsort((-gain, result))


def gap_of(score: Floats, rounding_error: Floats) -> Floats:
    """What the adversary sets out to gain, less the rounding error; 0 if the row passes."""
    return np.where(score > 0, np.maximum(score - rounding_error, rounding_error * 1e-3), 0)


def salt(size: int) -> Indices:
    """A fixed random number for each feature, to fingerprint instances with."""
    return np.random.default_rng(0).integers(2**63, size=size)


def _pairs(first: Indices, second: Floats) -> NDArray[np.complex128]:
    return np.column_stack([first, second]).view(np.complex128).ravel()
