"""The exact search where the score is normalised or sublinear in the counts, as with TF-IDF."""

import numpy as np
from scipy import sparse

from advgame.core.arrays import Floats, Indices, rows_of
from advgame.scores import Model
from advgame.scores.words import WordScore
from advgame.search.statement import Statement
from advgame.search.words import WordSearch
from advgame.spaces.plan import Plan
from advgame.spaces.texts import TextSpace
from advgame.spaces.words import WordBatch, WordSpace
from formulations.normalised import NormalisedBatch, Rewrites, Weighting
from solvers.normalised.driver import NormalisedSolver


class NormalisedSearch(WordSearch):
    name, reason = "TF-IDF", "the score is a sum over words, divided by the text's norm"
    is_slow_when_rich = True

    def __init__(self, target: Model, space: WordSpace, method: str, weights: WordScore) -> None:
        super().__init__(target, space, method, weights)
        assert isinstance(space, TextSpace)
        assert weights.tfidf is not None
        edits, tfidf, tokenizer = space.edits, weights.tfidf, space.reader.tokenizer
        self.counts_give_score = tokenizer.counts_terms_as_tfidf(edits.lexicon)
        idf = np.pad(tfidf.idf, (0, len(edits.lexicon) - len(tfidf.idf)))
        idf[tokenizer.ignores(edits.lexicon)] = 0
        weighting = Weighting(
            weights.padded(len(idf)).weight,
            idf,
            bool(weights.presence),
            bool(tfidf.sublinear),
            {None: 0, "l1": 1, "l2": 2}[tfidf.norm],
        )
        cells = edits.written.tocoo()
        copies = cells.data * (idf[cells.col] > 0)
        offsets = np.append(
            0, np.cumsum(np.bincount(cells.row, copies, len(edits)), dtype=np.int64)
        )
        written = np.repeat(cells.col, copies).astype(np.int64)
        rewrites = Rewrites(edits.old, edits.cost, edits.repeat, edits.every, offsets, written)
        self._solver = NormalisedSolver(weighting, rewrites)

    def score(self, counts: sparse.csr_array) -> Floats:
        return self.weights.bias + self._solver.weighting.scores(counts)

    def problems(
        self, batch: WordBatch, rows: Indices, gap: Floats, budget: Floats
    ) -> NormalisedBatch:
        weighting, rewrites, counts = (
            self._solver.weighting,
            self._solver.rewrites,
            batch.counts[rows],
        )
        most = batch.most_misspelt_within(rows, budget)
        return NormalisedBatch(
            weighting, rewrites, counts, weighting.scores(counts) - gap, budget, most
        )

    def statement(self, batch: WordBatch, rows: Indices, gap: Floats, budget: Floats) -> Statement:
        problem = self.problems(batch, rows, gap, budget)
        edit = np.flatnonzero(np.isin(problem.rewrites.old, [-1, *problem.words(0)]))
        return Statement(problem, edit, edit, np.ones_like(edit))

    def solve(self, batch: WordBatch, rows: Indices, gap: Floats, budget: Floats) -> Plan:
        solution = self._solver.solve(self.problems(batch, rows, gap, budget), self.method)
        return Plan.of(solution, rows_of(solution.offsets), solution.chosen)
