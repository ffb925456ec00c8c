import math
import sys

import numpy as np
import pytest

from formulations import CamouflageBatch, CamouflageProblem, camouflage_program
from solvers import EXACT_METHODS, METHODS, Status, solve_batch, solve_camouflage
from solvers.presolve import presolve
from tests.solvers.batches import random_batch
from tests.solvers.brute_force import brute_force, is_camouflage, random_problem, totals


@pytest.mark.parametrize(
    ("method", "options", "seeds"),
    [("dp", {}, 1000), ("highs", {}, 150), ("highs", {"presolve": False}, 150)],
)
def test_exact_methods_choose_what_brute_force_does(method, options, seeds):
    for seed in range(seeds):
        problem = random_problem(seed)
        cost, chosen = brute_force(problem)
        solution = solve_camouflage(problem, method, **options)
        assert (solution.cost, solution.chosen.tolist()) == (cost, chosen), seed
        assert solution.status == (Status.OPTIMAL if cost < math.inf else Status.INFEASIBLE)
        assert solution.lower_bound == cost


@pytest.mark.parametrize("method", ["greedy", "discretized"])
def test_approximations_evade_and_bound_the_optimum(method):
    answered = 0
    for seed in range(400):
        problem = random_problem(seed)
        solution = solve_camouflage(problem, method)
        assert solution.lower_bound <= brute_force(problem)[0] <= solution.cost, seed
        assert (solution.status == Status.INFEASIBLE) == (solution.lower_bound == math.inf)
        if solution.status in (Status.OPTIMAL, Status.FEASIBLE):
            assert is_camouflage(problem, solution.chosen), seed
            assert solution.cost == float(totals(problem, solution.chosen)[0])
            answered += solution.status == Status.FEASIBLE
    assert answered > 100


def test_a_grid_that_loses_nothing_gives_the_optimum():
    for seed in range(300):
        problem = random_problem(seed)
        gain = np.random.default_rng(seed).integers(-2, 9, len(problem)) / 4
        problem = CamouflageProblem(problem.feature, problem.cost, gain, gap=2.1)
        solution = solve_camouflage(problem, "discretized", precision=0.25)
        assert solution.cost == pytest.approx(brute_force(problem)[0], rel=1e-14), seed


@pytest.mark.parametrize("method", EXACT_METHODS)
def test_the_papers_second_rule_would_lose_this_optimum(method):
    problem = CamouflageProblem([0, 1, 2, 0, 1], [5, 5, 5, 1, 1], [5, 5, 4.9, 2.6, 2.6], gap=10)
    assert solve_camouflage(problem, method).cost == 7


def test_presolve_keeps_a_few_moves_of_each_cost():
    problem = CamouflageProblem(range(100), [1, 2] * 50, range(100), gap=150)
    assert presolve(problem).tolist() == [96, 97, 98, 99]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("characters", "cost"), [(199, 19.9), (200, math.inf)])
def test_two_hundred_characters_are_not_under_twenty(method, characters, cost):
    problem = CamouflageProblem(range(210), [0.1] * 210, [1] * 210, characters, budget=20)
    assert solve_camouflage(problem, method).cost == cost


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("gain", "gap"), [([1, 1], 2), ([3, 4], 7), ([0.5, 1], 1.5), ([0.1], 0.1)])
def test_gains_that_just_close_the_gap(method, gain, gap):
    problem = CamouflageProblem(range(len(gain)), [1] * len(gain), gain, gap)
    assert solve_camouflage(problem, method).cost == len(gain)


@pytest.mark.parametrize("method", METHODS)
def test_the_largest_float_is_a_budget(method):
    problem = CamouflageProblem([0, 1], [1, 2], [2, 2], gap=1, budget=sys.float_info.max)
    assert solve_camouflage(problem, method).cost == 1


def test_a_program_is_sent_to_its_own_function():
    with pytest.raises(ValueError, match="solve_program"):
        solve_camouflage(camouflage_program(CamouflageProblem([0], [1], [1], gap=1)))


def test_part_of_a_camouflage_leads_to_the_rest_of_it():
    """Theorem 5.2, which the order of ties is there to keep."""
    for seed in range(60):
        rng = np.random.default_rng(seed)
        problem = CamouflageProblem(range(30), rng.integers(1, 4, 30), rng.integers(1, 5, 30), 20)
        made, *rest = rng.permutation(solve_camouflage(problem).chosen)
        left = np.delete(np.arange(30), made)
        gap = problem.gap - problem.gain[made]
        partial = CamouflageProblem(left, problem.cost[left], problem.gain[left], gap)
        assert left[solve_camouflage(partial).chosen].tolist() == sorted(rest), seed


@pytest.mark.parametrize("method", METHODS)
def test_a_batch_numbers_its_moves_shared_first(method):
    for seed in range(1, 5):
        batch = random_batch(seed, features=10)
        solution = solve_batch(batch, method)
        for row in range(len(batch)):
            problem, numbers = batch.problem(row)
            alone = solve_camouflage(problem, "dp" if method == "highs" else method)
            assert solution.status[row] == alone.status
            if method != "greedy":  # which takes equal slopes in another order if they are shared
                assert solution[row].chosen.tolist() == numbers[alone.chosen].tolist()


@pytest.mark.parametrize("method", METHODS)
def test_empty_batches_and_problems(method):
    assert len(solve_batch(CamouflageBatch([]), method)) == 0
    assert solve_batch(CamouflageBatch([0, 1]), method).status.tolist() == ["optimal", "infeasible"]


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("simplex", {}, "must be one of dp, highs"),
        ("dp", {"max_states": 0}, "max_states must be"),
        ("dp", {"precision": 5}, "'dp' takes max_states, time_limit, not precision"),
        ("dp", {"time_limit": -1}, "time_limit must be"),
        ("highs", {"time_limit": -1}, "time_limit must be"),
        ("discretized", {"precision": 0}, "precision must be"),
        ("discretized", {"precision": 1e-12}, "too fine"),
    ],
)
def test_bad_options_are_refused(method, options, message):
    with pytest.raises(ValueError, match=message):
        solve_camouflage(CamouflageProblem([0], [1], [1], gap=1), method, **options)
