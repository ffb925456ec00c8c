"""The search among each row's combinations of undos, likeliest first, in waves of queries."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from advgame.aware.replay import Log, Start, next_wave
from advgame.aware.undos import REWARD_SLACK, Undos, salt
from advgame.core.arrays import Flags, Floats, Indices, ranges, rows_of


class Verdicts(NamedTuple):
    """The part of `Answers` that guides a search. Candidate i relied on `sizes[i]` features."""

    extendable: Flags
    sizes: Indices
    relied_on: Indices

    @classmethod
    def join(cls, parts: "list[Verdicts]") -> "Verdicts":
        none = cls(np.empty(0, np.bool_), np.empty(0, np.int64), np.empty(0, np.int64))
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))

    def take(self, which: Indices) -> "Verdicts":
        sizes = self.sizes[which]
        relied_on = self.relied_on[ranges(np.cumsum(self.sizes)[which] - sizes, sizes)]
        return Verdicts(self.extendable[which], sizes, relied_on)


class Search:
    """Grows combinations one undo at a time, from the verdicts on `undos` taken `alone`.

    `undos` come by row and falling ratio. Row m of the CSR matrix `changes` marks the features that
    undoing move m takes away. `reward` has an entry for every row.
    """

    def __init__(self, undos: Undos, alone: Verdicts, changes: Any, reward: Floats) -> None:
        self._n_moves, width = changes.shape
        changed = changes[undos.move]
        changer = rows_of(changed.indptr)
        key = undos.row[changer] * width + changed.indices
        kept = _worth_combining(alone, undos.row * width, changer, key)
        key, changer = key[kept[changer]], (np.cumsum(kept) - 1)[changer[kept[changer]]]
        undos, by_key = undos.take(kept), np.argsort(key, kind="stable")
        self._move, self._reward = undos.move, reward
        self._start = Start(
            np.searchsorted(undos.row, np.arange(len(reward) + 1)),
            undos.group.astype(np.int64),
            undos.cost,
            undos.most,
            undos.log_ratio,
            np.logaddexp(0, undos.log_series()),
            salt(len(undos.row)),
            width,
            key[by_key],
            changer[by_key],
        )
        self._asked, self._verdicts = undos.row, alone.take(np.flatnonzero(kept))
        self._waves = 0

    def propose(self, rows: Indices, allowed: Indices) -> tuple[Floats, Indices, Any]:
        """The next wave for `rows`, which may ask `allowed` more queries.

        Returns a bound on the log ratio of each row's origins that were not yet asked about;
        and each candidate's row and its moves, as a CSR matrix.
        """
        order, verdicts = np.argsort(self._asked, kind="stable"), self._verdicts
        firsts = np.searchsorted(self._asked[order], np.arange(len(self._reward) + 1))
        offsets = np.append(0, np.cumsum(verdicts.sizes))
        log = Log(firsts, order, verdicts.extendable, offsets, verdicts.relied_on)
        budget = self._reward[rows] * REWARD_SLACK
        unexplored, row, ends, undo = next_wave(
            self._start, log, self._waves, rows, allowed, budget
        )
        self._waves += 1
        undone = np.ones_like(undo), self._move[undo], ends
        return unexplored, row, sparse.csr_array(undone, (len(row), self._n_moves))

    def learn(self, row: Indices, verdicts: Verdicts) -> None:
        """The verdicts on a wave. A row that is left out cannot be searched further."""
        self._asked = np.append(self._asked, row)
        self._verdicts = Verdicts.join([self._verdicts, verdicts])


def _worth_combining(alone: Verdicts, first_key: Indices, changer: Indices, key: Indices) -> Flags:
    """Corollary 5.3's GV, with the rejected undos that another could rescue.

    Undo `changer[i]` takes away `key[i]`, which numbers a feature of a row from its `first_key`.
    """
    reliant = np.repeat(np.arange(len(alone.sizes)), alone.sizes)
    needed, kept = first_key[reliant] + alone.relied_on, np.ones_like(alone.extendable)
    while True:
        still = alone.extendable.copy()
        still[reliant[np.isin(needed, key[kept[changer]])]] = True
        if np.array_equal(still, kept):
            return kept
        kept = still
