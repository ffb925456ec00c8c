"""What every search offers."""

from abc import ABC, abstractmethod
from typing import Protocol, Self

import numpy as np

from advgame.core.arrays import Floats, Indices
from advgame.core.instances import Instances
from advgame.scores import Model
from advgame.spaces.base import Batch, Space
from advgame.spaces.plan import Plan

# With a range too long to list, an answer within this share of its lower bound is optimal.
TOLERANCE = 1e-4


class ScoredBatch(Protocol):
    """Rows that a search has read. No score is further from the model's than `rounding_error`."""

    @property
    def batch(self) -> Batch: ...

    @property
    def score(self) -> Floats: ...

    @property
    def rounding_error(self) -> Floats: ...

    def solve(self, rows: Indices, gap: Floats, budget: Floats) -> Plan:
        """The cheapest edits that lower the score of each of `rows` by `gap`, under `budget`."""

    def score_after(self, plan: Plan, edited: Instances) -> Floats:
        """The score of all rows, as they are `edited` by the plan."""


class Search[S: Space](ABC):
    """Finds the cheapest moves of `space` for one structure of score.

    Attributes
    ----------
    name, reason : which search this is and why it suits the model, for a report.
    tolerance : the share by which an optimal cost may exceed its lower bound.
    is_slow_when_rich : whether the work explodes as the budget grows.
    """

    name: str
    reason: str
    tolerance: float = 0.0
    is_slow_when_rich: bool = False

    def __init__(self, target: Model, space: S, method: str) -> None:
        self.target, self.space, self.method = target, space, method

    @abstractmethod
    def read(self, instances: Instances) -> ScoredBatch: ...

    def on(self, space: S) -> Self:
        """The same search over other moves, such as those left when a feature is locked."""
        return type(self)(self.target, space, self.method)

    def queries(self, scored: ScoredBatch) -> Indices:
        """How many instances the model was asked about to solve each row."""
        return np.zeros(len(scored.score), np.int64)

    def missing_bounds(self) -> dict[str, list[str]]:
        """By column, the keys that the threat would have to state for every row to be proved."""
        return {}
