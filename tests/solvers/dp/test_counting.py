import numpy as np
import pytest

from formulations import CamouflageBatch, CamouflageProblem, Moves
from solvers import Status, solve_batch, solve_camouflage
from solvers.dp.counting import solve_by_counting
from tests.solvers.brute_force import brute_force


def with_a_fee(seed, moves, top, features=None):
    rng = np.random.default_rng(seed)
    gain = rng.integers(1, top + 1, moves)
    cost = gain + top // 2 + rng.integers(0, top // 500 + 2, moves)
    feature = np.arange(moves) if features is None else rng.integers(0, features, moves)
    return CamouflageProblem(feature, cost, gain, rng.uniform(0.2, 0.6) * gain.sum())


def random_whole(seed):
    rng = np.random.default_rng(seed)
    feature, cost, gain = rng.integers([[0], [0], [-1]], [[16], [5], [6]], (3, 8))
    return CamouflageProblem(feature, cost, gain, rng.integers(1, 14), rng.integers(3, 20))


def test_a_settled_answer_is_the_canonical_one():
    settled = 0
    for seed in range(400):
        problem = random_whole(seed) if seed % 2 else with_a_fee(seed, 8, top=6, features=12)
        if found := solve_by_counting(problem, solve_camouflage):
            assert (found.cost, found.chosen.tolist()) == brute_force(problem)
            settled += 1
    assert settled > 150


def test_gains_that_a_bonus_would_round_are_left_alone():
    problem = with_a_fee(0, moves=50, top=1000)
    assert solve_by_counting(problem, solve_camouflage) is not None
    for gain in (problem.gain + 0.1, problem.gain * 2.0**40):
        rounded = CamouflageProblem(problem.feature, problem.cost, gain, gain.sum() / 2)
        assert solve_by_counting(rounded, solve_camouflage) is None


@pytest.mark.parametrize("seed", range(3))
def test_almost_strongly_correlated_rows_are_proved_in_few_states(seed):
    problem = with_a_fee(seed, moves=3000, top=10**6)
    gaps = [1, problem.gap, 1, problem.gap]
    batch = CamouflageBatch(gaps, shared=Moves(problem.feature, problem.cost, problem.gain))
    solution = solve_batch(batch, max_states=2_000_000)
    assert (solution.status == Status.OPTIMAL).all()
    assert problem.accepts(solution[1].chosen)
    assert solution[3].chosen.tolist() == solve_camouflage(problem).chosen.tolist()
    assert len(solution[2].chosen) == 1
