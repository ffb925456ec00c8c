"""The reference for every solver: enumeration in fractions, sharing no code with them."""

import itertools
import math
from fractions import Fraction

import numpy as np

from formulations import CamouflageProblem


def decimal(cost):
    return Fraction(f"{cost:.14e}")


def totals(problem, chosen):
    cost = sum(decimal(problem.cost[move]) for move in chosen)
    return cost, sum(Fraction(problem.gain[move]) for move in chosen)


def is_camouflage(problem, chosen):
    cost, gain = totals(problem, chosen)
    return (
        len({problem.feature[move] for move in chosen}) == len(chosen)
        and gain >= Fraction(problem.gap)
        and (len(chosen) == 0 or problem.budget == math.inf or cost < decimal(problem.budget))
    )


def brute_force(problem, allows=lambda chosen: True):
    """The canonical camouflage as (cost, moves), or (inf, []) if there is none."""
    if problem.gap <= 0 and allows([]):
        return 0.0, []
    features = sorted(set(problem.feature.tolist()))
    per_feature = [[-1, *np.flatnonzero(problem.feature == f).tolist()] for f in features]
    costs = [*map(decimal, problem.cost), 0]
    gains = [*map(Fraction, problem.gain), 0]
    best = None
    for picks in itertools.product(*per_feature):
        chosen = sorted(move for move in picks if move >= 0)
        merit = sum(costs[move] for move in chosen), -sum(gains[move] for move in chosen)
        if -merit[1] < problem.gap or (best and merit > best[0]):
            continue
        if is_camouflage(problem, chosen) and allows(chosen):
            candidate = merit, [(-gains[move], move) for move in picks], chosen
            best = min(best or candidate, candidate)
    return (float(best[0][0]), best[2]) if best else (math.inf, [])


COSTS = {
    "unit": lambda rng, n: np.ones(n),
    "small": lambda rng, n: rng.integers(0, 4, n),
    "tenths": lambda rng, n: 0.1 * rng.integers(1, 8, n),
    "real": lambda rng, n: rng.uniform(0.1, 3, n),
    "large": lambda rng, n: 1e5 + rng.integers(0, 6, n),
    "tiny": lambda rng, n: 1e-7 * rng.integers(1, 9, n),
    "wide": lambda rng, n: rng.choice([1e-7, 3e-7, 1, 1e9, 2e9], n),
    "wide real": lambda rng, n: 10 ** rng.uniform(-7, 9, n),
}
GAINS = {
    "small": lambda rng, cost: rng.integers(-1, 5, len(cost)),
    "tenths": lambda rng, cost: 0.1 * rng.integers(0, 6, len(cost)),
    "real": lambda rng, cost: rng.normal(1, 1, len(cost)),
    "near miss": lambda rng, cost: 0.5 + 1e-12 * rng.integers(-2, 3, len(cost)),
    "proportional": lambda rng, cost: 0.7 * cost,
    "subset sum": lambda rng, cost: cost,
    "wide": lambda rng, cost: 10 ** rng.uniform(-30, 9, len(cost)),
}


def random_problem(seed, most_moves=9):
    """A small problem whose gap and budget often sit on, or a hair from, a reachable total."""
    rng = np.random.default_rng(seed)
    n = rng.integers(0, most_moves + 1)
    feature = rng.permutation(n) if rng.random() < 0.4 else rng.integers(0, n // 2 + 1, n)
    cost = np.array(rng.choice(list(COSTS.values()))(rng, n), dtype=float)
    gain = np.array(rng.choice(list(GAINS.values()))(rng, cost), dtype=float)
    some = np.unique(feature, return_index=True)[1]
    some = some[rng.random(len(some)) < 0.6]
    gap = gain[some].sum() + rng.choice([0, 0, 1e-12, -1e-12, rng.normal(0, 0.5)])
    budget = rng.choice([math.inf, math.inf, cost[some].sum(), cost.sum() * rng.random()])
    return CamouflageProblem(7 * feature, cost, gain, gap, budget)
