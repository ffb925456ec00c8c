"""Bounds on A + bias * N over a row's options.

For a multiplier m, the LP bound g(m) on A + m * Q is that of a camouflage problem. A root is the
least of its tangents, so with m = bias / 2t, g(m) + bias * t / 2 bounds A + bias * N: for any one
t if the bias is negative, and at the best t if it is positive. g is concave, so a few values of
it bound all the rest.
"""

from typing import Any

import numpy as np

from formulations.validation import Floats
from solvers.jit import inlined, subkernel
from solvers.normalised.options import (
    GROUPS,
    OPTIONS,
    Text,
)
from solvers.normalised.relaxation import (
    BIAS,
    CAP,
    FLOOR,
    MOST_EVERY,
    PRICE,
    ROOT,
    SIZE,
    SLACK,
    TOTAL,
    Work,
    most_to_spend,
    open_all,
    relax,
)

_MULTIPLIERS = 14


@subkernel
def bound_node(text: Text, work: Work) -> tuple[int, int, int]:
    """A group and two of its options to tell apart; or -1 if no evasion is under the cap."""
    bias, power, points = work.numbers[BIAS], text.weighting.power, work.points
    t, low, high, count, split, cap = work.numbers[ROOT], 0.0, np.inf, 0, -1, work.numbers[CAP]
    is_linear = power < 2 or bias == 0
    multiplier = bias * power if is_linear else bias / (2 * t)
    least_size = _least_size(text, work) if bias > 0 and not is_linear else 0.0
    for _ in range(_MULTIPLIERS):
        total, size, split = relax(text, work, multiplier)
        value = total + multiplier * size
        slack = SLACK * (1 + abs(total))
        if total == np.inf:
            return -1, 0, 0
        if is_linear:
            if value + bias * (power == 0) > slack:
                return -1, 0, 0
            break
        root = np.sqrt(max(size, 1e-12))
        if bias < 0 and value + bias * t / 2 > slack:
            return -1, 0, 0
        if total + bias * root <= slack or work.numbers[CAP] < cap:
            work.numbers[ROOT] = max(root, 1e-3)
            break
        if bias < 0:
            low, high = (t, high) if root > t else (low, t)
            if high < low * 1.002:
                break
            t = root if low < root < high else (low + high) / 2
            multiplier = bias / (2 * t)
        else:
            at, count = count, count + 1
            while at and points[at - 1, 0] > multiplier:
                points[at, 0], points[at, 1], at = points[at - 1, 0], points[at - 1, 1], at - 1
            points[at, 0], points[at, 1] = multiplier, value
            least, multiplier = _weakest(points, count, bias, least_size)
            if least > slack:
                return -1, 0, 0
    return _choose(text, work, split)


@inlined
def _weakest(points: Floats, count: int, bias: float, least_size: float) -> tuple[float, float]:
    """The least that g(m) + bias² / 4m can be, given these `points` of g, and its m."""
    if points[0, 0] > 0:
        return -np.inf, 0.0
    least, where = np.inf, 0.0
    for k in range(count):
        start, end, slope = points[k, 0], np.inf, least_size
        if k + 1 < count:
            end = points[k + 1, 0]
            slope = (points[k + 1, 1] - points[k, 1]) / max(end - start, 1e-300)
        best = min(max(bias / (2 * np.sqrt(max(slope, 1e-200))), start), end)
        value = points[k, 1] + slope * (best - start) + bias * bias / (4 * best)
        if value < least:
            least, where = value, best if k + 1 < count else min(best, 2 * start)
    return least, where


@inlined
def _choose(text: Text, work: Work, split: int) -> tuple[int, int, int]:
    """The LP's fractional group, or else one that it wavered on, moved, or could move."""
    if split >= 0:
        return split, work.groups[split].at, work.groups[split].next
    chosen, first, second, merit = -1, 0, 0, 0
    for g in range(text.tally[GROUPS]):
        group = work.groups[g]
        if merit < 3 and group.before != group.at and group.low <= group.before < group.high:
            chosen, first, second, merit = g, group.before, group.at, 3
        elif merit < 2 and group.at != group.base:
            chosen, first, second, merit = g, group.base, group.at, 2
        elif merit < 1 and group.high - group.low > 1:
            chosen, first, second, merit = g, group.low, group.high - 1, 1
    return chosen, first, second


@subkernel
def thin(text: Text, work: Work) -> None:
    """Drop each option whose reduced cost shows that no evasion under the cap can hold it."""
    numbers, options, duals, points = work.numbers, text.options, work.duals, work.points
    bias, power = numbers[BIAS], text.weighting.power
    is_linear = power < 2 or bias == 0
    shares = (1.0, 0.9, 1.1, 0.0, 0.0, 0.0) if bias < 0 else (0.0, 0.6, 0.85, 1.0, 1.2, 2.0)
    count = 1 if is_linear else 3 if bias < 0 else 6
    # A line of `duals` is a multiplier, the prices of cost and of the cap, and the bound.
    for i in range(count):
        multiplier = bias * power if is_linear else shares[i] * bias / (2 * numbers[ROOT])
        numbers[PRICE] = numbers[FLOOR] = 0.0
        relax(text, work, multiplier)
        dual = duals[i]
        dual[0], dual[1], dual[2] = multiplier, numbers[PRICE], numbers[FLOOR]
        dual[3] = numbers[TOTAL] + multiplier * numbers[SIZE] - dual[1] * most_to_spend(numbers)
        dual[3] -= dual[2] * numbers[MOST_EVERY]
        for g in range(text.tally[GROUPS]):
            dual[3] += _least_value(text, g, dual)
    least_size, kept, groups = _least_size(text, work), 0, 0
    for g in range(text.tally[GROUPS]):
        for i in range(count):
            duals[i, 4] = duals[i, 3] - _least_value(text, g, duals[i])
        first = kept
        for k in range(text.starts[g], text.starts[g + 1]):
            bound = -np.inf
            for i in range(count):
                points[i, 0], points[i, 1] = duals[i, 0], duals[i, 4] + _value(options[k], duals[i])
                rest = bias * (power == 0) if is_linear else bias * bias / (4 * duals[i, 0])
                bound = max(bound, points[i, 1] + rest)
            if bias > 0 and not is_linear:
                bound = _weakest(points, count, bias, least_size)[0]
            if kept == first or not bound > 1e3 * SLACK * (1 + abs(numbers[TOTAL])):
                options[kept], kept = options[k], kept + 1
        if kept > first + 1:
            text.starts[groups], groups = first, groups + 1
        else:
            kept = first
    text.starts[groups], text.tally[GROUPS], text.tally[OPTIONS] = kept, groups, kept
    open_all(text, work)


@inlined
def _value(option: Any, dual: Floats) -> float:
    paid = dual[1] * option.cost + dual[2] * option.is_every
    return float(option.total + dual[0] * option.size + paid)


@inlined
def _least_value(text: Text, g: int, dual: Floats) -> float:
    least = np.inf
    for k in range(text.starts[g], text.starts[g + 1]):
        least = min(least, _value(text.options[k], dual))
    return least


@subkernel
def _least_size(text: Text, work: Work) -> float:
    size = work.numbers[SIZE]
    for g in range(text.tally[GROUPS]):
        least = np.inf
        for option in range(work.groups[g].low, work.groups[g].high):
            least = min(least, text.options[option].size)
        size += least
    return max(float(size), 0.0)
