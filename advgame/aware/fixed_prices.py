"""The oracle on a table whose prices do not depend on the row, with all columns taken at once."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from advgame.aware.columns import Column
from advgame.core.arrays import Floats, Indices, rows_of
from advgame.spaces.plan import Plan
from advgame.spaces.tables import first_edits
from formulations import CamouflageBatch, Moves
from solvers import solve_batch

# `solve_columns` takes a long list of moves in blocks, to bound its memory.
_MOST_MOVES_A_COLUMN = 8


class FixedPrices(NamedTuple):
    """The moves that can be best: each one's column, edit, cost and term in the score."""

    column: Indices
    edit: Indices
    cost: Floats
    term: Floats

    @classmethod
    def of(cls, columns: Sequence[Column]) -> Self | None:
        """None if a price depends on the row, or the moves are many."""
        if not columns or any(callable(each.moves.cost) for each in columns):
            return None
        parts, firsts = [], first_edits([each.moves for each in columns])
        for at, each in enumerate(columns):
            options = each.options(np.zeros(1, np.int64))
            best = options.contenders
            cost = each.moves.costs_from(options.current)[0, best]
            parts.append((np.full(len(best), at), firsts[at] + best, cost, options.term[best]))
        prices = cls(*map(np.concatenate, zip(*parts, strict=True)))
        return prices if len(prices.cost) <= _MOST_MOVES_A_COLUMN * len(columns) else None

    def solve(self, terms: Floats, gap: Floats, budget: Floats, method: str) -> Plan:
        """As `solve_columns`, for rows whose columns have these `terms`."""
        gain = terms[:, self.column] - self.term
        offered = (gain > 0) & np.isfinite(self.cost) & (self.cost <= budget[:, None])
        if (least := self.cost.min(initial=np.inf)) > 0:
            # If a cheapest move is enough, the answer is one move that gains at least as much.
            best = gain.T[self.cost == least].max(axis=0, initial=0)
            offered &= gain >= np.where(best >= gap, best, 0)[:, None]
        row, move = np.nonzero(offered)
        own = Moves(self.column[move], self.cost[move], gain[offered])
        offsets = np.searchsorted(row, np.arange(len(gap) + 1))
        solution = solve_batch(CamouflageBatch(gap, budget, own=own, offsets=offsets), method)
        return Plan.of(solution, rows_of(solution.offsets), self.edit[move[solution.chosen]])
