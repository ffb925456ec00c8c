"""The inner loops of `Exposure.gain`: each group's best surplus at each price, softened."""

import math

from advgame.core.arrays import Floats, Indices
from solvers.jit import inlined, kernel

# A move this many temperatures behind the best has no share, and most are.
_FAR = 25.0


@kernel
def soften(
    gain: Floats, cost: Floats, spans: Indices, prices: Floats, level: Floats, share: Floats
) -> None:
    """Fill in `level[g, p]`, the log-sum-exp of 0 and each `gain - prices[p] * cost` of group g.

    Its moves run from `spans[g, 0]` to `spans[g, 1]`, and `share[m, p]` is the slope in each.
    Prices rise, and both results start at zero.
    """
    for g in range(len(spans)):
        first, last = spans[g, 0], spans[g, 1]
        for p in range(len(prices)):
            peak = -_FAR
            for m in range(first, last):
                surplus = gain[m] - prices[p] * cost[m]
                peak = surplus if surplus > peak else peak
            if peak == -_FAR:
                break
            peak = peak if peak > 0 else 0.0
            total = _odds(-peak)
            for m in range(first, last):
                share[m, p] = _odds(gain[m] - prices[p] * cost[m] - peak)
                total += share[m, p]
            level[g, p] = peak
            if total != 1:
                level[g, p] += math.log(total)
                for m in range(first, last):
                    share[m, p] /= total


@kernel
def add_uses(pull: Floats, spans: Indices, share: Floats, uses: Floats) -> None:
    """Take a gradient in `soften`'s levels to one in its gains, which is added to `uses`."""
    for g in range(len(spans)):
        for m in range(spans[g, 0], spans[g, 1]):
            total = 0.0
            for p in range(pull.shape[1]):
                total += pull[g, p] * share[m, p]
            uses[m] += total


@inlined
def _odds(lead: float) -> float:
    return 1.0 if lead == 0 else math.exp(lead) if lead > -_FAR else 0.0
