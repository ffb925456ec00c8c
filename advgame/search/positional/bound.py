"""A lower bound on the cost: the cheapest edits if each gained the most that it can."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from advgame.core.arrays import Flags, Floats, Indices
from advgame.search.lots import LOT_SIZES, MAX_COPIES
from formulations import CamouflageBatch, Moves
from solvers import solve_batch
from solvers.dominance import frontier


class Offers(NamedTuple):
    """Edits with their highest gains. One edit is made for each `place`, unless it `repeats`."""

    place: Indices
    cost: Floats
    gain: Floats
    repeats: Flags


def relax(offers: Offers, gap: float, budget: float) -> tuple[float, Sequence[int]]:
    """A cost below which nothing gains `gap`, and the offers that make it up, if any do."""
    place, cost, gain, repeats = offers
    gain = np.minimum(gain, 2 * gap)  # it may be infinite
    helps = (gain > 0) & (cost < budget)
    once, many = np.flatnonzero(helps & ~repeats), np.flatnonzero(helps & repeats)
    many = many[frontier(np.zeros(len(many)), cost[many], gain[many])]
    offer = np.append(once, np.repeat(many, len(LOT_SIZES)))
    times = np.append(np.ones_like(once), np.tile(LOT_SIZES, len(many)))
    lots = place.max(initial=0) + 1 + np.arange(len(offer) - len(once))
    moves = Moves(np.append(place[once], lots), cost[offer] * times, gain[offer] * times)
    solution = solve_batch(CamouflageBatch([gap], budget, own=moves, offsets=[0, len(offer)]), "dp")
    horizon = cost[many].min(initial=np.inf) * MAX_COPIES
    chosen = np.repeat(offer[solution.chosen], times[solution.chosen])
    return min(float(solution.lower_bound[0]), horizon), chosen.tolist()
