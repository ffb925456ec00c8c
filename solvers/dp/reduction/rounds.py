"""Choose the reduction that suits a row, and turn its answer into the problem's."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import islice

from formulations import CamouflageProblem
from formulations.costs import exact_cost
from solvers.dp.reduction.core import (
    Attempt,
    Pick,
    TooHard,
    core_within,
    room_for,
    room_to_rival,
)
from solvers.dp.reduction.counting import solve_by_counting
from solvers.dp.reduction.diving import solve_by_diving
from solvers.dp.reduction.lattice import best_points
from solvers.dp.reduction.prices import Row, is_whole_row, lp_prices
from solvers.solution import Solution
from solvers.status import Status

CORE_MOVES = 48
_MOST_TARGETS = 3


def solve_reduced(
    problem: CamouflageProblem,
    attempt: Attempt,
    solve: Callable[[CamouflageProblem], Solution],
    core_moves: int = CORE_MOVES,
) -> Solution | None:
    """The problem's solution, or None if it is not of the kind that can be reduced.

    Cores that may prove of no use go to `attempt`, and the one that must be solved to `solve`.
    """
    if not is_whole_row(problem.feature, problem.cost, problem.gain, problem.gap):
        return None
    row = Row(problem.cost, problem.gain, float(math.ceil(problem.gap)))
    prices = lp_prices(row)
    if prices.bound >= problem.budget * (1 + 1e-14):
        return Solution(Status.INFEASIBLE)

    room = room_for(prices, core_moves)
    core = core_within(row, prices, room)
    gains = sorted(row.gain[core.free[: 2 * core_moves]].tolist())
    is_one_size = 2 * gains[len(gains) // 8] > gains[-1]
    needed = math.inf
    # Moves of one size, or many within a unit of the break, are for the other ways.
    if room >= 1 and not is_one_size:
        with suppress(TooHard):
            if (chosen := attempt(core.problem(row, row.gap), is_patient=False)) is not None:
                first = core.completed(row, chosen)
                if (needed := room_to_rival(row, prices, first)) <= room:
                    return _solution(problem, first, first.cost)

    targets = list(islice(best_points(row, prices), _MOST_TARGETS))
    ways = [partial(solve_by_diving, row, prices, targets, attempt, 2 * core_moves)]
    if is_one_size:
        # Unless the lattice has done so, counting raises the bound past what a dive aims at.
        is_raised = bool(targets) and targets[0][0] > prices.bound + 1
        ways.insert(is_raised, partial(solve_by_counting, row, prices, attempt, core_moves))
    for way in ways:
        with suppress(TooHard):
            if pick := way():
                return _solution(problem, pick, pick.cost)
    if needed == math.inf:
        return None

    core = core_within(row, prices, needed)
    found = solve(core.problem(row, row.gap))
    pick = core.completed(row, found.chosen)
    return _solution(problem, pick, core.fixed.cost + found.lower_bound)


def _solution(problem: CamouflageProblem, pick: Pick, lower_bound: float) -> Solution:
    """What `pick` amounts to under the problem's budget."""
    budget = problem.budget if problem.budget == math.inf else exact_cost(problem.budget)
    if lower_bound >= budget:
        return Solution(Status.INFEASIBLE)
    if pick.cost >= budget:
        return Solution(Status.UNKNOWN, lower_bound=lower_bound)
    status = Status.OPTIMAL if lower_bound >= pick.cost else Status.FEASIBLE
    return Solution(status, pick.cost, pick.is_taken.nonzero()[0], lower_bound)
