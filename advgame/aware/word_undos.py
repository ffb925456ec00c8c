"""A text threat's edits, run backwards."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from advgame.aware.undos import MoveIndex, move_order
from advgame.aware.word_model import WordModel
from advgame.core.arrays import Flags, Floats, Indices, one_hot, rows_of
from advgame.search.additive import WordOracle


class _Moves(NamedTuple):
    old: Indices
    written: Any
    cost: Floats
    once: Flags
    gain: Floats
    result: Indices


class WordUndos:
    """Undoing move m brings back word `old[m]` (-1 is none) and takes away row m of `written`.

    `once` marks appends of a word that must be absent. `edits_interact` if one can write
    a word that counts, or may be added, only once: their effects then do not add up.
    """

    def __init__(self, oracle: WordOracle, model: WordModel) -> None:
        edits, weight = oracle.edits, oracle.score.weight
        usable = oracle.usable[np.append(model.known, True)[edits.old[oracle.usable]]]
        old, cost = edits.old[usable], edits.cost[usable]
        written = model.only_known(edits.written[usable])
        once = (old < 0) & (~edits.repeat[usable] | model.presence)
        is_word = edits.parts.diagonal()[edits.new[usable]] > 0
        self.edits_interact = bool(
            (model.presence or once.any()) and written[~(once & is_word)].nnz
        )
        self.cheapest, self.wordiest = cost.min(initial=np.inf), written.sum(axis=1).max(initial=1)
        first = np.append(written.indices, -1)[written.indptr[:-1]]
        result = np.where(np.diff(written.indptr) > 0, first, -1).astype(np.int64)
        gain = np.append(weight, 0)[old] - written @ weight
        moves = _Moves(old, written, cost, once, gain, result)
        if self.edits_interact and model.presence:
            moves = _with_parts(moves, weight)
        order = move_order(moves.result, moves.gain)
        moves = _Moves._make(array[order] for array in moves)
        self.old, self.written, self.cost, self.once, gain, result = moves
        self.index = MoveIndex(result, gain, self.written, len(weight))
        self.only_removes = bool(len(gain) and not self.written.nnz and (self.old >= 0).all())
        self.restored = one_hot(self.old, len(weight))
        self.change = self.restored - self.written
        self.is_written = np.append(np.asarray(written.sum(axis=0)) > 0, False)
        # A row that holds a word which no edit writes has held it all along.
        rivals = np.flatnonzero(
            (self.old >= 0) & ~self.is_written[self.old] & (not self.edits_interact)
        )
        self._rivals = np.append(rivals[np.argsort(gain[rivals], kind="stable")], -1)
        self._rank = np.full(len(weight), -1)
        np.maximum.at(self._rank, self.old[self._rivals[:-1]], np.arange(len(rivals)))

    def best_unmade(self, counts: Any, presence: bool) -> Indices:
        """For each row, the move of most gain that all its origins could also make, or -1."""
        rank, best = self._rank[counts.indices], np.full(counts.shape[0], -1)
        if presence:
            rank[counts.data > 1] = -1
        np.maximum.at(best, rows_of(counts.indptr), rank)
        return np.asarray(self._rivals[best])

    def as_edits(self, moves: Indices, change: Any) -> Iterator[tuple[int, int]]:
        """(old, new) words that make one row's `change`, each in place of what its move wrote."""
        amounts = change.data.astype(int).tolist()
        due = Counter(dict(zip(change.indices.tolist(), amounts, strict=True)))
        for move in moves:
            old, written = self.old[move], self.written[[move]].indices
            if len(written) and due[written[0]] < 0 < due[old]:
                due.update({written[0]: 1, old: -1})
                yield written[0], old
        yield from ((word, -1) for word in (-due).elements())
        yield from ((-1, word) for word in due.elements())


def _with_parts(moves: _Moves, weight: Floats) -> _Moves:
    """A word may have been present before an edit wrote it, so also undo each part on its own.

    The parts are: a swap's old word coming back, and each word of a phrase leaving. All take
    the most that the edit could gain, since Lemma 5.1 speaks of the edit as a whole.
    """
    old, written, cost, once, _, result = moves
    gain = np.maximum(np.append(weight, 0)[old], 0) - written @ np.minimum(weight, 0)
    sizes = np.diff(written.indptr)
    swaps = np.flatnonzero((old >= 0) & (sizes > 0))
    in_phrase = np.flatnonzero(np.repeat(sizes > 1, sizes))
    leaving = one_hot(np.append(np.full(len(swaps), -1), written.indices[in_phrase]), len(weight))
    edit = np.concatenate([np.arange(len(old)), swaps, rows_of(written.indptr)[in_phrase]])
    return _Moves(
        np.concatenate([old, old[swaps], np.full(len(in_phrase), -1)]),
        sparse.vstack([written, leaving], format="csr"),
        np.concatenate([cost, cost[swaps], np.zeros(len(in_phrase))]),
        once[edit],
        gain[edit],
        result[edit],
    )
