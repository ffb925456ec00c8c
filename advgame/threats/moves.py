"""What a threat is: an object with one method that lists priced moves."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from advgame.core.arrays import Effect, Flags, Floats, Values
from advgame.threats.ranges import NumberRange, Price

DEFAULT_REWARD = 20.0
MAX_MOVES_PER_FEATURE = 100_000
MAX_SEEN_VALUES = 2000


@dataclass(frozen=True)
class WordMoves:
    """Edits to a text. Edit i turns one occurrence of `old[i]` into `new[i]`, for `cost[i]`.

    Without `old` the edits append words, and without `new` they delete them. `cost` may be one
    number. `repeat` says whether a word can be appended when it is already there; by default it
    can wherever the model is known to count occurrences.

    With `every`, edit i misspells all occurrences of `old[i]` for one `cost[i]`, and there is no
    `new`. At most `max_share` of a text's distinct words are misspelt.
    """

    old: Sequence[str] | None = None
    new: Sequence[str] | None = None
    cost: ArrayLike = 1.0
    repeat: bool | None = None
    every: bool = False
    max_share: float = 1.0

    def __post_init__(self) -> None:
        if self.repeat not in (None, True, False):
            raise ValueError(f"repeat must be true or false, not {self.repeat!r}")
        if self.every and self.new is not None:
            raise ValueError("with every=True, WordMoves takes old words and no new ones")
        check_share(self.max_share)


@dataclass(frozen=True)
class ColumnMoves:
    """The values that one column can take on, and their costs.

    Attributes
    ----------
    values : the values, of shape (n_values,).
    cost : one number, one number per value, or a function from the column's current values, of
        shape (n,), to costs of shape (n, n_values). An infinite cost forbids the move.
    complete : False if the adversary could also choose values among these that are not listed.
    open_ends : "min" if it could go below all of them, and "max" if above.
    between : a range of numbers that it can choose from and their price, if they are too many
        to list. The numbers among `values` are then a sample of it.
    price, priced : what the first `priced` of the values cost, if that follows from a formula.
    """

    values: ArrayLike
    cost: ArrayLike | Callable[[Values], ArrayLike] = 1.0
    complete: bool = True
    open_ends: tuple[str, ...] = ()
    between: tuple[NumberRange, Price] | None = None
    price: Price | None = None
    priced: int = 0

    @property
    def least_cost(self) -> float:
        """No value that is not listed costs less."""
        if self.price or callable(self.cost):
            return self.price.flat if self.price else 0.0
        return float(np.min(np.asarray(self.cost, float))) if np.size(self.cost) else 0.0

    def costs_from(self, current: Values) -> Floats:
        """The cost of each value from each current value, of shape (n, len(values))."""
        cost = np.asarray(self.cost(current) if callable(self.cost) else self.cost, np.float64)
        if not np.all(cost >= 0):
            raise ValueError("a threat gave a cost that is negative or NaN")
        return np.broadcast_to(cost, (len(current), np.size(self.values)))

    def only(self, kept: Flags) -> "ColumnMoves":
        """The moves to the values in this mask."""
        cost: Any = self.cost
        if callable(cost):
            cost = partial(_kept_costs, self, kept)
        elif np.ndim(cost):
            cost = np.asarray(cost)[kept]
        return replace(
            self,
            values=np.asarray(self.values)[kept],
            cost=cost,
            priced=int(kept[: self.priced].sum()),
        )


def _kept_costs(moves: ColumnMoves, kept: Flags, current: Values) -> Floats:
    return moves.costs_from(current)[:, kept]


@dataclass(frozen=True)
class Domain:
    """What is known of a column's values.

    Attributes
    ----------
    values : an encoder's categories, or else plausible values, sorted.
    closed : whether they are categories.
    complete : whether they state the column's range, rather than being the rows under attack.
    effect : how the score follows a number, apart from jumps: not at all ("steps"), in a
        "straight" line, one way only ("monotone", or "arc" if convex or concave), or in "any" way.
    edges : the numbers at which the score can jump; None to have every move listed.
    whole : whether the column's type is integer.
    blanks, unseen : the spellings of a blank, and a new category, if the model may accept them.
    may_refuse : whether the model may raise an error on a number, as on the logarithm of 0.
    """

    values: Values
    closed: bool
    complete: bool
    effect: Effect = "any"
    edges: Floats | None = None
    whole: bool = False
    blanks: Sequence[object] = ()
    unseen: Sequence[object] = ()
    may_refuse: bool = False


@runtime_checkable
class TextThreat(Protocol):
    def word_moves(self, words: Sequence[str]) -> Iterable[WordMoves]:
        """The edits that the adversary can make, given the words that the model knows."""


@runtime_checkable
class TableThreat(Protocol):
    def column_moves(self, domains: Mapping[str, Domain]) -> Mapping[str, ColumnMoves]:
        """The moves of each column that can change, given every column's known values."""


type Threat = TextThreat | TableThreat


def check_threat(threat: Any) -> None:
    if isinstance(threat, type) or not isinstance(threat, TextThreat | TableThreat):
        raise ValueError(f"{threat!r:.60} is not a threat such as AddWords() or FeatureCosts(…)")


def check_share(share: Any) -> None:
    check_cost(share, "max_share")
    if share > 1:
        raise ValueError(f"max_share must be between 0 and 1, but is {share}")


def check_cost(cost: Any, what: str, *, allow_zero: bool = True) -> None:
    if isinstance(cost, bool) or not isinstance(cost, Real) or math.isnan(cost):
        raise ValueError(f"{what} must be a number, not {cost!r}")
    if float(cost) < 0:
        raise ValueError(f"{what} must not be negative, but is {cost}")
    if cost == 0 and not allow_zero:
        raise ValueError(f"{what} must be positive: free edits could be made without end")
