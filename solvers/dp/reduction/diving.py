"""Where camouflages that meet the bound abound, go straight to the canonical one.

Moves are taken in the order of their features whenever the bound allows, until few are left open.
If the dynamic program can meet the bound with those, nothing is better and nothing comes earlier.
If it cannot, the last move taken is barred, and the dive goes on from there.
"""

import numpy as np

from formulations.validation import Floats, Integers
from solvers.dp.reduction.core import Attempt, Core, Mask, Pick, TooHard, core_within
from solvers.dp.reduction.prices import Prices, Row
from solvers.jit import summing_kernel

_DIVES_PER_WIDTH = 3
_WIDTHS = (1, 4, 16)
# The open moves are sifted again when the room or the cost left has shrunk by this factor.
_SHRINKAGE = 0.75


def solve_by_diving(
    row: Row, prices: Prices, targets: list[tuple[int, int]], attempt: Attempt, open_moves: int
) -> Pick | None:
    """The canonical camouflage, if it has the totals of one of the lattice's best points."""
    for cost, gain in targets:
        room = prices.room(cost, gain - row.gap)
        start = core_within(row, prices, room)
        if len(start.free) <= open_moves // 8:  # so few will hardly add up to the target
            break
        if pick := _meet(row, prices, start, room, (cost, gain), attempt, open_moves):
            return pick
    return None


def _meet(
    row: Row,
    prices: Prices,
    start: Core,
    room: float,
    target: tuple[int, int],
    attempt: Attempt,
    open_moves: int,
) -> Pick | None:
    """The first camouflage with the `target`'s totals, or None if there is none."""
    for width in _WIDTHS:
        barred: list[int] = []
        for _ in range(_DIVES_PER_WIDTH):
            is_taken, spent, gained, free, last = _dive(
                *(row.cost, row.gain, prices.worth, *start.fixed, start.free),
                *(np.array(barred, np.int64), room, target[0], width * open_moves),
            )
            core = Core(Pick(is_taken, spent, gained), free)
            # Just above the cost that is left, also when read to 15 digits.
            left = (target[0] - spent) * (1 + 2e-14) + 1e-9
            chosen = (
                attempt(core.problem(row, target[1], left), is_patient=True) if left > 0 else None
            )
            if chosen is not None and (pick := core.completed(row, chosen))[1:] == target:
                return pick
            if last < 0:
                return None
            # A later move was barred only because this one was taken.
            barred = [*(move for move in barred if move < last), last]
    raise TooHard


@summing_kernel
def _dive(
    cost: Floats,
    gain: Floats,
    worth: Floats,
    is_fixed: Mask,
    spent: float,
    gained: float,
    free: Integers,
    barred: Integers,
    room: float,
    target: int,
    open_moves: int,
) -> tuple[Mask, float, float, Integers, int]:
    """The moves taken, their totals, those still open, and the last one that was a guess."""
    is_taken, free = is_fixed.copy(), free.copy()
    at = passed = 0
    end, last, sift_room, sift_cost = len(free), -1, np.inf, np.inf
    while at < end and (end - at > open_moves or passed < len(barred)):
        move, at = free[at], at + 1
        if passed < len(barred) and move == barred[passed]:
            room, passed = room - max(worth[move], 0), passed + 1
        elif worth[move] > room or (-worth[move] <= room and spent + cost[move] <= target):
            last = last if worth[move] > room else move
            is_taken[move], room = True, room + min(worth[move], 0)
            spent, gained = spent + cost[move], gained + gain[move]
        if room < sift_room or target - spent < sift_cost:
            kept, dearest = at, 0.0
            for index in range(at, end):
                move = free[index]
                is_taken[move] = is_needed = worth[move] > room
                spent, gained = spent + is_needed * cost[move], gained + is_needed * gain[move]
                is_open = (abs(worth[move]) <= room) & (spent + cost[move] <= target)
                free[kept], dearest = move, max(dearest, is_open * cost[move])
                kept += is_open
            end, sift_room, sift_cost = kept, _SHRINKAGE * room, _SHRINKAGE * dearest
    return is_taken, spent, gained, free[at:end], last
