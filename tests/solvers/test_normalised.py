"""The search under a normalised score agrees with HiGHS, and with trying every set of edits."""

import math
from collections import Counter

import numpy as np
import pytest
from scipy import sparse

from formulations.normalised import NormalisedBatch, Rewrites, Weighting
from solvers.normalised.driver import NormalisedSolver

WORDS = 6
KINDS = {
    "add": ["add"],
    "remove": ["remove"],
    "misspell": ["add", "every"],
    "misspell or remove": ["remove", "every"],
    "swap": ["swap"],
    "everything": ["add", "remove", "every", "swap"],
}


def random_batch(seed, kinds):
    rng, edits = np.random.default_rng(seed), []
    price = (lambda: 1.0) if seed % 2 else (lambda: rng.choice([0.9, 1.0, 1.3, 1.7]))
    for kind in kinds:
        for word in np.flatnonzero(rng.random(WORDS) < 0.9 - 0.12 * len(kinds)):
            others = rng.integers(WORDS, size=rng.choice([1, 1, 2])).tolist()
            old, written = (-1, [word]) if kind == "add" else (word, others * (kind == "swap"))
            edits.append((old, price(), rng.random() < 0.7, kind == "every", written))
    edits.append((0, 9.0, False, False, []))
    *columns, written = zip(*edits, strict=True)
    offsets = np.cumsum([0, *map(len, written)])
    rewrites = Rewrites(
        *map(np.array, columns),
        offsets,
        np.array([word for each in written for word in each], np.int64),
    )
    idf, shape = rng.uniform(1, 4, WORDS), rng.integers(3)
    power = int(rng.choice([0, 1, 2, 2, 2]))
    weighting = Weighting(
        rng.normal(size=WORDS) * idf, idf, bool(shape == 1), bool(shape == 2), power
    )
    counts = sparse.csr_array(rng.integers(0, 4, (6, WORDS)) * (rng.random((6, WORDS)) < 0.6))
    goal = weighting.scores(counts) - rng.uniform(0.01, 1.5, 6) * (1 if power else 6)
    return NormalisedBatch(
        weighting, rewrites, counts, goal, np.full(6, 4.0), rng.integers(0, 3, 6)
    )


def score(weighting, counts):
    tf = np.array([min(n, 1) if weighting.presence or not n else n for n in counts], float)
    tf = np.where(weighting.sublinear & (tf > 0), 1 + np.log(np.maximum(tf, 1)), tf)
    norm = np.linalg.norm(tf * weighting.idf, weighting.power) if weighting.power else 1
    return tf @ weighting.weight / norm if norm else 0.0


def outcome(batch, row, edits):
    """The counts after these edits, or None if the threat forbids them."""
    rewrites, before = batch.rewrites, batch.counts[[row]].toarray()[0]
    left, added = before.copy(), np.zeros(WORDS, int)
    for edit, times in Counter(edits).items():
        old, written = rewrites.old[edit], rewrites.writes(edit)
        if old >= 0:
            left[old] -= times * (max(before[old], 1) if rewrites.every[edit] else 1)
        elif not rewrites.repeat[edit] and (times > 1 or before[written[0]]):
            return None
        np.add.at(added, written, times)
    is_legal = left.min() >= 0 and rewrites.every[edits].sum() <= batch.most_every[row]
    return left + added if is_legal else None


def brute_force(batch, row, edits=(), cost=0.0):
    counts = outcome(batch, row, list(edits))
    if counts is None or cost >= batch.budget[row] - 1e-9:
        return math.inf
    if score(batch.weighting, counts) <= batch.goal[row]:
        return cost
    more = list(enumerate(batch.rewrites.cost))[max(edits, default=0) :]
    return min(
        brute_force(batch, row, (*edits, edit), cost + price) if cost + price < 4 else math.inf
        for edit, price in more
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("method", "seeds"), [("dp", 30), ("highs", 5)])
def test_costs_equal_brute_force(kind, method, seeds):
    costs = set()
    for seed in range(seeds):
        batch = random_batch(seed, KINDS[kind])
        solutions = NormalisedSolver(batch.weighting, batch.rewrites).solve(batch, method)
        for row in range(len(batch)):
            solution, best = solutions[row], brute_force(batch, row)
            assert (solution.cost, solution.lower_bound) == pytest.approx((best, best)), (seed, row)
            if best < math.inf:
                counts = outcome(batch, row, solution.chosen.tolist())
                assert score(batch.weighting, counts) <= batch.goal[row]
            costs.add(best)
    assert math.inf in costs
    assert max(costs - {math.inf}) >= 2


def test_many_swaps_to_one_word_are_proved_without_a_split(monkeypatch):
    """The norm grows with the square of a count, so the last copy is no measure of them all."""
    monkeypatch.setattr("solvers.normalised.driver.MAX_NODES", 1)
    words = np.arange(12)
    flags = np.zeros(12, bool)
    rewrites = Rewrites(words + 1, np.ones(12), flags, flags, np.arange(13), 0 * words)
    weighting = Weighting(np.append(0.0, np.ones(12)), np.ones(13), False, False, 2)
    counts = sparse.csr_array([[0, *[1] * 12]])
    # Three swaps leave 9 / sqrt(18) = 2.12, and four 8 / sqrt(24) = 1.63.
    batch = NormalisedBatch(
        weighting, rewrites, counts, np.array([2.0]), np.array([4.0]), 0 * words[:1]
    )
    assert NormalisedSolver(weighting, rewrites).solve(batch)[0].status == "infeasible"


def test_removing_one_word_leaves_the_only_misspelling_for_another():
    old, every = np.array([0, 1, 0, 1]), np.array([False, False, True, True])
    rewrites = Rewrites(old, np.ones(4), ~every, every, np.zeros(5, np.int64), old[:0])
    weighting = Weighting(np.array([5.0, 1.0]), np.ones(2), False, False, 0)
    limits = np.array([0.5]), np.array([4.0]), np.array([1])
    batch = NormalisedBatch(weighting, rewrites, sparse.csr_array([[1, 2]]), *limits)
    assert NormalisedSolver(weighting, rewrites).solve(batch)[0].chosen.tolist() == [0, 3]
