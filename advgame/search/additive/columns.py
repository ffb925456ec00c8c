"""The cheapest changes to the columns of a table under an additive score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from advgame.core.arrays import Flags, Floats, Indices, Values, rows_of
from advgame.spaces.plan import Plan
from advgame.spaces.probing import code_values
from advgame.spaces.tables import first_edits
from advgame.threats import ColumnMoves, Rule
from advgame.threats.ranges import as_numbers
from advgame.threats.rules import obeys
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
    offered: Flags | None = None

    def outside_range(self) -> "ColumnOptions":
        """Only the listed values, such as a blank, that the column's range does not hold."""
        if not self.moves.between:
            return self
        return replace(self, offered=~self.moves.between[0].holds(as_numbers(self.values)))

    @cached_property
    def candidates(self) -> Indices:
        return np.arange(len(self.term)) if self.offered is None else np.flatnonzero(self.offered)

    @cached_property
    def values(self) -> Values:
        return np.asarray(self.moves.values)

    @cached_property
    def contenders(self) -> Indices:
        """The values that can be a best move; few, where costs do not depend on the row."""
        if callable(self.moves.cost) or self.offered is not None:
            return self.candidates
        if np.isscalar(self.moves.cost) and len(self.term):
            return self.term.argmin(keepdims=True)
        cost = self.moves.costs_from(np.zeros(1))[0]
        return np.sort(frontier(np.zeros(len(cost)), cost, -self.term))

    def priced(
        self, rows: Values, budget: Floats, helpful: bool
    ) -> tuple[Indices, Indices, Floats, Floats]:
        """The place in `rows`, value, cost and gain of each move; all, or the `helpful` only."""
        values = self.contenders if helpful else self.candidates
        cost = np.empty((len(rows), 0))
        if len(values):
            cost = self.moves.costs_from(self.current[rows])[:, values]
        gain = self.current_term[rows, None] - self.term[values]
        offered = np.isfinite(cost) & (cost <= budget[:, None])
        if helpful:
            offered &= gain > 0
        else:
            codes, _ = code_values(self.current[rows], self.values[values])
            offered &= codes[: len(rows), None] != codes[len(rows) :]
        row, value = np.nonzero(offered)
        return row, values[value], cost[offered], gain[offered]

    @property
    def width(self) -> int:
        """The number of costs that are worked out for each row."""
        return len(self.contenders)


def solve_columns(
    columns: Sequence[ColumnOptions],
    gap: Floats,
    budget: ArrayLike,
    method: str = "dp",
    *,
    rows: Values | None = None,
    rules: Sequence[Rule] = (),
    row: RowValues = lambda position: {},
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
        batch, edit = column_problems(columns, rows[block], gap[block], budget[block], helpful=True)
        solution = solve_batch(batch, method)
        plans.append(Plan.of(solution, rows_of(solution.offsets), edit[solution.chosen]))
    plan = Plan.idle(len(rows))
    plan.update(np.arange(len(rows)), plans)
    if rules:
        bounds = np.searchsorted(plan.row, np.arange(len(rows) + 1))
        broken, settled = [], []
        for r in np.flatnonzero(np.isfinite(plan.cost)):
            cells, made = row(rows[r]), plan.edit[bounds[r] : bounds[r + 1]]
            if not obeys(rules, cells, _changes(columns, rows[r], made)):
                broken.append(r)
                settled.append(_settle(columns, rules, cells, rows[r], gap[r], budget[r]))
        plan.update(np.array(broken), settled)
    return plan


def priced_moves(
    columns: Sequence[ColumnOptions], rows: Values, budget: Floats, helpful: bool
) -> tuple[Values, ...]:
    """The place in `rows`, column, edit, cost and gain of each move; all, or the `helpful` only."""
    none, firsts = np.empty(0, np.int64), first_edits([column.moves for column in columns])
    parts = [(none, none, none, np.empty(0), np.empty(0))]
    for index, column in enumerate(columns):
        row, value, cost, gain = column.priced(rows, budget, helpful)
        parts.append((row, np.full_like(row, index), firsts[index] + value, cost, gain))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))


def column_problems(
    columns: Sequence[ColumnOptions],
    rows: Values,
    gap: Floats,
    budget: Floats,
    helpful: bool,
) -> tuple[CamouflageBatch, Indices]:
    """The rows' problems, and the edit that each move stands for."""
    row, feature, edit, cost, gain = priced_moves(columns, rows, budget, helpful)
    order = np.argsort(row, kind="stable")
    offsets = np.append(0, np.cumsum(np.bincount(row, minlength=len(rows))))
    own = Moves(feature[order], cost[order], gain[order])
    return CamouflageBatch(gap, budget, own=own, offsets=offsets), edit[order]


def _changes(
    columns: Sequence[ColumnOptions], row: int, edits: Indices
) -> list[tuple[str, Any, Any]]:
    firsts = first_edits([column.moves for column in columns])
    return [
        (columns[j].name, columns[j].current[row], columns[j].values[edit - firsts[j]])
        for edit, j in zip(edits, np.searchsorted(firsts, edits, "right") - 1, strict=True)
    ]


def _settle(
    columns: Sequence[ColumnOptions],
    rules: Sequence[Rule],
    cells: Mapping[str, Any],
    row: int,
    gap: float,
    budget: float,
) -> Plan:
    """One row's exact answer under the rules, which may call for moves that gain nothing."""
    from advgame.search.additive.ruled import solve_under_rules  # it loads PuLP, which is slow

    batch, edit = column_problems(
        columns, np.array([row]), np.array([gap]), np.array([budget]), False
    )
    problem, moves = batch.problem(0)
    changes = _changes(columns, row, edit[moves])
    weights = np.array([[rule.weight(*change) for change in changes] for rule in rules], object)
    solution = solve_under_rules(problem, weights, [rule.limit(cells) for rule in rules])
    made = edit[moves][solution.chosen]
    return Plan.of(solution, np.zeros_like(made), made)
