"""A threat's edits by word, and the few absent words that can be worth adding."""

from typing import NamedTuple

import numpy as np

from formulations.normalised import Rewrites, Weighting
from formulations.validation import Floats, Integers
from solvers.jit import kernel

_MOST_PRICES = 16


class WordTable(NamedTuple):
    """Each word's cheapest edit of each kind, or -1, and its swaps: those that write other words.

    `first` adds an absent word, `again` adds any copy, and `every` takes all occurrences.
    """

    first: Integers
    again: Integers
    removal: Integers
    every: Integers
    swap_offsets: Integers
    swaps: Integers


class Shortlist(NamedTuple):
    """Words that can be added, by `rivals`: what it costs to add each word that is better."""

    words: Integers
    rivals: Floats
    rank: Integers


def word_table(rewrites: Rewrites, width: int) -> WordTable:
    old, sizes = rewrites.old, np.diff(rewrites.offsets)
    written = np.append(rewrites.written, -1)[rewrites.offsets[:-1]]

    def cheapest(kind: np.ndarray, word: Integers) -> Integers:
        edits, best = np.flatnonzero(kind)[::-1], np.full(width, -1)
        edits = edits[np.argsort(-rewrites.cost[edits], kind="stable")]
        best[word[edits]] = edits
        return best

    appends, swaps = (old < 0) & (sizes == 1), np.flatnonzero((old >= 0) & (sizes > 0))
    swaps = swaps[np.argsort(old[swaps], kind="stable")]
    return WordTable(
        cheapest(appends, written),
        cheapest(appends & rewrites.repeat, written),
        cheapest((old >= 0) & (sizes == 0) & ~rewrites.every, old),
        cheapest(rewrites.every, old),
        np.searchsorted(old[swaps], np.arange(width + 1)),
        swaps,
    )


def shortlist(weighting: Weighting, cost: Floats, table: WordTable, size_helps: bool) -> Shortlist:
    """A rival weighs no more, costs no more, and has an idf that is as good.

    No optimum adds a word while a rival is unused, so one with many rivals is never needed.
    """
    words = np.flatnonzero((table.first >= 0) & (size_helps | (weighting.weight < 0)))
    idf = weighting.idf[words] * (-1 if size_helps else 1)
    first, again = (np.append(cost, np.inf)[edit[words]] for edit in (table.first, table.again))
    order = np.lexsort((again, first, idf, weighting.weight[words]))
    words, first, again, rivals = words[order], first[order], again[order], np.zeros(len(words))
    level = np.unique(idf[order], return_inverse=True)[1]
    again = np.minimum(again, 1e300)
    # A word dearer than any of these prices counts only the rivals that are within them.
    for price in np.unique(first + 1j * again)[:_MOST_PRICES]:
        is_rival = (first <= price.real) & (again <= price.imag)
        is_dearer = (first >= price.real) & (again >= price.imag)
        rivals = np.maximum(rivals, _sum_before(level, first * is_rival) * is_dearer)
    order = np.argsort(rivals, kind="stable")
    rank = np.full(len(table.first), len(words))
    rank[words[order]] = np.arange(len(words))
    return Shortlist(words[order], rivals[order], rank)


@kernel
def _sum_before(level: Integers, amount: Floats) -> Floats:
    """For each entry, the amounts of earlier ones at its level or below, by a Fenwick tree."""
    tree, sums = np.zeros(len(level) + 1), np.zeros(len(level))
    for entry in range(len(level)):
        at = level[entry] + 1
        while at > 0:
            sums[entry], at = sums[entry] + tree[at], at - (at & -at)
        at = level[entry] + 1
        while at < len(tree):
            tree[at], at = tree[at] + amount[entry], at + (at & -at)
    return sums
