"""Seeded batches, large enough to need windows, runs of copies and every way of breaking ties."""

import math

import numpy as np
from scipy import sparse

from formulations import CamouflageBatch, Moves

COSTS = [
    lambda rng, n: np.ones(n),
    lambda rng, n: 0.1 * rng.integers(2, 9, n),
    lambda rng, n: rng.integers(0, 40, n) * 1.0,
    lambda rng, n: rng.integers(1, 200, n) * 1.0,
    lambda rng, n: rng.choice(rng.uniform(1, 3, 4), n),
    lambda rng, n: rng.choice([1e-7, 2e-7, 1e9, 3e9], n),
]
GAINS = [
    lambda rng, cost: rng.normal(1, 1, len(cost)),
    lambda rng, cost: rng.choice(rng.uniform(0, 2, 5), len(cost)),
    lambda rng, cost: rng.integers(1, 30, len(cost)) * 1.0,
    lambda rng, cost: cost,
    lambda rng, cost: cost + 5,
    lambda rng, cost: np.maximum(cost - 5, 1),
    lambda rng, cost: np.maximum(cost + rng.integers(-3, 4, len(cost)), 0),
    lambda rng, cost: 0.37 * cost * rng.choice([1, 1, 0.9, 0.5], len(cost)),
]


def random_batch(seed, features=80, rows=3):
    rng = np.random.default_rng(seed)
    costs, gains, shape = rng.choice(COSTS), rng.choice(GAINS), rng.integers(4)
    cost = costs(rng, 3 * features)
    gain = gains(rng, cost)

    def draw(labels):
        feature = np.repeat(labels, 1 if shape < 2 else 3)
        if shape == 2:  # the same move once, twice or three times
            picks, times = rng.choice(len(cost), len(labels)), [1, 2, 3]
            return (
                feature,
                np.outer(cost[picks], times).ravel(),
                np.outer(gain[picks], times).ravel(),
            )
        picks = rng.choice(len(cost), len(feature))
        return rng.permutation(feature), cost[picks], gain[picks]

    is_blocked = rng.random((rows, features)) < rng.choice([0, 0.3, 1])
    own = [draw(np.flatnonzero(row & (rng.random(features) < 0.7))) for row in is_blocked]
    some = rng.random((rows, len(cost))) < rng.choice([0.01, 0.05, 0.15], (rows, 1))
    return CamouflageBatch(
        gap=some @ gain + rng.choice([0, 0.3], rows),
        budget=np.where(rng.random(rows) < 0.7, math.inf, 0.6 * some @ cost),
        shared=Moves(*draw(np.arange(features))),
        blocked=sparse.csr_array(is_blocked),
        own=Moves(*map(np.concatenate, zip(*own, strict=True))),
        offsets=np.cumsum([0, *(len(moves[0]) for moves in own)]),
    )
