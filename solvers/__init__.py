"""Answers: the exact dynamic program, HiGHS, the approximations, and their cross-check."""

from typing import TYPE_CHECKING

from formulations.lazy import import_on_use
from solvers.camouflage import EXACT_METHODS, METHODS, solve_batch, solve_camouflage
from solvers.problems import solve
from solvers.solution import BatchSolution, Solution
from solvers.status import Status

if TYPE_CHECKING:
    from solvers.checked import solve_program
    from solvers.comparison import compare
    from solvers.trees.driver import solve_trees
    from solvers.zero_sum import Equilibrium, solve_zero_sum

__all__ = [
    "EXACT_METHODS",
    "METHODS",
    "BatchSolution",
    "Equilibrium",
    "Solution",
    "Status",
    "compare",
    "solve",
    "solve_batch",
    "solve_camouflage",
    "solve_program",
    "solve_trees",
    "solve_zero_sum",
]

# These load PuLP or pandas, which takes a second, so they are imported on first use.
__getattr__ = import_on_use(
    __name__,
    Equilibrium="zero_sum",
    compare="comparison",
    solve_program="checked",
    solve_trees="trees.driver",
    solve_zero_sum="zero_sum",
)
