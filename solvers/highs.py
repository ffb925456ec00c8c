"""The one module that talks to HiGHS."""

import math
import time
from typing import Any

import pulp

from solvers.interrupt import run_interruptibly


def run_highs(
    program: pulp.LpProblem, *, time_limit: float | None = None, **highs_options: Any
) -> pulp.LpSolveStats:
    """Solve `program` silently and with no optimality gap, leaving the values on its variables.

    HiGHS works to tolerances, so the caller checks both the status and the answer.
    """
    options = {"output_flag": False, "mip_rel_gap": 0.0, "mip_abs_gap": 0.0, **highs_options}
    solver = _InterruptibleHighs(msg=False, timeLimit=time_limit, **options)
    solver.deadline = time.monotonic() + seconds_allowed(time_limit)
    return program.solve(solver)


def seconds_allowed(time_limit: float | None) -> float:
    """`time_limit`, checked; None is no limit."""
    if time_limit is not None and not time_limit >= 0:
        raise ValueError(f"time_limit must be a number of seconds or None, not {time_limit}")
    return math.inf if time_limit is None else time_limit


def seconds_left(time_limit: float | None, started: float) -> float:
    """What remains of a limit that began at this `time.monotonic()`."""
    return max(seconds_allowed(time_limit) - (time.monotonic() - started), 0.0)


class _InterruptibleHighs(pulp.HiGHS):
    deadline = math.inf

    def callSolver(self, lp: pulp.LpProblem, **_: Any) -> None:
        highs: Any = lp.solverModel
        # HiGHS's own clock starts only now, after the program was handed over.
        highs.setOptionValue("time_limit", max(self.deadline - time.monotonic(), 0.0))
        highs.HandleUserInterrupt = True
        # highspy's own threaded solve takes a lock that all of its instances share.
        run_interruptibly(highs.run, highs.cancelSolve)
        highs.HandleUserInterrupt = False
