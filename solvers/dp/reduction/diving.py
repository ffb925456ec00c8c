"""Where camouflages that meet the bound abound, go straight to the canonical one.

Moves are taken in the order of their features whenever the bound allows, until few are left open.
If the dynamic program can meet the bound with those, nothing is better and nothing comes earlier.
If it cannot, the last move taken is barred, and the dive goes on from there.
"""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from solvers.dp.reduction.core import Attempt, Core, Pick, TooHard, core_within
from solvers.dp.reduction.lattice import Lattices
from solvers.dp.reduction.prices import Prices, Row
from solvers.dp.reduction.taking import take_in_turn
from solvers.dp.reduction.targets import Point

# Multiples of the moves left open, and how many dives each gets.
_WIDTHS = ((1, 8), (4, 3), (16, 3))
# Shares of the nearest moves' worth to leave them as room. About half has the most subsets.
_SHARES = (0.4, 0.3, 0.5, 0.2, 0.35, 0.25, 0.45, 0.15)


class Diver(NamedTuple):
    row: Row
    prices: Prices
    lattices: Lattices
    attempt: Attempt
    open_moves: int

    def first(self, targets: Iterable[Point]) -> Pick | None:
        """The canonical camouflage, if it has the totals of one of the lattice's best points."""
        for target in targets:
            room, start = self._start(target)
            if len(start.free) <= self.open_moves // 8:  # so few will hardly add up to the target
                break
            if pick := self._first_at(target, start, room):
                return pick
        return None

    def any_at(self, target: Point) -> Pick | None:
        """Some camouflage with the `target`'s totals, if one is easily found.

        The farthest moves use up the room, all but what the nearest can share out in most ways.
        """
        room, start = self._start(target)
        sizes = np.abs(self.prices.worth)
        by_size = start.free[np.argsort(sizes[start.free], kind="stable")]
        near, far = np.split(by_size, [self.open_moves // 3])
        for share in _SHARES if len(far) else ():
            spare = max(room - share * sizes[near].sum(), 0)
            core, _ = self._dive(Core(start.fixed, far[::-1].copy()), [], spare, target, 0)
            with suppress(TooHard):
                if pick := self._complete(Core(core.fixed, np.sort(near)), target):
                    return pick
        return None

    def _start(self, target: Point) -> tuple[float, Core]:
        room = self.prices.room(target[0], target[1] - self.row.gap)
        return room, core_within(self.row, self.prices, room)

    def _first_at(self, target: Point, start: Core, room: float) -> Pick | None:
        """The first camouflage with the `target`'s totals, or None if there is none."""
        for width, dives in _WIDTHS:
            barred: list[int] = []
            for _ in range(dives):
                core, last = self._dive(start, barred, room, target, width * self.open_moves)
                if pick := self._complete(core, target):
                    return pick
                if last < 0:
                    return None
                # A later move was barred only because this one was taken.
                barred = [*(move for move in barred if move < last), last]
        raise TooHard

    def _dive(
        self, start: Core, barred: list[int], room: float, target: Point, open_moves: int
    ) -> tuple[Core, int]:
        """What is left after a dive, and the last move that was a guess."""
        (unit, shift, period), _, is_stray = self.lattices
        moves = self.row.cost, self.row.gain, self.prices.worth, is_stray
        near, closed = (unit, shift, period), np.array(barred, np.int64)
        is_taken, spent, gained, free, last = take_in_turn(
            *moves, near, *start.fixed, start.free, closed, room, target, open_moves
        )
        return Core(Pick(is_taken, spent, gained), free), last

    def _complete(self, core: Core, target: Point) -> Pick | None:
        # Just above the cost that is left, also when read to 15 digits.
        left = (target[0] - core.fixed.cost) * (1 + 2e-14) + 1e-9
        if left <= 0:
            return None
        chosen = self.attempt(core.problem(self.row, target[1], left), is_patient=True)
        pick = None if chosen is None else core.completed(self.row, chosen)
        return pick if pick and pick[1:] == target else None
