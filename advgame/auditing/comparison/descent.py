"""A greedy attack on any score of a table, for a defence that has no exact one."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from advgame.adversary import Adversary
from advgame.core.arrays import Floats
from advgame.core.instances import column, concatenate, replace_cells, replace_rows, take
from advgame.spaces.tables import TableSpace

_CHANGES, _COLUMNS, _VALUES_PER_COLUMN = 3, 40, 4
# Keeps a sum of decimal costs that equals the reward from passing as under it.
_STRICTLY = 1 - 1e-9


def descend(
    score: Callable[[Any], Floats], adversary: Adversary, table: Any, reward: Floats, goal: float
) -> Floats:
    """Each row's lowest score while its best affordable change is made, until `goal` is reached.

    Rows of a threat to text, or of one with rules, stay as they are.
    """
    space, lowest = adversary.search(table).space, score(table)
    if not isinstance(space, TableSpace) or space.rules:
        return lowest
    moves = []
    for name in _spread(list(space.moves), _COLUMNS):
        offered, position = space.moves[name], space.positions[name]
        values, current = np.asarray(offered.values), pd.Index(column(table, position))
        costs = offered.costs_from(current.to_numpy())
        moves += [
            (position, values[[v]], np.where(current.isin(values[[v]]), np.inf, costs[:, v]))
            for v in _spread(range(len(values)), _VALUES_PER_COLUMN)
        ]
    left = reward * _STRICTLY
    for _ in range(_CHANGES):
        rows = [np.flatnonzero((lowest > goal) & (cost < left)) for _, _, cost in moves]
        if not sum(map(len, rows)):
            break
        parts = [
            replace_cells(take(table, r), {position: (np.arange(len(r)), value.repeat(len(r)))})
            for r, (position, value, _) in zip(rows, moves, strict=True)
            if len(r)
        ]
        candidates, row = concatenate(parts), np.concatenate(rows)
        price = np.concatenate([cost[r] for r, (_, _, cost) in zip(rows, moves, strict=True)])
        scores = score(candidates)
        order = np.argsort(scores, kind="stable")
        best = order[np.unique(row[order], return_index=True)[1]]
        table = replace_rows(table, row[best], take(candidates, best))
        left[row[best]] -= price[best]
        lowest[row[best]] = np.minimum(lowest[row[best]], scores[best])
    return lowest


def _spread[T](items: Sequence[T], most: int) -> list[T]:
    return [items[k] for k in np.linspace(0, len(items) - 1, min(len(items), most)).astype(int)]
