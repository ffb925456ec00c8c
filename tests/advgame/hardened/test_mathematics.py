from itertools import product

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime

from advgame import Utilities
from advgame.hardened.exposure import Exposure, Replacements
from advgame.hardened.problem import Problem
from advgame.hardened.threshold import best_threshold, largest_gain
from advgame.hardened.training import Fit, Setting, Trainer
from advgame.spaces.plan import Plan

ROWS, WIDTH, GROUPS = 12, 5, 4
MALICIOUS = np.arange(ROWS) % 3 > 0


def random_game(seed, costs, append_cost=np.inf):
    random = np.random.default_rng(seed)
    moves = Replacements(
        sparse.csr_array(random.integers(0, 2, (ROWS, GROUPS)) * MALICIOUS[:, None]),
        random.permutation(np.arange(2 * GROUPS) % GROUPS),
        random.choice(costs, 2 * GROUPS),
        sparse.csr_array(random.normal(size=(2 * GROUPS, WIDTH))),
    )
    reward = random.choice([1.0, 2.0, 3.0], ROWS) * MALICIOUS
    exposure = Exposure.of(reward, np.full(WIDTH, append_cost), moves)
    return moves, reward, exposure, random.normal(size=WIDTH) / 2


def brute_force(moves, reward, weights):
    gain, best = -(moves.change @ weights), np.zeros(ROWS)
    for row, held in enumerate(moves.holds.toarray()):
        choices = [[None, *np.flatnonzero(moves.group == g)] for g in np.flatnonzero(held)]
        for picked in product(*choices):
            made = [move for move in picked if move is not None]
            if moves.cost[made].sum() < reward[row]:
                best[row] = max(best[row], gain[made].sum())
    return best


def random_trainer(seed):
    _, _, exposure, weights = random_game(seed, [0.5, 1.0], append_cost=1.0)
    counts = np.random.default_rng(seed).poisson(1 + np.outer(MALICIOUS, [2, -1, 0, 1, -1]))
    problem = Problem(sparse.csr_array(counts, dtype=float), 3, None, None, exposure, None)
    return Trainer(problem, MALICIOUS, np.arange(ROWS), Utilities(false_positive=-3)), weights


@pytest.mark.parametrize("seed", range(20))
def test_the_bound_is_never_under_the_best_attack(seed):
    moves, reward, exposure, weights = random_game(seed, [0.0, 0.25, 1.0, 1.5, 2.9])
    assert np.all(exposure.gain(weights, 0.0)[0] >= brute_force(moves, reward, weights) - 1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_the_bound_is_close_where_costs_are_equal(seed):
    moves, reward, exposure, weights = random_game(seed, [1.0])
    best = brute_force(moves, reward, weights)
    assert np.all(exposure.gain(weights, 0.0, temperature=1e-9)[0] <= 1.3 * best + 0.1)


@pytest.mark.parametrize(
    ("costs", "reward", "budget"),
    [([1.0], 20, 19), ([0.1 * 3, 0.2], 20, 19.9), ([5.0, 10.0], 20, 15), ([1.0], 1, 0)],
)
def test_the_attacker_spends_strictly_less_than_the_reward(costs, reward, budget):
    none = Replacements(
        sparse.csr_array((1, 0)), np.empty(0, int), np.empty(0), sparse.csr_array((0, len(costs)))
    )
    exposure = Exposure.of(np.array([reward], float), np.array(costs), none)
    assert exposure.budget == pytest.approx([budget])


@pytest.mark.parametrize(("resignation", "lean"), [(0.0, 0.0), (0.5, 0.0), (0.0, 0.7)])
@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_matches_finite_differences(seed, resignation, lean):
    trainer, weights = random_trainer(seed)
    trainer.lean = lean

    def loss(point):
        return trainer.loss(Fit(point[:-2], *point[-2:]), np.linspace(1, 2, WIDTH), resignation)

    point = np.append(weights, [0.3, 0.2])
    expected = approx_fprime(point, lambda point: loss(point)[0])
    assert np.hstack(loss(point)[1]) == pytest.approx(expected, rel=1e-3, abs=1e-4)


def test_no_appended_word_gains_more_than_its_price():
    fit = random_trainer(0)[0].fit(Setting(0.1))
    assert fit.price >= 0
    assert fit.weights.min() == pytest.approx(-fit.price, rel=1e-3)
    assert fit.weights.min() >= -fit.price


def test_bisection_finds_the_largest_gain_from_above():
    reach = np.array([0.0, 0.3, 4.9, 9.0, 2.0])

    def oracle(rows, gap, reward):
        plan = Plan.idle(len(rows))
        plan.cost[gap > reach[rows]] = np.inf
        return plan

    gain = largest_gain(oracle, np.arange(5), np.array([1, 1, 1, 1, 0]), np.full(5, 5.0))
    excess = gain - [0, 0.3, 4.9, 5, 0]
    assert np.all((excess >= 0) & (excess < 0.02))


def test_the_threshold_sits_between_innocent_and_attacked_scores():
    malicious = np.repeat([False, True], 10)
    threshold, utility = best_threshold(10.0 * malicious, 6.0 * malicious, malicious, Utilities())
    assert (threshold, utility) == pytest.approx((2, 1), abs=0.06)


def test_flagging_nothing_spares_an_extreme_innocent_row():
    malicious = np.arange(1000) < 100
    scores = np.append(np.zeros(999), 1e6)
    assert best_threshold(scores, np.zeros(1000), malicious, Utilities())[0] > 1e6


@pytest.mark.parametrize("temperature", [0.02, 1.0])
@pytest.mark.parametrize("seed", range(5))
def test_the_bound_is_the_softened_dual_on_any_rows(seed, temperature):
    _, _, exposure, weights = random_game(seed, [0.0, 0.25, 1.0, 1.5])
    part = exposure.take(np.array([1, 4]))  # which do not hold every group
    moves, prices = part.replacements, 0.1 + part._surcharges
    surplus = (-(moves.change @ weights)[:, None] - np.outer(moves.cost, prices)) / temperature
    levels = np.zeros((moves.holds.shape[1], len(prices)))
    np.logaddexp.at(levels, moves.group, surplus)
    bounds = np.outer(part.budget, prices) + temperature * (moves.holds @ levels)
    assert part.gain(weights, 0.1, temperature)[0] == pytest.approx(bounds.min(axis=1), abs=1e-9)
