"""Ranges of numbers too many to list, and the price of moving within one."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from advgame.core.arrays import Flags, Floats, Values

# Where a range with no bound ends. Whole numbers are still exact there.
FARTHEST = 1e15


@dataclass(frozen=True)
class NumberRange:
    """The numbers from `low` to `high`: all of them, or those a multiple of `step` from `origin`.

    >>> NumberRange(0, 1, step=0.1).around([0.25]).tolist()
    [0.2, 0.3]
    """

    low: float
    high: float
    step: float = 0.0
    origin: float = 0.0

    def at_least(self, numbers: ArrayLike) -> Floats:
        """The first grid point from each number on, whether or not it is within the bounds."""
        numbers = np.asarray(numbers, np.float64)
        return self._nearest(numbers, numbers > self._nearest(numbers))

    def at_most(self, numbers: ArrayLike) -> Floats:
        numbers = np.asarray(numbers, np.float64)
        return self._nearest(numbers, -1.0 * (numbers < self._nearest(numbers)))

    def after(self, numbers: ArrayLike, direction: ArrayLike) -> Floats:
        """The next grid point above (direction 1) or below (-1) each number."""
        numbers, direction = np.asarray(numbers, np.float64), np.asarray(direction, np.float64)
        if not self.step:
            return np.asarray(np.nextafter(numbers, direction * np.inf))
        return self._nearest(
            numbers, direction * ((self._nearest(numbers) - numbers) * direction <= 0)
        )

    def holds(self, numbers: Floats) -> Flags:
        inside = (self.low <= numbers) & (numbers <= self.high)
        return np.asarray(inside & (self._nearest(numbers) == numbers))

    def around(self, numbers: ArrayLike) -> Floats:
        """The members at and on either side of each number, sorted."""
        near = [np.asarray(numbers, np.float64), self.after(numbers, -1), self.after(numbers, 1)]
        points = np.unique(np.concatenate(near))
        return points[self.holds(points)]

    def within(self, low: float, high: float) -> Self:
        """The members from `low` to `high`."""
        first, last = self.at_least(max(low, self.low)), self.at_most(min(high, self.high))
        return replace(self, low=float(first), high=float(last))

    def sample(self, most: int) -> Floats:
        """Every member if there are at most so many, and otherwise evenly spaced ones."""
        count = int(min(self.size, most))
        return np.unique(self._nearest(np.linspace(self.low, self.high, count)))

    @property
    def size(self) -> float:
        if self.high <= self.low:
            return float(self.high == self.low)
        return round((self.high - self.low) / self.step) + 1 if self.step else np.inf

    def _nearest(self, numbers: Floats, shift: ArrayLike = 0) -> Floats:
        if not self.step:
            return numbers
        exponents = (Decimal(str(float(n))).as_tuple().exponent for n in (self.step, self.origin))
        index = np.rint((numbers - self.origin) / self.step) + np.asarray(shift)
        # Rounding gives the decimals that a person would write: 0.3, not 3 * 0.1.
        points = self.origin + index * self.step
        whole = not (self.step % 1 or self.origin % 1)
        return np.asarray(points if whole else np.round(points, -min(map(int, exponents))))


@dataclass(frozen=True)
class Price:
    """What a change of a number costs: `flat` plus `per_unit` times the distance.

    `directions` holds 1 if it may rise and -1 if it may fall.
    """

    flat: float = 0.0
    per_unit: float = 0.0
    directions: tuple[int, ...] = (-1, 1)

    @property
    def is_flat(self) -> bool:
        return not self.per_unit and len(self.directions) == 2

    def __call__(self, old: Floats, new: Floats) -> Floats:
        """Shapes broadcast. A blank is at no distance and in no direction from a number."""
        if self.is_flat:
            return np.full(np.broadcast_shapes(old.shape, new.shape), float(self.flat))
        rise = new - old
        barred = np.isnan(rise)
        if len(self.directions) == 1:
            barred |= rise * self.directions[0] < 0
        # Without binary noise, so that 100.3 - 100.1 is 0.2.
        scale = np.minimum(_decimal_scale(old), _decimal_scale(new))
        distance = np.abs(np.rint(rise * scale) / scale)
        return np.where(barred, np.inf, self.flat + self.per_unit * distance)


def as_numbers(values: Values) -> Floats:
    """Cells as floats. Single-precision ones are the decimals that they print as."""
    if values.dtype == np.float32:
        return values.astype(str).astype(np.float64)
    if values.dtype == object:
        return np.asarray(pd.to_numeric(pd.Series(values)).to_numpy(np.float64, na_value=np.nan))
    return values.astype(np.float64)


def _decimal_scale(numbers: Floats) -> Floats:
    digits = np.floor(np.log10(np.fmax(np.abs(numbers), 1e-9)))
    return np.asarray(10.0 ** np.maximum(13 - digits, 0))
