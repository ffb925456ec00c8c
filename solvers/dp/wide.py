"""Exact (cost, gain) pairs of any width, each one row of an int64 table.

Costs are written in base 10**18 and gains in base 2**60. The columns COST and GAIN hold the
leading limbs, scaled to be nearly full, so bounds read them as close approximations. Further
limbs, of which most problems need one or none, follow from column TAIL: the cost's, then the
gain's. A `LimbEnds` gives the columns where those two end.
"""

import numpy as np

from formulations.validation import Integers
from solvers.dp.decimals import TENS, float_bits, shifted
from solvers.jit import subkernel

type LimbEnds = tuple[int, int]

COST, GAIN, LINK, TAIL = range(4)
COST_LIMB_DIGITS = 18
GAIN_LIMB_BITS = 60
_TWOS = 2 ** np.arange(GAIN_LIMB_BITS + 1, dtype=np.int64)
_COST_BASE, _GAIN_BASE = TENS[-1], _TWOS[-1]


@subkernel
def to_binary(gain: float) -> tuple[int, int]:
    """A positive `gain` as odd digits * 2**exponent."""
    bits = float_bits(gain)
    biased = bits >> 52
    digits = bits - ((max(biased, 1) - 1) << 52)
    zeros = (float_bits(float(digits & -digits)) >> 52) - 1023
    return digits >> zeros, max(biased, 1) - 1075 + zeros


@subkernel
def clear(table: Integers, row: int, ends: LimbEnds) -> None:
    table[row, COST] = table[row, GAIN] = 0
    for column in range(TAIL, ends[1]):
        table[row, column] = 0


@subkernel
def copy(table: Integers, out: int, row: int, ends: LimbEnds) -> None:
    table[out, COST] = table[row, COST]
    table[out, GAIN] = table[row, GAIN]
    for column in range(TAIL, ends[1]):
        table[out, column] = table[row, column]


@subkernel
def _place(
    limbs: Integers, columns: tuple[int, int, int], digits: int, shift: int, powers: Integers
) -> None:
    """Write digits * radix**shift leading limbs into cleared columns, rounding up past the last."""
    leading, start, stop = columns
    if shift >= 0:
        limbs[leading] = digits * powers[shift]
        return
    width = len(powers) - 1
    excess = -shift - (stop - start) * width
    if excess > 0:
        digits = -(-digits // powers[min(excess, width)])
        shift += excess
    upper, lower = leading, start
    while shift < -width:
        upper, lower, shift = lower, lower + 1, shift + width
    limbs[upper] = digits // powers[-shift]
    if shift < 0:
        limbs[lower] = (digits - limbs[upper] * powers[-shift]) * powers[width + shift]


@subkernel
def place_cost(table: Integers, row: int, digits: int, shift: int, ends: LimbEnds) -> None:
    _place(table[row], (COST, TAIL, ends[0]), digits, shift, TENS)


@subkernel
def place_gain(table: Integers, row: int, digits: int, shift: int, ends: LimbEnds) -> None:
    _place(table[row], (GAIN, ends[0], ends[1]), digits, shift, _TWOS)


@subkernel
def add(table: Integers, out: int, a: int, b: int, ends: LimbEnds) -> None:
    """Row `out` becomes a + b."""
    carry = 0
    for column in range(ends[0] - 1, TAIL - 1, -1):
        limb = table[a, column] + table[b, column] + carry
        carry = int(limb >= _COST_BASE)
        table[out, column] = limb - carry * _COST_BASE
    table[out, COST] = table[a, COST] + table[b, COST] + carry
    carry = 0
    for column in range(ends[1] - 1, ends[0] - 1, -1):
        limb = table[a, column] + table[b, column] + carry
        carry = limb >> GAIN_LIMB_BITS
        table[out, column] = limb & (_GAIN_BASE - 1)
    table[out, GAIN] = table[a, GAIN] + table[b, GAIN] + carry


@subkernel
def subtract(table: Integers, out: int, a: int, b: int, ends: LimbEnds) -> None:
    """Row `out` becomes a - b. Only leading limbs are ever negative."""
    borrow = 0
    for column in range(ends[0] - 1, TAIL - 1, -1):
        limb = table[a, column] - table[b, column] - borrow
        borrow = int(limb < 0)
        table[out, column] = limb + borrow * _COST_BASE
    table[out, COST] = table[a, COST] - table[b, COST] - borrow
    borrow = 0
    for column in range(ends[1] - 1, ends[0] - 1, -1):
        limb = table[a, column] - table[b, column] - borrow
        borrow = int(limb < 0)
        table[out, column] = limb & (_GAIN_BASE - 1)
    table[out, GAIN] = table[a, GAIN] - table[b, GAIN] - borrow


@subkernel
def _compare(table: Integers, a: int, b: int, leading: int, start: int, stop: int) -> int:
    difference = table[a, leading] - table[b, leading]
    while difference == 0 and start < stop:
        difference = table[a, start] - table[b, start]
        start += 1
    return int(difference)


@subkernel
def compare_cost(table: Integers, a: int, b: int, ends: LimbEnds) -> int:
    """A number with the sign of a's cost less b's."""
    return _compare(table, a, b, COST, TAIL, ends[0])


@subkernel
def compare_gain(table: Integers, a: int, b: int, ends: LimbEnds) -> int:
    """A number with the sign of a's gain less b's."""
    return _compare(table, a, b, GAIN, ends[0], ends[1])


@subkernel
def compare_merit(table: Integers, a: int, b: int, ends: LimbEnds) -> int:
    """Negative if a comes before b by lowest cost, then highest gain; zero if they are equal."""
    order = compare_cost(table, a, b, ends)
    return order if order != 0 else compare_gain(table, b, a, ends)


@subkernel
def cost_as_float(table: Integers, row: int, exponent: int, ends: LimbEnds) -> float:
    """The float nearest to the row's cost, whose leading limb counts in 10**exponent."""
    high = float(table[row, COST])
    low = float(table[row, COST] - int(high))
    for column in range(TAIL, ends[0]):
        if high > 1e34:
            break
        high, low = shifted(high, low, COST_LIMB_DIGITS)
        exponent -= COST_LIMB_DIGITS
        limb = float(table[row, column])
        total = high + limb
        low += (limb - (total - high)) + (table[row, column] - int(limb))
        high = total
    high, low = shifted(high, low, exponent)
    return high + low
