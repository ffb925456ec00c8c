"""One column's entry in `FeatureCosts`, and the moves that it stands for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from advgame.core.arrays import Floats, Values
from advgame.core.names import require_known
from advgame.threats.moves import (
    ColumnMoves,
    Domain,
    check_cost,
)
from advgame.threats.numbers import Ties, number_moves
from advgame.threats.ranges import FARTHEST, NumberRange, Price, as_numbers

_CLOSING_KEYS = ("values", "pairs")
_NEAR_MISS = 0.6
_KINDS = ("cost", "per_unit", "pairs", "immutable")
_NUMERIC_KEYS = ("per_unit", "min", "max", "step", "increase_only", "decrease_only")

type Pairs = Mapping[tuple[Any, Any], float]


@dataclass(frozen=True)
class ColumnCost:
    name: str
    cost: float | None = None
    per_unit: float | None = None
    pairs: Mapping[tuple[Any, Any], float] | None = None
    immutable: bool = False
    values: Sequence[Any] | None = None
    min: float | None = None
    max: float | None = None
    step: float | None = None
    increase_only: bool = False
    decrease_only: bool = False
    blank: bool | float | None = None
    unseen: bool | float | None = None

    def __post_init__(self) -> None:
        if len(self._given(_KINDS)) != 1 and self.immutable is not True:
            raise self._error(f"give exactly one of {', '.join(_KINDS)}")
        for key in self._given(("cost", "per_unit", "step")):
            check_cost(getattr(self, key), f"column {self.name!r}: {key}")
        for pair, cost in (self.pairs or {}).items():
            check_cost(cost, f"column {self.name!r}: the cost of {pair}")
        for key in self._given(("per_unit", "min", "max", "step")):
            if not isinstance(value := getattr(self, key), Real) or not math.isfinite(value):
                raise self._error(f"{key} must be a finite number, not {value!r}")
        for key in ("immutable", "increase_only", "decrease_only"):
            if not isinstance(getattr(self, key), bool):
                raise self._error(f"{key} must be true or false")
        if self.step == 0:
            raise self._error("step must be positive")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise self._error(f"min ({self.min}) is above max ({self.max})")
        if self.increase_only and self.decrease_only:
            raise self._error("give increase_only or decrease_only, not both")
        if self.values is not None and (np.ndim(self.values) != 1 or self.step is not None):
            raise self._error("values must be a list, and cannot go with step")

        for key in self._given(("blank", "unseen")):
            if getattr(self, key) is not True:
                check_cost(getattr(self, key), f"column {self.name!r}: {key}")
            elif self.cost is None:
                raise self._error(f"there is no flat cost for {key} to take, so give it a number")

    @property
    def mutable(self) -> bool:
        return not self.immutable and self.cost != math.inf

    @property
    def is_bare(self) -> bool:
        """Whether nothing closes the column, so that it takes whatever the model accepts."""
        return not self._given(_CLOSING_KEYS + _NUMERIC_KEYS)

    @property
    def price(self) -> Price:
        directions = (1,) if self.increase_only else (-1,) if self.decrease_only else (-1, 1)
        return Price(self.cost or 0.0, self.per_unit or 0.0, directions)

    def moves(self, domain: Domain, ties: Ties = "none") -> ColumnMoves:
        """The column's moves; `ties` says what the threat's rules make of it."""
        numeric = is_numeric(domain.values)
        if not numeric and (keys := self._given(_NUMERIC_KEYS)):
            raise self._error(f"{keys[0]} needs a numeric column")
        if ties == "value":  # a rule on values needs a number
            domain = replace(domain, blanks=[v for v in domain.blanks if not pd.isna(v)])
        takes_new = bool(domain.unseen) and self.unseen is not False and domain.values.dtype != bool
        # One new number stands for them all, unless a rule tells them apart.
        one_new_will_do = self.is_bare and not (takes_new and ties == "value")
        pairs = {
            (self._value(old, domain), self._value(new, domain)): cost
            for (old, new), cost in (self.pairs or {}).items()
        }
        if self._given(_CLOSING_KEYS):
            listed = [self._value(v, domain) for v in self._listed if not pd.isna(v)]
            values = _distinct([new for _, new in pairs] if self.pairs is not None else listed)
            moves = ColumnMoves(self._within_bounds(values))
        elif not numeric or (domain.closed and one_new_will_do):
            moves = ColumnMoves(domain.values, complete=domain.closed or domain.effect == "steps")
        elif domain.closed and not takes_new:
            grid = self._range(replace(domain, whole=False))
            moves = ColumnMoves(domain.values[grid.holds(as_numbers(domain.values))])
        else:
            try:
                moves = number_moves(
                    self._range(domain), self.price, domain, ties, self.is_bare, bool(self.step)
                )
            except ValueError as error:
                raise self._error(str(error)) from None
        return self._priced(moves, pairs, domain)

    def within(self, domain: Domain) -> "ColumnCost":
        """This entry with the range that `domain` states written in, and nothing else closed."""
        numbers = is_numeric(domain.values) and len(domain.values) and not domain.closed
        if self._given(_CLOSING_KEYS) or not (numbers and self.mutable):
            return self
        span = self._range(domain).within(*as_numbers(domain.values[[0, -1]]))
        low, high = (span.low if self.min is None else self.min), self.max
        high = max(span.high, low) if high is None else high
        blank = self.blank if self.blank is not None else self.is_bare or None
        return replace(self, min=min(low, high), max=high, blank=blank)

    @property
    def _listed(self) -> Sequence[Any]:
        return () if self.values is None else self.values

    def _range(self, domain: Domain) -> NumberRange:
        """A grid starts from `min`, or else lies on the multiples of `step`."""
        low = -FARTHEST if self.min is None else self.min
        high = FARTHEST if self.max is None else self.max
        step = self.step or float(domain.whole)
        return NumberRange(low, high, step, (self.step and self.min) or 0).within(low, high)

    def _within_bounds(self, values: Values) -> Values:
        if self.min is not None:
            values = values[values >= self.min]
        return values if self.max is None else values[values <= self.max]

    def _priced(self, moves: ColumnMoves, pairs: Pairs, domain: Domain) -> ColumnMoves:
        """`moves` with their costs, and then the blanks and the new category that are allowed."""
        lists_blank = self.cost is not None and any(map(pd.isna, self._listed))
        others: list[tuple[object, float]] = []
        for stated, default, spellings in (
            (self.blank, self.is_bare or lists_blank, domain.blanks),
            (self.unseen, self.is_bare, domain.unseen),
        ):
            if (allowed := default if stated is None else stated) is not False:
                cost = self.price.flat if allowed is True else float(allowed)
                others += [(value, cost) for value in spellings]
        values, fixed = np.asarray(moves.values), np.array([cost for _, cost in others])
        all_values = values
        if others:
            extra = np.array([value for value, _ in others], object)
            all_values = np.append(values.astype(object), extra)
            if values.dtype.kind in "iuf" and all(isinstance(v, Real) for v in extra):
                all_values = all_values.astype(np.float64)
        if self.pairs is not None or not self.price.is_flat:
            costs = partial(self._costs, values, pairs, fixed)
            price = self.price if self.pairs is None else None
            return replace(moves, values=all_values, cost=costs, price=price, priced=len(values))
        flat = self.price.flat
        same = flat if np.all(fixed == flat) else np.append(np.full(len(values), flat), fixed)
        return replace(moves, values=all_values, cost=same)

    def _costs(self, values: Values, pairs: Pairs, fixed: Floats, current: Values) -> Floats:
        cost: Any = 0.0
        if self.pairs is not None:
            cells = as_numbers(current) if current.dtype == np.float32 else current
            codes, olds = pd.factorize(cells, use_na_sentinel=False)
            by_old = [[pairs.get((old, new), np.inf) for new in values] for old in olds]
            cost = np.array(by_old, float).reshape(len(olds), len(values))[codes]
        if not self.price.is_flat:
            cost = cost + self.price(as_numbers(current)[:, None], as_numbers(values))
        return np.hstack([cost, np.tile(fixed, (len(current), 1))]) if len(fixed) else cost

    def _value(self, written: Any, domain: Domain) -> Any:
        """A value as the column holds it: a TOML key is text even where the column is not."""
        by_text = {str(value): value for value in domain.values} if domain.closed else {}
        if is_numeric(domain.values):
            try:
                value = float({"true": 1, "false": 0}.get(str(written).lower(), written))
            except (TypeError, ValueError):
                raise self._error(f"it is numeric, but {written!r} is not a number") from None
            if not domain.closed or domain.unseen or value in domain.values:
                return value
        elif not domain.closed:
            return written
        elif domain.unseen and str(written) not in by_text:
            # A near miss is taken for a slip of the pen, unless the entry asks for new categories.
            known = [text.casefold() for text in by_text]
            mistyped = get_close_matches(str(written).casefold(), known, 1, _NEAR_MISS)
            if self._given(("unseen",)) or not mistyped:
                return written
        require_known(str(written), by_text, f"value of column {self.name!r}:")
        return by_text[str(written)]

    def _given(self, keys: Sequence[str]) -> list[str]:
        return [key for key in keys if all(getattr(self, key) is not no for no in (None, False))]

    def _error(self, message: str) -> ValueError:
        return ValueError(f"column {self.name!r}: {message}")


def read_column_cost(name: str, spec: Any) -> ColumnCost:
    if spec is None or (isinstance(spec, str) and spec == "immutable"):
        return ColumnCost(name, immutable=True)
    if not isinstance(spec, Mapping):
        return ColumnCost(name, cost=spec)
    if spec and all(isinstance(key, tuple) for key in spec):
        spec = {"pairs": spec}
    for key in spec:
        keys = [field.name for field in fields(ColumnCost)[1:]]
        require_known(str(key), keys, f"key for column {name!r}:")
    if "pairs" in spec:
        spec = {**spec, "pairs": _flat_pairs(name, spec["pairs"])}
    return ColumnCost(name, **spec)


def _flat_pairs(name: str, pairs: Any) -> dict[tuple[Any, Any], float]:
    if isinstance(pairs, Mapping):
        if all(isinstance(key, tuple) and len(key) == 2 for key in pairs):
            return dict(pairs)
        if all(isinstance(targets, Mapping) for targets in pairs.values()):
            return {(old, new): cost for old in pairs for new, cost in pairs[old].items()}
    raise ValueError(
        f"column {name!r}: pairs must be {{old: {{new: cost}}}} or {{(old, new): cost}}"
    )


def is_numeric(values: Values) -> bool:
    inferred = pd.Series(values).infer_objects() if values.dtype == object else values
    return bool(pd.api.types.is_numeric_dtype(inferred))


def _distinct(values: list[Any]) -> Values:
    return np.asarray(pd.Series(values, dtype=None if values else float).unique())
