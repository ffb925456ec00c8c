"""The cheapest of a list of edited rows that the model's `predict` lets through."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from tests.contract.case import Optimum


class Candidate(NamedTuple):
    position: int
    row: dict
    cost: float
    edits: int


def total(costs) -> float:
    """Costs add up as decimals: thirty times 0.1 is not under 3."""
    return round(math.fsum(costs), 12)


def passes(game, rows: list[dict]) -> np.ndarray:
    return ~game.flags(pd.DataFrame(rows)) if rows else np.zeros(0, bool)


def cheapest(game, candidates: list[Candidate]) -> Optimum:
    best = [(math.inf if flagged else 0.0, 0) for flagged in game.flagged]
    affordable = [each for each in candidates if each.cost < game.rewards[each.position]]
    for each, passed in zip(affordable, passes(game, [c.row for c in affordable]), strict=True):
        if passed:
            best[each.position] = min(best[each.position], (each.cost, each.edits))
    return Optimum(*map(np.array, zip(*best, strict=True)))
