"""Attacks on one model at any threshold, with the rows read once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from advgame.adversary import Adversary
from advgame.core.arrays import Floats, Indices
from advgame.hardened.threshold import largest_gain
from advgame.search.additive import Plan
from solvers import Status


class Sent(NamedTuple):
    """What an attacker sends; `exact` if each row reached its goal or provably could not."""

    instances: Any
    exact: bool


class Raid:
    def __init__(self, adversary: Adversary, instances: Any) -> None:
        self._chunk = adversary.attacker(instances).read(instances)
        self.reward = adversary.rewards(instances)
        self.score = self._chunk.score

    def aim(self, levels: Sequence[float], reward_factor: float = 1) -> Sent:
        """The cheapest edits that take each row's score to the first level that it can afford."""
        plan, rows, exact = Plan.idle(len(self.score)), np.arange(len(self.score)), True
        for level in levels:
            if not len(rows := rows[self.score[rows] > level]):
                break
            gap = self.score[rows] - level + self._chunk.rounding_error[rows]
            found = self._plan(rows, gap, self.reward[rows] * reward_factor)
            plan.update(rows, [found])
            exact &= not np.any(found.status == Status.UNKNOWN)
            rows = rows[np.isinf(found.cost)]
        return Sent(self._chunk.apply(plan)[0], exact)

    def largest_gain(self, floor: float) -> Floats:
        """How far each row's score can be lowered: inf where it can be taken to `floor`."""
        ceiling = self.score - floor
        gain = largest_gain(self._plan, np.arange(len(ceiling)), self.reward, ceiling)
        return np.where(gain >= ceiling, np.inf, gain)

    def _plan(self, rows: Indices, gap: Floats, budget: Floats) -> Plan:
        return self._chunk.plan(rows, gap, budget, "dp")
