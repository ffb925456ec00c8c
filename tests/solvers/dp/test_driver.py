import math

import numpy as np
import pytest
from scipy import sparse

from formulations import CamouflageBatch, CamouflageProblem, Moves, total_cost
from solvers import Status, solve_batch, solve_camouflage
from solvers.benchmark.families import FAMILIES, generate
from tests.solvers.batches import random_batch
from tests.solvers.brute_force import brute_force, is_camouflage
from tests.solvers.reference import reference


def assert_matches_reference(problem, solution, numbers=None):
    # A cheaper or earlier camouflage would be under this budget too, and it saves much time.
    budget = min(problem.budget, 1.001 * solution.cost + 1e-9)
    cost, chosen = reference(
        CamouflageProblem(problem.feature, problem.cost, problem.gain, problem.gap, budget)
    )
    assert solution.status == (Status.OPTIMAL if cost < math.inf else Status.INFEASIBLE)
    assert solution.cost == cost
    assert solution.chosen.tolist() == (chosen if numbers is None else numbers[chosen].tolist())


@pytest.mark.parametrize("seed", range(60))
def test_batches_match_the_plain_program(seed):
    batch = random_batch(seed, features=30)
    solution = solve_batch(batch)
    for row in range(len(batch)):
        problem, numbers = batch.problem(row)
        assert_matches_reference(problem, solution[row], numbers)


@pytest.mark.parametrize("family", FAMILIES)
def test_families_match_the_plain_program(family):
    for seed, share in enumerate([0.05, 0.15]):
        problem = generate(family, 70, share, seed)
        assert_matches_reference(problem, solve_camouflage(problem))


@pytest.mark.parametrize("family", FAMILIES)
def test_large_problems_are_proved_within_the_limit(family):
    problem = generate(family, 20_000, 0.3, seed=0)
    solution = solve_camouflage(problem, max_states=4_000_000)
    assert solution.status == Status.OPTIMAL
    assert problem.accepts(solution.chosen)


def test_a_shared_copy_of_an_own_move_keeps_its_precedence():
    batch = CamouflageBatch(
        gap=[2],
        shared=Moves([9, 1], [1, 2], [1, 2]),
        blocked=sparse.csr_array(([1], ([0], [9]))),
        own=Moves([5], [2], [2]),
        offsets=[0, 1],
    )
    assert solve_batch(batch).chosen.tolist() == [1]


@pytest.mark.parametrize("gains", ["distinct", "equal", "proportional"])
def test_a_rows_work_does_not_follow_the_vocabulary(gains):
    rng = np.random.default_rng(0)
    words = 200_000
    cost = 0.1 * rng.integers(2, 12, words)
    gain = {"distinct": rng.normal(size=words), "equal": np.ones(words), "proportional": 1.3 * cost}
    batch = CamouflageBatch([3.3, 7.7], shared=Moves(np.arange(words), cost, gain[gains]))
    assert (solve_batch(batch, max_states=words).status == Status.OPTIMAL).all()


@pytest.mark.parametrize("seed", range(10))
def test_a_blocked_word_does_not_count_as_a_better_one(seed):
    rng = np.random.default_rng(seed)
    cost, gain = 0.1 * rng.integers(3, 7, 300), rng.normal(0, 1, 300)
    is_blocked = (gain > 0.5) & (rng.random((3, 300)) < 0.9)
    words = Moves(range(300), cost, gain)
    batch = CamouflageBatch(rng.uniform(1, 9, 3), 20, words, sparse.csr_array(is_blocked))
    solution = solve_batch(batch)
    for row in range(len(batch)):
        problem, numbers = batch.problem(row)
        assert_matches_reference(problem, solution[row], numbers)


def test_costs_are_read_as_total_cost_reads_them():
    rng = np.random.default_rng(0)
    halves = [1000000000000005.0, 1000000000000015.0, 100000000000000.5, 0.9999999999999999]
    cost = np.concatenate([10 ** rng.uniform(-100, 100, 3000), rng.uniform(1, 10, 3000), halves])
    for size in 1, 4:
        rows = len(cost) // size
        moves = Moves(np.arange(len(cost)), cost, np.ones(len(cost)))
        batch = CamouflageBatch([size] * rows, own=moves, offsets=size * np.arange(rows + 1))
        assert solve_batch(batch).cost.tolist() == list(map(total_cost, cost.reshape(rows, size)))


@pytest.mark.parametrize("seed", range(40))
def test_the_whole_range_of_numbers_is_exact(seed):
    rng = np.random.default_rng(seed)
    cost = rng.choice([0, 1e-100, 1e-7, 1, 1e100], 7)
    gain = rng.choice([5e-324, 1e-300, 1e-30, 1, 1e99], 7)
    problem = CamouflageProblem(rng.integers(0, 5, 7), cost, gain, rng.choice(gain, 2).sum())
    solution = solve_camouflage(problem)
    assert (solution.cost, solution.chosen.tolist()) == brute_force(problem)


def test_past_the_state_limit_come_bounds_and_no_claim():
    gain = np.random.default_rng(0).uniform(1, 2, 60)
    problem = CamouflageProblem(range(60), gain, gain, gap=40)
    solution = solve_camouflage(problem, max_states=100_000)
    assert solution.status == Status.FEASIBLE
    assert is_camouflage(problem, solution.chosen)
    assert 39.999 < solution.lower_bound <= 40 < solution.cost < 40.01

    tight = CamouflageProblem(range(60), gain, gain, gap=40, budget=40 + 1e-9)
    solution = solve_camouflage(tight, max_states=100_000)
    assert (solution.status, solution.cost, len(solution.chosen)) == (Status.UNKNOWN, math.inf, 0)
    assert 39.999 < solution.lower_bound <= 40


@pytest.mark.parametrize("max_states", [1, 300, 3000])
def test_any_state_limit_gives_true_answers(max_states):
    for seed in range(150):
        batch = random_batch(seed, features=30)
        optimum, solution = solve_batch(batch).cost, solve_batch(batch, max_states=max_states)
        assert (solution.lower_bound <= optimum).all(), seed
        assert (optimum <= solution.cost).all(), seed


def test_many_rows_with_long_answers():
    gap = np.arange(1, 3000)
    solution = solve_batch(CamouflageBatch(gap, shared=Moves(range(3000), [1] * 3000, [1] * 3000)))
    assert np.array_equal(solution.cost, gap)
    assert np.array_equal(solution.chosen, np.concatenate([np.arange(size) for size in gap]))


def test_own_moves_on_an_unblocked_shared_feature_are_refused():
    move = Moves([3], [1], [1])
    with pytest.raises(ValueError, match="row 1 has own and shared moves on feature 3"):
        solve_batch(CamouflageBatch([1, 2], shared=move, own=move, offsets=[0, 0, 1]))
