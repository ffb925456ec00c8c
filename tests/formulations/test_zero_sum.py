import highspy
import numpy as np
import pytest

from formulations.zero_sum import opponent_types_program, zero_sum_program
from solvers import solve_zero_sum

PAYOFFS = [[3, -1], [-1, 1]]


def test_program_prints_with_named_variables_and_rows():
    text = str(zero_sum_program(PAYOFFS))
    assert "MAXIMIZE" in text
    assert "column_0: 3 row_0 - row_1 - value >= 0" in text
    assert "total_probability: row_0 + row_1 = 1" in text


def test_exported_program_is_the_same_game(tmp_path):
    program = zero_sum_program(PAYOFFS)
    program.writeLP(str(tmp_path / "game.lp"))
    program.writeMPS(str(tmp_path / "game.mps"), with_objsense=True)
    for name in "game.lp", "game.mps":
        highs = highspy.Highs()
        highs.readModel(str(tmp_path / name))
        highs.run()
        assert highs.getObjectiveValue() == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("payoffs", "cause"),
    [
        ([[1, np.nan]], "row 0, column 1 is nan"),
        ([[1], [np.inf]], "finite"),
        ([[1, None]], "finite"),
        ([[1, 2], [3]], "rectangular"),
        ([["a"]], "numbers"),
        ([[1j]], "numbers"),
        ([1, 2], "matrix"),
        ([[]], "non-empty"),
        (np.broadcast_to(0, (10**5, 10**5)), "too large"),
    ],
)
@pytest.mark.parametrize("function", [zero_sum_program, solve_zero_sum])
def test_bad_payoffs_are_refused(function, payoffs, cause):
    with pytest.raises(ValueError, match=cause):
        function(payoffs)


def test_types_need_shared_rows_and_a_prior():
    with pytest.raises(ValueError, match="same rows"):
        opponent_types_program([[[1]], [[1], [2]]], [0.5, 0.5])
    with pytest.raises(ValueError, match="summing to 1"):
        opponent_types_program([[[1]], [[2]]], [0.5, 0.6])
