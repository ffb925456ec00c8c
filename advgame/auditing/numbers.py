"""Rates with their intervals, and numbers as every report writes them."""

import math
from typing import NamedTuple, Self

from scipy.stats import binomtest


class Rate(NamedTuple):
    """A share with its exact 95% interval; all NaN if it is a share of no rows."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, count: int, total: int) -> Self:
        if not total:
            return cls(math.nan, math.nan, math.nan)
        interval = binomtest(int(count), int(total)).proportion_ci()
        return cls(count / total, float(interval.low), float(interval.high))


def number(value: float) -> str:
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e12 else f"{value:,.6g}"


def percent(share: float) -> str:
    """To one decimal, but never 0% or 100% for a share that is neither.

    >>> percent(0.5), percent(0.9999), percent(1e-5)
    ('50.0%', '>99.9%', '<0.1%')
    """
    if math.isnan(share):
        return "not measured"
    return "<0.1%" if 0 < share < 0.0005 else ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)
