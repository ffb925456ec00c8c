"""Split a row by its number of moves, which the LP lets be a fraction.

With that number given, a move has a price too (Martello and Toth, 1997). Where the moves near the
break are of one size, those prices fix far more moves than the LP's do.
"""

import math

import numpy as np

from formulations import CamouflageProblem
from formulations.validation import Floats
from solvers.dp.reduction.core import (
    Attempt,
    Core,
    Pick,
    TooHard,
    core_within,
    room_for,
    room_to_rival,
)
from solvers.dp.reduction.prices import EXACT_TOTALS, Prices, Row, prices_at
from solvers.jit import summing_kernel

_MOST_COUNTS = 3
_MOST_PRICINGS = 40
_CORE_SIZES = (1, 3, 8)


def solve_by_counting(row: Row, lp: Prices, attempt: Attempt, open_moves: int) -> Pick | None:
    """The canonical camouflage, if it has about as many moves as the LP's solution."""
    in_base, is_level = lp.worth > 0, np.abs(lp.worth) <= room_for(lp, 1)
    in_part = (row.gap - row.gain @ in_base) / row.gain[is_level].mean()
    in_lp = int(np.count_nonzero(in_base)) + math.ceil(in_part)
    best = None
    for first, onward in ((in_lp, 1), (in_lp - 1, -1)):
        for moves in range(first, first + onward * _MOST_COUNTS, onward):
            prices = _best_prices(row, moves, lp.per_gain) if 0 < moves <= len(row.cost) else None
            if prices is None:
                if onward < 0 or moves > len(row.cost):
                    break
                continue
            best = _improve(row, lp, prices, moves, best, attempt, open_moves)
            # Each further move in this direction raises the bound by its price.
            if max(room_to_rival(row, prices, best), 0) < onward * prices.per_move:
                break
        else:
            return None
    return best


def _improve(
    row: Row,
    lp: Prices,
    prices: Prices,
    moves: int,
    best: Pick | None,
    attempt: Attempt,
    open_moves: int,
) -> Pick:
    """The better of `best` and the canonical camouflage of this many moves."""
    needed = room_to_rival(row, prices, best) if best else math.inf
    if best and needed < 0:
        return best
    most = _CORE_SIZES[-1] * open_moves
    for size in _CORE_SIZES:
        room = min(room_for(prices, size * open_moves), needed)
        core = core_within(row, prices, room)
        if len(core.free) > most:
            break
        # A wider core pays only if it can end the doubt, and the LP's prices leave far more.
        if (
            best
            and size > 1
            and _in_doubt(row, prices, best) > min(most, _in_doubt(row, lp, best) / 2)
        ):
            break
        pick = _solve_core(row, core, prices, moves, attempt)
        best = pick if pick and pick.precedes(best) else best
        if best and room >= (needed := room_to_rival(row, prices, best)):
            return best
    raise TooHard


def _in_doubt(row: Row, prices: Prices, best: Pick) -> int:
    """How many moves a rival of `best` could change."""
    return int(np.count_nonzero(np.abs(prices.worth) <= room_to_rival(row, prices, best)))


def _solve_core(row: Row, core: Core, prices: Prices, moves: int, attempt: Attempt) -> Pick | None:
    """The core's canonical camouflage of this many moves in all, if it has one.

    A bonus on every gain rules out fewer moves. A fee on every cost makes the core's LP prices
    the row's. Neither changes the order among camouflages that have the right number.
    """
    cost, gain = row.cost[core.free], row.gain[core.free]
    wanted = moves - np.count_nonzero(core.fixed.is_taken)
    gap, bonus = row.gap - core.fixed.gain, gain.sum()
    if not 0 <= wanted <= len(gain) or np.sort(gain)[len(gain) - wanted :].sum() < gap:
        return None
    fee = max(round(prices.per_gain * bonus - prices.per_move), 0)
    if (fee + bonus + cost.max(initial=0)) * (len(cost) + 1) >= EXACT_TOTALS:
        raise TooHard
    counted = CamouflageProblem.unchecked(core.free, cost + fee, gain + bonus, gap + bonus * wanted)
    chosen = attempt(counted, is_patient=False)
    if chosen is None or len(chosen) != wanted:
        raise TooHard
    return core.completed(row, chosen)


def _best_prices(row: Row, moves: int, per_gain: float) -> Prices | None:
    """The LP's prices given this many moves, by cutting planes; None if so few cannot do."""

    def cheapest(net_cost: Floats) -> tuple[float, float, float]:
        last = float(np.partition(net_cost, moves - 1)[moves - 1])
        return *_totals(net_cost, last, moves, row.cost, row.gain), last

    near = cheapest(row.cost - per_gain * row.gain)
    if near[1] < row.gap:
        cost, gain, last = cheapest(-row.gain)
        short, enough = near, (cost, float(round(gain)), last)  # a proof rests on this one
        if enough[1] < row.gap:
            return None
    else:
        short, enough = cheapest(row.cost), near
        if short[1] >= row.gap:
            return prices_at(row, 0.0, short[2], moves)
    for _ in range(_MOST_PRICINGS):
        per_gain = max((enough[0] - short[0]) / (enough[1] - short[1]), 0.0)
        near = cheapest(row.cost - per_gain * row.gain)
        if not short[1] < near[1] < enough[1]:
            break
        short, enough = (near, enough) if near[1] < row.gap else (short, near)
    return prices_at(row, per_gain, near[2], moves)


@summing_kernel
def _totals(
    key: Floats, last: float, moves: int, cost: Floats, gain: Floats
) -> tuple[float, float]:
    """The cost and gain of the moves with the least keys. Those at `last` enter in equal parts."""
    below = spent = gained = level = level_cost = level_gain = 0.0
    for move in range(len(key)):
        is_below, is_level = key[move] < last, key[move] == last
        below, level = below + is_below, level + is_level
        spent, level_cost = spent + is_below * cost[move], level_cost + is_level * cost[move]
        gained, level_gain = gained + is_below * gain[move], level_gain + is_level * gain[move]
    return (
        spent + level_cost * (moves - below) / level,
        gained + level_gain * (moves - below) / level,
    )
