import numpy as np
import pytest

from formulations import CamouflageBatch, CamouflageProblem
from solvers import Status, solve_batch, solve_camouflage
from solvers.dp import methods, workspace
from solvers.dp.driver import run_rows
from tests.solvers.batches import random_batch
from tests.solvers.brute_force import random_problem
from tests.solvers.reference import reference


def full_of_ties(seed):
    rng = np.random.default_rng(seed)
    moves = rng.integers(5, 20)
    gain = rng.integers(1, rng.choice([10, 100]), moves)
    feature = rng.permutation(moves) if seed % 4 else rng.integers(0, moves, moves)
    return CamouflageProblem(feature, gain + rng.choice([0, 7]), gain, gain.sum() * rng.random())


@pytest.mark.parametrize("halve_at", [1, 4, 10**6])
def test_the_thorough_search_is_canonical_with_one_list_or_two(halve_at, monkeypatch):
    monkeypatch.setattr(workspace, "HALVE_AT", halve_at)
    for seed in range(400):
        problem = random_problem(seed, most_moves=14) if seed % 2 else full_of_ties(seed)
        solution = run_rows(CamouflageBatch.of(problem), 10**6, 1, is_thorough=True)[0]
        assert (solution.cost, solution.chosen.tolist()) == reference(problem), seed


def test_subset_sum_over_forty_real_numbers_is_proved():
    gain = np.random.default_rng(0).uniform(1, 2, 40)
    problem = CamouflageProblem(range(40), gain, gain, gap=gain.sum() / 2)
    solution = solve_camouflage(problem)
    assert solution.status == Status.OPTIMAL
    assert problem.accepts(solution.chosen)

    low, high = np.zeros(1), np.zeros(1)
    for ours, theirs in gain.reshape(20, 2):
        low, high = np.append(low, low + ours), np.append(high, high + theirs)
    high = np.append(np.sort(high), np.inf)
    least = (low + high[high.searchsorted(problem.gap - low)]).min()
    assert solution.cost == pytest.approx(least, abs=2e-13)


def test_hard_rows_take_their_place_among_the_others(monkeypatch):
    batches = [random_batch(seed, features=30) for seed in range(25)]
    expected = [solve_batch(batch) for batch in batches]
    monkeypatch.setattr(methods, "FEW_STATES", 20)
    monkeypatch.setattr(methods, "_STATES_PER_MOVE", 0)
    hard = 0
    for batch, easy in zip(batches, expected, strict=True):
        hard += len(run_rows(batch, 20, 20).rows_with(Status.UNKNOWN))
        solution = solve_batch(batch)
        for name in ("status", "cost", "lower_bound", "chosen", "offsets"):
            assert np.array_equal(getattr(solution, name), getattr(easy, name))
    assert hard > 20


def test_highs_gets_the_rest_of_a_time_limit():
    rng = np.random.default_rng(0)
    gain = rng.uniform(1, 2, 25)
    problem = CamouflageProblem(range(25), gain + rng.uniform(0, 0.3, 25), gain, gap=15)
    assert solve_camouflage(problem, max_states=10).status == Status.FEASIBLE
    solution = solve_camouflage(problem, max_states=10, time_limit=600)
    assert solution.status == Status.OPTIMAL
    assert solution.chosen.tolist() == solve_camouflage(problem).chosen.tolist()


def test_a_time_limit_stops_the_search_with_true_bounds():
    gain = np.random.default_rng(0).uniform(1, 2, 40)
    problem = CamouflageProblem(range(40), gain, gain, gap=gain.sum() / 2)
    solution = solve_camouflage(problem, time_limit=0)
    assert solution.status == Status.FEASIBLE
    assert problem.accepts(solution.chosen)
    assert solution.lower_bound <= problem.gap <= solution.cost


def test_a_huge_state_limit_reserves_only_what_the_row_needs():
    gain = np.random.default_rng(0).uniform(1, 2, 22)
    problem = CamouflageProblem(range(22), gain, gain, gap=gain.sum() / 2)
    assert solve_camouflage(problem, max_states=10**15).status == Status.OPTIMAL


def test_a_row_whose_bound_meets_its_cost_is_optimal_and_highs_breaks_its_ties():
    problem = CamouflageProblem(range(4), [1, 2, 2, 1], [3, 5, 5.5, 1], gap=6)
    assert solve_camouflage(problem, max_states=1).status == Status.OPTIMAL
    solution = solve_camouflage(problem, max_states=1, time_limit=600)
    assert (solution.status, solution.chosen.tolist()) == (Status.OPTIMAL, reference(problem)[1])
