"""Moves that replace or delete the words of a row, under a model that counts words."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from advgame.core.arrays import Floats, Indices, ranges
from advgame.spaces.edits import WordEdits
from solvers.dominance import frontier


@dataclass(frozen=True)
class Offer:
    """Each row's own moves: those of row r are `offsets[r]:offsets[r + 1]`.

    Move m makes each of the `distinct[m]` edits from `edits[first[m]]` on, and the first of them
    again until it has made `total[m]`.
    """

    offsets: Indices
    feature: Indices
    cost: Floats
    gain: Floats
    edits: Indices
    first: Indices
    distinct: Indices
    total: Indices

    def expand(self, moves: Indices) -> tuple[Indices, Indices, Indices]:
        """For each edit of `moves`: its place in `moves`, its number and how often it is made."""
        distinct = self.distinct[moves]
        times = np.ones(distinct.sum(), np.int64)
        times[np.cumsum(distinct) - distinct] += self.total[moves] - distinct
        edit = self.edits[ranges(self.first[moves], distinct)]
        return np.repeat(np.arange(len(moves)), distinct), edit, times


class CountSwaps:
    """Each occurrence of a word is a feature, whose moves are the word's undominated edits."""

    def __init__(self, edits: WordEdits, weight: Floats) -> None:
        gain = -(edits.changes @ weight)
        useful = np.flatnonzero((edits.old >= 0) & ~edits.every & (gain > 0))
        self.usable = useful[frontier(edits.old[useful], edits.cost[useful], gain[useful])]
        self._cost, self._gain = edits.cost[self.usable], gain[self.usable]
        self._starts = edits.by_word(self.usable)
        self._choices = np.diff(self._starts)

    def offer(self, counts: Any, budget: Floats, tweaks: object = ()) -> Offer:
        entries = np.flatnonzero(self._choices[counts.indices])
        affordable = np.ceil(budget.max(initial=0) / self._cost.min(initial=np.finfo(float).max))
        copies = np.minimum(counts.data[entries], affordable).astype(np.int64)
        occurrence = np.repeat(entries, copies)
        word = counts.indices[occurrence]
        choices = self._choices[word]
        move = ranges(self._starts[word], choices)
        offsets = np.append(0, np.cumsum(choices))[np.searchsorted(occurrence, counts.indptr)]
        feature = np.repeat(np.arange(len(word)), choices)
        one = np.broadcast_to(np.int64(1), move.shape)
        return Offer(
            offsets, feature, self._cost[move], self._gain[move], self.usable, move, one, one
        )
