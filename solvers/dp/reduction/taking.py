"""The compiled loop of a dive: take each move in turn if the room allows, until few are open."""

import numpy as np

from formulations.validation import Floats, Integers
from solvers.dp.reduction.core import Mask
from solvers.dp.reduction.lattice import is_off
from solvers.dp.reduction.targets import Point
from solvers.jit import inlined, summing_kernel

# The open moves are sifted again when the room or the cost left has shrunk by this factor.
_SHRINKAGE = 0.6
_SAMPLE = 32


@summing_kernel
def take_in_turn(
    cost: Floats,
    gain: Floats,
    worth: Floats,
    is_stray: Mask,
    near: tuple[int, int, int],
    is_fixed: Mask,
    spent: float,
    gained: float,
    start: Integers,
    barred: Integers,
    room: float,
    target: Point,
    open_moves: int,
) -> tuple[Mask, float, float, Integers, int]:
    """The moves taken, their totals, those still open, and the last one that was a guess."""
    is_taken, free, has_strays = is_fixed.copy(), start.copy(), len(is_stray) > 0
    at = passed = 0  # indices are unsigned where that saves a test for negative ones
    # `start` was sifted for this room. A few of its moves say well enough how dear they are.
    end, last, sift_room, sift_cost = len(free), -1, _SHRINKAGE * room, 0.0
    for index in range(min(end, _SAMPLE)):
        sift_cost = max(sift_cost, _SHRINKAGE * cost[free[index]])
    # The room to keep for a stray, after changing a move that is not one and a move that is.
    tolls, is_stale = (0.0, 0.0), has_strays
    while at < end and (end - at > open_moves or passed < len(barred)):
        if is_stale:
            lack = target[0] - spent, target[1] - gained
            tolls = _tolls(cost, gain, worth, is_stray, near, free[at:end], lack)
        if is_stale or room < sift_room or target[0] - spent < sift_cost:
            kept, dearest = at, 0.0
            for index in range(at, end):
                move = np.uint64(free[np.uint64(index)])
                spare = room - (tolls[1] if has_strays and is_stray[move] else tolls[0])
                if worth[move] > max(spare, 0):
                    is_taken[move], spent, gained = True, spent + cost[move], gained + gain[move]
                is_open = (abs(worth[move]) <= spare) & (spent + cost[move] <= target[0])
                free[np.uint64(kept)], dearest = move, max(dearest, is_open * cost[move])
                kept += is_open
            end, sift_room, sift_cost = kept, _SHRINKAGE * room, _SHRINKAGE * dearest
            if at == end or (end - at <= open_moves and passed == len(barred)):
                break
        move, at = np.uint64(free[np.uint64(at)]), at + 1
        is_stale = has_strays and is_stray[move]
        can_change = abs(worth[move]) <= room - (tolls[1] if is_stale else tolls[0])
        if passed < len(barred) and np.int64(move) == barred[passed]:
            room, passed = room - max(worth[move], 0), passed + 1
        elif spent + cost[move] <= target[0] if can_change else worth[move] > 0:
            last = int(np.int64(move)) if can_change else last
            is_taken[move], room = True, room + min(worth[move], 0)
            spent, gained = spent + cost[move], gained + gain[move]
    return is_taken, spent, gained, free[at:end], last


@inlined
def _tolls(
    cost: Floats,
    gain: Floats,
    worth: Floats,
    is_stray: Mask,
    near: tuple[int, int, int],
    free: Integers,
    lack: tuple[float, float],
) -> tuple[float, float]:
    """The least worth that a further stray takes, after a change that is none and one that is."""
    toll, (lacking_cost, lacking_gain) = np.inf, lack
    for index in range(len(free)):
        move = free[index]
        if is_stray[move]:
            toll = min(toll, abs(worth[move]))
            lacking_cost -= cost[move] * (worth[move] > 0)
            lacking_gain -= gain[move] * (worth[move] > 0)
    needs_a_stray = is_off(near[0], near[1], near[2], int(lacking_cost), int(lacking_gain))
    return (toll, 0.0) if needs_a_stray else (0.0, toll)
