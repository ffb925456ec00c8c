"""The cheapest evasion of trees by HiGHS, with every answer checked exactly."""

import math
import time
from fractions import Fraction

import numpy as np

from formulations.costs import as_multiples, exact_cost, total_cost
from formulations.exact_rows import AtLeast
from formulations.tree_programs import TreeProgram, tree_program
from formulations.tree_reach import leaf_of
from formulations.trees import TreeBatch
from solvers.checked import TIME_LIMIT, check_objective
from solvers.questions import Questioner, Undecided, at_most, descend
from solvers.solution import BatchSolution, Solution
from solvers.status import Status
from solvers.timing import seconds_left


def solve_trees_by_highs(
    batch: TreeBatch, *, time_limit: float | None = TIME_LIMIT
) -> BatchSolution:
    """Each row's cheapest evasion, or its bounds after `time_limit` seconds on that row."""
    solutions = []
    for row in range(len(batch)):
        started = time.monotonic()
        program = tree_program(batch, row)
        solutions.append(solve_tree_program(program, time_limit=seconds_left(time_limit, started)))
    return BatchSolution.of(solutions)


def solve_tree_program(program: TreeProgram, *, time_limit: float | None = TIME_LIMIT) -> Solution:
    """Solve a `tree_program` with the rows and variables that you added to it.

    `chosen` holds the batch's move numbers. To price something else, give the batch a move in a
    column that no tree reads, and tie that move to it. `program` is left as it was.
    """
    started = time.monotonic()
    batch, numbers = program.batch, list(program.moves)
    moves, prices = list(program.moves.values()), batch.cost[0, numbers].tolist()
    check_objective(program, moves, prices)
    questioner = Questioner(
        program, [*moves, *program.leaves.values()], seconds_left(time_limit, started)
    )
    multiples, unit = as_multiples(map(exact_cost, prices))
    cost = dict(enumerate(multiples))
    requirements = [_closes_gap(program)]
    if batch.budget[0] < math.inf:
        requirements.append(at_most(cost, math.ceil(exact_cost(batch.budget[0]) / unit) - 1))

    try:
        no_moves = at_most(dict.fromkeys(cost, 1), 0)
        if batch.gap[0] <= 0 and questioner.minimise({}, [no_moves]) is not None:
            return _solution(program, [], None)
        chosen = questioner.minimise(cost, requirements)
        if chosen is None:
            return Solution(Status.INFEASIBLE)
        return _solution(program, descend(questioner, cost, requirements, chosen), None)
    except Undecided:
        bound = float(math.ceil(max(questioner.bound - 0.5, 0)) * unit)
        if questioner.latest is None:
            return Solution(Status.UNKNOWN, lower_bound=bound)
        return _solution(program, questioner.latest, bound)


def _closes_gap(program: TreeProgram) -> AtLeast:
    """The row on the gap with no rounding. The leaves are numbered after the moves."""
    value = program.batch.forest.value
    gains = (
        Fraction(value[program.origin[leaf]]) - Fraction(value[leaf]) for leaf in program.leaves
    )
    return AtLeast.of(dict(enumerate(gains, len(program.moves))), Fraction(program.batch.gap[0]))


def _solution(program: TreeProgram, chosen: list[int], lower_bound: float | None) -> Solution:
    """The solution with these variables at 1, which is optimal unless there is a `lower_bound`."""
    numbers = list(program.moves)
    moves = sorted(numbers[place] for place in chosen if place < len(numbers))
    if not evades(program.batch, moves):
        raise RuntimeError("HiGHS's answer is not an evasion, although it passed every row")
    cost = total_cost(program.batch.cost[0, moves].tolist())
    if lower_bound is None:
        return Solution(Status.OPTIMAL, cost, np.array(moves, np.int64), cost)
    return Solution(Status.FEASIBLE, cost, np.array(moves, np.int64), min(lower_bound, cost))


def evades(batch: TreeBatch, moves: list[int]) -> bool:
    """Walk the trees before and after the moves."""
    forest, edited = batch.forest, batch.state[0].copy()
    edited[batch.move_column[moves]] = batch.move_state[moves]
    before, after = (
        forest.value[[leaf_of(forest, root, state) for root in forest.roots[:-1].tolist()]]
        for state in (batch.state[0].tolist(), edited.tolist())
    )
    return math.fsum([*before, *-after, -batch.gap[0]]) >= 0
