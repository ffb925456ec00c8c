"""Interacting swaps under a presence model: branching and the 0-1 program against brute force."""

from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pytest
from scipy import sparse

from advgame.scores.words import WordScore
from advgame.search.additive import WordOracle
from advgame.spaces.edits import index_edits
from advgame.threats import WordMoves

WORDS = list("abcdefg")


def scenario(seed, rows):
    rng = np.random.default_rng(seed)
    weight = rng.normal(size=7).round(1) + rng.integers(-1, 2, 7) / 64
    old, new = np.nonzero((rng.random((7, 7)) < 0.35) & ~np.eye(7, dtype=bool))
    moves = [WordMoves([WORDS[i] for i in old], [WORDS[i] for i in new])]
    appendable = [0, 1] if seed % 2 else []
    moves += [WordMoves(new=[WORDS[i] for i in appendable], cost=1.5)]
    oracle = WordOracle(WordScore(0.0, weight, True), index_edits(moves, WORDS, repeat=False))
    counts = rng.multinomial(6, rng.dirichlet(np.ones(7) * 3), rows)
    return oracle, counts, rng.uniform(0.05, 3, rows), [new[old == i] for i in range(7)], appendable


def brute_force(weight, counts, gap, synonyms, appendable):
    """The lowest cost, and the highest gain at that cost."""
    fates = [
        [(set(fate), sum(new != word for new in fate)) for fate in choices]
        for word, count in enumerate(counts)
        for choices in [combinations_with_replacement([word, *synonyms[word]], count)]
    ]
    absent = [word for word in appendable if not counts[word]]
    fates.append([(set(extra), 1.5 * n) for n in range(3) for extra in combinations(absent, n)])
    best = (np.inf, 0)
    for choice in product(*fates):
        gain = weight[counts > 0].sum() - weight[list(set().union(*(w for w, _ in choice)))].sum()
        if gain >= gap:
            best = min(best, (sum(cost for _, cost in choice), -gain))
    return best[0], -best[1]


def check(seed, rows):
    oracle, counts, gap, *reach = scenario(seed, rows)
    plan = oracle.solve(sparse.csr_array(counts), gap, np.inf)
    expected = [
        brute_force(oracle.score.weight, *row, *reach) for row in zip(counts, gap, strict=True)
    ]
    found = np.column_stack([plan.cost, oracle.gain(sparse.csr_array(counts), plan)])
    np.testing.assert_allclose(found, expected, atol=1e-9)
    assert set(plan.status) <= {"optimal", "infeasible"}


@pytest.mark.parametrize("seed", range(20))
def test_branching_alone_finds_the_optimum(seed, monkeypatch):
    monkeypatch.delattr(WordOracle, "_settle")
    check(seed, 20)


@pytest.mark.parametrize("seed", range(8))
def test_the_program_finds_the_optimum(seed, monkeypatch):
    monkeypatch.setattr("advgame.search.additive.branching.MAX_NODES", 0)
    check(seed, 12)
