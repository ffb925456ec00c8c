"""The aware classifier's held-out utility on a table of codes, from one fit for each fold.

Categorical naive Bayes fits each column on its own. So the classifier of some columns has the terms
and moves of the classifier of all, and differs only in which of them it adds up.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from advgame.aware import AdversaryAwareClassifier
from advgame.aware.decision import Decider
from advgame.aware.likelihood import Likelihood
from advgame.aware.tables import ObservedTable, TableOrigins
from advgame.core.arrays import Flags, Floats, Indices, Values
from advgame.core.utilities import Utilities, read_utilities
from advgame.measurement.plain import TIE, Folds


@dataclass(frozen=True)
class CodedColumns:
    """A fold's test rows. A row's score is `prior` plus its `terms`, one for each column."""

    decider: Decider
    observed: ObservedTable
    malicious: Flags
    utilities: Utilities
    prior: float
    terms: Floats

    @classmethod
    def of(cls, aware: AdversaryAwareClassifier, X: Any, y: Values, folds: Folds) -> list[Self]:
        """One for each fold, or none unless each column has listed values at fixed prices."""
        found = []
        for train, test in folds:
            adversary = clone(aware).fit(X[train], y[train]).adversary_
            target, model = adversary.target, adversary.target.classifier
            space = TableOrigins(adversary, Likelihood.of(target))
            observed = space.observe(X[test], adversary.rewards(X[test]))
            if not observed.has_fixed_moves:
                return []
            exact, utilities = aware.preimage == "exact", read_utilities(model.utilities)
            decider = Decider(
                space, target, aware.attack_rate, exact, aware.max_queries, "decision"
            )
            odds = np.array([-target.sign, target.sign])
            firsts = np.cumsum(model.n_categories_) - model.n_categories_
            terms = (odds @ model.feature_log_prob_)[firsts + X[test].astype(np.int64)]
            prior = odds @ model.class_log_prior_ - utilities.log_threshold
            found.append(
                cls(decider, observed, y[test] == target.malicious, utilities, prior, terms)
            )
        return found

    def total_utility(self, features: Indices) -> float | None:
        """Over the rows, a malicious one attacked with the chance `attack_rate`.

        None if a score is so near to zero that only a real fit can tell how it is rounded.
        """
        rate, malicious = self.decider.attack_rate, self.malicious
        score = self.prior + self.terms[:, features].sum(axis=1)
        observed = self.observed.measuring(features, score)
        sent, observed = observed.with_camouflages(np.flatnonzero(malicious & (score > 0)))
        decided, _ = self.decider.decide(observed, observed.score > 0)
        if np.any(np.abs([observed.score, decided["lower"], decided["upper"]]) <= TIE):
            return None
        flagged, camouflaged = np.split(decided["flagged"], [len(score)])
        chance = flagged.astype(np.float64)
        chance[sent] = (1 - rate) * chance[sent] + rate * camouflaged
        return float(self.utilities.per_instance(malicious, chance).sum())
