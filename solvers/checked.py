"""The canonical camouflage by HiGHS, from a sequence of exactly checked questions."""

import math
import time
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pulp

from formulations import CamouflageBatch, CamouflageProblem, total_cost
from formulations.camouflage import CamouflageProgram, camouflage_program
from formulations.costs import as_multiples, exact_cost
from formulations.exact_rows import AtLeast, Variables
from solvers.presolve import presolve as useful_moves
from solvers.questions import Questioner, Undecided, at_most, descend, total
from solvers.solution import BatchSolution, Solution
from solvers.status import Status
from solvers.timing import seconds_left

TIME_LIMIT = 60.0


def solve_by_highs(
    batch: CamouflageBatch,
    *,
    time_limit: float | None = TIME_LIMIT,
    presolve: bool = True,
    canonical: bool = True,
) -> BatchSolution:
    """Each row's canonical camouflage, or its bounds after `time_limit` seconds on that row."""
    solutions = []
    for row in range(len(batch)):
        started = time.monotonic()
        problem, numbers = batch.problem(row)
        if presolve:
            kept = useful_moves(problem)
            problem, numbers = problem.restricted_to(kept), numbers[kept]
        solution = _solve_in_time(problem, time_limit, started, canonical)
        solutions.append(replace(solution, chosen=numbers[solution.chosen]))
    return BatchSolution.of(solutions)


def _solve_in_time(
    problem: CamouflageProblem, time_limit: float | None, started: float, canonical: bool
) -> Solution:
    """Building a long program takes seconds, so the clock is read before that and after."""
    too_late = Solution(Status.UNKNOWN, lower_bound=0.0)
    if len(problem) and not seconds_left(time_limit, started):
        return too_late
    program, left = camouflage_program(problem), seconds_left(time_limit, started)
    if len(problem) and not left:
        return too_late
    return solve_program(program, time_limit=left, canonical=canonical)


def solve_program(
    program: CamouflageProgram, *, time_limit: float | None = TIME_LIMIT, canonical: bool = True
) -> Solution:
    """Solve a `camouflage_program` with the rows and variables that you added to it.

    The answer has the lowest cost, then the highest gain, and then, if `canonical`, comes first in
    the order of ties. `program` is left as it was.

    >>> problem = CamouflageProblem(feature=[0, 1, 2], cost=[1, 1, 3], gain=[1, 1, 2], gap=2)
    >>> program = camouflage_program(problem)
    >>> program += program.moves[0] + program.moves[1] <= 1, "never_together"
    >>> solve_program(program).chosen
    array([2])
    """
    started = time.monotonic()
    _check_program(program)
    problem = program.problem
    questioner = Questioner(program, program.moves, seconds_left(time_limit, started))
    multiples, unit = as_multiples(map(exact_cost, problem.cost.tolist()))
    cost = dict(enumerate(multiples))
    gap = AtLeast.of(dict(enumerate(map(Fraction, problem.gain.tolist()))), Fraction(problem.gap))
    requirements = [gap]
    if problem.budget < math.inf:
        requirements.append(at_most(cost, math.ceil(exact_cost(problem.budget) / unit) - 1))

    try:
        no_moves = at_most(dict.fromkeys(cost, 1), 0)
        if problem.gap <= 0 and questioner.minimise({}, [no_moves]) is not None:
            return _solution(problem, [], None)
        chosen = questioner.minimise(cost, requirements)
        if chosen is None:
            return Solution(Status.INFEASIBLE)
        chosen = descend(questioner, cost, requirements, chosen)
    except Undecided:
        bound = float(math.ceil(max(questioner.bound - 0.5, 0)) * unit)
        return _solution(problem, questioner.latest, bound)

    # The cost is proved. Running out of time now leaves only the tie-break unfinished.
    with suppress(Undecided):
        requirements = [gap, at_most(cost, total(cost, chosen))]
        loss = {move: -gain for move, gain in gap.weights.items()}
        chosen = descend(questioner, loss, requirements, chosen, is_bounded=False)
        requirements[0] = at_most(loss, total(loss, chosen))
        earlier = chosen if canonical else None
        while earlier is not None:
            chosen = earlier
            earlier = questioner.minimise(
                _lateness(problem), requirements, before=(problem, chosen)
            )
    return _solution(problem, questioner.latest, None)


def _lateness(problem: CamouflageProblem) -> dict[int, int]:
    """An objective that leans toward the canonical order, so that few questions reach it."""
    order = np.lexsort((-problem.gain, problem.feature)).tolist()
    return {
        move: place - (len(order) if problem.gain[move] > 0 else -1)
        for place, move in enumerate(order)
    }


def _solution(
    problem: CamouflageProblem, chosen: list[int] | None, lower_bound: float | None
) -> Solution:
    """The solution with these moves, which are optimal unless there is a `lower_bound`."""
    if chosen is None:
        return Solution(Status.UNKNOWN, lower_bound=lower_bound or 0.0)
    moves = np.array(chosen, dtype=np.int64)
    if not problem.accepts(moves):
        raise RuntimeError("HiGHS's answer is not a camouflage, although it passed every row")
    cost = total_cost(problem.cost[moves].tolist())
    if lower_bound is None:
        return Solution(Status.OPTIMAL, cost, moves, cost)
    return Solution(Status.FEASIBLE, cost, moves, min(lower_bound, cost))


def _check_program(program: CamouflageProgram) -> None:
    if not isinstance(program, CamouflageProgram):
        raise ValueError("program must be the object that camouflage_program returned")
    check_objective(program, program.moves, program.problem.cost.tolist())


def check_objective(program: pulp.LpProblem, moves: Variables, costs: list[float]) -> None:
    """Refuse a program that HiGHS cannot solve, or that no longer minimises the moves' cost."""
    if program.has_sos():
        raise ValueError("HiGHS cannot solve special ordered sets; state them as rows")
    priced = zip(moves, costs, strict=True)
    terms = [] if program.objective is None else program.objective.items()
    objective = {variable.id: weight for variable, weight in terms if weight}
    if program.sense != pulp.LpMinimize or objective != {
        move.id: cost for move, cost in priced if cost
    }:
        raise ValueError(
            "the solver minimises the moves' cost, but the program's objective was changed; "
            "change the problem's costs, or add a row"
        )
