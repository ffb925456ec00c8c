"""The search for a batch of texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from advgame.core.arrays import Floats, Indices
from advgame.core.instances import Instances
from advgame.scores import Model
from advgame.scores.terms import TermScore
from advgame.search.base import ScoredBatch, Search
from advgame.search.positional.reach import Reach
from advgame.search.positional.row import RowAttack
from advgame.spaces.placed import PlacedBatch, PlacedSpace
from advgame.spaces.plan import Plan
from advgame.spaces.text.tokenizer import Tokenizer
from solvers import Status


class PositionalSearch(Search[PlacedSpace]):
    """The score is the sum of `parts`.

    Hashed words that do not interact are plain words, and go to the search that `by_words` makes
    from a model, a space, a method and a `WordScore`.
    """

    name, reason = "n-grams", "a word's effect depends on its neighbours, letters or hash"

    def __init__(
        self,
        target: Model,
        space: PlacedSpace,
        method: str,
        parts: Sequence[TermScore],
        by_words: Callable[..., Search[Any]],
    ) -> None:
        super().__init__(target, space, method)
        self.parts, self._by_words = parts, by_words
        self.unlisted_cost = space.unlisted_cost(1 if any(p.reads_characters for p in parts) else 2)
        # The bound takes every part to find the same words in a text.
        tokenizers = [Tokenizer(part.vectorizer) for part in parts]
        readings = {tokenizer.reading for tokenizer in tokenizers}
        self.is_provable = all(t.is_default for t in tokenizers) and len(readings) == 1

    def on(self, space: PlacedSpace) -> Self:
        return type(self)(self.target, space, self.method, self.parts, self._by_words)

    def adding_words_of(self, instances: Instances) -> Self:
        """The same search, which may also append the words of these rows."""
        space = self.space
        found = [] if instances is None else space.tokenizer.words_in(space.texts(instances))
        return self.on(replace(space, words=sorted({*space.words, *found})))

    def read(self, instances: Instances) -> ScoredBatch:
        listed, (part, *others) = self.space.over(instances), self.parts
        # A misspelt word falls in some bucket, so it is not simply gone.
        is_listed = np.isinf(self.unlisted_cost) and not listed.edits.every.any()
        if part.is_hashed and part.reads_single_words and is_listed and not others:
            weights = part.over_words(listed.edits.lexicon)
            if weights is not None:
                return self._by_words(self.target, listed, self.method, weights).read(instances)
        score, error = self.target.measure(instances)
        words = listed.read(instances)
        error += sum(part.weights.rounding_error_of(words.counts) for part in self.parts)
        return _ScoredTexts(self, PlacedBatch(words), score, error)


@dataclass(frozen=True)
class _ScoredTexts:
    search: PositionalSearch
    batch: PlacedBatch
    score: Floats
    rounding_error: Floats

    @cached_property
    def _appends(self) -> Indices:
        return np.flatnonzero(self.batch.words.edits.old < 0)

    @cached_property
    def _reaches(self) -> list[Reach]:
        edits = self.batch.words.edits
        appended = edits.names[edits.new[self._appends]].tolist()
        return [Reach(part, appended) for part in self.search.parts]

    def solve(self, rows: Indices, gap: Floats, budget: Floats) -> Plan:
        search, plan = self.search, Plan.idle(len(rows), Status.UNKNOWN, np.inf)
        found = []
        for at, row in enumerate(rows):
            text = self.batch.text(row)
            attack = RowAttack(self._reaches, text, self._appends, search.unlisted_cost, gap[at])
            steps, floor = attack.solve(budget[at], search.is_provable)
            plan.lower_bound[at] = floor
            if steps:
                plan.cost[at] = cost = attack.beam.cost(steps)
                plan.status[at] = Status.OPTIMAL if cost <= floor else Status.FEASIBLE
                found += [(at, *step) for step in steps]
            elif floor >= budget[at]:
                plan.status[at] = Status.INFEASIBLE
        row, edit, number = np.array(found, np.int64).reshape(-1, 3).T
        return Plan.of(plan, row, edit, 1, number)

    def score_after(self, plan: Plan, edited: Instances) -> Floats:
        return self.search.target(edited)
