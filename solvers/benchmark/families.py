"""Seeded problems in Pisinger's classes. A knapsack's left-out items are a camouflage's moves."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from formulations import CamouflageProblem
from formulations.validation import Floats

LARGEST_GAIN = 1000
MOVES_PER_FEATURE = 10
_SPREAD = LARGEST_GAIN // 10

# Each family prices the moves, given their gains.
_COSTS: dict[str, Callable[[np.random.Generator, Floats], ArrayLike]] = {
    "uncorrelated": lambda rng, gain: rng.integers(1, LARGEST_GAIN + 1, len(gain)),
    "weakly correlated": lambda rng, gain: np.maximum(
        gain + rng.integers(-_SPREAD, _SPREAD + 1, len(gain)), 1
    ),
    "strongly correlated": lambda rng, gain: gain + _SPREAD,
    "subset-sum": lambda rng, gain: gain,
    "multiple-choice": lambda rng, gain: rng.integers(1, LARGEST_GAIN + 1, len(gain)),
    "real-valued": lambda rng, gain: rng.uniform(1, LARGEST_GAIN, len(gain)),
}
FAMILIES = tuple(_COSTS)


def generate(family: str, moves: int, share: float, seed: int) -> CamouflageProblem:
    """A problem of this many moves, whose gap is `share` of the most that they can gain."""
    rng = np.random.default_rng([seed, moves, FAMILIES.index(family)])
    is_real = family == "real-valued"
    gain = rng.uniform(1, LARGEST_GAIN + 1, moves)
    gain = gain if is_real else np.floor(gain)
    per_feature = MOVES_PER_FEATURE if family == "multiple-choice" else 1
    gap = share * np.maximum.reduceat(gain, np.arange(0, moves, per_feature)).sum()
    feature = np.arange(moves) // per_feature
    cost = _COSTS[family](rng, gain)
    return CamouflageProblem(feature, cost, gain, gap if is_real else np.ceil(gap))
