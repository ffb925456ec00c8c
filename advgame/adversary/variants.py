"""Copies of rows with each joint value of a few columns, and the derived columns recomputed."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from advgame.core.arrays import Flags, Floats, Indices
from advgame.core.instances import Instances, column, count_rows, replace_cells, take
from advgame.spaces.base import edit_table
from advgame.spaces.plan import Plan
from advgame.spaces.probing import as_objects
from advgame.spaces.tables import TableSpace
from advgame.threats import ColumnMoves
from advgame.threats.ranges import as_numbers

_SAMPLES = 200


@dataclass(frozen=True)
class Variants:
    """Row i of `table` is the original `row[i]`, with the `changed[i]` columns of `names` set."""

    names: list[str]
    table: Instances
    row: Indices
    cost: Floats
    changed: Flags
    edits: pd.DataFrame

    @staticmethod
    def count(space: TableSpace, most: int) -> int:
        """How many variants a row has at most."""
        return math.prod(len(each) + 1 for each in _tried(space, most))

    @classmethod
    def of(cls, space: TableSpace, table: Instances, most: int) -> tuple[Self, float]:
        """About `most` variants a row or fewer, and the least cost of any that is left out."""
        batch, rows, tried = space.read(table), count_rows(table), _tried(space, most)
        row, *choices = np.indices([rows, *(len(t) + 1 for t in tried)]).reshape(len(tried) + 1, -1)
        cost, floor = np.zeros(len(row)), np.inf
        for (name, moves), kept, choice in zip(space.moves.items(), tried, choices, strict=True):
            costs = moves.costs_from(batch.cells[name])
            is_same = as_numbers(batch.cells[name])[:, None] == as_numbers(np.asarray(moves.values))
            costs = np.where(is_same, np.inf, costs)
            cost += np.column_stack([np.zeros(rows), costs[:, kept]])[row, choice]
            floor = min(floor, np.delete(costs, kept, axis=1).min(initial=np.inf))
            floor = floor if is_listed(moves) else min(floor, moves.least_cost)
        allowed = np.isfinite(cost)
        row, cost, choice = row[allowed], cost[allowed], np.column_stack(choices)[allowed]
        numbers = [first + np.append(0, t) for first, t in zip(space.firsts, tried, strict=False)]
        edit = np.column_stack([each[c] for each, c in zip(numbers, choice.T, strict=True)])
        plan = Plan.of(Plan.idle(len(row)), np.nonzero(choice)[0], edit[choice > 0])
        return cls._planned(space, table, row, cost, choice > 0, plan), floor

    @classmethod
    def at(cls, space: TableSpace, table: Instances, row: Indices, numbers: Floats) -> Self:
        """These rows with the space's one column, a range, set to these numbers."""
        [(name, moves)] = space.moves.items()
        assert moves.between is not None
        old = as_numbers(column(table, space.positions[name]))[row]
        cost = moves.between[1](old, numbers)
        kept = np.isfinite(cost) & (old != numbers)
        every = np.arange(kept.sum())
        plan = Plan.of(Plan.idle(len(every)), every, 0 * every, number=numbers[kept])
        return cls._planned(space, table, row[kept], cost[kept], every[:, None] >= 0, plan)

    @classmethod
    def _planned(
        cls,
        space: TableSpace,
        table: Instances,
        row: Indices,
        cost: Floats,
        changed: Flags,
        plan: Plan,
    ) -> Self:
        copies = space.read(take(table, row))
        edited, edits, possible = _recomputed(
            space, copies.apply(plan), copies.describe(plan), changed
        )
        return cls(list(space.moves), edited, row, cost, changed, edits).take(
            np.flatnonzero(possible)
        )

    def take(self, places: Indices) -> Self:
        at = pd.Index(places).get_indexer(self.edits["row"])
        parts = (take(each, places) for each in (self.table, self.row, self.cost, self.changed))
        return type(self)(self.names, *parts, self.edits.assign(row=at)[at >= 0])  # type: ignore[call-arg]

    def by_changes(self) -> Iterator[tuple[tuple[str, ...], Indices]]:
        """Each set of changed columns, the smallest first, and the places of its variants."""
        for mask in sorted(np.unique(self.changed, axis=0), key=np.sum):
            names = tuple(name for name, on in zip(self.names, mask, strict=True) if on)
            yield names, np.flatnonzero((self.changed == mask).all(axis=1))


def is_listed(moves: ColumnMoves) -> bool:
    return moves.complete and not (moves.between or moves.open_ends)


def _tried(space: TableSpace, most: int) -> list[Indices]:
    """By column, the places of the values to try: all if they are few, or else evenly spread."""
    sizes = [
        np.size(moves.values) if is_listed(moves) else min(np.size(moves.values), _SAMPLES)
        for moves in space.moves.values()
    ]
    # With many columns, the later ones are left alone.
    while math.prod(size + 1 for size in sizes) > most:
        widest = len(sizes) - 1 - int(np.argmax(sizes[::-1]))
        sizes[widest] = sizes[widest] * 3 // 4
    return [
        np.unique(np.linspace(0, np.size(moves.values) - 1, size).round().astype(np.int64))
        for moves, size in zip(space.moves.values(), sizes, strict=True)
    ]


def _recomputed(
    space: TableSpace, table: Instances, edits: pd.DataFrame, changed: Flags
) -> tuple[Instances, pd.DataFrame, Flags]:
    """With the derived columns whose inputs changed, and whether each has a value there."""
    moved, possible = dict(zip(space.moves, changed.T, strict=True)), np.ones(len(changed), bool)
    for name, formula in space.derived.items():
        if not (inputs := [moved[each] for each in formula.inputs if each in moved]):
            continue
        cells = {n: as_numbers(column(table, space.positions[n])) for n in (name, *formula.inputs)}
        new, moved[name] = formula(cells), np.any(inputs, axis=0)
        stays = (new == cells[name]) | (np.isnan(new) & np.isnan(cells[name]))
        possible &= ~moved[name] | stays | np.isfinite(new)
        rows = np.flatnonzero(moved[name] & ~stays & possible)
        old = as_objects(column(table, space.positions[name])[rows])
        table = replace_cells(table, {space.positions[name]: (rows, new[rows])})
        lines = edit_table(rows, [name] * len(rows), old, new[rows], np.ones_like(rows), 0.0 * rows)
        edits = pd.concat([edits, lines], ignore_index=True)
    return table, edits, possible
