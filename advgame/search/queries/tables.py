"""The changes that are open to a row of a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from heapq import merge
from operator import attrgetter

import numpy as np
import pandas as pd

from advgame.core.arrays import Floats, Indices, Values
from advgame.search.queries.menu import Menu, Move, Moves
from advgame.spaces.tables import TableBatch
from advgame.threats import ColumnMoves
from advgame.threats.column_cost import is_numeric
from advgame.threats.ranges import as_numbers
from advgame.threats.rules import obeys

# The options in one direction, as shares of the values that lie that way.
_SHARES = np.array([0.0, 0.03, 0.1, 0.22, 0.5, 1.0])
_RUNGS = 64
_cost = attrgetter("cost")


@dataclass(frozen=True)
class Column:
    """A column's moves. `numbers` is NaN for a value that is not one, and `first` is its edit."""

    name: str
    moves: ColumnMoves
    first: int
    values: Values
    numbers: Floats
    cells: Values
    current: Floats

    @cached_property
    def spread(self) -> float:
        known = self.numbers[np.isfinite(self.numbers)]
        return float(np.ptp(known) or 1) if len(known) else 1.0

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.values, dtype=object)

    def costs(self, row: int) -> Floats:
        """Of each value; inf for the one that the row has."""
        cell = self.cells[row : row + 1]
        same = self.numbers == self.current[row]
        if np.isnan(self.current[row]):
            same = self._index.isin(cell.astype(object))
        return np.where(same, np.inf, self.moves.costs_from(cell)[0])

    def move(
        self, row: int, value: int | np.integer, cost: float, number: float | None = None
    ) -> Move:
        """Numbers share a weight, kept at the column's first edit; other values have their own."""
        rise = (self.numbers[value] if number is None else number) - self.current[row]
        edit = self.first + int(value)
        if not np.isfinite(rise):
            return Move(edit, float(cost), edit)
        return Move(edit, float(cost), self.first, float(rise / self.spread), number)


def read_columns(batch: TableBatch) -> list[Column]:
    space, columns = batch.space, []
    for (name, moves), first in zip(space.moves.items(), space.firsts.tolist(), strict=False):
        values, cells, domain = np.asarray(moves.values), batch.cells[name], space.domains[name]
        is_ordered = is_numeric(values) and is_numeric(cells) and not domain.closed
        numbers, current = (
            as_numbers(part) if is_ordered else np.full(len(part), np.nan)
            for part in (values, cells)
        )
        columns.append(Column(name, moves, first, values, numbers, cells, current))
    return columns


class TableMenu(Menu):
    """A few numbers in each direction of each column, and all other values."""

    def __init__(self, batch: TableBatch, columns: list[Column], row: int) -> None:
        self.space, self.columns, self.row, self.cells = batch.space, columns, row, batch.row(row)
        self.options = [move for column in columns for move in self._offer(column)]
        self.cost = np.array([move.cost for move in self.options])
        self.feature = np.array([move.feature for move in self.options], np.int64)
        self.size = np.array([move.size for move in self.options])
        self.can_shrink = any(c.moves.price and c.moves.price.per_unit for c in columns)
        self._owners: dict[int, Column] = {}
        moves = (column.moves for column in columns)
        unlisted = (m.least_cost for m in moves if not m.complete or m.between or m.open_ends)
        self.floor = min(unlisted, default=np.inf)

    def __getitem__(self, option: int) -> Move:
        return self.options[option]

    def listed(self, under: float) -> Iterator[Move]:
        def of(column: Column) -> Iterator[Move]:
            costs = column.costs(self.row)
            return (column.move(self.row, v, costs[v]) for v in _cheapest_first(costs, under))

        return merge(*map(of, self.columns), key=_cost)

    def fits(self, moves: Moves, move: Move) -> bool:
        column = self._column(move)
        return not any(self._column(made) is column for made in moves)

    def obeys(self, moves: Moves) -> bool:
        rules = self.space.rules
        return not rules or obeys(rules, self.cells, list(map(self._change, moves)))

    def extended(self, moves: Moves, move: Move) -> Moves | None:
        column = self._column(move)
        moves = tuple(sorted([*(m for m in moves if self._column(m) is not column), move]))
        if self.obeys(moves):
            return moves
        mended = (tuple(sorted((*moves, m))) for m in self._menders if self.fits(moves, m))
        return next(filter(self.obeys, mended), None)

    def cheaper(self, move: Move) -> list[Move]:
        column, row = self._column(move), self.row
        now = column.current[row]
        aim = column.numbers[move.edit - column.first] if move.number is None else move.number
        if column.moves.between and np.isfinite(aim - now):
            span, price = column.moves.between
            points = np.linspace(now, aim, _RUNGS + 1)
            points = np.unique(span.at_most(np.clip(points, span.low, span.high)))
            costs = np.where(points == now, np.inf, price(np.array([now]), points))
            kept = _cheapest_first(costs, move.cost)
            return [column.move(row, 0, costs[k], float(points[k])) for k in kept]
        costs = column.costs(row)
        costs[(column.numbers - now) * (aim - now) < 0] = np.inf
        kept = _cheapest_first(costs, move.cost)
        return [column.move(row, v, costs[v]) for v in kept[:: 1 + len(kept) // _RUNGS].tolist()]

    def _offer(self, column: Column) -> Iterator[Move]:
        costs, rise = column.costs(self.row), column.numbers - column.current[self.row]
        chosen = np.flatnonzero(np.isfinite(costs) & np.isnan(rise))
        for way in (-1, 1):
            if len(side := np.flatnonzero(np.isfinite(costs) & (way * rise > 0))):
                side = side[np.argsort(way * rise[side])]
                shares = _SHARES[-2:] if np.ptp(costs[side]) == 0 else _SHARES
                chosen = np.union1d(chosen, side[np.rint(shares * (len(side) - 1)).astype(int)])
        return (column.move(self.row, v, costs[v]) for v in chosen)

    @cached_property
    def _menders(self) -> list[Move]:
        """The options that can make room under a rule, the cheapest first."""
        tied = (move for move in self.options if self._column(move).name in self.space.tied)
        return sorted(tied, key=_cost)

    def _column(self, move: Move) -> Column:
        if (column := self._owners.get(move.edit)) is None:
            place = np.searchsorted(self.space.firsts, move.edit, "right") - 1
            column = self._owners[move.edit] = self.columns[place]
        return column

    def _change(self, move: Move) -> tuple[str, object, object]:
        column = self._column(move)
        new = column.values[move.edit - column.first] if move.number is None else move.number
        return column.name, column.cells[self.row], new


def _cheapest_first(costs: Floats, under: float) -> Indices:
    return np.argsort(costs, kind="stable")[: np.count_nonzero(costs < under)]
