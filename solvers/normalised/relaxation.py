"""The LP over a row's options, in which each group moves along its convex hull."""

from typing import NamedTuple

import numpy as np

from formulations.validation import Floats, Integers
from solvers.jit import inlined, subkernel
from solvers.normalised.options import (
    GROUPS,
    OPTIONS,
    Records,
    Text,
)

# A group may take its options from `low` up to `high`. The LP has it `at` one, on the way to
# `next`, and had it at `before` for the last multiplier. It `is_every` if all those options are.
GROUP = np.dtype(
    [(name, np.int32) for name in ("low", "high", "base", "at", "next", "before", "is_every")]
)
_STRICTLY, SLACK = 1 - 1e-12, 1e-11
# What `Work.numbers` holds.
TOTAL, SIZE, BIAS, CAP, UNIT, MOST_EVERY, DONE, ROOT, PRICE, FLOOR, EVERY_COST, FOUND = range(12)


class Work(NamedTuple):
    groups: Records
    found: Records
    slope: Floats
    numbers: Floats
    points: Floats
    duals: Floats
    branches: Integers


@inlined
def most_to_spend(numbers: Floats) -> float:
    """The most that can be spent, strictly under the cap."""
    cap, unit = numbers[CAP], numbers[UNIT]
    most = (np.ceil(cap / unit - 1e-6) - 1 + 1e-9) * unit if unit else cap * _STRICTLY
    return min(most, 1e300)


@subkernel
def open_all(text: Text, work: Work) -> None:
    for g in range(text.tally[GROUPS]):
        confine(text, work, g, text.starts[g], text.starts[g + 1])


@inlined
def confine(text: Text, work: Work, g: int, low: int, high: int) -> None:
    group = work.groups[g]
    group.low, group.high, group.base, group.is_every = low, high, low, 1
    for option in range(low, high):
        group.is_every &= text.options[option].is_every
        if text.options[option].cost < text.options[group.base].cost:
            group.base = option
    group.at = group.base


@subkernel
def relax(text: Text, work: Work, multiplier: float) -> tuple[float, float, int]:
    """The A and Q that minimise A + multiplier * Q in the LP, and its fractional group.

    Any evasion that the greedy order passes on its way lowers the cap.
    """
    options, groups, numbers, count = text.options, work.groups, work.numbers, text.tally[GROUPS]
    total, size, spent, every = numbers[TOTAL], numbers[SIZE], 0.0, 0
    # A group that starts at an edit of every occurrence may yet leave it for another kind.
    every_left = int(numbers[MOST_EVERY])
    for g in range(count):
        every_left -= groups[g].is_every
        base = options[groups[g].base]
        groups[g].before, groups[g].at = groups[g].at, groups[g].base
        total, size, spent, every = (
            total + base.total,
            size + base.size,
            spent + base.cost,
            every + base.is_every,
        )
    if spent > most_to_spend(numbers) or every_left < 0:
        return np.inf, 0.0, -1
    if every <= numbers[MOST_EVERY] and _passes(text, numbers, total, size):
        _keep(text, work, count, spent, -1, 0)
        return np.inf, 0.0, -1
    reach = most_to_spend(numbers) - spent
    floor = _floor_for_every(text, work, multiplier, every_left)
    for g in range(count):
        _steepest(text, work, g, multiplier, floor, reach)
    numbers[FLOOR] = floor if 0 < floor < np.inf else 0.0
    numbers[DONE] += text.tally[OPTIONS]
    while True:
        g, slope = -1, 0.0
        for other in range(count):
            if work.slope[other] > slope:
                g, slope = other, work.slope[other]
        if g < 0:
            return total, size, -1
        numbers[DONE] += count // 4
        now, then = options[groups[g].at], options[groups[g].next]
        for k in range(groups[g].low, groups[g].high):
            option, paid = options[k], spent + options[k].cost - now.cost
            if (
                paid <= most_to_spend(numbers)
                and every + option.is_every - now.is_every <= numbers[MOST_EVERY]
            ) and _passes(
                text, numbers, total + option.total - now.total, size + option.size - now.size
            ):
                _keep(text, work, count, paid, g, k)
        step, room = then.cost - now.cost, max(most_to_spend(numbers) - spent, 0.0)
        share = room / step if step > room else 1.0
        total, size = (
            total + share * (then.total - now.total),
            size + share * (then.size - now.size),
        )
        if share < 1:
            numbers[PRICE] = slope
            numbers[FLOOR] = max(numbers[FLOOR] - slope * numbers[EVERY_COST], 0.0)
            return total, size, g if share > 1e-6 else -1
        spent, every, groups[g].at = (
            spent + step,
            every + then.is_every - now.is_every,
            groups[g].next,
        )
        _steepest(text, work, g, multiplier, floor, reach)


@inlined
def _steepest(
    text: Text, work: Work, g: int, multiplier: float, floor: float, reach: float
) -> None:
    """The group's next corner. An edit of every occurrence must gain `floor` to be one."""
    group, best = work.groups[g], 0.0
    now, is_free = text.options[group.at], not text.options[group.base].is_every
    for k in range(group.low, group.high):
        option = text.options[k]
        gain, price = (
            now.total - option.total + multiplier * (now.size - option.size),
            max(option.cost - now.cost, 1e-200),
        )
        if (
            gain > best * price
            and option.cost - text.options[group.base].cost <= reach
            and not (
                option.is_every and is_free and -option.total - multiplier * option.size < floor
            )
        ):
            best, group.next = gain / price, k
    work.slope[g] = best


@subkernel
def _floor_for_every(text: Text, work: Work, multiplier: float, left: int) -> float:
    """With so many edits of every occurrence `left`, none is needed that gains less than this.

    It could give way to a better one in a group that has nothing else to offer.
    """
    if left <= 0:
        return np.inf
    gains, count, price, least = work.slope, 0, 0.0, np.inf
    for g in range(text.tally[GROUPS]):
        group, gain, is_alone = work.groups[g], 0.0, True
        for k in range(group.low, group.high if text.options[text.starts[g] + 1].is_every else 0):
            option = text.options[k]
            worth = -option.total - multiplier * option.size
            if option.is_every and not option.times:
                gain, price, least = worth, max(price, option.cost), min(least, option.cost)
            else:
                is_alone &= worth <= (gain if option.is_every else 0.0)
        if gain > 0 and is_alone and group.base == text.starts[g]:
            at, count = count, count + 1
            while at and gains[at - 1] < gain:
                gains[at], at = gains[at - 1], at - 1
            gains[at] = gain
    work.numbers[EVERY_COST] = price
    return gains[left - 1] if count >= left and price == least else -np.inf


@inlined
def _passes(text: Text, numbers: Floats, total: float, size: float) -> bool:
    power = text.weighting.power
    if power and size <= 1e-9 * numbers[SIZE]:  # an empty text scores 0
        return bool(numbers[BIAS] <= 0 and total <= 1e-9) or total < -1e-9
    return bool(
        total + numbers[BIAS] * (np.sqrt(size) if power == 2 else size if power else 1.0) <= 0
    )


@inlined
def _keep(text: Text, work: Work, count: int, cost: float, changed: int, option: int) -> None:
    found = 0
    for g in range(count):
        work.found[found] = text.options[option if g == changed else work.groups[g].at]
        found += work.found[found].cost > 0
    work.numbers[CAP], work.numbers[FOUND] = cost, found
