"""Other solvers, each asked for the least cost only and timed without the building of its model."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
import pulp

from formulations import CamouflageProblem, camouflage_program
from formulations.validation import Floats
from solvers.highs import run_highs

# OR-Tools takes integers, so real numbers are rounded to about this many parts of the largest.
_RESOLUTION = 1e9
# Its divide-and-conquer solver ignores a time limit, and fills about this many cells a second.
# Its plain table solver is left out: it fills the same table again for every item that it takes.
_CELLS_PER_SECOND = 1e9


@dataclass(frozen=True)
class PeerAnswer:
    chosen: list[int]
    is_optimal: bool
    seconds: float


# A peer returns None for a problem that it cannot take.
type Peer = Callable[[CamouflageProblem, float], PeerAnswer | None]


def highs(problem: CamouflageProblem, time_limit: float) -> PeerAnswer:
    """One solve of the paper's program with no optimality gap, by HiGHS's own clock."""
    program = camouflage_program(problem)
    stats = run_highs(program, time_limit=time_limit)
    chosen = [index for index, move in enumerate(program.moves) if (move.varValue or 0) > 0.5]
    is_optimal = stats.status == pulp.LpSolveStatus.Optimal
    model: Any = program.solverModel
    return PeerAnswer(chosen, is_optimal, model.getRunTime())


def cp_sat(problem: CamouflageProblem, time_limit: float) -> PeerAnswer:
    from ortools.sat.python import cp_model

    cost, gain, gap = _in_integers(problem)
    model = cp_model.CpModel()
    moves = [model.new_bool_var("") for _ in cost]
    model.minimize(cp_model.LinearExpr.weighted_sum(moves, cost))
    model.add(cp_model.LinearExpr.weighted_sum(moves, gain) >= gap)
    order = np.argsort(problem.feature)
    for group in np.split(order, np.flatnonzero(np.diff(problem.feature[order])) + 1):
        if len(group) > 1:
            model.add_at_most_one(moves[move] for move in group)
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = time_limit
    status = solver.solve(model)
    chosen = np.flatnonzero(list(solver.response_proto.solution)).tolist()
    return PeerAnswer(chosen, status == cp_model.OPTIMAL, solver.wall_time)


def _knapsack(solver_type: str, fills_a_table: bool) -> Peer:
    def solve(problem: CamouflageProblem, time_limit: float) -> PeerAnswer | None:
        from ortools.algorithms.python import knapsack_solver

        cost, gain, gap = _in_integers(problem)
        capacity = sum(gain) - gap
        if len(np.unique(problem.feature)) < len(problem) or capacity < 0:
            return None
        if fills_a_table and capacity * max(len(problem), 100) > _CELLS_PER_SECOND * time_limit:
            return None
        solver = knapsack_solver.KnapsackSolver(
            getattr(knapsack_solver.SolverType, solver_type), "left out"
        )
        solver.set_time_limit(time_limit)
        started = time.perf_counter()
        solver.init(cost, [gain], [capacity])
        solver.solve()
        seconds = time.perf_counter() - started
        chosen = [move for move in range(len(cost)) if not solver.best_solution_contains(move)]
        return PeerAnswer(chosen, solver.is_solution_optimal(), seconds)

    return solve


def _in_integers(problem: CamouflageProblem) -> tuple[list[int], list[int], int]:
    """Costs, gains and the gap, rounded so that an answer still closes the real gap."""
    cost_scale, gain_scale = _scale(problem.cost), _scale(problem.gain)
    return (
        np.rint(problem.cost * cost_scale).astype(np.int64).tolist(),
        np.floor(problem.gain * gain_scale).astype(np.int64).tolist(),
        math.ceil(problem.gap * gain_scale),
    )


def _scale(values: Floats) -> float:
    if (values == np.rint(values)).all() and values.max() <= _RESOLUTION:
        return 1.0
    return 2.0 ** math.floor(math.log2(_RESOLUTION / values.max()))


def installed_peers() -> dict[str, Peer]:
    """HiGHS, and OR-Tools' solvers if the `peers` extra is installed."""
    if find_spec("ortools") is None:
        return {"HiGHS": highs}
    return {
        "HiGHS": highs,
        "CP-SAT": cp_sat,
        "OR-Tools B&B": _knapsack("KNAPSACK_MULTIDIMENSION_BRANCH_AND_BOUND_SOLVER", False),
        "OR-Tools D&C": _knapsack("KNAPSACK_DIVIDE_AND_CONQUER_SOLVER", True),
    }
