"""The search along slides agrees with HiGHS, and with trying every amount."""

from itertools import product

import numpy as np
import pytest

from formulations.sliding import Slides
from solvers import sliding
from solvers.sliding import solve_slides


def random_slides(rng, whole):
    size = rng.integers(1, 7)
    feature, cost = rng.integers(0, 3, size), rng.integers(0, 4, size).astype(float)
    order = np.lexsort((cost, feature))
    return Slides(
        feature[order],
        cost[order],
        rng.normal(0.5, 1, size),
        rng.choice([0, 0.3, 1], size),
        rng.normal(0.4, 0.5, size),
        rng.integers(0, 6, size).astype(float),
        rng.random(size) < whole,
    )


def totals(slides, amount):
    taken = amount >= 0
    assert len(set(slides.feature[taken])) == taken.sum()
    assert (amount <= slides.length).all()
    assert not (amount[slides.whole] % 1).any()
    cost, gain = slides.cost + amount * slides.unit_cost, slides.gain + amount * slides.unit_gain
    return cost[taken].sum(), gain[taken].sum()


def solve(slides, gap, method):
    offsets = np.array([0, len(slides.cost)])
    amount, [bound] = solve_slides(slides, offsets, np.array([gap]), np.array([np.inf]), method)
    if np.isfinite(bound):
        cost, gain = totals(slides, amount)
        assert gain >= gap - 1e-7
        assert cost == pytest.approx(bound, abs=1e-6)
    return bound


def brute_force(slides, gap):
    choices = [
        [(0, 0)]
        + [
            (slides.cost[j] + t * slides.unit_cost[j], slides.gain[j] + t * slides.unit_gain[j])
            for j in np.flatnonzero(slides.feature == feature)
            for t in range(int(slides.length[j]) + 1)
        ]
        for feature in set(slides.feature)
    ]
    sums = np.sum(list(product(*choices)), axis=1)
    return sums[sums[:, 1] >= gap, 0].min(initial=np.inf)


@pytest.mark.parametrize("method", ["dp", "highs"])
def test_whole_units_match_brute_force(method):
    rng = np.random.default_rng(0)
    for _ in range(300 if method == "dp" else 40):
        slides, gap = random_slides(rng, whole=1), rng.uniform(0.1, 5)
        assert solve(slides, gap, method) == pytest.approx(brute_force(slides, gap), abs=1e-6)


def test_real_units_match_highs():
    rng = np.random.default_rng(1)
    for _ in range(100):
        slides, gap = random_slides(rng, whole=0.3), rng.uniform(0.1, 5)
        assert solve(slides, gap, "dp") == pytest.approx(solve(slides, gap, "highs"), abs=1e-6)


def test_a_problem_past_the_node_limit_goes_to_highs(monkeypatch):
    asked, by_highs = [], sliding.solve_slides_by_highs
    monkeypatch.setattr(
        sliding, "solve_slides_by_highs", lambda *a: asked.append(1) or by_highs(*a)
    )
    ones, last = np.ones(41), np.arange(41) == 40
    slides = Slides(np.arange(41), ones, ones, 9 * ones, 1.0 * last, 1.0 * last, ~last)
    assert solve(slides, 20.5, "dp") == pytest.approx(21)
    assert asked
