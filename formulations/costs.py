"""Costs are decimals, as a person reads them: three moves at 0.1 cost exactly 0.3."""

import math
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

COST_DIGITS = 15


def exact_cost(cost: float) -> Fraction:
    """The finite `cost` read as a decimal of 15 significant digits."""
    return Fraction(Decimal(f"{cost:.{COST_DIGITS}g}"))


def total_cost(costs: Iterable[float]) -> float:
    """The decimal sum of `costs`, as the nearest float.

    >>> total_cost([0.1, 0.1, 0.1])
    0.3
    """
    costs = list(costs)
    return math.inf if math.inf in costs else float(sum(map(exact_cost, costs)))


def as_multiples(values: Iterable[Fraction]) -> tuple[list[int], Fraction]:
    """`values` as whole multiples of the largest unit that divides them all, and that unit."""
    values = list(values)
    denominator = math.lcm(*(value.denominator for value in values))
    whole = [value.numerator * (denominator // value.denominator) for value in values]
    divisor = math.gcd(*whole) or 1
    return [number // divisor for number in whole], Fraction(divisor, denominator)
