"""Undoing word edits, in texts or in a matrix of counts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import betainc

from advgame.aware.likelihood import Likelihood
from advgame.aware.removals import Removals
from advgame.aware.undos import Answers, Effort, Tally, Undos, gap_of, salt
from advgame.aware.word_model import WordModel
from advgame.aware.word_undos import WordUndos
from advgame.core.arrays import Flags, Floats, Indices, rows_of
from advgame.core.instances import take
from advgame.scores import UnsupportedModelError
from advgame.scores.words import find_text_input, read_matrix_score, read_text_score
from advgame.search.additive import AdditiveWordSearch
from advgame.search.base import Search
from advgame.search.words import ScoredWords
from advgame.spaces.counts import CountBatch, CountSpace
from advgame.spaces.plan import Plan
from advgame.spaces.texts import TextBatch
from solvers import Status

_WORK_OF_AN_EMPTY_ROW = 20
_SLACK = 1e-9


class WordOrigins:
    """Finds what a text or a row of counts could have been before word edits."""

    def __init__(self, search: Search[Any], likelihood: Likelihood) -> None:
        if not isinstance(search, AdditiveWordSearch):
            raise UnsupportedModelError(
                "cannot make a model of n-grams adversary-aware: use ngram_range=(1, 1)"
            )
        search.space.edits.refuse_misspelling("the adversary-aware classifier")
        self.search, self.oracle, self.method = search, search.oracle, search.method
        text = find_text_input(likelihood)
        terms = read_text_score(likelihood, text) if text else read_matrix_score(likelihood)
        self.model = WordModel.build(
            self.oracle, terms.weight, likelihood.is_multinomial, bool(text)
        )
        self.salt = salt(len(self.model.term))
        self.undos = WordUndos(self.oracle, self.model)

    def background(self, instances: Any) -> dict[str, Any]:
        """What training rows show of the words that the model does not measure."""
        if not self.model.borrowed.any():
            return {}
        return self.model.estimate_rates(
            self.read(instances).batch.counts, self.oracle.edits.lexicon
        )

    def assume(self, background: Mapping[str, Any]) -> None:
        self.model = self.model.with_rates(background, self.oracle.edits.lexicon)
        self.removals = Removals.of(self.undos, self.model)

    def observe(self, instances: Any, reward: Floats) -> "_ObservedWords":
        return _ObservedWords(self, instances, self.read(instances), reward)

    def read(self, instances: Any) -> ScoredWords:
        if self.model.presence and isinstance(self.search.space, CountSpace):
            instances = _without_negatives(instances)
        return self.search.read(instances)


class _ObservedWords:
    def __init__(
        self, space: WordOrigins, instances: Any, scored: ScoredWords, reward: Floats
    ) -> None:
        self._space, self._instances = space, instances
        self._model, self._undos = space.model, space.undos
        self.moves, self.reward = space.undos.index, reward
        self.score, self.rounding_error = scored.score, scored.rounding_error
        self.features = self._model.only_known(scored.batch.counts)
        self.size = np.diff(self.features.indptr) + _WORK_OF_AN_EMPTY_ROW

    def can_evade(self, rows: Indices) -> Flags:
        return np.isfinite(self._reply(rows, self.features[rows], self.score[rows]).cost)

    def log_ceiling(self, shortfall: Floats) -> Floats:
        """If words are only removed, and those that may have been have the probability q in all.

        The ways to put k of them into a row of n words weigh at most C(n + k, k) q^k together,
        and that is a negative binomial series.
        """
        table, model, gain = self._undos, self._model, self.moves.gain
        if not (model.multinomial and table.only_removes):
            return np.full(len(shortfall), np.inf)
        rival = table.best_unmade(self.features, model.presence)
        beats_all = (rival >= 0) & (table.cost[rival] <= table.cheapest)
        least = np.where(beats_all, gain[rival] - 2 * self.rounding_error, -np.inf)
        suspects = np.searchsorted(-gain, -np.maximum(least, -shortfall), "right")
        rest = 1 - np.append(0, np.cumsum(np.exp(model.term[table.old])))[suspects] * (1 + _SLACK)
        places = model.seen(self.features).sum(axis=1) + 1
        with np.errstate(divide="ignore", invalid="ignore"):
            most = np.ceil(self.reward / table.cheapest)
            share = np.where(np.isfinite(most), betainc(places, most + 1, rest), 1)
            ceiling = np.log(np.maximum(share, 1e-300)) - places * np.log(rest)
        return np.where(rest > 0, ceiling + _SLACK, np.inf)

    def tally(self, rows: Indices, enough: Floats, effort: Effort) -> Tally | None:
        if (removals := self._space.removals) is None:
            return None
        error, reward = self.rounding_error[rows], self.reward[rows]
        shortfall = self.score[rows] - error
        return removals.tally(self.features[rows], shortfall, error, reward, enough, effort)

    def undos(self, row: Indices, move: Indices) -> Undos:
        table, model, gain = self._undos, self._model, self.moves.gain
        # No origin made a move while it left unmade one that gains more for no more.
        rival = table.best_unmade(self.features, model.presence)[row]
        beaten = (rival >= 0) & (gain[rival] > gain[move] + self.rounding_error[row])
        beaten &= table.cost[rival] <= table.cost[move]
        row, move = row[~beaten], move[~beaten]
        old, cost, written = table.old[move], table.cost[move], table.written[move]
        entry, amount = rows_of(written.indptr), written.data
        occurrences = self._count(row[entry], written.indices)
        had = np.where(old < 0, 0, self._count(row, np.maximum(old, 0)))
        if model.presence:
            amount, occurrences, had = (
                np.ones_like(amount),
                np.minimum(occurrences, 1),
                np.minimum(had, 1),
            )
        most = np.ones(len(row))
        if not model.presence:
            most = np.where(table.once[move], 1, np.ceil(self.reward[row] / cost))
        np.minimum.at(most, entry, occurrences // amount)
        returns = (old >= 0) & ~(model.presence & (had > 0))
        leaving = np.bincount(entry, amount, len(row))
        log_ratio = returns * model.term[old]
        log_ratio -= np.bincount(entry, amount * model.term[written.indices], len(row))
        if model.multinomial:
            # The most that one undo can do to the multinomial coefficient, whatever joins it.
            log_ratio += np.bincount(entry, amount * np.log(np.maximum(occurrences, 1)), len(row))
            log_ratio -= returns * np.log1p(had * ~table.is_written[old])
            log_ratio += self._log_length_ratio(row, returns - leaving, most)
        group = np.where(model.presence & (old >= 0), old, len(model.term) + move)
        undos = Undos(row, move, group, cost, most, log_ratio)
        return undos.take((most > 0) & (returns | (leaving > 0)))

    def ask(self, row: Indices, undone: Any) -> Answers:
        space, model, oracle = self._space, self._model, self._space.oracle
        sent = self.features[row]
        origin, valid = self._undo(sent, undone)
        seen_sent, seen = model.seen(sent), model.seen(origin)
        score = self.score[row] + (seen @ oracle.score.weight - seen_sent @ oracle.score.weight)
        flagged = valid & (score > self.rounding_error[row])
        plan = self._reply(row, origin, np.where(flagged, score, 0))
        difference = model.only_known(model.seen(oracle.edits.applied(origin, plan)) - seen_sent)
        found = np.flatnonzero(flagged & (np.diff(difference.indptr) == 0))
        log_ratio, fingerprint = np.full(len(row), -np.inf), np.zeros(len(row), np.int64)
        log_ratio[found] = model.log_chance(seen[found]) - model.log_chance(seen_sent[found])
        fingerprint[found] = seen[found].astype(np.int64) @ space.salt
        unproved = ~np.isin(plan.status, [Status.OPTIMAL, Status.INFEASIBLE])
        taken = oracle.edits.old[plan.edit]
        relied = self._undos.is_written[taken]
        relied_on = np.bincount(plan.row[relied], minlength=len(row)), taken[relied]
        inconclusive = valid & (self._undos.edits_interact | ~flagged | unproved)
        return Answers(log_ratio, fingerprint, inconclusive, relied_on)

    def restore(self, row: Indices, undone: Any) -> Any:
        sent = self.features[row]
        batch = self._space.read(take(self._instances, row)).batch
        change = self._undo(sent, undone)[0] - sent
        if isinstance(batch, CountBatch):
            return batch.in_given_form(batch.counts + change)
        assert isinstance(batch, TextBatch)
        edits = [
            (at, *edit)
            for at in range(len(row))
            for edit in self._undos.as_edits(undone[[at]].indices, change[[at]])
        ]
        return batch.rewritten(*np.array(edits, np.int64).reshape(-1, 3).T)

    def _undo(self, sent: Any, undone: Any) -> tuple[Any, Flags]:
        """The counts before the moves, and whether `sent` holds all that they write."""
        table = self._undos
        if self._model.presence:
            # Other words keep their counts, which set the price of removing them.
            kept = sent - sent.multiply((undone @ table.written) > 0)
            return kept.maximum(undone @ table.restored), np.ones(sent.shape[0], np.bool_)
        origin = sent + undone @ table.change
        valid = np.ones(sent.shape[0], np.bool_)
        if len(short := np.flatnonzero(origin.data < 0)):
            valid[rows_of(origin.indptr)[short]] = False
            origin = origin.maximum(0)
        return origin, valid

    def _reply(self, row: Indices, counts: Any, score: Floats) -> Plan:
        counts.sort_indices()  # the oracle breaks ties by the order of a row's words
        gap = gap_of(score, self.rounding_error[row])
        return self._space.oracle.solve(counts, gap, self.reward[row], self._space.method)

    def _count(self, row: Indices, word: Indices) -> Floats:
        return np.asarray(self.features[row, word], np.float64) if len(row) else np.empty(0)

    def _log_length_ratio(self, row: Indices, growth: Floats, most: Floats) -> Floats:
        """A bound on what each undo does to the factorial of its row's length."""
        length = self._model.seen(self.features).sum(axis=1)[row]
        limit = np.ceil(self.reward[row] / self._undos.cheapest) * self._undos.wordiest
        reach = []
        for change in (np.maximum(growth, 0), np.maximum(-growth, 0)):
            total = np.bincount(row, change * np.where(change > 0, most, 0))[row]
            reach.append(np.minimum(total, limit))
        level = np.where(growth > 0, length + reach[0], length - reach[1] + 1)
        return np.asarray(growth * np.log(np.maximum(level, 1)))


def _without_negatives(matrix: Any) -> Any:
    """To a model that sees only presence, a negative number is one more way to be absent."""
    if sparse.issparse(matrix):
        return matrix.maximum(0)
    return matrix.clip(0) if np.asarray(matrix).dtype.kind in "if" else matrix
