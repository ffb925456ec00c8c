import math

import numpy as np
import pulp
import pytest

from formulations import CamouflageProblem, camouflage_program
from solvers import Status, solve_camouflage, solve_program
from tests.solvers.brute_force import brute_force, random_problem

PROBLEM = CamouflageProblem([0, 1, 2], [1, 1, 3], [1, 1, 2], gap=2)


def test_added_rows_match_brute_force():
    for seed in range(120):
        problem = random_problem(seed, most_moves=7)
        if len(problem) < 3:
            continue
        a, b, c = np.random.default_rng(seed).choice(len(problem), 3, replace=False).tolist()
        program = camouflage_program(problem)
        program += pulp.lpSum(program.moves) <= 3
        program += program.moves[a] + program.moves[b] <= 1
        program += program.moves[c] - program.moves[a] == 0

        def allows(chosen, a=a, b=b, c=c):
            return len(chosen) <= 3 and not {a, b} <= {*chosen} and (a in chosen) == (c in chosen)

        solution = solve_program(program)
        assert (solution.cost, solution.chosen.tolist()) == brute_force(problem, allows), seed


def test_a_users_variable_takes_part_and_the_program_is_unchanged():
    program = camouflage_program(PROBLEM)
    pairs = program.add_variable("pairs", cat=pulp.LpInteger)
    program += pulp.lpSum(program.moves) == 2 * pairs + 1, "odd_number_of_edits"
    before = str(program)
    assert solve_program(program).chosen.tolist() == [2]
    assert str(program) == before
    assert all(move.varValue is None for move in program.moves)


def test_a_forced_move_is_made_even_when_the_gap_is_closed():
    program = camouflage_program(CamouflageProblem([0, 1], [1, 2], [-1, 3], gap=-0.5))
    program.moves[0].lowBound = 1
    assert solve_program(program).chosen.tolist() == [0, 1]


def test_a_users_row_is_not_met_by_a_near_miss():
    program = camouflage_program(PROBLEM)
    program += 0.5 * program.moves[0] + (0.5 + 1e-12) * program.moves[1] <= 1
    assert solve_program(program).chosen.tolist() == [2]


def test_thousands_of_near_misses_are_cut_off_at_once():
    problem = CamouflageProblem(range(30), [1] * 30, [0.1 - 1e-12] * 30, gap=1)
    assert solve_camouflage(problem, "highs", presolve=False).chosen.tolist() == list(range(11))


def test_no_time_gives_no_claim():
    solution = solve_camouflage(PROBLEM, "highs", time_limit=0)
    assert (solution.status, solution.cost, solution.lower_bound) == (Status.UNKNOWN, math.inf, 0)


def test_a_changed_objective_is_refused():
    program = camouflage_program(PROBLEM)
    program.setObjective(pulp.lpSum(program.moves))
    with pytest.raises(ValueError, match="objective was changed"):
        solve_program(program)
