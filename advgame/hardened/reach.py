"""Quick bounds on how far a table's rows can be lowered, which seldom leave room to search.

Each column offers its longest move, and the attacker takes those of the best rate first. That is
the best attack where all costs are equal, and where all are paid by the unit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from advgame.core.arrays import Floats, Indices
from advgame.hardened.column_values import CELLS_AT_ONCE, Column, Offers
from advgame.hardened.exposure import spendable

_ROUNDING = 1e-9


class _Longest(NamedTuple):
    """By row, the offer of the highest gain. None has a better rate than that for `least_cost`."""

    gain: Floats
    cost: Floats
    grain: Floats
    least_cost: Floats


def bracket(
    columns: Sequence[Column], terms: Sequence[Floats], rows: Indices, reward: Floats
) -> tuple[Floats, Floats]:
    """A gain that each of `rows` can have for less than its reward, and one that none exceeds."""
    low, high = np.zeros((2, len(rows)))
    size = max(1, CELLS_AT_ONCE // (1 + sum(c.width for c in columns)))
    for start in range(0, len(rows), size):
        block = slice(start, start + size)
        most = budget = reward[block]
        offers = [c.offers(t, rows[block], budget) for c, t in zip(columns, terms, strict=True)]
        if not (offers := [each for each in offers if each.gain.size]):
            continue
        if not any(len(c.knots) for c in columns):
            most = spendable(budget, np.concatenate([o.cost[o.gain > 0] for o in offers]))
        gain, cost, grain, least_cost = np.stack(list(map(_longest, offers)), axis=2)
        low[block] = _greedy(gain, cost, grain, budget * (1 - _ROUNDING))
        high[block] = _greedy(gain, least_cost, 0 * grain, most * (1 + _ROUNDING))
    return low, high


def _longest(offers: Offers) -> _Longest:
    helps = offers.gain > 0
    gain, cost, grain = (np.where(helps, each, 0) for each in offers)
    if len(gain) == 1:
        return _Longest(gain[0], cost[0], grain[0], cost[0])
    best = gain.argmax(axis=0), np.arange(gain.shape[1])
    at_its_rate = np.divide(cost * gain[best], gain, np.full(gain.shape, np.inf), where=helps)
    least_cost = np.minimum(at_its_rate.min(axis=0), cost[best])
    return _Longest(gain[best], cost[best], grain[best], least_cost)


def _greedy(gain: Floats, cost: Floats, grain: Floats, budget: Floats) -> Floats:
    """The gain of the columns by their rate, up to as much of the last as the budget buys."""
    order = np.argsort(np.divide(cost, gain, np.zeros_like(cost), where=gain > 0), axis=1)
    order += np.arange(0, gain.size, gain.shape[1])[:, None]
    gain, cost, grain = gain.take(order), cost.take(order), grain.take(order)
    paid = np.clip(budget[:, None] - (np.cumsum(cost, axis=1) - cost), 0, cost)
    paid -= np.fmod(paid, grain, np.zeros_like(paid), where=(grain > 0) & (paid < cost))
    share = np.divide(paid, cost, np.ones_like(paid), where=cost > 0)
    return np.asarray((gain * share).sum(axis=1))
