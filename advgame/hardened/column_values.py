"""One column of a table under attack: the values that it holds and those that it can take."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from advgame.core.arrays import Flags, Floats, Indices, Values
from advgame.hardened.anchors import Mix, anchored
from advgame.search.additive import ColumnOptions
from advgame.search.additive.sliding import SlidingColumn
from advgame.spaces.probing import code_values
from advgame.spaces.ranges import knots
from advgame.spaces.tables import TableSpace
from advgame.threats import ColumnMoves
from advgame.threats.ranges import as_numbers

CELLS_AT_ONCE = 2_000_000
_ROUNDING_ERROR = 1e-12


class Offers(NamedTuple):
    """By move and row. Part of a move can be had in multiples of `grain` of its cost; any if 0."""

    gain: Floats
    cost: Floats
    grain: Floats


@dataclass(frozen=True)
class Column:
    """The attacked rows' `current` values, the moves' and the `knots`, as mixes of those `probed`.

    Only a column that slides along straight lines has knots. They spare the oracle its many moves.
    A column of numbers `is_unbroken` if the score follows it one way with no jump. If it also
    `is_straight`, a few probes tell all its effects.
    `terms` are always those of the probed values.
    """

    name: str
    moves: ColumnMoves
    current: Values
    knots: Floats
    is_unbroken: bool
    is_straight: bool
    probed: Values
    held: Mix
    targets: Mix
    at_knots: Mix

    @classmethod
    def of(cls, name: str, space: TableSpace, current: Values) -> Self:
        moves, domain = space.moves[name], space.domains[name]
        parts, ends = [current, np.asarray(moves.values)], np.empty(0)
        if moves.between and moves.between[1].per_unit and domain.effect == "straight":
            parts.append(ends := knots(moves, domain))
        else:
            moves = replace(moves, between=None)
        is_unbroken = (
            domain.effect in ("straight", "arc", "monotone")
            and (domain.edges is None or not len(domain.edges))
            and all(part.dtype.kind in "iuf" for part in parts)
        )
        if is_straight := is_unbroken and domain.effect == "straight":
            mix = anchored(numbers := np.concatenate(parts))
            probed = numbers[mix.examples()]
        else:
            codes, probed = code_values(*parts)
            mix = Mix.pure(codes)
        rows, listed = len(current), len(current) + len(parts[1])
        mixes = map(mix.take, (slice(rows), slice(rows, listed), slice(listed, None)))
        return cls(name, moves, current, ends, is_unbroken, is_straight, probed, *mixes)

    def options(self, terms: Floats) -> ColumnOptions:
        now, then = self.held.interpolate(terms), self.targets.interpolate(terms)
        return ColumnOptions(self.name, self.current, now, self.moves, then)

    def sliding(self, index: int, options: ColumnOptions, terms: Floats) -> SlidingColumn:
        probe: Any = partial(np.interp, xp=self.knots, fp=self.at_knots.interpolate(terms))
        error = np.full(len(self.current), _ROUNDING_ERROR)
        return SlidingColumn(index, options, "straight", self.knots, probe, error)

    @property
    def width(self) -> int:
        """The most costs that `offers` works out for each row."""
        is_priced = len(self._listed) and not np.isscalar(self.moves.cost)
        return len(self.knots) + (len(self.targets.share) if is_priced else 1)

    def offers(self, terms: Floats, rows: Indices, budget: Floats) -> Offers:
        """The moves to listed values that `rows` can pay for, and those to the knots."""
        now = self.held.take(rows).interpolate(terms)
        parts = [self._slides(terms, rows, now)] if len(self.knots) else []
        if len(values := self._listed):
            then = self.targets.take(values).interpolate(terms)
            if np.isscalar(self.moves.cost):
                values, then = values[[then.argmin()]], then.min(keepdims=True)
            cost = self.moves.costs_from(self.current[rows])[:, values].T
            parts.append(Offers(np.where(cost < budget, now - then[:, None], 0), cost, cost))
        none = Offers(*np.empty((3, 0, len(rows))))
        return Offers._make(map(np.concatenate, zip(none, *parts, strict=True)))

    def _slides(self, terms: Floats, rows: Indices, now: Floats) -> Offers:
        assert self.moves.between is not None
        (span, price), current = self.moves.between, as_numbers(self.current[rows])
        ends, then = self.knots, self.at_knots.interpolate(terms)
        is_even = span.holds(current) & (self.is_straight and not price.flat)
        if is_even.all():
            ends, then = ends[[then.argmin()]], then.min(keepdims=True)
        cost = price(current, ends[:, None])
        gain = np.where(cost < np.inf, now - then[:, None], 0)
        return Offers(gain, cost, np.where(is_even, price.per_unit * span.step, cost))

    @cached_property
    def _listed(self) -> Indices:
        """The places of the moves' values that no slide reaches."""
        return self.options(np.zeros(len(self.probed))).outside_range().candidates

    def origins(self, level: Floats, on_line: bool) -> Mix:
        """The rows as mixes of a few, from which the moves are listed.

        `level` tells the probed values apart by their effect. If those effects lie `on_line`,
        blanks apart, it is their place along that. The best gain bends little between two anchors.
        """
        now, is_flat = self.held.interpolate(level), not callable(self.moves.cost)
        if on_line and (is_flat or (self.is_unbroken and self.moves.price)):
            return anchored(np.where(self._is_blank[self.held.first], np.nan, now))
        # Values with one effect, such as those in a bin, are alike if their costs are.
        return Mix.pure(code_values(now if is_flat else self.current)[0])

    def moves_from(
        self, examples: Indices, level: Floats, on_line: bool, limit: float
    ) -> Iterator[tuple[Indices, Indices, Floats]]:
        """In blocks: a place in `examples`, a listed value of each effect, and its least cost."""
        if not len(then := self.targets.interpolate(level)):
            return
        order, is_blank = np.argsort(then), self._is_blank[self.targets.first]
        if on_line and np.isscalar(self.moves.cost):  # then every row has the same extremes
            rank = np.cumsum(~is_blank[order])
            order = order[is_blank[order] | (rank == 1) | (rank == rank[-1])]
        starts = np.flatnonzero(np.diff(then[order], prepend=-np.inf))
        targets, size = order[starts], max(1, CELLS_AT_ONCE // len(then))
        for start in range(0, len(examples), size):
            block = examples[start : start + size]
            costs = self.moves.costs_from(self.current[block])[:, order]
            if len(starts) < len(order):
                costs = np.minimum.reduceat(costs, starts, axis=1)
            offered = costs < limit
            if on_line:
                held = self.held.take(block)
                rise = then[targets] - held.interpolate(level)[:, None]
                off_line = self._is_blank[held.first, None] | is_blank[targets]
                offered &= off_line | _extremes(np.where(offered & ~off_line, rise, 0), costs)
            old, new = np.nonzero(offered)
            yield start + old, targets[new], costs[old, new]

    @cached_property
    def _is_blank(self) -> Flags:
        """The probed values that are blanks among numbers."""
        return np.asarray(pd.isna(self.probed) & self.is_unbroken)


def _extremes(rise: Floats, costs: Floats) -> Flags:
    """For effects on one line: each way, the longest move and the best for its cost."""
    chosen, rows = np.zeros(rise.shape, np.bool_), np.arange(len(rise))
    # Of moves at one rate, this prefers the longest to one that rounding happens to favour.
    surcharge = 1e-6 * costs.max(where=rise != 0, initial=1e-100)
    for merit in (rise, rise / (costs + surcharge)):
        for best in (merit.argmax(axis=1), merit.argmin(axis=1)):
            chosen[rows, best] = True
    return chosen
