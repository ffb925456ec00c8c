"""Moves that replace or delete the words of a row, under a model that sees only their presence.

A word leaves only when all its occurrences go, and a word that two edits write counts once, so
gains do not add up. Each word's edits are priced on their own and optimistically: a relaxation.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from advgame.core.arrays import Floats, Indices
from advgame.search.additive.swaps import Offer
from advgame.spaces.edits import WordEdits
from solvers.jit import kernel

ANY = GONE = -2


class Tweak(NamedTuple):
    """Sets the gain of writing `new` in place of `old` (or of ANY word), or of `old` being GONE."""

    old: int
    new: int
    gain: float


type Tweaks = Sequence[Sequence[Tweak]]


class PresenceSwaps:
    def __init__(self, edits: WordEdits, weight: Floats) -> None:
        swaps = np.flatnonzero((edits.old >= 0) & ~edits.every)
        self.usable = swaps[np.lexsort((edits.cost[swaps], edits.old[swaps]))]
        self._cost, self._weight = edits.cost[self.usable], weight
        self._starts = edits.by_word(self.usable)
        self._choices = np.diff(self._starts)
        written = edits.written[self.usable]
        self._written = written.indptr.astype(np.int64), written.indices.astype(np.int64)
        self.interact = bool(written.nnz or edits.writes_phrase.any())

    def offer(self, counts: Any, budget: Floats, tweaks: Tweaks = ()) -> Offer:
        """`tweaks` has a list for each row, in which later tweaks override earlier ones."""
        if not len(self.usable):
            none, offsets = np.empty(0, np.int64), np.zeros(len(counts.indptr), np.int64)
            return Offer(offsets, none, np.empty(0), np.empty(0), none, none, none, none)
        occurrences = counts.data.astype(np.int64)
        sizes = [len(row) for row in tweaks] or np.zeros(counts.shape[0], np.int64)
        offsets, moves, prices, order = _offer(
            counts.indptr.astype(np.int64),
            counts.indices.astype(np.int64),
            occurrences,
            self._starts,
            *self._written,
            self._cost,
            self._weight,
            np.append(0, np.cumsum(sizes)),
            np.array(list(chain.from_iterable(tweaks)), np.float64).reshape(-1, 3),
            int(np.minimum(occurrences, self._choices[counts.indices]).sum()) + len(occurrences),
        )
        feature, first, distinct, total = moves.T
        cost, gain = prices.T
        return Offer(offsets, feature, cost, gain, self.usable[order], first, distinct, total)


@kernel
def _tweaked(tweaks: Floats, old: int, new: int, gain: float) -> float:
    for k in range(len(tweaks)):
        if tweaks[k, 1] == new and (tweaks[k, 0] == old or tweaks[k, 0] == ANY):
            gain = tweaks[k, 2]
    return gain


@kernel
def _offer(
    row_starts: Indices,
    words: Indices,
    occurrences: Indices,
    edit_starts: Indices,
    written_starts: Indices,
    written: Indices,
    cost: Floats,
    weight: Floats,
    tweak_starts: Indices,
    all_tweaks: Floats,
    room: int,
) -> tuple[Indices, Indices, Floats, Indices]:
    """Each word is a feature. Its moves spend some occurrences on its best edits, or all."""
    offsets = np.zeros(len(row_starts), np.int64)
    moves, prices = np.empty((room, 4), np.int64), np.empty((room, 2))
    order = np.empty(room, np.int64)
    present, writers = np.zeros(len(weight), np.bool_), np.zeros(len(weight), np.int64)
    credit, is_tweaked = np.empty(len(cost)), np.zeros(len(weight), np.bool_)
    made = ranked = 0
    for row in range(len(row_starts) - 1):
        here = words[row_starts[row] : row_starts[row + 1]]
        tweaks = all_tweaks[tweak_starts[row] : tweak_starts[row + 1]]
        for k in range(len(tweaks)):
            is_tweaked[int(tweaks[k, 0] if tweaks[k, 1] == GONE else tweaks[k, 1])] = True
        for word in here:
            present[word] = True
            for k in range(
                written_starts[edit_starts[word]], written_starts[edit_starts[word + 1]]
            ):
                writers[written[k]] += 1
        for entry in range(row_starts[row], row_starts[row + 1]):
            word, count = words[entry], occurrences[entry]
            low, high = edit_starts[word], edit_starts[word + 1]
            for edit in range(low, high):
                credit[edit] = 0.0
                for k in range(written_starts[edit], written_starts[edit + 1]):
                    new, part = written[k], 0.0
                    if not present[new]:  # a harmful word is paid for once, by all who write it
                        part = -weight[new] / (writers[new] if weight[new] > 0 else 1)
                    credit[edit] += _tweaked(tweaks, word, new, part) if is_tweaked[new] else part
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
            # A helpful word may cost nothing to spend, since another edit can bring it back.
            part = weight[word] if weight[word] > 0 or not writers[word] else 0.0
            gain += _tweaked(tweaks, word, GONE, part) if is_tweaked[word] else part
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
