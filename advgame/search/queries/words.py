"""The word edits that are open to a row."""

from collections.abc import Iterator

import numpy as np

from advgame.core.arrays import Indices
from advgame.search.queries.menu import Menu, Move, Moves
from advgame.spaces.words import WordBatch


class WordMenu(Menu):
    """The edits among `known` that `row` can make. Each is a feature of its own."""

    def __init__(self, batch: WordBatch, row: int, known: Indices, floor: float) -> None:
        self.edits = edits = batch.edits
        counts = batch.counts[[row]]
        self.counts = dict(zip(counts.indices.tolist(), counts.data.tolist(), strict=True))
        held, present = (np.isin(side[known], counts.indices) for side in (edits.old, edits.new))
        adds = edits.old[known] < 0
        barred = adds & present & ~edits.repeat[known]
        self.feature = known[held | (adds & ~barred)]
        self.cost = edits.cost[self.feature]
        self.size = np.broadcast_to(1.0, len(self.feature))
        self.can_repeat = bool(edits.repeat[self.feature].any() or held.any())
        self.most_misspelt = int(batch.most_misspelt[row]) if edits.every.any() else 0
        # A word that was replaced could be added again, which is not listed.
        swaps = known[held & (edits.new[known] >= 0)]
        again = sum(edits.cost[some].min(initial=np.inf) for some in (swaps, known[barred]))
        self.floor = min(floor, again)

    def __getitem__(self, option: int) -> Move:
        edit = int(self.feature[option])
        return Move(edit, float(self.cost[option]), edit)

    def listed(self, under: float) -> Iterator[Move]:
        options = np.flatnonzero(self.cost < under)
        return map(self.__getitem__, options[np.argsort(self.cost[options], kind="stable")])

    def fits(self, moves: Moves, move: Move) -> bool:
        old, new, every = self.edits.old, self.edits.new, self.edits.every
        if (word := old[move.edit]) >= 0:
            taken = [made.edit for made in moves if old[made.edit] == word]
            if not every[move.edit]:
                return len(taken) < self.counts[word] and not (taken and every[taken[0]])
            return not taken and sum(every[made.edit] for made in moves) < self.most_misspelt
        word = new[move.edit]
        return bool(self.edits.repeat[move.edit]) or not any(
            new[made.edit] == word and old[made.edit] < 0 for made in moves
        )
