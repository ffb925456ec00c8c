"""The one module that talks to HiGHS."""

import threading
from typing import Any

import pulp

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 1.0


def run_highs(
    program: pulp.LpProblem, *, time_limit: float | None = None, **highs_options: Any
) -> pulp.LpSolveStats:
    """Solve `program` silently and with no optimality gap, leaving the values on its variables.

    HiGHS works to tolerances, so the caller checks both the status and the answer.
    """
    options = {"output_flag": False, "mip_rel_gap": 0.0, "mip_abs_gap": 0.0, **highs_options}
    return program.solve(_InterruptibleHighs(msg=False, timeLimit=time_limit, **options))


class _InterruptibleHighs(pulp.HiGHS):
    """Runs HiGHS on another thread, since Python cannot handle Ctrl-C during a native call."""

    def callSolver(self, lp: pulp.LpProblem, **_: Any) -> None:
        highs = lp.solverModel
        highs.HandleUserInterrupt = True
        # highspy's own threaded solve takes a lock that all of its instances share.
        worker = threading.Thread(target=highs.run, daemon=True)
        worker.start()
        try:
            while worker.is_alive():
                worker.join(_POLL_SECONDS)
        except KeyboardInterrupt:
            highs.cancelSolve()
            worker.join(_GRACE_SECONDS)
            raise
        highs.HandleUserInterrupt = False
