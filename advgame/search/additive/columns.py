"""The cheapest changes to the columns of a table under an additive score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from advgame.core.arrays import Floats, Indices, Values, rows_of
from advgame.spaces.plan import Plan
from advgame.threats import ColumnMoves, Rule
from formulations import CamouflageBatch, Moves
from solvers import solve_batch
from solvers.dominance import frontier

_CELLS_AT_ONCE = 1_000_000

type RowValues = Callable[[int], Mapping[str, Any]]


@dataclass(frozen=True)
class ColumnOptions:
    """One column: each row's `current` value and its term in the score, and those of the moves."""

    name: str
    current: Values
    current_term: Floats
    moves: ColumnMoves
    term: Floats

    @cached_property
    def values(self) -> Values:
        return np.asarray(self.moves.values)

    @cached_property
    def contenders(self) -> Indices:
        """The values that can be a best move; few, where costs do not depend on the row."""
        if callable(self.moves.cost):
            return np.arange(len(self.term))
        cost = self.moves.costs_from(np.zeros(1))[0]
        return np.sort(frontier(np.zeros(len(cost)), cost, -self.term))

    def priced(
        self, rows: Values, budget: Floats, helpful: bool
    ) -> tuple[Indices, Indices, Floats, Floats]:
        """The place in `rows`, value, cost and gain of each move; all, or the `helpful` only."""
        values = self.contenders if helpful else np.arange(len(self.term))
        cost = self.moves.costs_from(self.current[rows])[:, values]
        gain = self.current_term[rows, None] - self.term[values]
        offered = np.isfinite(cost) & (cost <= budget[:, None])
        offered &= gain > 0 if helpful else ~pd.Index(self.values).isin(self.current[rows])
        row, value = np.nonzero(offered)
        return row, values[value], cost[offered], gain[offered]

    def cost_of(self, rows: Values, values: Indices) -> Floats:
        """The cost of setting each of `rows` to its own value."""
        blocks = np.array_split(np.arange(len(rows)), 1 + len(rows) * self.width // _CELLS_AT_ONCE)
        return np.concatenate(
            [self.moves.costs_from(self.current[rows[b]])[b - b[:1], values[b]] for b in blocks]
        )

    @property
    def width(self) -> int:
        """The number of costs that are worked out for each row."""
        return len(self.contenders)


def first_edits(columns: Sequence[ColumnOptions]) -> Indices:
    """A plan's edit `first_edits[j] + v` sets column j to its value v."""
    return np.cumsum([0] + [len(column.term) for column in columns])


def solve_columns(
    columns: Sequence[ColumnOptions],
    gap: Floats,
    budget: ArrayLike,
    method: str = "dp",
    *,
    rows: Values | None = None,
    rules: Sequence[Rule] = (),
    row_values: RowValues = lambda row: {},
) -> Plan:
    """The canonical changes that lower the score of each of `rows` (all, by default) by `gap`.

    The rules are checked afterwards, and only the rows that break one go to HiGHS.
    """
    rows = np.arange(len(gap)) if rows is None else rows
    budget = np.broadcast_to(np.asarray(budget, np.float64), gap.shape)
    size = max(1, _CELLS_AT_ONCE // max(1, sum(column.width for column in columns)))
    plans = []
    for start in range(0, len(rows), size):
        block = slice(start, start + size)
        batch, edit = _batch(columns, rows[block], gap[block], budget[block], helpful=True)
        solution = solve_batch(batch, method)
        plans.append(Plan.of(solution, rows_of(solution.offsets), edit[solution.chosen]))
    plan = Plan.idle(len(rows))
    plan.update(np.arange(len(rows)), plans)
    if rules:
        bounds = np.searchsorted(plan.row, np.arange(len(rows) + 1))
        broken, settled = [], []
        for r in np.flatnonzero(np.isfinite(plan.cost)):
            limits = [rule.limit(row_values(rows[r])) for rule in rules]
            weights = _weights(columns, rules, rows[r], plan.edit[bounds[r] : bounds[r + 1]])
            if any(sum(made) > limit for made, limit in zip(weights, limits, strict=True)):
                broken.append(r)
                settled.append(_settle(columns, rules, limits, rows[r], gap[r], budget[r]))
        plan.update(np.array(broken), settled)
    return plan


def _batch(
    columns: Sequence[ColumnOptions],
    rows: Values,
    gap: Floats,
    budget: Floats,
    helpful: bool,
) -> tuple[CamouflageBatch, Indices]:
    """The rows' problems, and the edit that each move stands for."""
    none = np.empty(0, np.int64)
    parts = [(none, none, none, np.empty(0), np.empty(0))]
    for index, (column, first) in enumerate(zip(columns, first_edits(columns), strict=False)):
        row, value, cost, gain = column.priced(rows, budget, helpful)
        parts.append((row, np.full_like(row, index), first + value, cost, gain))
    row, feature, edit, cost, gain = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(row, kind="stable")
    offsets = np.append(0, np.cumsum(np.bincount(row, minlength=len(rows))))
    own = Moves(feature[order], cost[order], gain[order])
    return CamouflageBatch(gap, budget, own=own, offsets=offsets), edit[order]


def _weights(
    columns: Sequence[ColumnOptions], rules: Sequence[Rule], row: int, edits: Indices
) -> list[list[Any]]:
    firsts = first_edits(columns)
    changes = [
        (columns[j].name, columns[j].current[row], columns[j].values[edit - firsts[j]])
        for edit, j in zip(edits, np.searchsorted(firsts, edits, "right") - 1, strict=True)
    ]
    return [[rule.weight(*change) for change in changes] for rule in rules]


def _settle(
    columns: Sequence[ColumnOptions],
    rules: Sequence[Rule],
    limits: list[Any],
    row: int,
    gap: float,
    budget: float,
) -> Plan:
    """One row's exact answer under the rules, which may call for moves that gain nothing."""
    from advgame.search.additive.ruled import solve_under_rules  # it loads PuLP, which is slow

    batch, edit = _batch(columns, np.array([row]), np.array([gap]), np.array([budget]), False)
    problem, moves = batch.problem(0)
    weights = np.array(_weights(columns, rules, row, edit[moves]), object)
    solution = solve_under_rules(problem, weights, limits)
    made = edit[moves][solution.chosen]
    return Plan.of(solution, np.zeros_like(made), made)
