"""One row's moves, in the same terms for words and for columns."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from advgame.core.arrays import Floats, Indices


class Move(NamedTuple):
    """An edit as a plan numbers it. The surrogate expects it to gain `size` times a weight."""

    edit: int
    cost: float
    feature: int
    size: float = 1.0
    number: float | None = None


# A set of moves, sorted. One that is made twice is there twice.
type Moves = tuple[Move, ...]


def total(moves: Iterable[Move]) -> float:
    """Without binary noise, so that a sum which equals the reward is not under it."""
    return float(f"{sum(move.cost for move in moves):.13g}")


class Menu(ABC):
    """The options that a search starts from, as arrays; `menu[i]` is one of them as a move.

    `floor` is the least that an evasion costs if it is not made of the moves in `listed`.
    """

    cost: Floats
    feature: Indices
    size: Floats
    floor: float
    can_repeat = False
    can_shrink = False

    @abstractmethod
    def __getitem__(self, option: int) -> Move: ...

    @abstractmethod
    def listed(self, under: float) -> Iterator[Move]:
        """Every listed move that costs less than `under`, the cheapest first."""

    @abstractmethod
    def fits(self, moves: Moves, move: Move) -> bool:
        """Whether what `move` changes is still there to be changed after `moves`."""

    def obeys(self, moves: Moves) -> bool:
        """Whether the threat's rules allow these moves together."""
        return True

    def extended(self, moves: Moves, move: Move) -> Moves | None:
        """`moves` and `move`, with whatever the rules then ask for; None if that cannot be."""
        return tuple(sorted((*moves, move))) if self.fits(moves, move) else None

    def cheaper(self, move: Move) -> list[Move]:
        """Smaller versions of `move`, the cheapest first."""
        return []

    @property
    def least_cost(self) -> float:
        """No evasion costs less, since it takes at least one move."""
        return min([self.floor, *(move.cost for move in [next(self.listed(np.inf), None)] if move)])
