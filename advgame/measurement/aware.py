"""Held-out utility of the aware classifier under attack, for the most promising candidates.

A new feature changes every camouflage, so each candidate takes a fit and an attack of its own,
unless `AddedWords` or `CodedColumns` applies. The plain scores, which cover all features at once,
say which candidates deserve one.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import make_pipeline
from sklearn.utils.parallel import Parallel, delayed

from advgame.aware import AdversaryAwareClassifier
from advgame.core.arrays import Flags, Floats, Indices, Values
from advgame.core.instances import concatenate
from advgame.core.utilities import read_utilities
from advgame.measurement.added_words import AddedWords
from advgame.measurement.coded_columns import CodedColumns
from advgame.measurement.plain import Folds, PlainTrials
from advgame.spaces.counts import column_words
from advgame.spaces.edits import WordEdits, index_edits
from advgame.threats import AddWords, FeatureCosts, TableThreat, WordMoves
from advgame.threats.moves import check_threat

# Probing a model takes the square of its columns, so a wider table is fitted a few at a time.
_MOST_COLUMNS_AT_ONCE = 500


class AwareTrials:
    """Tries out the `shortlist` best features of `plain` for `aware`, facing its own adversary."""

    def __init__(
        self,
        aware: AdversaryAwareClassifier,
        plain: PlainTrials,
        data: tuple[Any, Values, Folds],
        names: Sequence[str] | None,
        shortlist: int | None,
        n_jobs: int | None,
    ) -> None:
        # Each candidate is given its own few names, and cloning a whole vocabulary is slow.
        self._aware = copy(aware).set_params(feature_names=None)
        self._plain, self._shortlist, self._n_jobs = plain, shortlist, n_jobs
        self._X, self._y, self._folds = data
        self._names, self._chosen = names, list[int]()
        self.bare, self.ceiling = plain.bare, plain.ceiling
        threat = AddWords() if aware.threat is None else aware.threat
        check_threat(threat)
        self._edits = None
        if not isinstance(threat, TableThreat):
            words = column_words(threat, names, self._X.shape[1])
            counts_words = plain.model.event_model == "multinomial"
            self._edits = index_edits(threat.word_moves(words), words, repeat=counts_words)
            self._edits.refuse_misspelling("the adversary-aware classifier")
        self._prices: dict[str, Any] | None = None
        # One real fit checks the parameters and the threat.
        first, X = self._cut_to([0])
        adversary = first.fit(X, self._y).adversary_
        self._reward, self._added_words = adversary.reward, None
        self._coded: list[CodedColumns] = []
        if isinstance(self._reward, str):
            return
        if type(threat) is FeatureCosts and not threat.rules:
            self._columns = adversary.options.column_names(X)
            listed = {str(name): spec for name, spec in threat.costs.items()}
            self._prices = dict.fromkeys(self._columns, threat.default) | listed
            is_coded = plain.model.event_model == "categorical" and not sparse.issparse(X)
            if is_coded and X.shape[1] <= _MOST_COLUMNS_AT_ONCE:
                whole = self._cut_to(list(range(X.shape[1])))
                self._coded = CodedColumns.of(*whole, self._y, self._folds)
        self._added_words = self._in_closed_form()

    def add(self, feature: int) -> None:
        self._chosen.append(feature)
        self._plain.add(feature)

    def utilities(self, costs: Floats) -> tuple[Floats, Floats]:
        plain, guide = self._plain.utilities(costs)
        # The best by utility and the best by the guide, in turns.
        ranked = np.column_stack([np.lexsort((-guide, -plain)), np.argsort(-guide)]).ravel()
        ranked = ranked[np.isfinite(costs[ranked])][: self._shortlist and 2 * self._shortlist]
        tried = list(dict.fromkeys(ranked.tolist()))[: self._shortlist]
        net = np.full(len(costs), -np.inf)
        net[tried] = self._held_out([[*self._chosen, feature] for feature in tried]) - costs[tried]
        return net, np.where(np.isfinite(net), guide, -np.inf)

    def _held_out(self, subsets: list[list[int]]) -> list[float]:
        if self._added_words:
            return list(map(self._added_words.utility, subsets))
        if self._coded:
            totals = Parallel(self._n_jobs)(delayed(_totals)(self._coded, s) for s in subsets)
            return list(map(self._mean, subsets, totals))
        jobs = (delayed(_held_out_utility)(*self._cut_to(s), self._y, self._folds) for s in subsets)
        return list(Parallel(self._n_jobs)(jobs))

    def _mean(self, features: list[int], totals: list[float | None]) -> float:
        """Of the folds' `totals`, with a real fit for each that is missing."""
        total = 0.0
        for part, fold in zip(totals, self._folds, strict=True):
            if part is None:
                part = len(fold[1]) * _held_out_utility(*self._cut_to(features), self._y, [fold])
            total += part
        return total / sum(len(test) for _, test in self._folds)

    def _in_closed_form(self) -> AddedWords | None:
        edits, model, width = self._edits, self._plain.model, self._X.shape[1]
        if edits is None or model.event_model != "bernoulli":
            return None
        if (edits.old >= 0).any() or len(prices := np.unique(edits.cost)) != 1:
            return None
        most = int(np.clip(np.ceil(np.round(self._reward / prices[0], 9)) - 1, 0, width))
        addable = np.isin(np.arange(width), edits.new)
        return AddedWords(self._aware, model, (self._X, self._y, self._folds), addable, most)

    def _cut_to(self, features: list[int]) -> tuple[Any, Any]:
        """The classifier that measures only `features`, and the columns that its game needs."""
        aware, X, kept = clone(self._aware), self._X, np.sort(features)
        model = clone(self._plain.model)
        if np.ndim(model.min_categories):
            model.set_params(min_categories=model.min_categories[kept])
        if self._prices is not None:
            # An unmeasured column is never worth changing, and listing its moves is slow.
            names = [self._columns[feature] for feature in kept]
            threat = FeatureCosts({name: self._prices[name] for name in names})
            aware.set_params(threat=threat, reward=self._reward, feature_names=names)
            X, kept = X[:, kept], np.arange(len(kept))
        elif self._edits is None:
            aware.set_params(feature_names=self._names)
        else:
            # An unmeasured word still matters if it can be swapped with a measured one.
            edits = self._edits
            among = np.flatnonzero(np.isin(edits.old, kept) | np.isin(edits.new, kept))
            columns = np.unique(np.concatenate([kept, edits.old[among], edits.new[among]]))
            columns = columns[(columns >= 0) & (columns < X.shape[1])]
            words = edits.names[columns].tolist()
            aware.set_params(threat=_listed(edits, among), feature_names=words)
            X, kept = X[:, columns], np.searchsorted(columns, kept)
        if len(kept) < X.shape[1]:
            model = make_pipeline(_Keep(kept), model)
        return aware.set_params(estimator=model), X


def _totals(folds: list[CodedColumns], features: list[int]) -> list[float | None]:
    return [fold.total_utility(np.sort(features)) for fold in folds]


def _held_out_utility(aware: Any, X: Any, y: Values, folds: Folds) -> float:
    """Each malicious row counts as attacked with the chance `attack_rate`, and else as it is."""
    total, rate = 0.0, aware.attack_rate
    for train, test in folds:
        target = aware.fit(X[train], y[train]).adversary_.target
        utilities = read_utilities(target.classifier.utilities)
        malicious, rows = y[test] == target.malicious, X[test]
        weight = np.where(malicious, 1.0 - rate, 1.0)
        if malicious.any():
            sent = aware.adversary_.attack(rows[malicious]).instances
            rows = concatenate([rows, sent])
            weight = np.append(weight, np.full(malicious.sum(), rate))
            malicious = np.append(malicious, malicious[malicious])
        flagged = aware.predict(rows) == target.malicious
        total += float(weight @ utilities.per_instance(malicious, flagged))
    return total / sum(len(test) for _, test in folds)


@dataclass(frozen=True)
class _ListedThreat:
    moves: list[WordMoves]

    def word_moves(self, words: Sequence[str]) -> Iterator[WordMoves]:
        return iter(self.moves)


def _listed(edits: WordEdits, among: Indices) -> _ListedThreat:
    """A threat of just these edits, which is far quicker to read than a whole thesaurus."""
    kinds = np.column_stack([edits.old[among] < 0, edits.new[among] < 0, edits.repeat[among]])
    moves = []
    for kind in np.unique(kinds, axis=0):
        appends, deletes, repeat = kind.tolist()
        block = among[(kinds == kind).all(axis=1)]
        old = None if appends else edits.names[edits.old[block]].tolist()
        new = None if deletes else edits.names[edits.new[block]].tolist()
        moves.append(WordMoves(old, new, edits.cost[block], repeat))
    return _ListedThreat(moves)


class _Keep(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(self, columns: Indices) -> None:
        self.columns = columns

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_features_in_ = X.shape[1]
        return self

    def _get_support_mask(self) -> Flags:
        return np.isin(np.arange(self.n_features_in_), self.columns)
