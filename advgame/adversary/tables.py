"""Changes to the columns of a table."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from advgame.adversary.attack import edit_table
from advgame.adversary.domains import Domains
from advgame.core.arrays import Floats, Indices, Values
from advgame.core.instances import column, concatenate, replace_cells, take
from advgame.core.names import require_known
from advgame.scores import Model
from advgame.search.additive import ColumnOptions, Plan, solve_columns
from advgame.search.additive.columns import first_edits
from advgame.threats import ColumnMoves, Rule, TableThreat
from advgame.threats.moves import MAX_MOVES_PER_FEATURE

_PROBE_CELLS = 2_000_000
_TERM_STEP = 2.0**-40
# A probe's rounding error is generous, and every row inherits the worst probe's; so take less.
_SHARE_OF_PROBE_DOUBT = 1e-3


@dataclass(frozen=True)
class TableAttacker:
    """`positions` places every column by name; `moves` has those that can change."""

    target: Model
    positions: Mapping[str, int]
    moves: Mapping[str, ColumnMoves]
    rules: Sequence[Rule]

    @classmethod
    def build(
        cls, target: Model, threat: TableThreat, names: Sequence[str], table: Any, reference: Any
    ) -> Self:
        positions = {name: position for position, name in enumerate(names)}
        if len(positions) != table.shape[1]:
            raise ValueError(
                f"mismatched lengths: {table.shape[1]} columns, {len(positions)} distinct names"
            )
        moves = dict(threat.column_moves(Domains(target, positions, table, reference)))
        rules = getattr(threat, "rules", ())
        for name in [*moves, *(name for rule in rules for name in rule.named)]:
            require_known(str(name), positions, "column")
        for name, found in moves.items():
            if np.size(found.values) > MAX_MOVES_PER_FEATURE:
                raise ValueError(
                    f"column {name!r} has {np.size(found.values):,} moves, over the limit of "
                    f"{MAX_MOVES_PER_FEATURE:,}"
                )
        return cls(target, positions, {name: moves[name] for name in names if name in moves}, rules)

    def without(self, features: Collection[str]) -> "TableAttacker":
        for name in features:
            require_known(name, self.positions, "column")
        return replace(self, moves={n: m for n, m in self.moves.items() if n not in features})

    def read(self, instances: Any) -> "_Table":
        return _Table(self, instances)


class _Table:
    def __init__(self, attacker: TableAttacker, table: Any) -> None:
        self._attacker, self._table = attacker, table
        self.score, self.rounding_error = attacker.target.measure(table)
        self._options = self._probe()
        ruled = {str(name) for rule in attacker.rules for name in rule.named}
        self._ruled = {name: column(table, attacker.positions[name]) for name in ruled}

    def _probe(self) -> list[ColumnOptions]:
        """Find each column's terms by setting it, in one row, to each value that matters."""
        moves, table = self._attacker.moves, self._table
        columns = []
        for name, position in self._attacker.positions.items():
            if name in moves:
                current = column(table, position)
                columns.append((name, current, *code_values(current, moves[name].values)))
        values = {self._attacker.positions[name]: distinct for name, _, _, distinct in columns}
        # The row with the least rounding error gives the cleanest differences.
        probed = probe_columns(table, int(np.argmin(self.rounding_error)), values, self._measure)
        self.rounding_error += _SHARE_OF_PROBE_DOUBT * sum(p[:, 1].max() for p in probed)
        self.rounding_error += _TERM_STEP * len(columns)
        return [
            ColumnOptions(name, now, terms[: len(now)], moves[name], terms[len(now) :])
            for (name, now, codes, _), by_value in zip(columns, probed, strict=True)
            for terms in [steady_terms(by_value[:, 0], codes[len(now) :])[codes]]
        ]

    def _measure(self, table: Any) -> Floats:
        return np.column_stack(self._attacker.target.measure(table))

    def plan(self, rows: Indices, gap: Floats, budget: Floats, method: str) -> Plan:
        plan = solve_columns(
            self._options,
            gap,
            budget,
            method,
            rows=rows,
            rules=self._attacker.rules,
            row_values=lambda row: {name: values[row] for name, values in self._ruled.items()},
        )
        # An unlisted value of a column costs at least what is known of that column's price.
        floors = [
            0.0
            if callable(moves.cost)
            else float(np.min(np.asarray(moves.cost, float), initial=np.inf))
            for moves in self._attacker.moves.values()
            if not moves.complete
        ]
        if floors:
            plan.withdraw_proof(np.minimum(plan.cost, budget) > min(floors), min(floors))
        return plan

    def apply(self, plan: Plan) -> tuple[Any, Floats]:
        changes, score = {}, self.score.copy()
        for options, rows, values in self._by_column(plan):
            changes[self._attacker.positions[options.name]] = rows, options.values[values]
            score[rows] += options.term[values] - options.current_term[rows]
        return replace_cells(self._table, changes), score

    def describe(self, plan: Plan) -> Any:
        nothing = np.empty(0, object)
        parts = [(np.empty(0, np.intp), nothing, nothing, nothing, np.empty(0))]
        for options, rows, values in self._by_column(plan):
            choices = options.values
            if options.current.dtype.kind + choices.dtype.kind == "if" and not np.any(choices % 1):
                choices = choices.astype(np.int64)  # 6 -> 3, not 6 -> 3.0
            old, new = _objects(options.current[rows]), _objects(choices[values])
            name = np.full(len(rows), options.name, object)
            parts.append((rows, name, old, new, options.cost_of(rows, values)))
        row, name, old, new, cost = map(np.concatenate, zip(*parts, strict=True))
        edits = edit_table(row, name, old, new, np.ones_like(row), cost)
        return edits.sort_values("row", kind="stable", ignore_index=True)

    def _by_column(self, plan: Plan) -> Iterator[tuple[ColumnOptions, Indices, Values]]:
        firsts = first_edits(self._options)
        for options, first, last in zip(self._options, firsts, firsts[1:], strict=False):
            if (made := (first <= plan.edit) & (plan.edit < last)).any():
                yield options, plan.row[made], plan.edit[made] - first


def code_values(current: Values, offered: Any) -> tuple[Indices, Values]:
    """The codes of both, end to end, and their values. An encoder tells None from NaN."""
    offered = np.asarray(offered)
    numeric = current.dtype.kind in "iuf" and offered.dtype.kind in "iuf"
    if numeric or current.dtype == offered.dtype:
        both = np.concatenate([current, offered])
    else:
        both = np.concatenate([_objects(current), _objects(offered)])
    codes, _ = pd.factorize(both, use_na_sentinel=False)
    if both.dtype == object:
        codes[[value is None for value in both]] = len(both)
    _, first, codes = np.unique(codes, return_index=True, return_inverse=True)
    return codes, both[first]


def _objects(values: Values) -> Values:
    return np.asarray(pd.Series(values, dtype=object))


def probe_columns(
    table: Any, base: int, values: Mapping[int, Values], measure: Callable[[Any], Any]
) -> list[Any]:
    """For each position in `values`, `measure` of row `base` with that column set to each value."""
    firsts = np.cumsum([0, *map(len, values.values())])
    size, measured = max(1, _PROBE_CELLS // table.shape[1]), []
    for start in range(0, firsts[-1], size):
        stop, changes = min(start + size, firsts[-1]), {}
        for (position, distinct), first in zip(values.items(), firsts, strict=False):
            if len(places := np.arange(max(start, first), min(stop, first + len(distinct)))):
                changes[position] = places - start, distinct[places - first]
        measured.append(measure(replace_cells(take(table, np.full(stop - start, base)), changes)))
    joined = concatenate(measured) if measured else np.empty(0)
    return [joined[first:last] for first, last in pairwise(firsts)]


def steady_terms(scores: Floats, targets: Indices) -> Floats:
    """A column's probed scores less that of its first move, cleared of the base row's rounding.

    That noise would otherwise break ties between moves, differently from batch to batch.
    """
    return np.asarray(np.round((scores - scores[targets[:1]].sum()) / _TERM_STEP) * _TERM_STEP)
