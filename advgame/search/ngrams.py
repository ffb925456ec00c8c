"""A greedy search for word edits where the score is not additive: TF-IDF and n-grams.

It follows the normalised score exactly, except for n-grams that edits make or break by their
position. What it finds is an upper bound on the cost, and finding nothing proves nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from advgame.core.arrays import Flags, Floats, Indices, one_hot
from advgame.scores import Model
from advgame.scores.words import Tfidf, WordScore
from advgame.search.words import WordSearch
from advgame.spaces.plan import Plan
from advgame.spaces.texts import TextBatch, TextSpace
from advgame.spaces.words import WordBatch, WordSpace
from formulations import total_cost
from solvers import Status
from solvers.jit import kernel, subkernel

MAX_SEARCH_STEPS = 1000
_SHORTLIST = 100


class _Ragged(NamedTuple):
    starts: Indices
    columns: Indices
    amounts: Floats


class _Model(NamedTuple):
    """The score is sum(weight * tf) / sum((idf * tf) ** power) ** (1 / power), or the sum alone."""

    weight: Floats
    idf: Floats
    presence: bool
    sublinear: bool
    power: int


class _Moves(NamedTuple):
    """`order` lists the shortlisted appends and then, from `starts[word]`, each word's swaps."""

    order: Indices
    starts: Indices
    old: Indices
    new: Indices
    cost: Floats
    repeat: Flags
    changes: _Ragged


class NgramSearch(WordSearch):
    name, reason = "n-grams", "a word's effect depends on its neighbours"

    def __init__(self, target: Model, space: WordSpace, method: str, weights: WordScore) -> None:
        super().__init__(target, space, method, weights)
        assert isinstance(space, TextSpace)
        score, edits, self._tokenizer = weights, space.edits, space.reader.tokenizer
        self.edits, self._bias = edits, score.bias
        self.counts_give_score = self._tokenizer.counts_terms_as_tfidf(edits.lexicon)
        width = len(score.weight)
        tfidf = score.tfidf or Tfidf(np.ones(width))
        power = {None: 0, "l1": 1, "l2": 2}[tfidf.norm]
        self._model = _Model(score.weight, tfidf.idf, score.presence, tfidf.sublinear, power)
        # A phrase that is itself a term of the model adds that term as well as its words.
        phrase = np.where(edits.writes_phrase, edits.new, -1)
        changes = (edits.changes + one_hot(phrase, len(edits.lexicon)))[:, :width]
        appends = np.flatnonzero(edits.old < 0)
        pull, bulk = changes[appends] @ -score.weight, changes[appends] @ tfidf.idf
        # Words help by their weight, by their weight for their bulk, or by bulk that dilutes.
        merits = [pull, pull / np.maximum(bulk, 1e-300), bulk * (pull >= 0)]
        best = [np.argsort(-m / edits.cost[appends], kind="stable")[:_SHORTLIST] for m in merits]
        shortlist = appends[np.unique(np.concatenate(best))]
        swaps = np.flatnonzero(edits.old >= 0)
        swaps = swaps[np.argsort(edits.old[swaps], kind="stable")]
        self._moves = _Moves(
            np.append(shortlist, swaps),
            len(shortlist) + edits.by_word(swaps),
            edits.old,
            edits.new,
            edits.cost,
            edits.repeat,
            _ragged(changes),
        )

    def score(self, counts: Any) -> Floats:
        """Each row's score from its counts of the lexicon's words, if no term is an n-gram."""
        return self._bias + _scores(self._model, _ragged(counts[:, : len(self._model.weight)]))

    def solve(self, batch: WordBatch, rows: Indices, gap: Floats, budget: Floats) -> Plan:
        assert isinstance(batch, TextBatch)
        words = batch.counts[rows]
        terms = words[:, : len(self._model.weight)]
        if self._tokenizer.forms_ngrams:
            terms = self._tokenizer.count_terms(batch.texts[row] for row in rows)
        plan = Plan.idle(len(gap), Status.UNKNOWN, np.inf)
        plan.lower_bound[:] = cheapest = total_cost([self.edits.cost.min(initial=1e300)])
        terms, words = _ragged(terms), _ragged(words)
        tally, occurrences = np.zeros(len(self._model.weight)), np.zeros(len(self.edits.lexicon))
        found = [np.empty((0, 3), np.int64)]
        for row in range(len(gap)):
            steps = _search(
                self._model,
                self._moves,
                terms,
                words,
                row,
                gap[row],
                budget[row],
                tally,
                occurrences,
            )
            cost = total_cost(self.edits.cost[steps[:, 1]] * steps[:, 2])
            if len(steps) and cost < budget[row]:
                plan.cost[row] = cost
                plan.status[row] = Status.OPTIMAL if cost == cheapest else Status.FEASIBLE
                found.append(steps)
        plan.status[budget <= cheapest] = Status.INFEASIBLE
        return Plan.of(plan, *np.concatenate(found).T)


def _ragged(matrix: Any) -> _Ragged:
    matrix = sparse.csr_array(matrix)
    return _Ragged(
        matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data.astype(float)
    )


@subkernel
def _shifted(
    model: _Model, change: _Ragged, at: int, times: float, tally: Floats, total: float, bulk: float
) -> tuple[float, float, float]:
    """The weighted sum, the bulk and the score after adding row `at` of `change` to `tally`."""
    for k in range(change.starts[at], change.starts[at + 1]):
        term = change.columns[k]
        for count, sign in ((tally[term], -1.0), (tally[term] + times * change.amounts[k], 1.0)):
            if count > 0:
                tf = 1.0 if model.presence else 1 + np.log(count) if model.sublinear else count
                size = model.idf[term] * tf
                total += sign * model.weight[term] * tf
                bulk += sign * (size * size if model.power == 2 else size)
    if model.power == 0:
        return total, bulk, total
    norm = np.sqrt(max(bulk, 0.0)) if model.power == 2 else bulk
    return total, bulk, total / norm if bulk > 1e-6 else 0.0


@subkernel
def _add(change: _Ragged, at: int, times: float, tally: Floats) -> None:
    for k in range(change.starts[at], change.starts[at + 1]):
        tally[change.columns[k]] += times * change.amounts[k]


@kernel
def _scores(model: _Model, terms: _Ragged) -> Floats:
    scores, nothing = np.empty(len(terms.starts) - 1), np.zeros(len(model.weight))
    for row in range(len(scores)):
        scores[row] = _shifted(model, terms, row, 1.0, nothing, 0.0, 0.0)[2]
    return scores


@kernel
def _search(
    model: _Model,
    moves: _Moves,
    terms: _Ragged,
    words: _Ragged,
    row: int,
    gap: float,
    budget: float,
    tally: Floats,
    occurrences: Floats,
) -> Indices:
    """One row's steps, as (row, edit, times). `tally` and `occurrences` are zero before and after.

    Each step takes the best gain for its cost, noting the cheapest edit that would finish.
    """
    total, bulk, score = _shifted(model, terms, row, 1.0, tally, 0.0, 0.0)
    target = score - gap
    _add(terms, row, 1.0, tally)
    _add(words, row, 1.0, occurrences)
    candidates = [moves.order[k] for k in range(moves.starts[0])]
    for word in words.columns[words.starts[row] : words.starts[row + 1]]:
        for k in range(moves.starts[word], moves.starts[word + 1]):
            candidates.append(moves.order[k])
    barred = np.array(
        [
            moves.old[e] < 0 and not moves.repeat[e] and occurrences[moves.new[e]] > 0
            for e in candidates
        ]
    )
    steps = np.full((MAX_SEARCH_STEPS + 1, 3), row, np.int64)
    spent, cheapest, taken, finish = 0.0, budget, 0, (-1, 0, 0)
    while taken < MAX_SEARCH_STEPS:
        best, best_times, best_rate = -1, 0, 0.0
        for place, edit in enumerate(candidates):
            most = 1 if moves.old[edit] < 0 else int(occurrences[moves.old[edit]])
            # One occurrence or all of them: a word may count until its last one goes.
            for times in range(1, 0 if barred[place] else most + 1, max(1, most - 1)):
                price = times * moves.cost[edit]
                if spent + price >= cheapest * (1 - 1e-14):
                    break
                after = _shifted(model, moves.changes, edit, float(times), tally, total, bulk)[2]
                if after <= target:
                    cheapest, finish = spent + price, (taken, edit, times)
                elif (score - after) / price > best_rate:
                    best, best_times, best_rate = place, times, (score - after) / price
        if best < 0:
            break
        edit, amount = candidates[best], float(best_times)
        total, bulk, score = _shifted(model, moves.changes, edit, amount, tally, total, bulk)
        _add(moves.changes, edit, amount, tally)
        if moves.old[edit] >= 0:
            occurrences[moves.old[edit]] -= amount
        barred[best] = moves.old[edit] < 0 and not moves.repeat[edit]
        steps[taken, 1], steps[taken, 2] = edit, best_times
        spent += amount * moves.cost[edit]
        taken += 1
    for step in range(taken):
        _add(moves.changes, steps[step, 1], -float(steps[step, 2]), tally)
    _add(terms, row, -1.0, tally)
    for word in words.columns[words.starts[row] : words.starts[row + 1]]:
        occurrences[word] = 0.0
    steps[finish[0], 1], steps[finish[0], 2] = finish[1], finish[2]
    return steps[: finish[0] + 1].copy()
