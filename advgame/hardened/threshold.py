"""Placing a decision threshold against an attacker who will aim at it."""

import numpy as np
from scipy.special import expit

from advgame.core.arrays import Flags, Floats, Indices
from advgame.core.utilities import Utilities
from advgame.hardened.problem import Oracle

# A threshold is this far above a score that it must spare, so that rounding cannot flag it.
TIE = 1e-6
_HALVINGS = 8
# In units of the distance between the classes' median scores.
_BANDWIDTH, _RANGE = 0.02, 6
_STEPS_PER_BANDWIDTH = 4


def largest_gain(oracle: Oracle, rows: Indices, reward: Floats, ceiling: Floats) -> Floats:
    """How far each of `rows` can be lowered for less than its reward, up to its `ceiling`.

    The oracle answers whether a gap can be closed, so this bisects. The answer is never too low,
    and too high by under 0.4% of the ceiling. `reward` and `ceiling` have an entry per row.
    """
    low, high = np.zeros(len(rows)), np.maximum(ceiling, 0)
    live = np.flatnonzero((high > 0) & (reward > 0))
    high[reward <= 0] = 0
    for _ in range(_HALVINGS if len(live) else 0):
        middle = (low[live] + high[live]) / 2
        closed = np.isfinite(oracle(rows[live], middle, reward[live]).cost)
        low[live[closed]], high[live[~closed]] = middle[closed], middle[~closed]
    return high


def best_threshold(
    scores: Floats, gain: Floats, malicious: Flags, utilities: Utilities
) -> tuple[float, float]:
    """The threshold of the highest utility on `scores - gain`, and that utility.

    Few innocent rows lie near a good threshold, so each score is blurred: otherwise the choice
    would cling to the highest of them.
    """
    centre = np.median(scores[~malicious])
    distance = max(np.median(scores[malicious]) - centre, scores.std() / 2) or 1.0
    step = distance * _BANDWIDTH / _STEPS_PER_BANDWIDTH
    offsets = np.clip(scores - gain - centre, -_RANGE * distance, _RANGE * distance)
    places, place = np.unique(np.rint(offsets / step), return_inverse=True)
    worth = np.bincount(place, np.where(malicious, utilities.miss_loss, -utilities.block_loss))
    spare = 8 * _STEPS_PER_BANDWIDTH
    candidates = np.arange(places[0] - spare, places[-1] + spare + 1)
    profit = expit((places - candidates[:, None]) / _STEPS_PER_BANDWIDTH) @ worth
    best = candidates[profit.argmax()]
    threshold = centre + step * best
    if best > places[-1]:  # flagging nothing is best, and that includes the clipped scores
        threshold = max(threshold, (scores - gain).max() + step)
    flagging_none = utilities.per_instance(malicious, 0).mean()
    return threshold, flagging_none + profit.max() / len(scores)
