"""The hardening problem under a threat to text."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from advgame.core.arrays import Floats, Indices, one_hot, ranges
from advgame.hardened.exposure import Exposure, Replacements
from advgame.hardened.linear import set_weights
from advgame.hardened.problem import Oracle, Problem, standardise
from advgame.scores import Model, UnsupportedModelError
from advgame.scores.words import find_text_input, read_matrix_score, read_text_score
from advgame.search.additive import AdditiveWordSearch, WordOracle
from advgame.search.base import Search
from advgame.spaces.edits import WordEdits


def word_problem(search: Search[Any], instances: Any, reward: Floats) -> Problem:
    """This overwrites the weights of the search's model."""
    if not isinstance(search, AdditiveWordSearch):
        raise UnsupportedModelError(
            "cannot harden a model with n-grams or hashes: its score is not a sum over words; "
            "use single words, or FragmentVectorizer"
        )
    target, oracle = search.target, search.oracle
    edits, presence = oracle.edits, oracle.score.presence
    batch = search.space.read(instances)
    counts, most = batch.counts, batch.most_misspelt_within(np.arange(len(reward)), reward)
    known, position, unit = _trace_words(target)
    features = sparse.csr_array(
        counts[:, known].sign() if presence else counts[:, known], dtype=float
    )
    others = np.setdiff1d(np.arange(target.classifier.coef_.shape[-1]), position)
    if len(others):
        encoded = sparse.csr_array(target.transform(instances), dtype=np.float64)
        rest, rest_unit = standardise(encoded[:, others])
        features = sparse.hstack([features, rest], format="csr")
        position, unit = np.append(position, others), np.append(unit, rest_unit)
    to_features = sparse.csr_array(
        (np.ones(len(known)), (known, np.arange(len(known)))), (len(edits.lexicon), len(position))
    )
    attacked = sparse.diags_array(1.0 * (reward > 0)) @ counts
    swaps = _swaps(edits, sparse.csr_array(attacked), presence)
    spendable = reward
    if edits.every.any():
        allowed = sparse.diags_array(1.0 * (most > 0)) @ attacked
        swaps = _with_misspellings(swaps, edits, sparse.csr_array(allowed), presence)
        if edits.every.all():
            spendable = np.minimum(reward, (most + 0.5) * edits.cost.max() * (most > 0))
    exposure = Exposure.of(
        spendable if spendable.any() else reward,
        append_costs(edits, to_features),
        replace(swaps, change=swaps.change @ to_features),
    )

    def oracle_for(weights: Floats) -> Oracle:
        words = WordOracle(replace(oracle.score, weight=to_features @ weights), edits)
        return lambda rows, gap, budget: words.relax(counts[rows], gap, budget, most=most[rows])[0]

    return Problem(features, len(known), position, unit, exposure, oracle_for)


def _trace_words(target: Model) -> tuple[Indices, Indices, Floats]:
    """The words that reach the classifier, the input that each feeds, and by how much.

    With weight 1 on every input, a word's score is its amount. With weight k² on input k, the
    score also tells k, and is no amount times a square if the word feeds several inputs.
    """
    text = find_text_input(target)

    def word_scores(weights: Floats) -> Floats:
        set_weights(target, weights)
        return (read_text_score(target, text) if text else read_matrix_score(target)).weight

    inputs = np.arange(target.classifier.coef_.shape[-1], dtype=np.float64)
    amount = word_scores(np.ones_like(inputs))
    known = np.flatnonzero(np.abs(amount) > 1e-9)
    found = np.sqrt(np.abs(word_scores((inputs + 1) ** 2)[known] / amount[known])) - 1
    position = np.rint(found).astype(np.int64)
    if not np.allclose(found, position, rtol=1e-6, atol=1e-3):
        raise UnsupportedModelError("cannot harden a model in which a word feeds several features")
    return known, position, amount[known]


def append_costs(edits: WordEdits, to_features: Any) -> Floats:
    """The least that appending each feature costs. The words of a phrase share its cost."""
    appends = np.flatnonzero(edits.old < 0)
    written = (edits.written[appends] @ to_features).tocoo()
    share = edits.cost[appends] / np.maximum(written.sum(axis=1), 1)
    cost = np.full(to_features.shape[1], np.inf)
    np.minimum.at(cost, written.col, share[written.row])
    return cost


def _swaps(edits: WordEdits, counts: Any, presence: bool) -> Replacements:
    """A group for each word, whose moves replace or delete it.

    Under presence a word leaves only with its last occurrence. There is then a group for each
    word and count, whose moves replace them all, and one for spending a spare occurrence.
    """
    held = counts.tocoo()
    held.eliminate_zeros()
    row, word, amount = held.row, held.col, np.ceil(held.data).astype(np.int64)
    removed = np.ones_like(amount)
    if presence:
        spare = amount > 1
        row, word = np.append(row, row[spare]), np.append(word, word[spare])
        removed = np.append(amount, np.zeros(spare.sum(), np.int64))
        amount = np.ones_like(removed)
    swaps = np.flatnonzero((edits.old >= 0) & ~edits.every)
    swaps = swaps[np.argsort(edits.old[swaps], kind="stable")]
    starts = edits.by_word(swaps)
    choices = np.diff(starts)
    row, word, amount, removed = (a[choices[word] > 0] for a in (row, word, amount, removed))

    keys, member = np.unique(removed * len(choices) + word, return_inverse=True)
    removed, word = np.divmod(keys, len(choices))
    edit = swaps[ranges(starts[word], choices[word])]
    group = np.repeat(np.arange(len(keys)), choices[word])
    leaving = one_hot(np.where(removed[group] > 0, edits.old[edit], -1), len(choices))
    return Replacements(
        sparse.csr_array((amount, (row, member)), (counts.shape[0], len(keys))),
        group,
        edits.cost[edit] * np.maximum(removed[group], 1),
        edits.written[edit] - leaving,
    )


def _with_misspellings(
    swaps: Replacements, edits: WordEdits, counts: Any, presence: bool
) -> Replacements:
    """`swaps`, and a group for each word and count, whose one move misspells the word."""
    width = counts.shape[1]
    cost = np.full(width, np.inf)
    np.minimum.at(cost, edits.old[edits.every], edits.cost[edits.every])
    held = counts.tocoo()
    kept = (held.data > 0) & np.isfinite(cost[held.col])
    amount = np.ones(kept.sum(), np.int64) if presence else held.data[kept].astype(np.int64)
    keys, member = np.unique(amount * width + held.col[kept], return_inverse=True)
    amount, word = np.divmod(keys, width)
    group = np.arange(len(keys))
    holds = sparse.csr_array(
        (np.ones_like(member), (held.row[kept], member)), (counts.shape[0], len(keys))
    )
    change = sparse.csr_array((-amount, (group, word)), (len(keys), width))
    return Replacements(
        sparse.hstack([swaps.holds, holds], format="csr"),
        np.append(swaps.group, swaps.holds.shape[1] + group),
        np.append(swaps.cost, cost[word]),
        sparse.vstack([swaps.change, change], format="csr"),
    )
