"""The canonical camouflage by HiGHS, from a sequence of exactly checked questions."""

import math
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pulp

from formulations import CamouflageBatch, CamouflageProblem, total_cost
from formulations.camouflage import CamouflageProgram, camouflage_program
from formulations.costs import as_multiples, exact_cost
from formulations.exact_rows import AtLeast
from solvers.highs import seconds_allowed
from solvers.presolve import presolve as useful_moves
from solvers.questions import Questioner, Undecided
from solvers.solution import BatchSolution, Solution
from solvers.status import Status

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
        problem, numbers = batch.problem(row)
        if presolve:
            kept = useful_moves(problem)
            problem, numbers = problem.restricted_to(kept), numbers[kept]
        program = camouflage_program(problem)
        solution = solve_program(program, time_limit=time_limit, canonical=canonical)
        solutions.append(replace(solution, chosen=numbers[solution.chosen]))
    return BatchSolution.of(solutions)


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
    _check_program(program)
    problem = program.problem
    questioner = Questioner(program, seconds_allowed(time_limit))
    multiples, unit = as_multiples(map(exact_cost, problem.cost.tolist()))
    cost = dict(enumerate(multiples))
    gap = AtLeast.of(dict(enumerate(map(Fraction, problem.gain.tolist()))), Fraction(problem.gap))
    requirements = [gap]
    if problem.budget < math.inf:
        requirements.append(_at_most(cost, math.ceil(exact_cost(problem.budget) / unit) - 1))

    try:
        no_moves = _at_most(dict.fromkeys(cost, 1), 0)
        if problem.gap <= 0 and questioner.minimise({}, [no_moves]) is not None:
            return _solution(problem, [], None)
        chosen = questioner.minimise(cost, requirements)
        if chosen is None:
            return Solution(Status.INFEASIBLE)
        chosen = _descend(questioner, cost, requirements, chosen)
    except Undecided:
        bound = float(math.ceil(max(questioner.bound - 0.5, 0)) * unit)
        return _solution(problem, questioner.latest, bound)

    # The cost is proved. Running out of time now leaves only the tie-break unfinished.
    with suppress(Undecided):
        requirements = [gap, _at_most(cost, _total(cost, chosen))]
        loss = {move: -gain for move, gain in gap.weights.items()}
        chosen = _descend(questioner, loss, requirements, chosen, is_bounded=False)
        requirements[0] = _at_most(loss, _total(loss, chosen))
        earlier = chosen if canonical else None
        while earlier is not None:
            chosen = earlier
            earlier = questioner.minimise(_lateness(problem), requirements, before=chosen)
    return _solution(problem, questioner.latest, None)


def _descend(
    questioner: Questioner,
    objective: dict[int, int],
    requirements: list[AtLeast],
    chosen: list[int],
    is_bounded: bool = True,
) -> list[int]:
    """Ask for strictly less `objective` than `chosen` has, until HiGHS proves that there is none.

    `is_bounded` says that the questioner's last bound was on this objective.
    """
    while not (is_bounded and questioner.bound + 0.5 > _total(objective, chosen)):
        less = _at_most(objective, _total(objective, chosen) - 1)
        better = questioner.minimise(objective, [*requirements, less], other_than=chosen)
        if better is None:
            break
        chosen, is_bounded = better, True
    return chosen


def _total(weights: dict[int, int], chosen: list[int]) -> int:
    return sum(weights[move] for move in chosen)


def _at_most(weights: dict[int, int], bound: int) -> AtLeast:
    return AtLeast({move: -weight for move, weight in weights.items()}, -bound)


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
    if program.has_sos():
        raise ValueError("HiGHS cannot solve special ordered sets; state them as rows")
    priced = zip(program.moves, program.problem.cost.tolist(), strict=True)
    terms = [] if program.objective is None else program.objective.items()
    objective = {variable.id: weight for variable, weight in terms if weight}
    if program.sense != pulp.LpMinimize or objective != {
        move.id: cost for move, cost in priced if cost
    }:
        raise ValueError(
            "solve_program minimises the moves' cost, but the program's objective was changed; "
            "change the problem's costs, or add a row"
        )
