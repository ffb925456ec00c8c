"""Conversions between floats and the decimals that costs stand for."""

import math
from fractions import Fraction

import numpy as np

from formulations.costs import COST_DIGITS
from solvers.jit import subkernel

TENS = 10 ** np.arange(19, dtype=np.int64)

# Powers of ten to twice a float's precision, as a float and what it leaves over.
_REACH = 160
_EXACT_POWERS = [Fraction(10) ** exponent for exponent in range(-_REACH, _REACH + 1)]
_POWERS = np.array([float(power) for power in _EXACT_POWERS])
_POWER_ERRORS = np.array([float(power - Fraction(float(power))) for power in _EXACT_POWERS])


@subkernel
def float_bits(value: float) -> int:
    """The bits of `value`, which order as non-negative floats do."""
    return int(np.float64(value).view(np.int64))


@subkernel
def power_of_ten(exponent: int) -> float:
    return float(_POWERS[exponent + _REACH])


@subkernel
def magnitude(value: float) -> int:
    """The exponent of the leading decimal digit of a positive `value`."""
    exponent = (((float_bits(value) >> 52) - 1023) * 78913) >> 18  # 78913 / 2**18 is log10(2)
    return exponent + (value >= power_of_ten(exponent + 1))


@subkernel
def _product_error(a: float, b: float) -> float:
    """What rounding takes from a * b (Dekker, 1971)."""
    a_high = a * 134217729.0 - (a * 134217729.0 - a)
    b_high = b * 134217729.0 - (b * 134217729.0 - b)
    a_low, b_low = a - a_high, b - b_high
    return ((a_high * b_high - a * b) + a_high * b_low + a_low * b_high) + a_low * b_low


@subkernel
def shifted(high: float, low: float, exponent: int) -> tuple[float, float]:
    """(high + low) * 10**exponent, again as a sum of two floats."""
    power = power_of_ten(exponent)
    rest = high * _POWER_ERRORS[exponent + _REACH] + low * power
    return high * power, _product_error(high, power) + rest


@subkernel
def to_decimal(cost: float) -> tuple[int, int]:
    """`formulations.exact_cost` as digits * 10**exponent, the digits with no trailing zero."""
    if cost == 0:
        return 0, 0
    exponent = magnitude(cost) - COST_DIGITS + 1
    scaled = cost * power_of_ten(-exponent)
    digits = int(scaled + 0.5)
    if abs(scaled - digits) > 0.25:
        _, error = shifted(cost, 0.0, -exponent)
        digits = int(scaled)
        past_half = (scaled - digits - 0.5) + error
        digits += digits & 1 if abs(past_half) < 1e-16 else int(past_half > 0)
    # Spelled out, because a division by a constant compiles to a multiplication.
    if digits % 100_000_000 == 0:
        digits, exponent = digits // 100_000_000, exponent + 8
    if digits % 10_000 == 0:
        digits, exponent = digits // 10_000, exponent + 4
    if digits % 100 == 0:
        digits, exponent = digits // 100, exponent + 2
    if digits % 10 == 0:
        digits, exponent = digits // 10, exponent + 1
    return digits, exponent


@subkernel
def from_decimal(digits: int, exponent: int) -> float:
    """The float nearest to digits * 10**exponent, for up to 15 digits."""
    high, low = shifted(float(digits), 0.0, exponent)
    return high + low


@subkernel
def common_unit(a: tuple[int, int], b: tuple[int, int]) -> tuple[int, int]:
    """A decimal that divides the decimals `a` and `b`: the largest, unless they are far apart."""
    if a[0] == 0 or b[0] == 0:
        return b if a[0] == 0 else a
    fine, coarse = (a, b) if a[1] <= b[1] else (b, a)
    if fine[0] == 1:
        return fine
    divisor = math.gcd(fine[0], coarse[0])
    return divisor * math.gcd(fine[0] // divisor, TENS[min(coarse[1] - fine[1], 18)]), fine[1]
