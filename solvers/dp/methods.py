"""The `dp` and `greedy` methods: a quick try at every row, then more for those that are hard."""

import math
import time
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from formulations import CamouflageBatch, CamouflageProblem
from formulations.validation import Integers
from solvers.dp.driver import FEW_STATES, most_own_moves, run_rows
from solvers.dp.reduction.core import TooHard
from solvers.dp.reduction.rounds import solve_reduced
from solvers.solution import BatchSolution, Solution, bounded
from solvers.status import Status
from solvers.timing import seconds_allowed

MAX_STATES = 100_000_000

# A shorter row is mostly solved in less time than it takes to reduce it.
_LONG_ROW = 200
_SAMPLE = 20
_GROWTH = 4
_PROVED = (Status.OPTIMAL, Status.INFEASIBLE)
_STATES_PER_MOVE = 16
_LONG_ATTEMPT = 2**23


class Limits(NamedTuple):
    """What one problem may take."""

    max_states: int
    deadline: float

    @classmethod
    def from_now(cls, max_states: int, time_limit: float | None) -> "Limits":
        if not 1 <= max_states < 2**62:
            raise ValueError(f"max_states must be a positive, finite number, not {max_states}")
        return cls(int(max_states), time.monotonic() + seconds_allowed(time_limit))


def solve_by_dp(
    batch: CamouflageBatch, *, max_states: int = MAX_STATES, time_limit: float | None = None
) -> BatchSolution:
    """Each row's canonical camouflage, or its bounds if that takes more than the limits."""
    limits = Limits.from_now(max_states, time_limit)
    solutions, hard = _try_quickly(batch, limits, _has_whole_gains(batch)), {}
    for row in solutions.rows_with(Status.UNKNOWN):
        limits = Limits.from_now(max_states, time_limit)
        problem, numbers = batch.problem(row)
        if not (found := _reduce(problem, limits)):
            # The row stays a batch, whose shared moves need not all be looked at.
            alone, ours = batch.row(row)
            found = _try_hard(alone, limits)
            found = replace(found, chosen=numbers.searchsorted(ours[found.chosen]))
        found = _hand_over(problem, found, limits)
        hard[row] = replace(found, chosen=numbers[found.chosen])
    return solutions.with_rows(hard)


def solve_one_by_dp(
    problem: CamouflageProblem, *, max_states: int = MAX_STATES, time_limit: float | None = None
) -> Solution:
    """`solve_by_dp` for a single problem, which is reduced at once if it is long."""
    if len(problem) < _LONG_ROW:
        batch = CamouflageBatch.of(problem)
        return solve_by_dp(batch, max_states=max_states, time_limit=time_limit)[0]
    limits = Limits.from_now(max_states, time_limit)
    return _hand_over(problem, _reduce(problem, limits) or _solve_whole(problem, limits), limits)


def solve_greedily(batch: CamouflageBatch) -> BatchSolution:
    """Take moves by falling gain per cost until each row's gap is closed."""
    return run_rows(batch, 1, 1, is_last_try=True, is_greedy=True)


def _has_whole_gains(batch: CamouflageBatch) -> bool:
    """A guess from the first moves. Other rows seldom gain by a thorough search."""
    sample = (batch.own if len(batch.own) > len(batch.shared) else batch.shared).gain[:_SAMPLE]
    return len(sample) == _SAMPLE and all(map(float.is_integer, sample.tolist()))


def _try_quickly(batch: CamouflageBatch, limits: Limits, is_thorough: bool) -> BatchSolution:
    states = max(FEW_STATES, _STATES_PER_MOVE * most_own_moves(batch))
    states = min(states, limits.max_states)
    return run_rows(batch, states, limits.max_states, is_thorough=is_thorough)


def _try_hard(one_row: CamouflageBatch, limits: Limits) -> Solution:
    # Memory is reserved for the states allowed, so a limit past the default is reached in steps.
    states, (most, deadline) = MAX_STATES, limits
    while True:
        states = min(states, most)
        found = run_rows(
            one_row, states, states, is_thorough=True, is_last_try=True, deadline=deadline
        )[0]
        if states == most or found.status in _PROVED or time.monotonic() > deadline:
            return found
        states *= _GROWTH


def _solve_whole(problem: CamouflageProblem, limits: Limits) -> Solution:
    batch = CamouflageBatch.of(problem)
    found = _try_quickly(batch, limits, is_thorough=True)[0]
    return _try_hard(batch, limits) if found.status == Status.UNKNOWN else found


def _reduce(problem: CamouflageProblem, limits: Limits) -> Solution | None:
    return solve_reduced(
        problem, partial(_attempt, limits=limits), partial(_solve_whole, limits=limits)
    )


def _attempt(core: CamouflageProblem, is_patient: bool, limits: Limits) -> Integers | None:
    batch = CamouflageBatch.of(core)
    for states in (FEW_STATES, _LONG_ATTEMPT)[: 1 + is_patient]:
        if time.monotonic() > limits.deadline:
            break
        states = min(states, limits.max_states)
        found = run_rows(batch, states, states, is_thorough=True)
        if found.lower_bound[0] == found.cost[0]:
            return found.chosen if found.cost[0] < math.inf else None
    raise TooHard


def _hand_over(problem: CamouflageProblem, found: Solution, limits: Limits) -> Solution:
    """Give HiGHS what is left of a time limit, and keep the better of each answer and bound."""
    seconds = limits.deadline - time.monotonic()
    if found.status in _PROVED:
        return found
    if not 0 < seconds < math.inf:
        return bounded(found.cost, found.chosen.tolist(), found.lower_bound)
    from solvers.checked import solve_by_highs  # PuLP takes a second to load

    seconds = max(limits.deadline - time.monotonic(), 0)
    theirs = solve_by_highs(CamouflageBatch.of(problem), time_limit=seconds)[0]
    best = theirs if theirs.cost <= found.cost else found
    return bounded(best.cost, best.chosen.tolist(), max(found.lower_bound, theirs.lower_bound))
