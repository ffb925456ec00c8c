"""Choose the reduction that suits a row, and turn its answer into the problem's."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice

from formulations import CamouflageProblem
from formulations.costs import exact_cost
from solvers.dp.reduction.core import Attempt, Pick, TooHard, core_within, room_for, room_to_rival
from solvers.dp.reduction.counting import solve_by_counting
from solvers.dp.reduction.diving import Diver
from solvers.dp.reduction.lattice import lattices_of
from solvers.dp.reduction.prices import Prices, Row, is_whole_row, lp_prices
from solvers.dp.reduction.targets import Point, best_points
from solvers.solution import Solution
from solvers.status import Status

type Solve = Callable[[CamouflageProblem], Solution]

CORE_MOVES = 48
_MOST_TARGETS = 3


def solve_reduced(
    problem: CamouflageProblem, attempt: Attempt, solve: Solve, core_moves: int = CORE_MOVES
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
    reduction = _Reduction(row, prices, attempt, core_moves)
    for way in reduction.ways():
        with suppress(TooHard):
            if pick := way():
                return _solution(problem, pick, pick.cost)
    return reduction.last_resort(problem, solve)


class _Reduction:
    """The ways to a row's canonical camouflage, and what they learn on the way."""

    def __init__(self, row: Row, prices: Prices, attempt: Attempt, core_moves: int) -> None:
        self._row, self._prices, self._attempt, self._core_moves = row, prices, attempt, core_moves
        self._room = room_for(prices, core_moves)
        self._core = core_within(row, prices, self._room)
        self._near = self._core.free[: 2 * core_moves]
        self._needed = math.inf

    def ways(self) -> Iterator[Callable[[], Pick | None]]:
        """The likeliest first. What a later one needs is worked out only if it comes to that."""
        gains = self._row.gain[self._near]
        gains.sort()
        # All but an eighth of the moves near the break gain over half as much as the largest.
        is_one_size = 2 * gains[len(gains) // 8] > gains[-1]
        # A core will seldom do then, nor where many moves are within a unit of the break.
        if self._room >= 1 and not is_one_size:
            yield self._by_core
        if not is_one_size:
            yield self._by_diving
            if self._room < 1:
                yield self._by_core
        # Unless the lattice has done so, counting raises the bound past what a dive aims at.
        elif next(self._targets(), (0, 0))[0] > self._prices.bound + 1:
            yield from (self._by_diving, self._by_counting)
        else:
            yield from (self._by_counting, self._by_diving)

    def last_resort(self, problem: CamouflageProblem, solve: Solve) -> Solution:
        """Search all moves in doubt. If that meets its limit, the lattice may prove the cost."""
        row, target = self._row, next(self._targets(), None)
        # First, because the search may use up a time limit.
        cheapest = self._diver.any_at(target) if target else None
        if self._needed == math.inf:
            found = solve(problem)
        else:
            core = core_within(row, self._prices, self._needed)
            found = solve(core.problem(row, row.gap))
            pick = core.completed(row, found.chosen)
            found = _solution(problem, pick, core.fixed.cost + found.lower_bound)
        if cheapest and found.status in (Status.FEASIBLE, Status.UNKNOWN):
            return _solution(problem, cheapest, cheapest.cost)
        return found

    @cached_property
    def _diver(self) -> Diver:
        lattices = lattices_of(self._row, self._near)
        return Diver(self._row, self._prices, lattices, self._attempt, 2 * self._core_moves)

    def _targets(self) -> Iterator[Point]:
        return islice(best_points(self._row, self._prices, self._diver.lattices), _MOST_TARGETS)

    def _by_core(self) -> Pick | None:
        row = self._row
        if (chosen := self._attempt(self._core.problem(row, row.gap), is_patient=False)) is None:
            return None
        first = self._core.completed(row, chosen)
        self._needed = room_to_rival(row, self._prices, first)
        return first if self._needed <= self._room else None

    def _by_diving(self) -> Pick | None:
        return self._diver.first(self._targets())

    def _by_counting(self) -> Pick | None:
        return solve_by_counting(self._row, self._prices, self._attempt, self._core_moves)


def _solution(problem: CamouflageProblem, pick: Pick, lower_bound: float) -> Solution:
    """What `pick` amounts to under the problem's budget."""
    budget = problem.budget if problem.budget == math.inf else exact_cost(problem.budget)
    if lower_bound >= budget:
        return Solution(Status.INFEASIBLE)
    if pick.cost >= budget:
        return Solution(Status.UNKNOWN, lower_bound=lower_bound)
    status = Status.OPTIMAL if lower_bound >= pick.cost else Status.FEASIBLE
    return Solution(status, pick.cost, pick.is_taken.nonzero()[0], lower_bound)
