"""Other exact searches for the cheapest evasion of trees.

Each is set up once for a case and its rows, and then answers one row at a time on one thread.
"""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import NamedTuple

import numpy as np
import pandas as pd
import pulp
import treecf
from ortools.sat.python import cp_model

from benchmarks.tree_cases import REWARD, Case
from formulations import tree_program
from solvers.highs import run_highs

# CP-SAT takes whole coefficients only.
SCALE = 10**8


class Answer(NamedTuple):
    """`cost` is infinite for a proof that there is no evasion, and NaN if nothing was proved."""

    cost: float
    seconds: float


type Peer = Callable[[int], Answer]


def by_treecf(case: Case, rows: pd.DataFrame, limit: float, *, warm_start: bool) -> Peer:
    is_flat = case.costs == "flat"
    whole = {} if is_flat else dict.fromkeys(rows.select_dtypes("integer"), "integer")
    explainer = treecf.Explainer(
        case.model,
        normalizers=case.deviations.to_numpy() * (1e12 if is_flat else 1),
        constraints=[treecf.Freeze(name) for name in case.frozen],
        value_policy=whole,
    )
    explain = partial(
        explainer.explain,
        target=treecf.Target.raw(range=(-1e9, case.threshold)),
        backend="exact",
        sparsity_weight=float(is_flat),
        warm_start=warm_start,
        time_budget_s=limit,
        node_budget=10**12,
        seed=0,
    )
    values = rows.to_numpy(float)

    def answer(row: int) -> Answer:
        with warnings.catch_warnings(action="ignore", category=treecf.TreecfWarning):
            start = perf_counter()
            found = explain(values[row])
            seconds = perf_counter() - start
        if found.proof == "optimal":
            return Answer(found.n_changed if is_flat else found.distance, seconds)
        return Answer(math.inf if found.proof == "certified" else math.nan, seconds)

    return answer


def by_program(
    solve: Callable[[pulp.LpProblem, float], Answer], case: Case, rows: pd.DataFrame, limit: float
) -> Peer:
    """Only the solver's own time counts: not stating the program, nor rechecking the answer."""
    scored = case.adversary().search(rows).read(rows)
    gap = scored.score - case.threshold
    batch = scored.problems(np.arange(len(rows)), gap, np.full(len(rows), REWARD))
    batch = replace(batch, budget=np.full(len(rows), np.inf))
    return lambda row: solve(tree_program(batch, row), limit)


def in_highs(program: pulp.LpProblem, limit: float) -> Answer:
    status = run_highs(program, time_limit=limit).status
    seconds = program.solverModel.getRunTime()
    if status == pulp.LpSolveStatus.Optimal:
        return Answer(program.objective.value(), seconds)
    return Answer(math.inf if status == pulp.LpSolveStatus.Infeasible else math.nan, seconds)


def in_cp_sat(program: pulp.LpProblem, limit: float) -> Answer:
    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    binary = {variable.id: model.new_bool_var(variable.name) for variable in program.variables()}

    def scaled(terms: list[tuple[pulp.LpVariable, float]], scale: int) -> cp_model.LinearExpr:
        return cp_model.LinearExpr.weighted_sum(
            [binary[variable.id] for variable, _ in terms],
            [round(weight * scale) for _, weight in terms],
        )

    for row in program.constraints():
        terms, low, high = list(row.items()), row.getLb(), row.getUb()
        scale = 1 if all(weight.is_integer() for _, weight in terms) else SCALE
        model.add_linear_constraint(
            scaled(terms, scale),
            cp_model.INT_MIN if low is None else math.ceil(low * scale),
            cp_model.INT_MAX if high is None else math.floor(high * scale),
        )
    model.minimize(scaled(list(program.objective.items()), SCALE))
    solver.parameters.max_time_in_seconds, solver.parameters.num_workers = limit, 1
    status = solver.solve(model)
    if status == cp_model.OPTIMAL:
        return Answer(solver.objective_value / SCALE, solver.wall_time)
    return Answer(math.inf if status == cp_model.INFEASIBLE else math.nan, solver.wall_time)


PEERS: dict[str, Callable[[Case, pd.DataFrame, float], Peer]] = {
    "treecf": partial(by_treecf, warm_start=False),
    "treecf, warm": partial(by_treecf, warm_start=True),
    "HiGHS": partial(by_program, in_highs),
    "CP-SAT": partial(by_program, in_cp_sat),
}
