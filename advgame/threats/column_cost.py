"""One column's entry in `FeatureCosts`, and the moves that it stands for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from decimal import Decimal
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from advgame.core.arrays import Floats, Values
from advgame.core.names import require_known
from advgame.threats.moves import (
    MAX_MOVES_PER_FEATURE,
    MAX_SEEN_VALUES,
    ColumnMoves,
    Domain,
    check_cost,
)

_SAMPLES = 101
_KINDS = ("cost", "per_unit", "pairs", "immutable")
_NUMERIC_KEYS = ("per_unit", "min", "max", "step", "increase_only", "decrease_only")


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

    @property
    def mutable(self) -> bool:
        return not self.immutable and self.cost != math.inf

    def moves(self, domain: Domain, *, tied: bool = False) -> ColumnMoves:
        """`tied` says that a rule reads the column's value, so that any value may be the best."""
        numeric = _is_numeric(domain.values)
        if not numeric and (keys := self._given(_NUMERIC_KEYS)):
            raise self._error(f"{keys[0]} needs a numeric column")
        if self.pairs is not None:
            pairs = {
                (self._value(old, domain), self._value(new, domain)): cost
                for (old, new), cost in self.pairs.items()
            }
            values = self._within_bounds(_distinct([new for _, new in pairs]))
            return ColumnMoves(values, partial(self._costs, values, pairs))
        complete = True
        if self.values is not None:
            values = _distinct([self._value(value, domain) for value in self.values])
        elif domain.closed:
            values = domain.values
            if self.step is not None:
                values = values[np.isin(values, self._grid(domain))]
        elif self.step is not None or self.per_unit is not None:
            values = self._grid(domain)
            complete = domain.complete or None not in (self.min, self.max)
        else:
            values, complete = self._without_grid(domain, tied)
        values = self._within_bounds(values)
        if self.cost is not None and not (self.increase_only or self.decrease_only):
            return ColumnMoves(values, self.cost, complete)
        return ColumnMoves(values, partial(self._costs, values, {}), complete)

    def _without_grid(self, domain: Domain, tied: bool) -> tuple[Values, bool]:
        """The values to offer at a flat cost, and whether no other could do better."""
        values = domain.values
        if bounds := [getattr(self, key) for key in self._given(("min", "max"))]:
            values = np.union1d(values.astype(np.float64), bounds)
        if self.min is None or self.max is None:
            return values, domain.complete and not (tied and domain.effect == "steps")
        if domain.effect != "any" and not tied:
            return values, True
        # The best value may lie anywhere between the bounds.
        whole = domain.values.dtype.kind in "iub"
        if whole and self.max - self.min < MAX_SEEN_VALUES:
            return np.union1d(values, np.arange(math.ceil(self.min), self.max)), True
        between = np.linspace(self.min, self.max, _SAMPLES)
        return np.union1d(values, between.round() if whole else between), self.min == self.max

    def _grid(self, domain: Domain) -> Floats:
        """From `min`, or else on the multiples of `step`, in decimal arithmetic."""
        seen = domain.values.astype(np.float64)
        if not len(seen) and (self.min is None or self.max is None):
            raise self._error("it has no values to go by, so give min and max")
        if self.step is None and np.any(seen % 1):
            raise self._error("per_unit needs a grid: give step or values")
        stride = _decimal(self.step or 1)
        # The outermost steps of a score go on past the known values, and the grid must reach them.
        outward = domain.effect == "steps"
        if self.min is None:
            least = _decimal(seen.min(initial=math.inf if self.max is None else self.max))
            low = (math.floor if outward else math.ceil)(least / stride) * stride
        else:
            low = _decimal(self.min)
        high = _decimal(seen.max(initial=float(low)) if self.max is None else self.max)
        count = (math.ceil if outward and self.max is None else math.floor)(
            (high - low) / stride
        ) + 1
        if count > MAX_MOVES_PER_FEATURE:
            raise self._error(
                f"the grid has {count:,} values, over the limit of {MAX_MOVES_PER_FEATURE:,}; "
                "use a larger step"
            )
        return np.array([float(low + index * stride) for index in range(count)])

    def _within_bounds(self, values: Values) -> Values:
        if self.min is not None:
            values = values[values >= self.min]
        return values if self.max is None else values[values <= self.max]

    def _costs(
        self, values: Values, pairs: Mapping[tuple[Any, Any], float], current: Values
    ) -> Floats:
        cost = np.full(
            (len(current), len(values)), np.inf if self.cost is None else self.cost, float
        )
        if pairs:
            codes, olds = pd.factorize(_as_written(current), use_na_sentinel=False)
            by_old = [[pairs.get((old, new), np.inf) for new in values] for old in olds]
            cost = np.array(by_old, float).reshape(len(olds), len(values))[codes]
        if self.per_unit is not None or self.increase_only or self.decrease_only:
            old = pd.Series(_as_written(current)).to_numpy(np.float64, na_value=np.nan)[:, None]
            rise = _decimal_difference(values.astype(np.float64), old)
            if self.per_unit is not None:
                cost = self.per_unit * np.abs(rise)
            # A missing value is at no distance and in no direction from another, so it stays.
            barred = (
                np.isnan(rise) | (rise < 0) & self.increase_only | (rise > 0) & self.decrease_only
            )
            cost[barred] = np.inf
        return cost

    def _value(self, written: Any, domain: Domain) -> Any:
        """A value as the column holds it: a TOML key is text even where the column is not."""
        if _is_numeric(domain.values):
            try:
                value = float({"true": 1, "false": 0}.get(str(written).lower(), written))
            except ValueError:
                raise self._error(f"it is numeric, but {written!r} is not a number") from None
            if not domain.closed or value in domain.values:
                return value
        elif not domain.closed:
            return written
        by_text = {str(value): value for value in domain.values}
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


def _is_numeric(values: Values) -> bool:
    inferred = pd.Series(values).infer_objects() if values.dtype == object else values
    return bool(pd.api.types.is_numeric_dtype(inferred))


def _distinct(values: list[Any]) -> Values:
    return np.asarray(pd.Series(values).unique())


def _as_written(values: Values) -> Values:
    """Single-precision numbers as the decimals that they print as, like those of a threat."""
    return values.astype(str).astype(np.float64) if values.dtype == np.float32 else values


def _decimal(number: float) -> Decimal:
    return Decimal(str(float(number)))


def _decimal_difference(new: Floats, old: Floats) -> Floats:
    """`new - old` without binary noise, so that 100.3 - 100.1 is 0.2."""
    size = np.maximum(np.abs(new).max(initial=0), np.abs(old))
    scale = 10.0 ** (13 - np.floor(np.log10(np.maximum(size, 1e-9))))
    return np.asarray(np.round((new - old) * scale) / scale)
