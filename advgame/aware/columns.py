"""One column of a table: its cases, and the moves between them that could have been made."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from advgame.aware.places import Places
from advgame.core.arrays import Floats, Indices, Values
from advgame.search.additive import ColumnOptions
from advgame.threats import ColumnMoves

_MOST_CHECKED_DETOURS = 2_000_000


class Terms(NamedTuple):
    """What each value adds to the score, to log P(x | malicious) and to a multinomial's length.

    Values of one case have the same `mark`.
    """

    score: Floats
    log_chance: Floats
    length: Floats
    mark: Floats


@dataclass(frozen=True)
class Column:
    """`origins`, `targets` and `case` are places in `values`.

    `origins` has a value of each case, `targets` the moves' values, and `case` gives the one
    value that stands for the case of each.
    """

    name: str
    moves: ColumnMoves
    values: Values
    term: Floats
    origins: Indices
    targets: Indices
    case: Indices
    closed: bool
    places: Places

    @classmethod
    def build(
        cls,
        name: str,
        moves: ColumnMoves,
        values: Values,
        terms: Terms,
        known: Indices,
        targets: Indices,
        ends: Indices,
        closed: bool,
    ) -> Self:
        _, first, kind = np.unique(terms.mark, return_index=True, return_inverse=True)
        listed = np.append(known, targets[~np.isin(kind[targets], kind[known])])
        listed = listed[np.argsort(kind[listed], kind="stable")]
        _, starts, sizes = np.unique(kind[listed], return_index=True, return_counts=True)
        origins = listed[starts + sizes // 2]
        places = Places(values, ends, kind[ends])
        return cls(name, moves, values, terms.score, origins, targets, first[kind], closed, places)

    def options(self, held: Indices) -> ColumnOptions:
        """The oracle's view of rows that hold these values."""
        return ColumnOptions(
            self.name, self.values[held], self.term[held], self.moves, self.term[self.targets]
        )

    def reversible(self, any_move: bool) -> tuple[Indices, Indices, Floats]:
        """The origin, resulting case and cost of each move that an optimal plan could make."""
        cost = self._costs(self.origins)
        gain = self.term[self.origins, None] - self.term[self.targets]
        made = np.isfinite(cost) & (self.case[self.origins, None] != self.case[self.targets])
        if not any_move:
            order = np.lexsort((-gain, cost))
            best = np.maximum.accumulate(np.take_along_axis(gain, order, axis=1), axis=1)
            made &= (gain > 0) & (gain == np.take_along_axis(best, np.argsort(order), axis=1))
        origin, target = np.nonzero(made)
        cheapest_first = np.argsort(cost[made], kind="stable")
        pairs = np.stack([self.origins[origin], self.case[self.targets[target]]])
        pairs, first = np.unique(pairs[:, cheapest_first], axis=1, return_index=True)
        return pairs[0], pairs[1], cost[made][cheapest_first[first]]

    @cached_property
    def is_metric(self) -> bool:
        """Whether two helpful moves in a row are known never to beat one (Assumption 5)."""
        if not callable(self.moves.cost):
            return True
        if not self.closed or len(self.origins) * len(self.targets) ** 2 > _MOST_CHECKED_DETOURS:
            return False
        direct = self._costs(self.origins)
        first, second = (
            np.where(self.term[start, None] > self.term[self.targets], self._costs(start), np.inf)
            for start in (self.origins, self.targets)
        )
        return bool(np.all(direct[:, None] <= (first[:, :, None] + second) * (1 + 1e-15)))

    def _costs(self, start: Indices) -> Floats:
        return self.moves.costs_from(self.values[start])
