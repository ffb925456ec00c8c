"""What a measured outcome is worth to the learner, who maximises it."""

from collections.abc import Callable
from typing import NamedTuple

from advgame.core.names import require_known


class Outcome(NamedTuple):
    """A learner's quality when trained on `clean` and on `attacked` data.

    `margin` is half the width of the 95% interval of `clean`, and `hits` counts the learner's
    features that were tampered with.
    """

    clean: float
    attacked: float
    margin: float
    hits: int


type Reward = Callable[[Outcome], float]


def quality_under_attack(outcome: Outcome) -> float:
    return outcome.attacked


def paper_reward(outcome: Outcome) -> float:
    """Minus the paper's payment R = Q + (Q - Q under attack), which favours bad learners."""
    return -(2 * outcome.clean - outcome.attacked)


def interval_reward(outcome: Outcome) -> float:
    """An attack counts only if quality falls below the clean quality's confidence interval."""
    return outcome.attacked if outcome.attacked < outcome.clean - outcome.margin else outcome.clean


def hit_reward(outcome: Outcome) -> float:
    return -outcome.hits


_NAMED: dict[str, Reward] = {
    "quality": quality_under_attack,
    "hits": hit_reward,
    "paper": paper_reward,
    "interval": interval_reward,
}


def named_reward(reward: str | Reward) -> Reward:
    if callable(reward):
        return reward
    require_known(reward, _NAMED, "reward")
    return _NAMED[reward]
