"""The aware classifier's held-out utility in closed form, for Bernoulli words added at one price.

The cheapest camouflage then adds absent words by falling gain. So what it added to a row is among
the leading words of that order which the row all holds, and any set of those is an origin if each
of them alone keeps the row from being flagged (Lemma 5.1).
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone

from advgame.aware import AdversaryAwareClassifier
from advgame.aware.decision import aware_score
from advgame.core.arrays import Flags, Floats, Values
from advgame.core.labels import malicious_index
from advgame.core.utilities import read_utilities
from advgame.measurement.plain import TIE, Folds
from advgame.naive_bayes import NaiveBayes


class AddedWords:
    """The attacker adds at most `most` of the words that are `addable`."""

    def __init__(
        self,
        aware: AdversaryAwareClassifier,
        model: NaiveBayes,
        data: tuple[Any, Values, Folds],
        addable: Flags,
        most: int,
    ) -> None:
        X, y, folds = data
        self._addable, self._most, self._rate = addable, most, aware.attack_rate
        self._most_undone = most if aware.preimage == "exact" else min(most, 1)
        self._utilities = read_utilities(model.utilities)
        self._folds = []
        for train, test in folds:
            fitted = clone(model).fit(X[train], y[train])
            positive = malicious_index(fitted.classes_, model.pos_label)
            odds = np.array([-1.0, 1.0] if positive else [1.0, -1.0])
            at_zero, step = fitted.log_terms()
            self._folds.append(
                _Fold(
                    sparse.csc_array(X[test] > 0),
                    y[test] == fitted.classes_[positive],
                    odds @ fitted.class_log_prior_ - self._utilities.log_threshold,
                    odds @ at_zero,
                    odds @ step,
                    -step[positive],
                )
            )

    def utility(self, features: list[int]) -> float:
        """The mean over the folds' rows, a malicious one attacked with the chance `attack_rate`."""
        kept, total = np.sort(features), 0.0
        for fold in self._folds:
            order = kept[np.argsort(fold.weight[kept], kind="stable")]
            present, malicious = fold.present[:, order].toarray(), fold.malicious
            score = fold.prior + fold.at_zero[order].sum() + present @ fold.weight[order]
            helps = self._addable[order] & (fold.weight[order] < 0)
            words, present = order[helps], present[:, helps]
            gain, log_ratio = -fold.weight[words], fold.log_ratio[words]
            added, evades = self._camouflage(present, score, gain)
            flagged = self._flags(present, score, gain, log_ratio, evades)
            sent, attacked = malicious & evades, flagged.copy()
            attacked[sent] = self._flags(
                (present | added)[sent], (score - added @ gain)[sent], gain, log_ratio, False
            )
            chance = (1 - self._rate) * flagged + self._rate * attacked
            total += self._utilities.per_instance(malicious, chance).sum()
        return total / sum(len(fold.malicious) for fold in self._folds)

    def _camouflage(self, present: Flags, score: Floats, gain: Floats) -> tuple[Flags, Flags]:
        """The words that each row would add, and whether it is flagged and they are enough."""
        offered = gain * ~present
        added = ~present & (score[:, None] - (offered.cumsum(axis=1) - offered) > TIE)
        enough = (score - added @ gain <= TIE) & (added.sum(axis=1) <= self._most)
        return added, (score > TIE) & enough

    def _flags(
        self, present: Flags, score: Floats, gain: Floats, log_ratio: Floats, evades: Flags | bool
    ) -> Flags:
        suspected = np.logical_and.accumulate(present, axis=1) & (score[:, None] + gain > TIE)
        rows = np.flatnonzero(suspected[:, :1].any(axis=1) & (score <= TIE))
        suspected = suspected[rows][:, suspected[rows].any(axis=0)]
        # The mass of the origins that lack 0, 1, 2... of the suspected words.
        by_size = np.full((len(rows), min(self._most_undone, suspected.shape[1]) + 1), -np.inf)
        by_size[:, 0] = 0
        for ratio in np.where(suspected, log_ratio[: suspected.shape[1]], -np.inf).T:
            by_size[:, 1:] = np.logaddexp(by_size[:, 1:], by_size[:, :-1] + ratio[:, None])
        log_mass = np.where(evades, -np.inf, np.zeros(len(score)))
        log_mass[rows] = np.logaddexp.reduce(by_size, axis=1)
        return aware_score(score, log_mass, self._rate) > TIE


class _Fold(NamedTuple):
    """Test rows, and the terms from the others. Undoing a word adds `log_ratio` to log P(x | +)."""

    present: Any
    malicious: Flags
    prior: float
    at_zero: Floats
    weight: Floats
    log_ratio: Floats
