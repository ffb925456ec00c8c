"""Greedy forward selection by net utility."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from advgame.core.arrays import Floats

# Net utilities this close, relative to their size, differ only by the order of their sums.
_SAME = 1e-10


class Trials(Protocol):
    """Held-out results of the features added so far, with one more."""

    bare: float
    ceiling: float

    def add(self, feature: int) -> None: ...

    def utilities(self, costs: Floats) -> tuple[Floats, Floats]:
        """For each candidate, its utility and a smooth guide to its promise, both less `costs`."""


class Step(NamedTuple):
    feature: int
    utility: float
    cost: float

    @property
    def net_utility(self) -> float:
        return self.utility - self.cost


def forward_steps(trials: Trials, costs: Floats) -> Iterator[Step]:
    """Add features one at a time, for as long as any of finite cost is left.

    Utility moves only when a decision changes, so most candidates tie, and under a high cost of
    false positives all of them do. The smooth guide chooses among the best, and among all of
    them when none is a gain.
    """
    open_costs, step = costs.copy(), Step(-1, trials.bare, 0.0)
    while np.isfinite(open_costs).any():
        net, guide = trials.utilities(open_costs)
        if beats(net.max(), step.utility):
            guide = np.where(beats(net.max(), net), -np.inf, guide)
        feature = int(np.argmin(beats(guide.max(), guide)))
        step = Step(feature, net[feature] + costs[feature], step.cost + costs[feature])
        trials.add(feature)
        open_costs[feature] = np.inf
        yield step


def beats(utility: float, other: float | Floats) -> Any:
    return utility - _SAME * (1 + abs(utility)) > other
