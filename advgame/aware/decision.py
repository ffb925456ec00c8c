"""From the bounds on a row's origins to its log odds (Algorithm 3, in log space)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_expit

from advgame.aware.mass import Mass, weigh
from advgame.aware.tables import TableOrigins
from advgame.aware.undos import Effort, Observed
from advgame.aware.words import WordOrigins
from advgame.core.arrays import Flags, Floats, Values
from advgame.core.instances import take
from advgame.scores import Model

# Bounds this close, as logarithms of a probability, are the same number.
_SAME_PROBABILITY = 1e-12


def aware_score(score: Floats, log_mass: Floats, attack_rate: float) -> Floats:
    """The score once P(x | +) is replaced by (1 - rate) P(x | +) + rate P_A(x | +)."""
    if attack_rate == 0:
        return score
    with np.errstate(divide="ignore"):
        shift = np.logaddexp(np.log1p(-attack_rate), np.log(attack_rate) + log_mass)
    return np.asarray(score + np.where(log_mass == 0, 0, shift))


@dataclass(frozen=True)
class Decider:
    """`goal` says how far to narrow the bounds: to a "decision", a "probability" or the "mass"."""

    space: WordOrigins | TableOrigins
    target: Model
    attack_rate: float
    combine: bool
    max_queries: int
    goal: str

    def __call__(self, instances: Any, reward: Floats) -> dict[str, Values]:
        return self.weigh(instances, reward)[0]

    def weigh(
        self, instances: Any, reward: Floats, top: int = 0
    ) -> tuple[dict[str, Values], Observed, Mass]:
        """The columns of `AdversaryAwareClassifier.bounds`, and what they were worked out from."""
        observed = self.space.observe(instances, reward)
        score = observed.score
        flagged = score > 0
        rounding_error = observed.rounding_error + self.target.threshold_error
        if len(borderline := np.flatnonzero(np.abs(score) <= rounding_error)):
            flagged[borderline] = self.target.flags(take(instances, borderline))
            # The plain model's own verdict settles which side of zero these are on.
            score[borderline] = np.where(flagged, 2 * rounding_error, 0)[borderline]
        table, mass = self.decide(observed, flagged, top)
        return table, observed, mass

    def decide(
        self, observed: Observed, flagged: Flags, top: int = 0
    ) -> tuple[dict[str, Values], Mass]:
        """The same for rows that are read already, given the plain model's verdicts."""
        score = observed.score
        enough = self._enough if self.goal == "decision" else None
        effort = Effort(self._settled, self.max_queries, self.combine, top, enough)
        mass = weigh(observed, flagged, effort)
        lower, upper = (
            aware_score(score, bound, self.attack_rate) for bound in (mass.lower, mass.upper)
        )
        table = {
            "flagged": lower > 0,
            "plain_score": score,
            "lower": lower,
            "upper": upper,
            "origins": mass.origins,
            "queries": mass.queries,
            "capped": mass.capped,
        }
        return table, mass

    def log_odds(self, score: Floats) -> Floats:
        """The log odds of the malicious class: the score, with the threshold put back."""
        return score + self.target.sign * self.target.threshold

    def _enough(self, score: Floats) -> Floats:
        """The log mass at which the aware score of a passed row is zero."""
        if self.attack_rate == 0:
            return np.full(len(score), np.inf)
        missing = self.attack_rate * np.exp(score) - np.expm1(score)
        return np.asarray(np.log(missing) - np.log(self.attack_rate) - score)

    def _settled(self, score: Floats, lower: Floats, upper: Floats) -> Flags:
        lower, upper = (aware_score(score, bound, self.attack_rate) for bound in (lower, upper))
        if self.goal == "decision":
            return np.asarray((lower > 0) | (upper <= 0))
        if self.goal == "probability":
            lower, upper = log_expit(self.log_odds(lower)), log_expit(self.log_odds(upper))
            return np.asarray(upper <= lower + _SAME_PROBABILITY)
        return np.asarray(upper <= lower)
