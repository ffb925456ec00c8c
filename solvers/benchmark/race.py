"""Time every solver on one problem, and check each answer against the proved optimum."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from formulations import CamouflageProblem, total_cost
from solvers.benchmark.peers import Peer
from solvers.camouflage import solve_camouflage
from solvers.discretized import MAX_CELLS
from solvers.jit import timed
from solvers.presolve import presolve
from solvers.problems import is_valid
from solvers.solution import Solution
from solvers.status import Status

GRID_STEPS = (100, 1_000, 10_000, 100_000)
_QUICK_SECONDS = 0.05
_QUICK_RUNS = 5
# Peers solve real-valued problems after rounding, or to a tolerance.
_PEER_TOLERANCE = 1e-6

type Record = dict[str, Any]


def race(problem: CamouflageProblem, peers: dict[str, Peer], time_limit: float) -> Iterator[Record]:
    """One record per solver: `solver`, `seconds`, `cost`, `error` (relative) and `solved`."""
    optimum, seconds = _time_ours(problem, "dp")
    is_proved = optimum.status in (Status.OPTIMAL, Status.INFEASIBLE)

    def record(solver: str, seconds: float, cost: float, claims_optimum: bool) -> Record:
        if cost < optimum.lower_bound:
            raise RuntimeError(
                f"{solver} found cost {cost}, under dp's bound {optimum.lower_bound}"
            )
        excess = 0.0 if cost == optimum.cost else cost - optimum.cost
        error = excess / (optimum.cost or 1.0)
        solved = claims_optimum and error <= _PEER_TOLERANCE
        return dict(solver=solver, seconds=seconds, cost=cost, error=error, solved=solved)  # noqa: C408

    yield record("dp", seconds, optimum.cost, is_proved)
    if not 0 < optimum.cost < math.inf:
        return
    solution, seconds = _time_ours(problem, "greedy")
    yield record("greedy", seconds, solution.cost, False)
    for steps in GRID_STEPS:
        if steps * len(problem) <= MAX_CELLS / 2:
            solution, seconds = _time_ours(problem, "discretized", precision=problem.gap / steps)
            yield record(f"discretized, gap/{steps}", seconds, solution.cost, False)

    presolved = problem.restricted_to(presolve(problem))
    for name, peer in peers.items():
        answer = peer(presolved, time_limit)
        if answer is None:
            continue
        seconds = answer.seconds
        if seconds < _QUICK_SECONDS:
            again = (peer(presolved, time_limit) for _ in range(_QUICK_RUNS))
            seconds = min(each.seconds for each in again if each)
        passes = presolved.accepts(answer.chosen)
        cost = total_cost(presolved.cost[answer.chosen].tolist()) if passes else math.inf
        yield record(name, seconds, cost, answer.is_optimal)


def _time_ours(problem: CamouflageProblem, method: str, **options: float) -> tuple[Solution, float]:
    """The checked solution, and the time to build the problem from arrays and solve it."""
    arguments = problem.feature, problem.cost, problem.gain, problem.gap, problem.budget
    solution, seconds = fastest(
        lambda: solve_camouflage(CamouflageProblem(*arguments), method, **options)
    )
    if not is_valid(problem, solution):
        raise RuntimeError(f"{method} gave a wrong answer to {problem}")
    return solution, seconds


def fastest[T](call: Callable[[], T]) -> tuple[T, float]:
    """The result, and the least time of a few runs, or of one if it is long."""
    times: list[float] = []
    while len(times) < _QUICK_RUNS and sum(times) < _QUICK_RUNS * _QUICK_SECONDS:
        result, seconds = timed(call)
        times.append(seconds)
    return result, min(times)
