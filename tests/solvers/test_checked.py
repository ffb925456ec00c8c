import math
import threading
import time

import numpy as np
import pulp
import pytest

from formulations import CamouflageProblem, camouflage_program
from formulations.exact_rows import AtLeast
from solvers import Status, highs, solve_camouflage, solve_program
from tests.solvers.brute_force import brute_force, random_problem

PROBLEM = CamouflageProblem([0, 1, 2], [1, 1, 3], [1, 1, 2], gap=2)


def test_the_time_limit_covers_breaking_ties_among_many_moves():
    gain = np.append(2, np.zeros(7_499))
    program = camouflage_program(CamouflageProblem(range(7_500), np.ones(7_500), gain, gap=2))
    program += pulp.lpSum(program.moves) <= 50
    started = time.process_time()
    solve_program(program, time_limit=3)
    assert time.process_time() - started < 10


def test_a_run_that_ignores_the_time_limit_is_given_up_with_its_answer_and_bound(monkeypatch):
    note, released, stalls = highs._InterruptibleHighs._note_incumbent, threading.Event(), []

    def note_and_stall(solver, event):
        note(solver, event)
        stalls.append(released.wait(30))

    monkeypatch.setattr(highs._InterruptibleHighs, "_note_incumbent", note_and_stall)
    gain = np.random.default_rng(0).integers(100, 1000, 40)
    problem = CamouflageProblem(range(40), gain + 100, gain, gap=gain.sum() // 2)
    found = solve_program(camouflage_program(problem), time_limit=1)
    is_still_running = not stalls
    released.set()
    assert is_still_running
    assert found.status == Status.FEASIBLE
    assert problem.accepts(found.chosen)
    assert found.lower_bound <= solve_camouflage(problem).cost <= found.cost


def test_a_run_that_is_cancelled_at_its_deadline_is_out_of_time(monkeypatch):
    def cancel_at_once(call, cancel, *_):
        cancel()
        return call()

    monkeypatch.setattr(highs, "run_interruptibly", cancel_at_once)
    gain = np.random.default_rng(0).integers(100, 1000, 40)
    program = camouflage_program(CamouflageProblem(range(40), gain + 100, gain, gain.sum() // 2))
    assert highs.run_highs(program, time_limit=600).status == pulp.LpSolveStatus.TimeLimit


def test_no_program_is_built_once_the_time_is_up(monkeypatch):
    monkeypatch.setattr("solvers.checked.camouflage_program", pytest.fail)
    assert solve_camouflage(PROBLEM, "highs", time_limit=0).status == Status.UNKNOWN


def test_a_requirement_limits_the_number_of_moves():
    assert AtLeast({0: -2, 1: -3, 2: -4}, -5).most_moves(4) == 3
    assert AtLeast({0: 1, 1: -3, 2: -1}, 0).most_moves(3) == 2
    assert AtLeast({0: -1}, 0).most_moves(1) == 0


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


def test_the_units_of_a_users_rows_and_variables_do_not_matter():
    for seed in range(80):
        problem, rng = random_problem(seed, most_moves=6), np.random.default_rng(seed)
        if len(problem) < 3:
            continue
        a, b, c = rng.choice(len(problem), 3, replace=False).tolist()
        unit, first, second = (10.0 ** rng.integers(-14, 15, 3)).tolist()
        first, second = min(first, 1e6), min(second, 1e6)
        program = camouflage_program(problem)
        moves, used = program.moves, program.add_variable("used", 0, 1.5 / unit)
        program += first * unit * used >= first * moves[a] + first * moves[b]
        program += second * unit * used + second * moves[c] <= 1.5 * second

        solution = solve_program(program)
        expected = brute_force(problem, lambda chosen, few={a, b, c}: len(few & {*chosen}) <= 1)
        assert (solution.cost, solution.chosen.tolist()) == expected, seed
        assert solution.status in (Status.OPTIMAL, Status.INFEASIBLE), seed


@pytest.mark.parametrize(("most", "cost"), [(None, 2), (2e10, 2), (5e9, 3)])
def test_a_tiny_coefficient_counts(most, cost):
    program = camouflage_program(PROBLEM)
    program += 1e-10 * program.add_variable("z", 0, most) >= program.moves[0]
    assert solve_program(program).cost == cost


def test_rounding_noise_in_a_row_is_not_refused():
    program = camouflage_program(PROBLEM)
    program += program.add_variable("z", 0, 0.5) + 1e-17 * program.moves[1] >= program.moves[0]
    assert solve_program(program).chosen.tolist() == [2]


def test_a_tiny_coefficient_on_an_integer_counts_or_is_refused():
    program = camouflage_program(PROBLEM)
    count = program.add_variable("count", 0, None, pulp.LpInteger)
    program += 1e-12 * count >= program.moves[0]
    assert solve_program(program).cost == 2
    program += 1e-20 * count >= program.moves[1], "hopeless"
    with pytest.raises(ValueError, match="row hopeless are too far apart"):
        solve_program(program)
