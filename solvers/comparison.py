"""Exact against approximate methods, on the same problems."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from formulations import CamouflageProblem, total_cost
from formulations.kinds import Problem
from solvers.camouflage import METHODS
from solvers.jit import timed
from solvers.problems import HasProblem, bare, is_valid, methods_for, solve
from solvers.solution import Solution
from solvers.status import Status

_COLUMNS = ["problem", "method", "status", "cost", "lower_bound", "excess", "time", "disagrees"]
_WARM_UP = CamouflageProblem(feature=[0], cost=[1], gain=[1], gap=1)


def compare(
    problems: Problem | HasProblem | Iterable[Problem | HasProblem],
    methods: Sequence[str] = METHODS,
    options: Mapping[str, Mapping[str, Any]] | None = None,
) -> pd.DataFrame:
    """Solve each problem by each method; `options` maps a method to its keyword arguments.

    Returns a row per problem and method, with the columns `problem` (its position), `method`,
    `status`, `cost`, `lower_bound`, `excess` (cost above the optimum; NaN if no method proved
    one), `time` (seconds, after a warm-up) and `disagrees`. That is true where an answer fails an
    exact check, contradicts another method's, or differs from another optimal camouflage.
    Trees and TF-IDF have no approximations, and so get rows for the exact methods only.

    >>> problem = CamouflageProblem(feature=[0, 1], cost=[1, 4], gain=[1, 3], gap=3)
    >>> compare([problem], methods=["dp", "greedy"])[["method", "status", "cost", "excess"]]
       method    status  cost  excess
    0      dp   optimal   4.0     0.0
    1  greedy  feasible   5.0     1.0
    """
    problems = problems if isinstance(problems, Iterable) else [problems]
    methods = [methods] if isinstance(methods, str) else methods
    options = options or {}
    if unused := set(options) - set(methods):
        raise ValueError(f"options are given for {sorted(unused)}, which are not among the methods")
    if unknown := set(methods) - set(METHODS):
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {min(unknown)!r}")

    rows, imported = [], {"dp"}  # `timed` leaves out what dp loads
    for position, problem in enumerate(map(bare, problems)):
        is_additive = isinstance(problem, CamouflageProblem)
        # With no method that applies, `solve` says which do.
        usable = [method for method in methods if method in methods_for(problem)] or methods
        for method in set(usable) - imported:
            imported.add(method)
            solve(_WARM_UP, method)
        runs = [timed(partial(solve, problem, m, **options.get(m, {}))) for m in usable]
        solutions, seconds = zip(*runs, strict=True)
        proved = (Status.OPTIMAL, Status.INFEASIBLE)
        optimum = min((s.cost for s in solutions if s.status in proved), default=math.nan)
        for method, solution, elapsed in zip(usable, solutions, seconds, strict=True):
            excess = _excess(solution.cost, optimum)
            disagrees = not is_valid(problem, solution) or any(
                _conflict(solution, other, is_additive) for other in solutions
            )
            status, cost, bound = solution.status.value, solution.cost, solution.lower_bound
            rows.append((position, method, status, cost, bound, excess, elapsed, disagrees))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _excess(cost: float, optimum: float) -> float:
    """Costs are decimals, so 2.7 is 0.1 above 2.6."""
    return 0.0 if cost == optimum else total_cost([cost, -optimum])


def _conflict(a: Solution, b: Solution, is_canonical: bool) -> bool:
    if is_canonical and a.status == b.status == Status.OPTIMAL:
        return not np.array_equal(a.chosen, b.chosen)
    return a.cost < b.lower_bound or b.cost < a.lower_bound
