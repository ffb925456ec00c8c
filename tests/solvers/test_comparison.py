import math

import numpy as np
import pytest

from formulations import CamouflageProblem
from solvers import Solution, Status, compare, comparison, solve_camouflage

PROBLEM = CamouflageProblem([0, 1, 2], [1, 4, 4], [1, 3, 3], gap=3)


def test_excess_is_measured_from_the_optimum():
    table = compare([PROBLEM, CamouflageProblem([0], [1], [1], gap=2)], ["dp", "highs", "greedy"])
    assert table["cost"].tolist() == [4, 4, 5] + [math.inf] * 3
    assert table["excess"].tolist() == [0, 0, 1, 0, 0, 0]
    assert not table["disagrees"].any()


def test_excess_is_a_difference_of_decimals():
    problem = CamouflageProblem([0, 1], [0.1, 2.6], [1, 3], gap=3)
    assert compare(problem, ["dp", "greedy"])["excess"].tolist() == [0, 0.1]


def test_without_an_exact_method_the_excess_is_unknown():
    problem = CamouflageProblem(PROBLEM.feature, PROBLEM.cost, PROBLEM.gain, gap=4)
    table = compare([problem], ["discretized"], options={"discretized": {"precision": 2}})
    assert table["cost"].tolist() == [8]
    assert table["excess"].isna().all()


def test_one_problem_and_one_method_need_no_lists():
    assert compare(PROBLEM, "dp")["cost"].tolist() == [4]


@pytest.mark.parametrize(
    "wrong",
    [
        Solution(Status.OPTIMAL, 4, np.array([2]), 4),
        Solution(Status.OPTIMAL, 5, np.array([0, 1]), 5),
        Solution(Status.FEASIBLE, 4, np.array([0]), 0),
        Solution(Status.INFEASIBLE),
    ],
)
def test_a_wrong_answer_is_flagged(monkeypatch, wrong):
    def solve(problem, method):
        return wrong if method == "highs" else solve_camouflage(problem, method)

    monkeypatch.setattr(comparison, "solve", solve)
    assert compare([PROBLEM], ["dp", "highs"]).set_index("method").loc["highs", "disagrees"]
