"""Solve camouflage problems by the method of the caller's choice."""

from collections.abc import Callable, Collection
from functools import cache
from pkgutil import resolve_name
from typing import Any, cast

from formulations import CamouflageBatch, CamouflageProblem
from solvers.solution import BatchSolution, Solution

# Named rather than imported, so that one method does not load the others' libraries.
_SOLVERS = {
    "dp": "solvers.dp.methods:solve_by_dp",
    "highs": "solvers.checked:solve_by_highs",
    "discretized": "solvers.discretized:solve_discretized",
    "greedy": "solvers.dp.methods:solve_greedily",
}
_ONE_BY_DP = "solvers.dp.methods:solve_one_by_dp"
METHODS = tuple(_SOLVERS)
EXACT_METHODS = ("dp", "highs")
_named = cache(resolve_name)


def solve_batch(batch: CamouflageBatch, method: str = "dp", **options: Any) -> BatchSolution:
    """Solve every row of `batch`. The methods and their options are `solve_camouflage`'s.

    >>> from formulations import Moves
    >>> words = Moves(feature=[0, 1, 2], cost=[1, 1, 1], gain=[3.0, 2.0, 1.0])
    >>> solve_batch(CamouflageBatch(gap=[2.5, 4.0, 7.0], shared=words)).cost
    array([ 1.,  2., inf])
    """
    return _solver(method, options)(batch, **options)


def solve_camouflage(problem: CamouflageProblem, method: str = "dp", **options: Any) -> Solution:
    """Find the cheapest moves that close the problem's gap.

    The exact methods return the same, canonical camouflage: lowest cost, then highest gain, then
    the highest gain on the lowest feature where two differ, then the earlier move.

    Parameters
    ----------
    method : str
        "dp" (options `max_states`, `time_limit`) and "highs" (`time_limit`, `presolve`,
        `canonical`) are exact. "discretized" (`precision`) and "greedy" may overpay, but always
        close the gap.

    >>> problem = CamouflageProblem(feature=[0, 0, 1], cost=[1, 3, 2], gain=[0.5, 2, 1], gap=1.5)
    >>> solution = solve_camouflage(problem)
    >>> print(solution.status, solution.cost, solution.chosen)
    optimal 3.0 [1]
    """
    if not isinstance(problem, CamouflageProblem):
        raise ValueError(
            f"problem must be a CamouflageProblem, not a {type(problem).__name__}; "
            "use solve_program for a program and solve_batch for a batch"
        )
    solver = _solver(method, options)
    if method == "dp":
        return cast(Solution, _named(_ONE_BY_DP)(problem, **options))
    return solver(CamouflageBatch.of(problem), **options)[0]


def _solver(method: str, options: dict[str, Any]) -> Callable[..., BatchSolution]:
    """The batch solver of this name, once it is known to take these options."""
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    solver = _named(_SOLVERS[method])
    check_options(f"method {method!r}", options, solver.__kwdefaults__ or {})
    return cast(Callable[..., BatchSolution], solver)


def check_options(taker: str, options: dict[str, Any], known: Collection[str]) -> None:
    if unknown := options.keys() - known:
        takes = ", ".join(known) or "no options"
        raise ValueError(f"{taker} takes {takes}, not {', '.join(sorted(unknown))}")
