"""The one module that talks to HiGHS."""

import math
import time
from typing import Any

import pulp

from solvers.interrupt import run_interruptibly
from solvers.timing import seconds_allowed

# Some stages of HiGHS never look at the clock, so a run that is this late is given up.
_PATIENCE_SECONDS = 0.25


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
    _is_given_up = False
    _incumbent: list[float] | None = None
    _bound = -math.inf

    def callSolver(self, lp: pulp.LpProblem, **_: Any) -> None:
        highs: Any = lp.solverModel
        # HiGHS's own clock starts only now, after the program was handed over.
        seconds = max(self.deadline - time.monotonic(), 0.0)
        highs.setOptionValue("time_limit", seconds)
        highs.HandleUserInterrupt = True
        highs.cbMipImprovingSolution += self._note_incumbent
        # highspy's own threaded solve takes a lock that all of its instances share.
        try:
            run_interruptibly(highs.run, highs.cancelSolve, seconds, _PATIENCE_SECONDS)
        except TimeoutError:
            self._is_given_up = True
        else:
            highs.HandleUserInterrupt = False
            highs.cbMipImprovingSolution -= self._note_incumbent

    def _note_incumbent(self, event: Any) -> None:
        self._incumbent = event.data_out.mip_solution.tolist()
        self._bound = event.data_out.mip_dual_bound

    def findSolutionValues(self, lp: pulp.LpProblem, result: Any = None) -> Any:
        if not self._is_given_up:
            status, has_solution = super().findSolutionValues(lp, result)
            # Only the deadline gets here: Ctrl-C raises.
            is_cancelled = status == pulp.LpSolveStatus.Interrupted
            return pulp.LpSolveStatus.TimeLimit if is_cancelled else status, has_solution
        # HiGHS is still at work, so only what it has reported can be read.
        incumbent = self._incumbent
        for variable in lp.variables():
            variable.varValue = None if incumbent is None else incumbent[variable.id]
        return pulp.LpSolveStatus.TimeLimit, incumbent is not None

    def findBestBound(self, lp: pulp.LpProblem) -> Any:
        if not self._is_given_up:
            return super().findBestBound(lp)
        return self._bound if math.isfinite(self._bound) else None
