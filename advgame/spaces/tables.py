"""Changes to the columns of a table."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from advgame.core.arrays import CURVES, Flags, Floats, Indices, Values
from advgame.core.instances import Instances, column, replace_cells, take
from advgame.core.names import require_known
from advgame.scores import Model
from advgame.scores.columns import ColumnUse
from advgame.spaces.base import edit_table
from advgame.spaces.domains import Domains
from advgame.spaces.plan import Plan
from advgame.spaces.probing import accepted, as_objects
from advgame.spaces.ranges import knots, narrowed
from advgame.threats import ColumnMoves, FeatureCosts, Linear, MaxChanges, Rule, TableThreat
from advgame.threats.column_cost import is_numeric
from advgame.threats.formula import Formula
from advgame.threats.moves import MAX_MOVES_PER_FEATURE, Domain
from advgame.threats.ranges import as_numbers

_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class TableSpace:
    """`positions` places every column by name; `moves` and `domains` have those that can change.

    A plan's edit `firsts[j] + v` sets the j-th of them to its value v. Where the plan has a
    number for the edit, v is 0 and that number is set. `row` is one to try values in.
    Unless it `rests_on_rows`, the space serves any table with the same columns and types.
    `derived` columns follow their formulas, and `group_of` gives a dummy's folded column.
    """

    positions: Mapping[str, int]
    moves: Mapping[str, ColumnMoves]
    domains: Mapping[str, Domain]
    rules: Sequence[Rule]
    row: Instances
    rests_on_rows: bool
    derived: Mapping[str, Formula] = field(default_factory=dict)
    uses: Mapping[str, ColumnUse] = field(default_factory=dict)
    group_of: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def build(
        cls,
        target: Model,
        threat: TableThreat,
        names: Sequence[str],
        table: Instances,
        reference: Instances | None,
        *,
        listed: bool = False,
        uses: Mapping[str, ColumnUse] | None = None,
    ) -> Self:
        """The moves on tables like `table`, whose values are plausible. `listed`: see `Domains`."""
        positions = {name: position for position, name in enumerate(names)}
        if len(positions) != table.shape[1]:
            raise ValueError(
                f"mismatched lengths: {table.shape[1]} columns, {len(positions)} distinct names"
            )
        uses = uses or target.column_uses(names, by_name=isinstance(table, pd.DataFrame))
        domains = Domains(positions, uses, table, reference, listed)
        moves = dict(threat.column_moves(domains))
        rules = getattr(threat, "rules", ())
        for name in [*moves, *(name for rule in rules for name in rule.named)]:
            require_known(str(name), positions, "column")
        for name, found in moves.items():
            if np.size(found.values) > MAX_MOVES_PER_FEATURE:
                raise ValueError(
                    f"column {name!r} has {np.size(found.values):,} moves, over the limit of "
                    f"{MAX_MOVES_PER_FEATURE:,}"
                )
        moves = {name: moves[name] for name in names if name in moves}
        row = take(table, np.zeros(1, np.int64))
        known = {name: domains[name] for name in moves}
        space = cls(positions, moves, known, rules, row, domains.rests_on_rows, uses=uses)
        if isinstance(threat, FeatureCosts):
            group_of = target.front.group_of if target.front else {}
            space = replace(space, derived=threat.formulas, group_of=group_of)
        for name in [*space.derived, *space.inputs]:
            require_known(name, positions, "column")
            if not is_numeric(column(table, positions[name])):
                raise ValueError(f"column {name!r} is in a formula, but does not hold numbers")
        return space._accepted_by(target)

    def listing(self, names: Sequence[str], threat: TableThreat, target: Model) -> Self:
        """Only these columns, with the moves that count when any number may be the best."""
        domains = {n: replace(self.domains[n], effect="any", blanks=()) for n in names}
        moves = self.moves
        if isinstance(threat, FeatureCosts):
            every: Any = dict.fromkeys(self.positions) | dict(self.domains) | domains
            # A rule on their values keeps each range whole.
            rules = [Linear(dict.fromkeys(names, 1), 0)]
            moves = replace(threat.folded(), rules=rules).column_moves(every)
        listed = {n: moves[n].only(~pd.isna(np.asarray(moves[n].values))) for n in names}
        for name, domain in domains.items():
            # One number that an encoder has not seen no longer stands for them all.
            if domain.unseen and set(domain.unseen) & set(np.asarray(listed[name].values)):
                listed[name] = replace(listed[name], complete=False)
        return replace(self, moves=listed, domains=domains)._accepted_by(target)

    @cached_property
    def inputs(self) -> set[str]:
        """The columns that a formula reads."""
        return {name for formula in self.derived.values() for name in formula.inputs}

    def sources(self, *features: Any) -> set[str]:
        """These columns, and those of the space whose changes change them."""
        inputs = [n for name in features if name in self.derived for n in self.derived[name].inputs]
        own = {self.group_of.get(name, name) for name in features}
        return own | self.sources(*inputs) if inputs else own

    def _accepted_by(self, target: Model) -> Self:
        """Without the blanks, new categories and far numbers on which the model raises an error."""
        # A fault in the row itself must not pass for a refusal of every value.
        target.measure(row := self.row)
        unsure = {name: _unsure(self.domains[name], m) for name, m in self.moves.items()}
        tried = {
            self.positions[name]: np.asarray(moves.values)[unsure[name]]
            for name, moves in self.moves.items()
        }
        curves = {
            name: knots(moves, self.domains[name])
            for name, moves in self.moves.items()
            if moves.between and self.domains[name].effect in CURVES
        }
        kept = {}
        for (name, moves), taken in zip(
            self.moves.items(), accepted(row, tried, target.measure), strict=True
        ):
            unsure[name][unsure[name]] = ~taken
            kept[name] = moves if taken.all() else _fewer(moves, ~unsure[name], self.domains[name])
        tried = {self.positions[name]: points for name, points in curves.items()}
        for name, taken in zip(curves, accepted(row, tried, target.measure), strict=True):
            kept[name] = narrowed(kept[name], curves[name], taken)
        return replace(self, moves=kept)

    @cached_property
    def firsts(self) -> Indices:
        return first_edits(list(self.moves.values()))

    @cached_property
    def tied(self) -> set[str]:
        """The columns that a rule can make it worth changing for no gain."""
        binding = (rule for rule in self.rules if not isinstance(rule, MaxChanges))
        return {str(name) for rule in binding for name in rule.named}

    @property
    def cells_per_row(self) -> int:
        return len(self.moves)

    def read(self, instances: Instances) -> "TableBatch":
        named = [*self.moves, *(str(name) for rule in self.rules for name in rule.named)]
        cells = {name: column(instances, self.positions[name]) for name in named}
        return TableBatch(instances, self, cells)

    def without(self, features: Collection[str]) -> Self:
        features = self.sources(*features)
        for name in features:
            require_known(name, self.positions, "column")
        return replace(self, moves={n: m for n, m in self.moves.items() if n not in features})

    def touching(self, features: Collection[str], edits: pd.DataFrame) -> Flags:
        locked = self.sources(*features)
        dummies = [name for name, group in self.group_of.items() if group in locked]
        return np.asarray(edits["feature"].isin([*locked, *dummies]))

    def texts(self, instances: Instances) -> None:
        return None


@dataclass(frozen=True)
class TableBatch:
    """`cells` holds the columns that can change and those that the rules read."""

    instances: Instances
    space: TableSpace
    cells: Mapping[str, Values]

    def apply(self, plan: Plan) -> Instances:
        positions = self.space.positions
        changes = {positions[name]: (rows, new) for name, rows, _, new in self.changes(plan)}
        return replace_cells(self.instances, changes)

    def describe(self, plan: Plan) -> pd.DataFrame:
        nothing = np.empty(0, object)
        parts = [(np.empty(0, np.intp), nothing, nothing, nothing, np.empty(0))]
        for name, rows, choice, new in self.changes(plan):
            old = self.cells[name][rows]
            cost, shown = _costs(self.space.moves[name], old, choice, new), as_objects(new)
            if old.dtype.kind + new.dtype.kind == "if":  # 6 -> 3, not 6 -> 3.0
                shown[new % 1 == 0] = new[new % 1 == 0].astype(np.int64)
            parts.append((rows, np.full(len(rows), name, object), as_objects(old), shown, cost))
        row, names, olds, news, cost = map(np.concatenate, zip(*parts, strict=True))
        edits = edit_table(row, names, olds, news, np.ones_like(row), cost)
        return edits.sort_values("row", kind="stable", ignore_index=True)

    def changes(self, plan: Plan) -> Iterator[tuple[str, Indices, Indices, Values]]:
        """By column: its name, the rows, their places among its values or -1, and the values."""
        firsts, names = self.space.firsts, list(self.space.moves)
        changed = np.searchsorted(firsts, plan.edit, "right") - 1
        for j in np.unique(changed):
            made = changed == j
            choice, number = plan.edit[made] - firsts[j], plan.number[made]
            new = np.asarray(self.space.moves[names[j]].values)[choice]
            if (slid := ~np.isnan(number)).any():
                new, choice[slid] = np.where(slid, number, new), -1
            yield names[j], plan.row[made], choice, new

    def row(self, position: int) -> dict[str, Any]:
        """What the rules read of one row."""
        named = {str(name) for rule in self.space.rules for name in rule.named}
        return {name: self.cells[name][position] for name in named}


def first_edits(moves: Sequence[ColumnMoves]) -> Indices:
    """The number of each column's first edit, and then the number of edits."""
    return np.cumsum([0, *(np.size(each.values) for each in moves)])


def _costs(moves: ColumnMoves, old: Values, choice: Indices, new: Values) -> Floats:
    if not callable(moves.cost):
        costs = moves.costs_from(old[:1])[0, choice]
    else:
        count = 1 + len(old) * np.size(moves.values) // _CELLS_AT_ONCE
        blocks = np.array_split(np.arange(len(old)), count)
        costs = np.concatenate([moves.costs_from(old[b])[b - b[:1], choice[b]] for b in blocks])
    if moves.between:
        costs[choice < 0] = moves.between[1](as_numbers(old), as_numbers(new))[choice < 0]
    return np.asarray(costs)


def _unsure(domain: Domain, moves: ColumnMoves) -> Flags:
    """The values that the model may refuse."""
    values = pd.Index(np.asarray(moves.values, object))
    if domain.edges is None:
        return np.zeros(len(values), np.bool_)
    if domain.closed or domain.may_refuse:
        return np.array(~values.isin(domain.values.tolist() if domain.closed else []))
    return np.array(values.isna() | values.isin([*domain.blanks, *domain.unseen]))


def _fewer(moves: ColumnMoves, kept: Flags, domain: Domain) -> ColumnMoves:
    fewer = moves.only(kept)
    if domain.closed:
        return replace(fewer, between=None, open_ends=())
    # Near a number that it refuses, as near the logarithm of 0, a model can do anything.
    refused_number = not pd.isna(np.asarray(moves.values)[~kept]).all()
    return (
        replace(fewer, complete=False)
        if refused_number and not moves.between and domain.effect != "steps"
        else fewer
    )
