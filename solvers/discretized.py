"""Algorithm 1 of Dalvi et al.: a table over the gap, with log odds rounded to a grid."""

import math

import numpy as np

from formulations import CamouflageBatch, CamouflageProblem, total_cost
from formulations.validation import Integers
from solvers.dp.methods import solve_greedily
from solvers.presolve import presolve
from solvers.solution import BatchSolution, Solution
from solvers.status import Status

MAX_CELLS = 200_000_000
MAX_WIDTH = 10_000_000
_DEFAULT_WIDTH = 10_000


def solve_discretized(batch: CamouflageBatch, *, precision: float | None = None) -> BatchSolution:
    """Solve each row with gains rounded down, and the gap up, to multiples of `precision`.

    By default that is a power of two, which leaves whole gains unrounded, near a ten-thousandth of
    the row's gap or as fine as the table's limit allows.
    """
    if precision is not None and not 0 < precision < math.inf:
        raise ValueError(f"precision must be a positive number, not {precision}")
    bounds = solve_greedily(batch)
    solutions = []
    for row in range(len(batch)):
        bound = bounds[row]
        if bound.status in (Status.OPTIMAL, Status.INFEASIBLE):
            solutions.append(bound)
            continue
        problem, numbers = batch.problem(row)
        chosen = _cheapest_on_grid(problem, precision or _default_precision(problem))
        if problem.accepts(chosen):
            cost = total_cost(problem.cost[chosen].tolist())
            solutions.append(Solution(Status.FEASIBLE, cost, numbers[chosen], bound.lower_bound))
        else:
            solutions.append(Solution(Status.UNKNOWN, lower_bound=bound.lower_bound))
    return BatchSolution.of(solutions)


def _default_precision(problem: CamouflageProblem) -> float:
    width = max(min(_DEFAULT_WIDTH, MAX_CELLS // len(problem) - 2), 1)
    return 2.0 ** math.ceil(math.log2(max(problem.gap / width, math.ulp(0.0))))


def _cheapest_on_grid(problem: CamouflageProblem, precision: float) -> Integers:
    """The cheapest moves whose rounded gains close the rounded gap; none if no moves do."""
    if problem.gap > MAX_WIDTH * precision:
        raise _too_fine(problem, precision)
    width = int(-(-problem.gap // precision))
    steps = np.clip(problem.gain, 0, problem.gap) // precision
    steps[problem.gain >= problem.gap] = width
    rounded = CamouflageProblem(problem.feature, problem.cost, steps, width, problem.budget)
    moves = presolve(rounded)
    if len(moves) * (width + 1) > MAX_CELLS:
        raise _too_fine(problem, precision)
    moves = moves[np.argsort(problem.feature[moves], kind="stable")]
    feature, gain = problem.feature[moves].tolist(), rounded.gain[moves].astype(int).tolist()

    # least[w] is the paper's FindMCC(i, w) for the features seen so far.
    least = np.full(width + 1, math.inf)
    least[0] = 0.0
    improves = np.empty((len(moves), width + 1), dtype=bool)
    with_move = np.empty(width + 1)
    for index, cost in enumerate(problem.cost[moves].tolist()):
        if index == 0 or feature[index] != feature[index - 1]:
            without_feature = least.copy()
        with_move[: gain[index]] = cost
        np.add(without_feature[: -gain[index]], cost, out=with_move[gain[index] :])
        np.less(with_move, least, out=improves[index])
        np.minimum(with_move, least, out=least)

    chosen: list[int] = []
    for index in reversed(range(len(moves))):
        if improves[index, width] and not (chosen and feature[chosen[-1]] == feature[index]):
            chosen.append(index)
            width = max(width - gain[index], 0)
    return np.sort(moves[chosen])


def _too_fine(problem: CamouflageProblem, precision: float) -> ValueError:
    return ValueError(
        f"precision {precision:g} is too fine for a gap of {problem.gap:g}: the table may have "
        f"{MAX_WIDTH:,} columns and {MAX_CELLS:,} cells. Use a larger precision, or method 'dp'"
    )
