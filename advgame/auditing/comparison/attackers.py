"""What each attacker gets past a defence."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from advgame.adversary import Adversary
from advgame.auditing.comparison.defences import Defence
from advgame.auditing.comparison.descent import descend
from advgame.auditing.comparison.raid import Raid, Sent
from advgame.core.arrays import Floats
from advgame.core.instances import take

ATTACKERS = ("none", "paper", "overshoot", "informed", "double reward")
# The attacker who overshoots takes the first of these scores that it can afford.
_OVERSHOOT_LEVELS = (-8.0, -4.0, -2.0, -1.0, 0.0)
# The attacker who knows the aware classifier tries each of these against its base model.
_TRIED_LEVELS = (0.0, -2.0, -8.0, -32.0, -128.0)


class Outcome(NamedTuple):
    """The defence's scores of what is sent at its own threshold, and of what is sent at another."""

    scores: Floats
    scores_at_level: Floats
    exact: bool


class Attackers:
    """They hold the malicious `instances`. The naive ones aim at the model of `plain`."""

    def __init__(self, plain: Adversary, instances: Any) -> None:
        self._plain, self._instances = plain, instances

    def face(self, defence: Defence, level: float) -> list[Outcome]:
        """An outcome for each of ATTACKERS."""
        raid = Raid(defence.adversary, self._instances)
        outcomes = []
        for sent in [
            Sent(self._instances, True),
            *(_naive(raid) if defence.aware else self._naive),
        ]:
            scores = defence.score(sent.instances)
            outcomes.append(Outcome(scores, scores, sent.exact))
        for reward_factor in (1, 2):
            if defence.aware:
                known = [outcome.scores for outcome in outcomes]
                sents = (raid.aim([tried], reward_factor) for tried in _TRIED_LEVELS)
                scores = np.min(known + [defence.score(sent.instances) for sent in sents], axis=0)
                goal, reward = min(defence.threshold, level), reward_factor * raid.reward
                if len(rows := np.flatnonzero(scores > goal)):
                    left = take(self._instances, rows)
                    found = descend(defence.score, defence.adversary, left, reward[rows], goal)
                    scores[rows] = np.minimum(scores[rows], found)
                outcomes.append(Outcome(scores, scores, False))
            else:
                own, other = (raid.aim([aim], reward_factor) for aim in (defence.threshold, level))
                scores, at_level = defence.score(own.instances), defence.score(other.instances)
                outcomes.append(Outcome(scores, at_level, own.exact and other.exact))
        return outcomes

    @cached_property
    def _naive(self) -> list[Sent]:
        return _naive(Raid(self._plain, self._instances))


def _naive(raid: Raid) -> list[Sent]:
    """What the paper's attacker sends, and the one who overshoots."""
    return [raid.aim([0.0]), raid.aim(_OVERSHOOT_LEVELS)]
