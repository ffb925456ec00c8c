"""The search among each row's combinations of undos, likeliest first, in waves of queries."""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from advgame.aware.row_search import Node, RowSearch, UndoLists, Verdict
from advgame.aware.undos import FIRST_SEARCH_WAVE, LARGEST_WAVE, REWARD_SLACK, Undos, count_moves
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

    def listed(self, first_key: Indices) -> list[Verdict]:
        """Each candidate's verdict, with its features numbered from its `first_key`."""
        keys, ends = (
            (np.repeat(first_key, self.sizes) + self.relied_on).tolist(),
            self.sizes.cumsum(),
        )
        spans = zip(self.extendable.tolist(), self.sizes.tolist(), ends.tolist(), strict=True)
        return [None if extendable else keys[end - size : end] for extendable, size, end in spans]


class Search:
    """The searches of `rows`, which start from the verdicts on their `undos` taken `alone`.

    `undos` come by row and falling ratio. Row m of the CSR matrix `changes` marks the features that
    undoing move m takes away. `reward` has an entry for each of `rows`.
    """

    def __init__(
        self, rows: Indices, reward: Floats, undos: Undos, alone: Verdicts, changes: Any
    ) -> None:
        self._n_moves, self._width = changes.shape
        changed, first_key = changes[undos.move], undos.row * self._width
        changer = rows_of(changed.indptr)
        key = first_key[changer] + changed.indices
        kept = _worth_combining(alone, first_key, changer, key)
        key, changer = key[kept[changer]], (np.cumsum(kept) - 1)[changer[kept[changer]]]
        changers: dict[int, list[int]] = {}
        for feature, undo in zip(key.tolist(), changer.tolist(), strict=True):
            changers.setdefault(feature, []).append(undo)
        undos = undos.take(kept)
        lists = UndoLists(
            undos.group.tolist(),
            undos.cost.tolist(),
            undos.most.tolist(),
            undos.log_ratio.tolist(),
            np.logaddexp(0, undos.log_series()).tolist(),
            alone.take(np.flatnonzero(kept)).listed(first_key[kept]),
            changers,
        )
        spans = map(range, *np.searchsorted(undos.row, [rows, rows + 1]).tolist())
        self._searches = {
            row: RowSearch(lists, span, each * REWARD_SLACK)
            for row, span, each in zip(rows.tolist(), spans, reward.tolist(), strict=True)
        }
        self._move, self._wave = undos.move, FIRST_SEARCH_WAVE
        self._proposed: list[tuple[int, Node]] = []

    def log_unexplored(self, rows: Indices) -> Floats:
        """An upper bound on the log ratio of each row's origins that are not yet proposed."""
        bounds = [[-np.inf, *self._searches[row].unexplored()] for row in rows.tolist()]
        firsts = np.cumsum([0, *map(len, bounds)])[:-1]
        return np.asarray(np.logaddexp.reduceat(list(chain(*bounds)), firsts))

    def propose(self, rows: Indices, allowed: Indices) -> tuple[Indices, Any]:
        """The next wave's candidates, at most `allowed` a row: their rows, and a CSR of moves."""
        self._proposed = [
            (row, node)
            for row, most in zip(rows.tolist(), allowed.tolist(), strict=True)
            for node in self._searches[row].propose(min(self._wave, most))
        ]
        self._wave = min(2 * self._wave, LARGEST_WAVE)
        undone = [node[0] for _, node in self._proposed]
        moves = self._move[np.fromiter(chain(*undone), np.int64)]
        row = np.array([row for row, _ in self._proposed], np.int64)
        return row, count_moves(moves, map(len, undone), self._n_moves)

    def learn(self, row: Indices, verdicts: Verdicts) -> None:
        """The verdicts on the wave that was last proposed, for its rows."""
        listed = verdicts.listed(row * self._width)
        for (number, node), verdict in zip(self._proposed, listed, strict=True):
            self._searches[number].learn(node, verdict)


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
