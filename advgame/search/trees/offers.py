"""A column's moves as the tree search takes them: only those that can be the best for a state."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from advgame.core.arrays import Floats, Indices, Values
from advgame.threats import ColumnMoves
from advgame.threats.ranges import as_numbers


@dataclass(frozen=True)
class Offer:
    """Move i sets the column to its value `choice[i]`, which gives its features `signature[i]`.

    `columns` are those features' places in the forest. A `tied` column offers every value.
    """

    moves: ColumnMoves
    columns: Indices
    choice: Indices
    signature: Indices
    tied: bool

    @classmethod
    def of(cls, moves: ColumnMoves, columns: Indices, signature: Indices, tied: bool) -> Self:
        choice = np.arange(len(signature) if tied or len(columns) else 0)
        if len(choice) and not tied:
            kind = _distinct(signature)[1]
            if not callable(moves.cost):
                order = np.argsort(moves.costs_from(np.zeros(1))[0], kind="stable")
                choice = np.sort(order[np.unique(kind[order], return_index=True)[1]])
            elif moves.price and moves.price.per_unit:
                # The nearest number of a state is at one end of it.
                order = np.argsort(as_numbers(np.asarray(moves.values)[: moves.priced]))
                changes = np.diff(kind[order], prepend=-1, append=-1) != 0
                choice = np.append(order[changes[:-1] | changes[1:]], choice[moves.priced :])
        return cls(moves, columns, choice, signature[choice], tied)

    @property
    def values(self) -> Values:
        return np.asarray(np.asarray(self.moves.values)[self.choice])

    @property
    def is_one_feature(self) -> bool:
        return len(self.columns) == 1 and not self.tied

    def costs(self, current: Values) -> Floats:
        """Of shape (rows, moves)."""
        moves = self.moves
        if moves.price and np.size(moves.values) == moves.priced:
            return moves.price(as_numbers(current)[:, None], as_numbers(self.values))
        return moves.costs_from(current)[:, self.choice]

    def states(self, current: Values, signature: Indices) -> tuple[Indices, Indices, Indices]:
        """A table of the column's own states; those of the moves; those of rows with this
        `signature` and these `current` values."""
        both = np.vstack([self.signature, signature])
        if self.tied:
            cells = pd.concat([pd.Series(self.values), pd.Series(current)])
            codes = pd.factorize(cells, use_na_sentinel=False)[0]
            both = np.column_stack(
                [both, np.where(codes <= codes[: len(self.choice)].max(initial=-1), codes, -1)]
            )
        table, state = _distinct(both)
        return table, *np.split(state, [len(self.choice)])  # type: ignore[return-value]


def _distinct(rows: Indices) -> tuple[Indices, Indices]:
    """As `np.unique` by rows, with the inverse, in a fraction of its time."""
    order = np.lexsort(rows.T[::-1])
    is_new = np.ones(len(rows), np.bool_)
    is_new[1:] = np.diff(rows[order], axis=0).any(axis=1)
    return rows[order[is_new]], (np.cumsum(is_new) - 1)[np.argsort(order)]
