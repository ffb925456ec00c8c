"""Bags of words as a finite set of instances, and the costs between them."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import linear_sum_assignment

from advgame.core.arrays import Floats, Indices, ranges, rows_of
from advgame.core.instances import canonical_csr
from advgame.spaces.edits import index_edits
from advgame.spaces.text.tokenizer import Tokenizer
from advgame.threats import TextThreat


def as_counts(matrix: Any) -> Any:
    counts = canonical_csr(matrix)
    if not np.all(np.isfinite(counts.data) & (counts.data > 0)) or np.any(counts.data % 1):
        raise ValueError(
            "a threat to text needs texts or word counts; price columns with FeatureCosts"
        )
    return counts.astype(np.int64)


def number_bags(counts: Any) -> Indices:
    """A number for each row, from 0 in order of appearance, that its equals share."""
    spans = (slice(*ends) for ends in pairwise(counts.indptr))
    keys = [(counts.indices[span].tobytes(), counts.data[span].tobytes()) for span in spans]
    return np.asarray(pd.factorize(pd.Series(keys))[0])


class WordCosts:
    """The cost of turning one row of `counts` into another, each occurrence edited at most once."""

    def __init__(
        self, counts: Any, threat: TextThreat, words: Sequence[str], tokenizer: Tokenizer | None
    ) -> None:
        edits = index_edits(threat.word_moves(words), words, repeat=True, tokenizer=tokenizer)
        edits.refuse_misspelling("an equilibrium")
        written, width = edits.written, len(words)
        if np.any(written.sum(axis=1) > 1):
            raise ValueError("an equilibrium needs edits of single words, but one writes a phrase")
        new = np.full(len(edits), -1)
        new[rows_of(written.indptr)] = written.indices
        # A word that no instance holds leads out of the set.
        usable = (edits.old < width) & (new < width)
        old, new = edits.old[usable], new[usable]
        cost, repeat = edits.cost[usable], edits.repeat[usable]

        # A column for each word's first occurrence, one for its second, and so on.
        most = counts.max(axis=0).toarray().ravel()
        first = np.cumsum(most) - most
        self._word = np.repeat(np.arange(width), most)
        columns = ranges(first[counts.indices], counts.data)
        offsets = np.append(0, np.cumsum(counts.sum(axis=1)))
        shape = (counts.shape[0], len(self._word))
        self._held = sparse.csr_array((np.ones(len(columns)), columns, offsets), shape)

        def cheapest(word: Indices, among: Any) -> Floats:
            least = np.full(width + 1, np.inf)
            np.minimum.at(least, word[among], cost[among])
            return least[self._word]

        is_first = np.arange(len(self._word)) == first[self._word]
        self._again = cheapest(new, (old < 0) & repeat)
        self._append = np.where(is_first, cheapest(new, old < 0), self._again)
        self._delete = cheapest(old, new < 0)
        swaps = (old >= 0) & (new >= 0)
        self._enter = np.minimum(self._append, cheapest(new, swaps))
        self._leave = np.minimum(self._delete, cheapest(old, swaps))
        self._swaps: dict[int, dict[int, float]] = {}
        for edit in np.flatnonzero(swaps)[np.argsort(-cost[swaps])]:
            self._swaps.setdefault(old[edit], {})[new[edit]] = cost[edit]

    def costs_from(self, origins: Indices, budget: Floats) -> Floats:
        """Shape (origins, rows). A cost that is not under its `budget` may stand for any such."""
        sources = self._held[origins]
        entering = _lacking(self._held, sources, self._enter).T
        leaving = _lacking(sources, self._held, self._leave)
        if not self._swaps:
            return entering + leaving
        # One swap can take a word out and bring another in, so this is only a lower bound.
        total = np.maximum(entering, leaving)
        for i, target in np.argwhere(total < budget[:, None]).tolist():
            total[i, target] = self._cheapest_matching(origins[i], target)
        return total

    def _cheapest_matching(self, origin: int, target: int) -> float:
        """Match each occurrence in `origin` to one in `target` or to deletion; append the rest."""
        held, ends = self._held.indices, self._held.indptr
        old, new = (held[ends[row] : ends[row + 1]] for row in (origin, target))
        old_words, new_words = self._word[old], self._word[new]
        cost = np.zeros((len(old) + len(new),) * 2)
        cost[: len(old), : len(new)] = np.where(old_words[:, None] == new_words, 0, np.inf)
        for i, word in enumerate(old_words.tolist()):
            for synonym, price in self._swaps.get(word, {}).items():
                cost[i, : len(new)][(new_words == synonym) & (new_words != word)] = price
        cost[: len(old), len(new) :] = self._delete[old][:, None]
        again = np.isin(new_words, old_words)
        cost[len(old) :, : len(new)] = np.where(again, self._again[new], self._append[new])
        # The solver raises where no matching is possible, so give the impossible a high price.
        prohibitive = 1 + cost[np.isfinite(cost)].sum()
        return float(cost[linear_sum_assignment(np.minimum(cost, prohibitive))].sum())


def _lacking(rows: Any, others: Any, weight: Floats) -> Floats:
    """For each pair, the weight of the columns that the row holds and the other lacks."""

    def total(finite: Any) -> Any:
        weighted = rows @ sparse.diags_array(finite, dtype=float)
        return weighted.sum(axis=1)[:, None] - (weighted @ others.T).toarray()

    impossible = np.isinf(weight)
    possible = np.maximum(total(np.where(impossible, 0, weight)), 0)
    return np.where(total(impossible) > 0, np.inf, possible)
