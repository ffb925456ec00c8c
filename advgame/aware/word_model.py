"""The probability of a bag of words, given that it is malicious."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import gammaln, logsumexp

from advgame.core.arrays import Flags, Floats
from advgame.search.additive import WordOracle

ANY_OTHER_WORD = ""


@dataclass(frozen=True)
class WordModel:
    """`term` is each word's log probability if `multinomial`, and otherwise its log odds.

    The model's words are `measured`. A threat may also replace or write others, such as a synonym
    outside the vocabulary. These are `borrowed`: they occur at the same rate in both classes.
    """

    term: Floats
    measured: Flags
    borrowed: Flags
    presence: bool
    multinomial: bool

    @classmethod
    def build(cls, oracle: WordOracle, term: Floats, multinomial: bool, sees_all: bool) -> Self:
        """Without `sees_all`, instances show only the model's own words, as a matrix does."""
        edits, width = oracle.edits, len(term)
        term = np.pad(term, (0, len(edits.lexicon) - len(term)))
        measured = (term != 0) | (oracle.score.weight != 0)
        touched = np.zeros(len(term), np.bool_)
        touched[edits.changes[oracle.usable].indices] = True
        touched[width:] &= sees_all
        return cls(term, measured, touched & ~measured, oracle.score.presence, multinomial)

    def estimate_rates(self, counts: Any, lexicon: list[str]) -> dict[str, float]:
        """The borrowed words' smoothed rates in `counts`: per measured word, or else as odds."""
        totals = np.asarray(self.seen(counts).sum(axis=0), np.float64)
        words = np.flatnonzero(self.borrowed & (totals > 0))
        found = np.append(totals[words], 0)
        others = totals[self.measured].sum() if self.multinomial else counts.shape[0] - found
        names = [*(lexicon[word] for word in words), ANY_OTHER_WORD]
        return dict(zip(names, ((found + 1) / (others + 1)).tolist(), strict=True))

    def with_rates(self, rates: Mapping[str, float], lexicon: list[str]) -> "WordModel":
        """By default a borrowed word is as rare as the rarest measured one."""
        rare = rates.get(ANY_OTHER_WORD, np.exp(self.term.min()))
        words, term = np.flatnonzero(self.borrowed), self.term.copy()
        term[words] = np.log([rates.get(lexicon[word], rare) for word in words])
        if self.multinomial and len(words):
            term[self.known] -= logsumexp(term[self.known])
        return WordModel(term, self.measured, self.borrowed, self.presence, self.multinomial)

    @cached_property
    def known(self) -> Flags:
        return self.measured | self.borrowed

    def only_known(self, counts: Any) -> Any:
        """A CSR matrix without the words that neither the model nor the adversary cares for."""
        kept = self.known[counts.indices]
        offsets = np.append(0, np.cumsum(kept))[counts.indptr]
        return sparse.csr_array((counts.data[kept], counts.indices[kept], offsets), counts.shape)

    def seen(self, counts: Any) -> Any:
        """A CSR matrix of counts as the model sees it."""
        if not self.presence:
            return counts
        present = (counts.data > 0).astype(np.int32)
        return sparse.csr_array((present, counts.indices, counts.indptr), counts.shape)

    def log_chance(self, seen: Any) -> Floats:
        """Each row's log probability, up to a constant. No length is likelier than another."""
        total = seen @ self.term
        if self.multinomial:
            orders = sparse.csr_array(
                (gammaln(seen.data + 1), seen.indices, seen.indptr), seen.shape
            )
            total += gammaln(seen.sum(axis=1) + 1) - orders.sum(axis=1)
        return np.asarray(total)
