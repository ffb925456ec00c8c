"""Costs are decimals, as a person reads them: three moves at 0.1 cost exactly 0.3."""

import math
from collections.abc import Iterable
from decimal import Context, Decimal
from fractions import Fraction
from functools import reduce

import numpy as np

from formulations.validation import Floats

COST_DIGITS = 15
_EXACT = Context(prec=700)  # enough digits for any sum of floats


def exact_cost(cost: float) -> Fraction:
    """The finite `cost` read as a decimal of 15 significant digits."""
    return Fraction(_decimal(cost))


def total_cost(costs: Iterable[float]) -> float:
    """The decimal sum of `costs`, as the nearest float.

    >>> total_cost([0.1, 0.1, 0.1])
    0.3
    """
    return float(reduce(_EXACT.add, map(_decimal, costs), Decimal(0)))


def cost_unit(cost: Floats) -> float:
    """A decimal of which all costs are whole multiples, or 0. It makes `< 3` into `<= 2`."""
    for sample in (cost[:1], cost):
        thousandths = 1000 * sample[np.isfinite(sample)]
        whole = np.rint(thousandths)
        if np.any(np.abs(thousandths - whole) > 1e-13 * whole) or whole.max(initial=0) > 1e9:
            return 0.0
    return float(np.gcd.reduce(np.unique(whole).astype(np.int64))) / 1000


def as_multiples(values: Iterable[Fraction]) -> tuple[list[int], Fraction]:
    """`values` as whole multiples of the largest unit that divides them all, and that unit."""
    values = list(values)
    denominator = math.lcm(*(value.denominator for value in values))
    whole = [value.numerator * (denominator // value.denominator) for value in values]
    divisor = math.gcd(*whole) or 1
    return [number // divisor for number in whole], Fraction(divisor, denominator)


def _decimal(cost: float) -> Decimal:
    return Decimal(f"{cost:.{COST_DIGITS}g}")
