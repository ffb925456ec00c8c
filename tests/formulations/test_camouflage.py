import pulp
import pytest

from formulations import CamouflageProblem, camouflage_program
from solvers.highs import run_highs

PROBLEM = CamouflageProblem([0, 0, 1], [0.1, 0.3, 0.2], [0.5, 2, 1], gap=2.5, budget=0.6)


def test_exports_carry_the_names_and_the_same_optimum(tmp_path):
    program = camouflage_program(PROBLEM)
    program.writeLP(str(tmp_path / "problem.lp"))
    text = (tmp_path / "problem.lp").read_text()
    assert all(name in text for name in ("move_2", "close_gap", "one_move_for_feature_0"))
    program.writeMPS(str(tmp_path / "problem.mps"))
    _, loaded = pulp.LpProblem.fromMPS(str(tmp_path / "problem.mps"))
    assert run_highs(loaded).objective == pytest.approx(0.5)


def test_the_budget_is_strict_for_any_solver():
    problem = CamouflageProblem(PROBLEM.feature, PROBLEM.cost, PROBLEM.gain, 2.5, budget=0.5)
    assert run_highs(camouflage_program(problem)).status == pulp.LpSolveStatus.Infeasible


def test_a_problem_without_moves_prints():
    assert "close_gap" in str(camouflage_program(CamouflageProblem([], [], [], gap=1, budget=2)))


def test_what_already_passes_needs_no_budget():
    program = camouflage_program(CamouflageProblem([0], [1], [1], gap=0, budget=0))
    stats = run_highs(program)
    assert (stats.status, stats.objective) == (pulp.LpSolveStatus.Optimal, 0)
