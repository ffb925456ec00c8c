"""One evasion under a normalised score by HiGHS, with each answer checked by the true score."""

import time
from collections import Counter

import numpy as np
import pulp

from formulations import total_cost
from formulations.normalised import NormalisedBatch
from formulations.normalised_programs import MAX_COPIES, normalised_program
from solvers.checked import TIME_LIMIT
from solvers.highs import run_highs
from solvers.solution import Solution, bounded
from solvers.timing import seconds_left

_TOLERANCES = {"mip_feasibility_tolerance": 1e-9, "primal_feasibility_tolerance": 1e-9}


def solve_by_highs(
    batch: NormalisedBatch, row: int, time_limit: float | None = TIME_LIMIT
) -> Solution:
    """An answer that does not pass makes the program exact at its norm, and it is solved again."""
    rewrites, points, bound, started = batch.rewrites, [0.0], 0.0, time.monotonic()
    edits = np.flatnonzero(np.isin(rewrites.old, [-1, *batch.words(row)])).tolist()
    # The program allows only so many copies of a word.
    horizon = float(
        MAX_COPIES * rewrites.cost[(rewrites.old < 0) & rewrites.repeat].min(initial=np.inf)
    )
    horizon = horizon if horizon < batch.budget[row] else np.inf
    while seconds := seconds_left(time_limit, started):
        program = normalised_program(batch, row, points[1:], edits)
        stats = run_highs(program, time_limit=seconds, **_TOLERANCES) if program.made else None
        if stats is None or stats.status == pulp.LpSolveStatus.Infeasible:
            return bounded(np.inf, [], horizon)
        if not stats.has_solution:
            break
        made = +Counter({edit: round(times.value() or 0) for edit, times in program.made.items()})
        cost = total_cost(rewrites.cost[edit] * times for edit, times in made.items())
        bound = cost if stats.status == pulp.LpSolveStatus.Optimal else bound
        if cost < batch.budget[row] and batch.passes(row, made):
            return bounded(cost, list(made.elements()), min(bound, horizon))
        if (size := batch.sums(batch.edited(row, made))[1]) in points:
            break  # it fails by less than HiGHS's tolerance
        points.append(size)
    return bounded(np.inf, [], min(bound, horizon))
