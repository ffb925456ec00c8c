"""Stretches of one leading column's range, and rows whose scores bound all the variants in each."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from advgame.core.arrays import Flags, Floats, Indices
from advgame.core.instances import Instances, column, replace_cells, take
from advgame.spaces.tables import TableSpace
from advgame.threats.ranges import NumberRange, as_numbers

_PIECES, _MOST_MOVED = 8, 3


@dataclass(frozen=True)
class Stretches:
    """Stretch i lets row `row[i]` take the numbers from `ends[i, 0]` to `ends[i, 1]`."""

    row: Indices
    ends: Floats

    @classmethod
    def between(cls, row: Indices, points: Floats, span: NumberRange) -> Self:
        """Those from each of a line's `points` to the next, moved onto the range."""
        points = np.sort(np.clip(span.at_most(points), span.low, span.high))
        ends = np.column_stack([points[:, :-1].ravel(), points[:, 1:].ravel()])
        kept = ends[:, 0] < ends[:, 1]
        return cls(np.repeat(row, points.shape[1] - 1)[kept], ends[kept])

    def split(self, kept: Flags, span: NumberRange) -> Self:
        points = np.linspace(self.ends[kept, 0], self.ends[kept, 1], _PIECES + 1, axis=1)
        return self.between(self.row[kept], points, span)

    def corners(self, space: TableSpace, table: Instances) -> tuple[Flags, list[Instances]]:
        """Which stretches can be bounded, and their rows with each moved column at either end.

        Whatever the other edits, no variant scores less than its stretch's lowest corner.
        """
        [name], rows = space.moves, take(table, self.row)
        cells = {n: as_numbers(column(rows, space.positions[n]))[:, None] for n in space.inputs}
        moved = {n: space.derived[n](cells | {name: self.ends}) for n in _fed(space)}
        moved[name] = self.ends
        # A formula may divide by the column.
        bounded = (self.ends[:, 0] >= 0) | (self.ends[:, 1] <= 0)
        for each, ends in moved.items():
            use, edges = space.uses[each], np.sort(space.uses[each].edges)
            jumps = edges.searchsorted(ends.max(axis=1), "right") - edges.searchsorted(ends.min(1))
            bounded &= np.isfinite(ends).all(axis=1) & (jumps <= (use.effect == "steps"))
        rows, every = take(rows, np.flatnonzero(bounded)), np.arange(bounded.sum())
        sides = [[(every, side) for side in ends[bounded].T] for ends in moved.values()]
        positions = [space.positions[each] for each in moved]
        changes = (dict(zip(positions, corner, strict=True)) for corner in product(*sides))
        return bounded, [replace_cells(rows, corner) for corner in changes]


def can_bound(space: TableSpace) -> bool:
    """Whether the space is one range, which moves the score one way in each column it feeds."""
    (name, moves), *others = space.moves.items()
    if others or not (moves.between and moves.complete):
        return False
    fed = _fed(space)
    uses = [space.uses[each] for each in (name, *fed)]
    return (
        bool(moves.between[1].per_unit or not moves.open_ends)
        and len(uses) <= _MOST_MOVED
        and not space.inputs.intersection(fed)
        and all(space.derived[each].is_monotone_in(name) for each in fed)
        and not any(u.effect == "any" or u.sentinels or u.categories is not None for u in uses)
    )


def _fed(space: TableSpace) -> list[str]:
    return [name for name in space.derived if space.sources(name) & set(space.moves)]
