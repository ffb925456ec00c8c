"""Placing a decision threshold against an attacker who will aim at it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from advgame.adversary import Adversary
from advgame.core.arrays import Flags, Floats, Indices
from advgame.core.instances import Instances
from advgame.core.utilities import Utilities
from advgame.hardened.problem import Oracle
from advgame.search.trees.tables import ScoredTrees

# A threshold is this far above a score that it must spare, so that rounding cannot flag it.
TIE = 1e-6
_SLACK = 0.00395  # a little over eight halvings
# Trees are searched to this share of the scores' spread, in at most so many visits to nodes a row.
_TREE_STEP, _TREE_WORK = 0.002, 1e7
# In units of the distance between the classes' median scores.
_BANDWIDTH, _RANGE = 0.02, 6
_STEPS_PER_BANDWIDTH = 4
_MOST_BLOCKED = 0.9


@dataclass(frozen=True)
class Goal:
    """What a threshold is placed for: the best utility, or else a `false_positive_rate`."""

    utilities: Utilities
    sample_weight: Floats | None = None
    false_positive_rate: float | None = None

    def weights(self, malicious: Flags) -> Floats:
        return np.ones(len(malicious)) if self.sample_weight is None else self.sample_weight

    def utility(self, malicious: Flags, flagged: Flags | Floats) -> float:
        each = self.utilities.per_instance(malicious, flagged)
        return float(np.average(each, weights=self.sample_weight))

    def threshold(self, scores: Floats, gain: Floats, malicious: Flags) -> tuple[float, float]:
        """The threshold for held-out `scores` that can fall by `gain`, and its utility."""
        if self.false_positive_rate is None:
            return best_threshold(scores, gain, malicious, self.utilities, self.sample_weight)
        threshold = self._sparing(1 - self.false_positive_rate, scores, malicious)
        return threshold, self.utility(malicious, scores - gain > threshold)

    def after_refit(
        self, threshold: float, held_out: Floats, refitted: Floats, malicious: Flags
    ) -> float:
        """Refitting can move the scores, and must not block more than the folds did."""
        weights = self.weights(malicious)[~malicious]
        spared = np.average(held_out[~malicious] <= threshold, weights=weights)
        return max(threshold, self._sparing(spared, refitted, malicious)) if spared else threshold

    def _sparing(self, share: float, scores: Floats, malicious: Flags) -> float:
        weights = self.weights(malicious)[~malicious]
        level = np.quantile(scores[~malicious], share, method="inverted_cdf", weights=weights)
        return float(level + TIE)


def reachable_gain(adversary: Adversary, instances: Instances, innocent: Floats) -> Floats:
    """How far each row's score can be lowered: inf if below nearly all `innocent` scores."""
    search = adversary.search(instances)
    scored = search.read(search.target.fold(instances))
    ceiling = scored.score - np.quantile(innocent, 1 - _MOST_BLOCKED)
    rows, reward = np.arange(len(ceiling)), adversary.rewards(instances)
    if isinstance(scored, ScoredTrees):
        step = _TREE_STEP * (scored.score.std() or 1.0)
        plan = scored.deepest(np.full(len(rows), step), ceiling, reward, step, _TREE_WORK)
        gain = scored.score - scored.score_after(plan, scored.batch.apply(plan))
    else:
        gain = largest_gain(scored.solve, rows, reward, ceiling)
    return np.where(gain >= ceiling, np.inf, gain)


def largest_gain(
    oracle: Oracle, rows: Indices, reward: Floats, ceiling: Floats, floor: Floats | None = None
) -> Floats:
    """How far each of `rows` can be lowered for less than its reward, up to its `ceiling`.

    The oracle answers whether a gap can be closed, so this bisects. The answer is never too low,
    and too high by under 0.4% of the ceiling. `reward` and `ceiling` have an entry per row, as has
    a `floor` that is known to be within reach.
    """
    low = np.zeros(len(rows)) if floor is None else floor.copy()
    high = np.where(reward > 0, np.maximum(ceiling, 0), 0)
    slack = _SLACK * high
    while len(live := np.flatnonzero(high - low > slack)):
        middle = (low[live] + high[live]) / 2
        closed = np.isfinite(oracle(rows[live], middle, reward[live]).cost)
        low[live[closed]], high[live[~closed]] = middle[closed], middle[~closed]
    return high


def best_threshold(
    scores: Floats,
    gain: Floats,
    malicious: Flags,
    utilities: Utilities,
    weight: Floats | None = None,
) -> tuple[float, float]:
    """The threshold of the highest utility on `scores - gain`, and that utility.

    Few innocent rows lie near a good threshold, so each score is blurred: otherwise the choice
    would cling to the highest of them.
    """
    centre = np.median(scores[~malicious])
    distance = max(np.median(scores[malicious]) - centre, scores.std() / 2) or 1.0
    step = distance * _BANDWIDTH / _STEPS_PER_BANDWIDTH
    offsets = np.clip(scores - gain - centre, -_RANGE * distance, _RANGE * distance)
    place = np.rint(offsets / step).astype(np.int64)
    weight = np.ones(len(scores)) if weight is None else weight
    stake = np.where(malicious, utilities.miss_loss, -utilities.block_loss)
    worth = np.bincount(place - place.min(), weight * stake)
    spare = 8 * _STEPS_PER_BANDWIDTH
    lead = np.arange(1 - len(worth) - spare, len(worth) + spare)
    profit = np.convolve(expit(-lead / _STEPS_PER_BANDWIDTH), worth, "valid")
    best = place.min() - spare + profit.argmax()
    threshold = centre + step * best
    if best > place.max():  # flagging nothing is best, and that includes the clipped scores
        threshold = max(threshold, (scores - gain).max() + step)
    flagging_none = np.average(utilities.per_instance(malicious, 0), weights=weight)
    return threshold, flagging_none + profit.max() / weight.sum()
