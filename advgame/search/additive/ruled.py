"""One row's camouflage under rules across columns, solved exactly by HiGHS."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pulp

from advgame.core.arrays import Flags, Floats, Indices, Values
from formulations import CamouflageProblem, camouflage_program
from solvers import Solution, solve_program
from solvers.dominance import frontier

# On a long grid, proving which of equal answers comes first can take HiGHS a minute a row.
MAX_ORDERED_MOVES = 200
_PRUNING_ROUNDS = 8


def solve_under_rules(
    problem: CamouflageProblem, weights: Values, limits: Sequence[Any]
) -> Solution:
    """The chosen moves' `weights`, fractions of shape (rules, moves), must stay within `limits`."""
    kept = _undominated(problem, weights)
    rows = [
        (-problem.gain, -problem.gap),
        *zip(weights.astype(float), map(float, limits), strict=True),
    ]
    for _ in range(_PRUNING_ROUNDS):
        for row, limit in rows:
            kept = kept[_can_fit(problem.feature[kept], row[kept], limit)]
    program = camouflage_program(problem.restricted_to(kept))
    for number, (row, limit) in enumerate(zip(weights[:, kept], limits, strict=True)):
        # In whole numbers the row means exactly what its decimals do.
        scale = math.lcm(limit.denominator, *(weight.denominator for weight in row))
        terms = zip(program.moves, (float(weight * scale) for weight in row), strict=True)
        program.addConstraint(
            pulp.lpSum_vars_coefs(terms) <= float(limit * scale), f"rule_{number}"
        )
    solution = solve_program(program, canonical=len(kept) <= MAX_ORDERED_MOVES)
    return replace(solution, chosen=kept[solution.chosen])


def _undominated(problem: CamouflageProblem, weights: Values) -> Indices:
    """The moves that help the score or a rule, less those beaten by one of the same weights."""
    useful = np.flatnonzero((problem.gain > 0) | (weights < 0).any(axis=0))
    kinds = pd.Series(list(zip(problem.feature[useful], *weights[:, useful], strict=True)))
    kind, _ = pd.factorize(kinds)
    return np.sort(useful[frontier(kind, problem.cost[useful], problem.gain[useful])])


def _can_fit(feature: Indices, weight: Floats, limit: float) -> Flags:
    """Whether each move keeps the total within `limit` when every other feature does its best."""
    least = np.zeros(feature.max(initial=0) + 1)
    np.minimum.at(least, feature, weight)
    rounding = 1e-9 * (np.abs(weight) - least.sum() + abs(limit))
    return np.asarray(weight + least.sum() - least[feature] <= limit + rounding)
