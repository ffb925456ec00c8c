"""What the searches over word edits share: a score that is read from counts of words."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from advgame.core.arrays import Floats, Indices
from advgame.core.instances import Instances
from advgame.scores import Model
from advgame.scores.words import WordScore
from advgame.search.base import Search
from advgame.search.statement import UNLISTED_WORDS, Statement, inexact
from advgame.spaces.counts import NOT_COUNTS, CountSpace
from advgame.spaces.plan import Plan
from advgame.spaces.words import WordBatch, WordSpace


class WordSearch(Search[WordSpace]):
    """`counts_give_score` if the counts of the lexicon's words are all that `weights` needs."""

    counts_give_score = True

    def __init__(self, target: Model, space: WordSpace, method: str, weights: WordScore) -> None:
        super().__init__(target, space, method)
        self.weights = weights

    @abstractmethod
    def score(self, counts: sparse.csr_array) -> Floats: ...

    @abstractmethod
    def solve(self, batch: WordBatch, rows: Indices, gap: Floats, budget: Floats) -> Plan: ...

    @abstractmethod
    def statement(self, batch: WordBatch, rows: Indices, gap: Floats, budget: Floats) -> Statement:
        """The problem of the one row in `rows`."""

    def on(self, space: WordSpace) -> Self:
        return type(self)(self.target, space, self.method, self.weights)

    def read(self, instances: Instances) -> "ScoredWords":
        batch = self.space.read(instances)
        error = self.weights.rounding_error_of(batch.counts)
        # Scoring from the counts spares a slow pass of the vectoriser.
        if self.counts_give_score and self.target.reads_texts:
            return ScoredWords(self, batch, self.score(batch.counts), error)
        score, measuring_error = self.target.measure(instances)
        error += measuring_error
        if isinstance(self.space, CountSpace):
            measured, score = score, self.score(batch.counts)
            if not np.all(np.abs(score - measured) <= error):
                raise ValueError(NOT_COUNTS)
        return ScoredWords(self, batch, score, error)


@dataclass(frozen=True)
class ScoredWords:
    search: WordSearch
    batch: WordBatch
    score: Floats
    rounding_error: Floats

    def solve(self, rows: Indices, gap: Floats, budget: Floats) -> Plan:
        plan = self.search.solve(self.batch, rows, gap, budget)
        plan.withdraw_proof(np.full(len(rows), not self.search.space.complete))
        return plan

    def statement(self, row: int, gap: float, budget: float) -> Statement:
        if not self.search.space.complete:
            raise inexact(UNLISTED_WORDS)
        return self.search.statement(
            self.batch, np.array([row]), np.array([gap]), np.array([budget])
        )

    def score_after(self, plan: Plan, edited: Instances) -> Floats:
        search, counts = self.search, self.batch.counts
        if not (search.counts_give_score and search.space.complete):
            return search.target(edited)
        after = search.score(search.space.edits.applied(counts, plan))
        return self.score - (search.score(counts) - after)
