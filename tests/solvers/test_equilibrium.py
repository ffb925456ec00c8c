from dataclasses import replace

import numpy as np
import pytest

from formulations import ClassificationGame, equilibrium_program
from solvers import equilibrium
from solvers.equilibrium import measure_regrets, solve_classification_game
from solvers.highs import run_highs

GAME = ClassificationGame(
    block_stake=np.array([1.0, 0.0]),
    miss_stake=np.array([0.0, 3.0]),
    origin=np.array([1, 1]),
    target=np.array([1, 0]),
    price=np.array([0.0, 0.25]),
)


def test_the_program_names_its_variables_and_rows():
    program = equilibrium_program(GAME)
    assert [variable.name for variable in program.variables()] == ["flag_0", "flag_1", "profit_1"]
    assert [row.name for row in program.constraints()] == ["move_1_1", "move_1_0"]


@pytest.mark.parametrize(
    ("flag", "move", "regrets"),
    [([0, 1], [1, 0], (0, 0.75)), ([0, 1], [0, 1], (2, 0)), ([1, 1], [0.9, 0.1], (0.7, 0.025))],
)
def test_regret_is_what_a_best_reply_gains(flag, move, regrets):
    judged = measure_regrets(GAME, np.array(flag, float), np.array(move, float))
    assert (judged.classifier_regret, judged.origin_regret[1]) == pytest.approx(regrets)


def test_adding_rows_as_needed_reaches_the_optimum_of_the_whole_program():
    random = np.random.default_rng(0)
    origin, target = np.divmod(np.arange(50 * 50), 50)
    price = np.abs(origin - target) / 60
    game = ClassificationGame(np.sort(random.random(50)), np.full(50, 0.4), origin, target, price)
    program = equilibrium_program(game)
    run_highs(program)
    flag = solve_classification_game(game).flag_chance
    profit = (1 - flag[target] - price).reshape(50, 50).max(axis=1)
    assert game.block_stake @ flag + game.miss_stake @ profit == pytest.approx(
        program.objective.value()
    )


def test_a_wrong_answer_from_the_solver_is_refused(monkeypatch):
    monkeypatch.setattr(
        equilibrium, "_solve_by_growing", lambda *_: (np.array([0.5, 1]), np.ones(2))
    )
    with pytest.raises(RuntimeError, match="no equilibrium"):
        solve_classification_game(GAME)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"price": [0.0]}, "mismatched"),
        ({"price": [0, -1]}, "price must be"),
        ({"target": [1, 2]}, "instances 0 to 1"),
        ({"target": [1, 1]}, "only one move"),
        ({"miss_stake": [1, 1]}, "instance 0 has"),
    ],
)
def test_a_malformed_game_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        replace(GAME, **{name: np.array(values) for name, values in change.items()})
