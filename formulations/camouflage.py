"""The 0-1 program of Dalvi et al., section 4."""

import math
import sys
from collections import defaultdict
from fractions import Fraction

import pulp

from formulations.costs import as_multiples, exact_cost
from formulations.problem import CamouflageProblem

GAP_ROW = "close_gap"
BUDGET_ROW = "under_budget"


class CamouflageProgram(pulp.LpProblem):
    """A PuLP program that remembers its `problem`; `moves[j]` is the binary variable of move j."""

    def __init__(self, problem: CamouflageProblem) -> None:
        super().__init__("camouflage", pulp.LpMinimize)
        self.problem = problem
        self.moves = [
            self.add_variable(f"move_{move}", cat="Binary") for move in range(len(problem))
        ]


def camouflage_program(problem: CamouflageProblem) -> CamouflageProgram:
    """State `problem` in PuLP, to print, export, or extend and give to `solvers.solve_program`.

    >>> problem = CamouflageProblem(feature=[0, 0, 1], cost=[1, 3, 2], gain=[0.5, 2, 1], gap=1.5)
    >>> program = camouflage_program(problem)
    >>> program += pulp.lpSum(program.moves) <= 1, "one_edit"
    >>> [row.name for row in program.constraints()]
    ['close_gap', 'one_move_for_feature_0', 'one_edit']
    """
    program = CamouflageProgram(problem)
    cost = pulp.lpSum_vars_coefs(zip(program.moves, problem.cost.tolist(), strict=True))
    gain = pulp.lpSum_vars_coefs(zip(program.moves, problem.gain.tolist(), strict=True))
    moves_of = defaultdict(list)
    for feature, move in zip(problem.feature.tolist(), program.moves, strict=True):
        moves_of[feature].append(move)

    program.setObjective(cost)
    program.add(gain >= problem.gap, GAP_ROW)
    for feature, moves in moves_of.items():
        if len(moves) > 1:
            program.add(pulp.lpSum_vars(moves) <= 1, f"one_move_for_feature_{feature}")
    if problem.budget < math.inf:
        most = most_under_budget(problem.cost.tolist(), problem.budget, problem.gap)
        program.add(cost <= most, BUDGET_ROW)
    return program


def most_under_budget(costs: list[float], budget: float, gap: float) -> float:
    """A program has no "<", but every total is a multiple of the unit that divides the costs."""
    _, unit = as_multiples(map(exact_cost, set(costs)))
    units = math.ceil(exact_cost(budget) / unit) - 1
    if gap <= 0:  # making no move needs no budget
        units = max(units, 0)
    return float(min(units * unit, Fraction(sys.float_info.max)))
