"""The one module that talks to HiGHS."""

import math
import time
from typing import Any

import pulp

from solvers.interrupt import run_interruptibly
from solvers.timing import seconds_allowed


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
