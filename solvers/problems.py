"""Solve one problem of any kind, and check an answer to it."""

import math
from collections import Counter
from typing import Any, Protocol

from formulations import CamouflageProblem, total_cost
from formulations.kinds import Problem
from formulations.normalised import NormalisedBatch
from formulations.trees import TreeBatch
from solvers.camouflage import EXACT_METHODS, METHODS, check_options, solve_camouflage
from solvers.solution import Solution
from solvers.status import Status


class HasProblem(Protocol):
    @property
    def problem(self) -> Problem: ...


def bare(given: Problem | HasProblem) -> Problem:
    """The problem itself, without what describes it."""
    problem = getattr(given, "problem", given)
    if isinstance(problem, CamouflageProblem):
        return problem
    if isinstance(problem, TreeBatch | NormalisedBatch) and len(problem) == 1:
        return problem
    raise ValueError(
        "a problem is a CamouflageProblem, a TreeBatch or NormalisedBatch of one row, or an item "
        f"of Adversary.problems, not this {type(given).__name__}"
    )


def methods_for(problem: Problem) -> tuple[str, ...]:
    """The approximations need an additive score."""
    return METHODS if isinstance(problem, CamouflageProblem) else EXACT_METHODS


def solve(problem: Problem | HasProblem, method: str = "dp", **options: Any) -> Solution:
    """Solve one additive, TF-IDF or tree problem; the last two by "dp" or "highs" only.

    >>> solve(CamouflageProblem(feature=[0, 1], cost=[1, 4], gain=[1, 3], gap=3)).cost
    4.0
    """
    problem = bare(problem)
    if isinstance(problem, CamouflageProblem):
        return solve_camouflage(problem, method, **options)
    if method not in EXACT_METHODS:
        raise ValueError(f"trees and TF-IDF are solved by dp or highs, not {method!r}")
    _check_options(problem, method, options)
    # Imported here, so that one kind does not load the others' libraries.
    if isinstance(problem, TreeBatch):
        from solvers.trees.driver import solve_trees

        return solve_trees(problem, method, **options)[0]
    if method == "highs":
        from solvers.normalised.highs import solve_by_highs

        return solve_by_highs(problem, 0, **options)
    from solvers.normalised.driver import NormalisedSolver

    return NormalisedSolver(problem.weighting, problem.rewrites).solve(problem)[0]


def _check_options(problem: Problem, method: str, options: dict[str, Any]) -> None:
    kind = "trees" if isinstance(problem, TreeBatch) else "TF-IDF"
    known = ["time_limit"] if method == "highs" else ["max_work"] if kind == "trees" else []
    check_options(f"on {kind}, method {method!r}", options, known)


def is_valid(problem: Problem, solution: Solution) -> bool:
    """Whether the chosen moves evade under the budget, at the cost that is claimed."""
    if solution.status in (Status.INFEASIBLE, Status.UNKNOWN):
        return solution.cost == math.inf
    chosen = solution.chosen
    if isinstance(problem, CamouflageProblem):
        cost = total_cost(problem.cost[chosen].tolist())
        return problem.accepts(chosen) and solution.cost == cost
    if isinstance(problem, TreeBatch):
        from solvers.trees.highs import evades

        prices, passes = problem.cost[0], evades(problem, chosen.tolist())
    else:
        prices, passes = problem.rewrites.cost, problem.passes(0, Counter(chosen.tolist()))
    cost = total_cost(prices[chosen].tolist())
    is_affordable = not len(chosen) or cost < problem.budget[0]
    return bool(passes and is_affordable and math.isclose(solution.cost, cost, rel_tol=1e-12))
