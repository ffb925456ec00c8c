"""Costs are decimals, as a person reads them: three moves at 0.1 cost exactly 0.3."""

import math
from collections.abc import Iterable
from decimal import Context, Decimal
from fractions import Fraction
from functools import reduce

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


def as_multiples(values: Iterable[Fraction]) -> tuple[list[int], Fraction]:
    """`values` as whole multiples of the largest unit that divides them all, and that unit."""
    values = list(values)
    denominator = math.lcm(*(value.denominator for value in values))
    whole = [value.numerator * (denominator // value.denominator) for value in values]
    divisor = math.gcd(*whole) or 1
    return [number // divisor for number in whole], Fraction(divisor, denominator)


def _decimal(cost: float) -> Decimal:
    return Decimal(f"{cost:.{COST_DIGITS}g}")
