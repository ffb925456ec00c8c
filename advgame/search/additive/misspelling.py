"""Moves that misspell the words of a row, under an additive score.

Among misspellings of one price that no other edit competes with, a row needs only its best, as
many as its cap allows. If there are no others, the cap cannot be broken. Otherwise the offer is a
relaxation, and `breaks_rules` finds the rows whose plans go too far.
"""

from typing import Any

import numpy as np

from advgame.core.arrays import Flags, Indices, rows_of
from advgame.scores.words import WordScore
from advgame.search.additive.swaps import Offer
from advgame.spaces.edits import WordEdits
from advgame.spaces.plan import Plan


class Misspellings:
    """`swaps` are the usable edits that replace or delete one occurrence."""

    def __init__(self, edits: WordEdits, score: WordScore, swaps: Indices) -> None:
        self._edits, self._score, width = edits, score, len(edits.lexicon)
        helpful = np.flatnonzero(edits.every & (score.weight[edits.old] > 0))
        helpful = helpful[np.argsort(-edits.cost[helpful], kind="stable")]
        self._edit = np.full(width, -1)
        self._edit[edits.old[helpful]] = helpful
        self.usable = self._edit[self._edit >= 0]
        deletions = swaps[edits.new[swaps] < 0]
        self._deletion_cost = np.full(width, np.inf)
        np.minimum.at(self._deletion_cost, edits.old[deletions], edits.cost[deletions])
        self._contested = np.zeros(width, np.bool_)
        self._contested[edits.old[swaps]] = True
        if score.presence and len(self.usable):  # another edit may write the word back
            writers = np.append(swaps, np.flatnonzero(edits.writes_phrase))
            self._contested[edits.written[writers].indices] = True
        self.may_break_rules = bool(
            self._contested[edits.old[self.usable]].any()
            or len(np.unique(edits.cost[self.usable])) > 1
        )

    def added_to(self, offer: Offer, counts: Any, most: Indices | None) -> Offer:
        """`offer` and the misspellings, of which row r may make `most[r]` if that is given."""
        if not len(self.usable):
            return offer
        row, edit, gain = self._worth_offering(counts, most)
        edits, width = self._edits, counts.shape[1]
        offered_row = rows_of(offer.offsets)
        offered = offered_row * width + edits.old[offer.edits[offer.first]]
        feature, total = _one_feature_a_word(offer, offered)
        # A misspelling shares a feature with the word's other edits, which it rules out.
        words, first = np.unique(offered, return_index=True)
        key = row * width + edits.old[edit]
        own = feature.max(initial=-1) + 1 + np.arange(len(row))
        shares = np.isin(key, words)
        own[shares] = feature[first[np.searchsorted(words, key[shares])]]

        row, one, lots = np.append(offered_row, row), np.ones_like(edit), total / offer.total
        order = np.argsort(row, kind="stable")
        return Offer(
            np.searchsorted(row[order], np.arange(counts.shape[0] + 1)),
            np.append(feature, own)[order],
            np.append(offer.cost * lots, edits.cost[edit])[order],
            np.append(offer.gain * lots, gain)[order],
            np.append(offer.edits, edit),
            np.append(offer.first, len(offer.edits) + np.arange(len(edit)))[order],
            np.append(offer.distinct, one)[order],
            np.append(total, one)[order],
        )

    def breaks_rules(self, plan: Plan, most: Indices | None) -> Flags:
        """Whether each row misspells too many words, or edits a word that it also misspells."""
        edits, size = self._edits, len(plan.cost)
        every = edits.every[plan.edit]
        key = plan.row * (len(edits.lexicon) + 1) + edits.old[plan.edit]
        twice = np.bincount(plan.row[~every & np.isin(key, key[every])], minlength=size) > 0
        made = np.bincount(plan.row[every], minlength=size)
        return np.asarray(twice | (made > (np.inf if most is None else most)))

    def _worth_offering(self, counts: Any, most: Indices | None) -> tuple[Indices, Indices, Any]:
        """The row, edit and gain of each misspelling that an optimum may need."""
        entry = np.flatnonzero(self._edit[counts.indices] >= 0)
        row, word, count = rows_of(counts.indptr)[entry], counts.indices[entry], counts.data[entry]
        edit = self._edit[word]
        cost, contested = self._edits.cost[edit], self._contested[word]
        gain = self._score.weight[word] * (1 if self._score.presence else count)
        kept = cost < count * self._deletion_cost[word]
        if most is not None:
            order = np.lexsort((-gain, cost, contested, row))
            kinds = np.column_stack([row, contested, cost])[order]
            rank = np.empty_like(order)
            rank[order] = _rank_in_runs(np.diff(kinds, axis=0, prepend=-1).any(axis=1))
            kept &= np.where(contested, 0, rank) < most[row]
        return row[kept], edit[kept], gain[kept]


def _one_feature_a_word(offer: Offer, word: Indices) -> tuple[Indices, Indices]:
    """New features and totals. Where each occurrence of a word is a feature with the same one
    move, they become one feature whose k-th move edits k occurrences."""
    starts = np.diff(word, prepend=-1) != 0
    run, rank = np.cumsum(starts) - 1, _rank_in_runs(starts)
    has_choices = np.bincount(run, np.diff(offer.feature, prepend=-1) == 0) > 0
    rank[has_choices[run]] = 0
    return offer.feature - rank, offer.total + rank


def _rank_in_runs(starts: Flags) -> Indices:
    place = np.arange(len(starts))
    return np.asarray(place - np.maximum.accumulate(place * starts))
