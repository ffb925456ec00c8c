"""Moves that replace or delete the words of a row, under a model that sees only their presence.

A word leaves only when all its occurrences go, and a word that two edits write counts once, so
gains do not add up. `offer` prices each word's edits optimistically, for the DP. Where the answer
does not deliver what was promised, `settle` solves the exact program.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from advgame.oracle.edits import WordEdits
from advgame.oracle.plan import Indices, Plan, ranges
from advgame.oracle.swaps import Offer
from solvers.jit import kernel


class PresenceSwaps:
    def __init__(self, edits: WordEdits, weight: NDArray[np.float64]) -> None:
        self._all, self._weight = edits, weight
        swaps = np.flatnonzero(edits.old >= 0)
        self.usable = swaps[np.lexsort((edits.cost[swaps], edits.old[swaps]))]
        self._starts = edits.by_word(self.usable)
        self._choices = np.diff(self._starts)
        self._written = edits.written[self.usable]
        self._helps = -(edits.written @ np.minimum(weight, 0))
        self._is_plain = edits.parts.diagonal()[edits.new] > 0
        self.interact = bool(self._written.nnz or not self._is_plain[edits.old < 0].all())

    def offer(self, counts: Any, budget: NDArray[np.float64]) -> Offer:
        stock = counts.data.astype(np.int64) if len(self.usable) else counts.indices
        room = int(np.minimum(stock, self._choices[counts.indices]).sum()) + len(stock)
        if not len(self.usable):
            none = np.empty(0, np.int64)
            offsets = np.zeros(len(counts.indptr), np.int64)
            return Offer(offsets, none, np.empty(0), np.empty(0), none, none, none, none)
        written = self._written
        offsets, moves, prices, order = _offer(
            *(np.asarray(a, np.int64) for a in (counts.indptr, counts.indices, stock)),
            *(np.asarray(a, np.int64) for a in (self._starts, written.indptr, written.indices)),
            self._all.cost[self.usable],
            self._weight,
            room,
        )
        feature, first, distinct, total = moves.T
        cost, gain = prices.T
        return Offer(offsets, feature, cost, gain, self.usable[order], first, distinct, total)

    def settle(self, counts: Any, gap: float, budget: float) -> Plan:
        """The exact answer for the one row of `counts`."""
        from formulations.presence import Edit, presence_program
        from solvers import solve_program

        stock = dict(zip(counts.indices.tolist(), counts.data.astype(int).tolist(), strict=True))
        swaps = self.usable[ranges(self._starts[counts.indices], self._choices[counts.indices])]
        numbers = np.append(swaps, self._appendable(counts.indices, swaps, gap, budget))
        written = self._all.written[numbers]
        words = np.split(written.indices, written.indptr[1:-1])
        edits = [
            Edit(None if old < 0 else int(old), tuple(new.tolist()), float(cost))
            for old, new, cost in zip(
                self._all.old[numbers], words, self._all.cost[numbers], strict=False
            )
        ]
        program, made = presence_program(stock, edits, self._weight, gap, budget)
        solution = solve_program(program, canonical=False)
        chosen = np.array([made[move] for move in solution.chosen if move in made], int)
        place, times = chosen.reshape(-1, 2).T
        return Plan.of(solution, np.zeros_like(place), numbers[place], times)

    def _appendable(self, present: Indices, swaps: Indices, gap: float, budget: float) -> Indices:
        """The appended words that an optimum may need."""
        edits = self._all
        appends = np.flatnonzero((edits.old < 0) & (self._helps > 0) & ~np.isin(edits.new, present))
        if not len(appends):
            return appends
        phrases = appends[~self._is_plain[appends]]
        entangled = np.union1d(edits.written[np.append(swaps, phrases)].indices, present)
        is_alone = self._is_plain[appends] & ~np.isin(edits.new[appends], entangled)
        # Among words that no other edit touches, those of one cost are taken best first.
        alone = pd.DataFrame({"edit": appends[is_alone]})
        alone = alone.assign(cost=edits.cost[alone.edit], gain=self._helps[alone.edit])
        alone = alone.assign(word=edits.new[alone.edit]).sort_values(["cost", "edit"])
        alone = alone.drop_duplicates("word").sort_values("gain", ascending=False, kind="stable")
        before = alone.groupby("cost")["gain"].cumsum() - alone.gain
        needed = before < gap + np.abs(self._weight[entangled]).sum()
        affordable = alone.groupby("cost").cumcount() * alone.cost < budget
        return np.append(appends[~is_alone], alone.edit[needed & affordable])


@kernel
def _offer(
    row_starts: Indices,
    words: Indices,
    stock: Indices,
    edit_starts: Indices,
    written_starts: Indices,
    written: Indices,
    cost: NDArray[np.float64],
    weight: NDArray[np.float64],
    room: int,
) -> tuple[Indices, Indices, NDArray[np.float64], Indices]:
    """Each word is a feature. Its moves spend some occurrences on its best edits, or all."""
    offsets = np.zeros(len(row_starts), np.int64)
    moves, prices = np.empty((room, 4), np.int64), np.empty((room, 2))
    order = np.empty(room, np.int64)
    present, writers = np.zeros(len(weight), np.bool_), np.zeros(len(weight), np.int64)
    credit = np.empty(len(cost))
    made = ranked = 0
    for row in range(len(row_starts) - 1):
        here = words[row_starts[row] : row_starts[row + 1]]
        for word in here:
            present[word] = True
            for k in range(
                written_starts[edit_starts[word]], written_starts[edit_starts[word + 1]]
            ):
                writers[written[k]] += 1
        for entry in range(row_starts[row], row_starts[row + 1]):
            word, count = words[entry], stock[entry]
            low, high = edit_starts[word], edit_starts[word + 1]
            for edit in range(low, high):
                credit[edit] = 0.0
                for k in range(written_starts[edit], written_starts[edit + 1]):
                    new = written[k]
                    if not present[new]:  # a harmful word is paid for once, by all who write it
                        credit[edit] -= weight[new] / (writers[new] if weight[new] > 0 else 1)
            first, gain = ranked, 0.0
            while ranked - first < min(count, high - low):
                best = low + np.argmax(credit[low:high])
                if ranked > first and credit[best] <= 0:
                    break
                order[ranked] = best
                ranked += 1
                gain += credit[best]
                credit[best] = -np.inf
                if gain > 0 and ranked - first < count:
                    moves[made] = entry, first, ranked - first, ranked - first
                    prices[made] = (ranked - first) * cost[low], gain
                    made += 1
            if weight[word] > 0 or not writers[word]:  # or else another edit may bring it back
                gain += weight[word]
            if gain > 0 and high > low:
                moves[made] = entry, first, ranked - first, count
                prices[made] = count * cost[low], gain
                made += 1
        for word in here:
            present[word] = False
            for k in range(
                written_starts[edit_starts[word]], written_starts[edit_starts[word + 1]]
            ):
                writers[written[k]] = 0
        offsets[row + 1] = made
    return offsets, moves[:made], prices[:made], order[:ranked]
