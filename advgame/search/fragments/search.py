"""The search for a batch of texts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from advgame.core.arrays import Floats, Indices
from advgame.core.instances import Instances
from advgame.scores import Model
from advgame.scores.steps import refuse
from advgame.scores.words import TextInput, WordScore, read_term_score
from advgame.search.base import Search
from advgame.search.fragments.row import Menu, RowAttack
from advgame.search.fragments.terms import Terms
from advgame.spaces.placed import PlacedBatch, PlacedSpace
from advgame.spaces.plan import Plan
from advgame.threats import TextThreat
from solvers import Status


class FragmentSearch(Search[PlacedSpace]):
    name, reason = "fragments", "the score is a sum over the words and fragments present"

    def __init__(
        self, target: Model, space: PlacedSpace, method: str, terms: Terms, weights: WordScore
    ) -> None:
        super().__init__(target, space, method)
        self.terms, self.weights = terms, weights

    @classmethod
    def build(cls, target: Model, threat: TextThreat, text: TextInput, method: str) -> Self:
        step, terms = (text.name, text.vectorizer), Terms(text.vectorizer)
        if any(m.old is not None and not m.every for m in threat.word_moves(terms.words)):
            raise refuse(step, "it is read exactly only under added and misspelt words")
        if target.trees is not None or (weights := read_term_score(target, text)).tfidf:
            raise refuse(step, "it is read exactly only straight before a linear classifier")
        space = PlacedSpace(threat, terms.tokenizer, text.column, terms.words, False, False)
        return cls(target, space, method, terms, weights)

    def on(self, space: PlacedSpace) -> Self:
        return type(self)(self.target, space, self.method, self.terms, self.weights)

    def read(self, instances: Instances) -> "ScoredFragments":
        batch = self.space.read(instances)
        score, error = self.target.measure(instances)
        error += self.weights.rounding_error_of(batch.words.counts)
        return ScoredFragments(self, batch, score, error)


@dataclass(frozen=True)
class ScoredFragments:
    search: FragmentSearch
    batch: PlacedBatch
    score: Floats
    rounding_error: Floats

    @cached_property
    def _menu(self) -> Menu:
        return Menu(self.search.terms, self.batch.words.edits, self.search.weights.weight)

    def solve(self, rows: Indices, gap: Floats, budget: Floats) -> Plan:
        words, plan = self.batch.words, Plan.idle(len(rows), Status.UNKNOWN, np.inf)
        found = []
        for at, row in enumerate(rows):
            attack = RowAttack(self._menu, words.texts[row], words.most_misspelt[row])
            plan.lower_bound[at] = floor = attack.lower_bound(gap[at], budget[at])
            if floor >= budget[at]:
                plan.status[at] = Status.INFEASIBLE
                continue
            steps, plan.cost[at] = attack.greedy(gap[at], budget[at])
            if steps:
                plan.status[at] = Status.OPTIMAL if plan.cost[at] <= floor else Status.FEASIBLE
                found += [(at, *step) for step in steps]
        row, edit, number = np.array(found, np.int64).reshape(-1, 3).T
        return Plan.of(plan, row, edit, 1, number)

    def score_after(self, plan: Plan, edited: Instances) -> Floats:
        return self.search.target(edited)
