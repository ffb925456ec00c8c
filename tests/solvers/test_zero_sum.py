from itertools import product

import numpy as np
import pulp
import pytest

from formulations import zero_sum_program
from solvers import solve_zero_sum, zero_sum
from solvers.rational_simplex import exact_strategies
from solvers.zero_sum import solve_opponent_types

FAMILIES = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "degenerate": lambda rng, shape: rng.integers(-1, 2, shape).astype(float),
    "repeated": lambda rng, shape: np.tile(rng.integers(0, 4, shape), (2, 2)).astype(float),
    "tiny": lambda rng, shape: rng.normal(size=shape) * 1e-200,
    "huge": lambda rng, shape: rng.uniform(-1, 1, shape) * 1e300,
    "many magnitudes": lambda rng, shape: rng.normal(size=shape) * 10 ** rng.uniform(-9, 9, shape),
    "scaled rows": lambda rng, shape: (
        (rng.normal(size=shape[::-1]) * 10 ** rng.uniform(-8, 8, shape[0])).T
    ),
    "penalties": lambda rng, shape: np.where(rng.random(shape) < 0.1, -1e12, rng.random(shape)),
}


def assert_equilibrium(payoffs, row, column):
    """No reply gains more than a hundred-millionth of the payoffs that it meets."""
    for mix in row, column:
        assert mix.min() >= 0
        assert mix.sum() == pytest.approx(1, abs=1e-12)
    value = row @ payoffs @ column
    slack = 1e-8 * (np.abs(payoffs) + abs(value))
    assert np.all((payoffs - slack) @ column <= value)
    assert np.all(row @ (payoffs + slack) >= value)


@pytest.mark.parametrize("family", FAMILIES)
def test_answers_are_equilibria(family):
    rng = np.random.default_rng(0)
    for _ in range(15):
        payoffs = FAMILIES[family](rng, tuple(rng.integers(1, 7, 2)))
        found = solve_zero_sum(payoffs)
        assert_equilibrium(payoffs, found.row, found.column)
        assert_equilibrium(payoffs, *exact_strategies(payoffs))
        gap = (payoffs @ found.column).max() - (found.row @ payoffs).min()
        assert found.exploitability == max(gap, 0)
        assert found.value == found.row @ payoffs @ found.column


@pytest.mark.parametrize("shape", [(120, 130), (3, 4000), (4000, 3)])
@pytest.mark.parametrize("rounds", [1, 1000])
def test_large_games_are_right_however_poor_the_guess(shape, rounds, monkeypatch):
    monkeypatch.setattr(zero_sum, "_GUESS_ROUNDS", rounds)
    payoffs = np.random.default_rng(1).normal(size=shape)
    found = solve_zero_sum(payoffs)
    assert_equilibrium(payoffs, found.row, found.column)


def test_a_ruinous_row_does_not_hide_a_large_game():
    payoffs = np.random.default_rng(2).normal(size=(70, 70))
    spoiled = solve_zero_sum(np.vstack([payoffs, np.full(70, -1e15)]))
    assert spoiled.value == pytest.approx(solve_zero_sum(payoffs).value, abs=1e-8)


@pytest.mark.parametrize("penalty", [-1e9, -1e12, 1e15])
@pytest.mark.parametrize("count", [1, 30])
def test_penalties_do_not_hide_a_game_too_large_for_exact_arithmetic(penalty, count):
    rng = np.random.default_rng(3)
    payoffs = rng.random((55, 55))
    payoffs.flat[rng.choice(payoffs.size, count)] = penalty
    found = solve_zero_sum(payoffs)
    assert_equilibrium(payoffs, found.row, found.column)
    assert found.exploitability < 1e-8


def test_an_offset_leaves_the_strategies_alone():
    found = solve_zero_sum(np.array([[3, -1], [-1, 1]]) + 1e12)
    assert found.row == pytest.approx([1 / 3, 2 / 3])
    assert found.column == pytest.approx([1 / 3, 2 / 3])


@pytest.mark.parametrize("size", [3, 60])
def test_diagonal_game_has_its_closed_form(size):
    diagonal = np.logspace(-9, 9, size)
    value = 1 / np.sum(1 / diagonal)
    found = solve_zero_sum(np.diag(diagonal))
    assert found.value == pytest.approx(value, rel=1e-8, abs=0)
    assert found.row == pytest.approx(value / diagonal, rel=1e-8, abs=0)


def test_exact_arithmetic_survives_slacks_too_large_for_a_float():
    row, column = exact_strategies(np.array([[1e-200, 0, 1e200], [0, 1e-200, 1e200]]))
    assert (row.tolist(), column.tolist()) == ([0.5, 0.5], [0.5, 0.5, 0])


def test_a_wrong_answer_is_never_returned(monkeypatch):
    def first_row_and_column(program, shape):
        return np.eye(shape[0])[0], np.eye(shape[1])[0]

    monkeypatch.setattr(zero_sum, "_strategies", first_row_and_column)
    assert solve_zero_sum(np.eye(3)).value == pytest.approx(1 / 3)
    with pytest.raises(RuntimeError, match="exploited"):
        solve_zero_sum(np.eye(60))


class TestExtendedProgram:
    payoffs = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])

    def test_a_cap_on_one_row(self):
        program = zero_sum_program(self.payoffs)
        program += program.variablesDict()["row_0"] <= 0, "no_rock"
        found = solve_zero_sum(self.payoffs, program)
        assert found.row == pytest.approx([0, 1 / 3, 2 / 3])
        assert found.value == pytest.approx(-1 / 3)
        assert found.exploitability < 1e-9

    def test_integer_constraints(self):
        program = zero_sum_program(self.payoffs)
        used = program.add_variable_matrix("used", range(3), cat="Binary")
        for i in range(3):
            program += program.variablesDict()[f"row_{i}"] <= used[i]
        program += pulp.lpSum(used) <= 2
        found = solve_zero_sum(self.payoffs, program)
        assert np.count_nonzero(found.row > 1e-9) == 2
        assert found.value == pytest.approx(-1 / 3)

    def test_impossible_constraints(self):
        program = zero_sum_program(self.payoffs)
        program += program.variablesDict()["row_0"] >= 2
        with pytest.raises(ValueError, match="no strategy"):
            solve_zero_sum(self.payoffs, program)

    @pytest.mark.parametrize("size", [2, 3])
    def test_another_games_program(self, size):
        with pytest.raises(ValueError, match="of these payoffs"):
            solve_zero_sum(self.payoffs, zero_sum_program(np.eye(size)))

    def test_payoffs_beyond_highs(self):
        with pytest.raises(ValueError, match="rescale"):
            solve_zero_sum(1e16 * self.payoffs, zero_sum_program(1e16 * self.payoffs))


@pytest.mark.parametrize("seed", range(5))
def test_types_equal_the_game_against_every_combination_of_their_columns(seed):
    rng = np.random.default_rng(seed)
    games, prior = [rng.normal(size=(4, n)) for n in (3, 1, 2)], rng.dirichlet([1, 1, 1])
    combined = np.array([prior @ columns for columns in product(*(game.T for game in games))]).T
    found = solve_opponent_types(games, prior)
    assert found.value == pytest.approx(solve_zero_sum(combined).value)
    assert [part.sum() for part in np.split(found.column, [3, 4])] == pytest.approx(prior)
