"""Attacking one chunk of rows, with the model's own `predict` as the judge."""

from collections.abc import Collection
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from advgame.adversary.attack import Attack
from advgame.instances import Rows, take
from advgame.oracle import Plan
from advgame.scores import Margin, UnsupportedModelError
from solvers import Status

_ATTEMPTS = 6
_NEGLIGIBLE_DOUBT = 1e-6

type Floats = NDArray[np.float64]


class Chunk(Protocol):
    """Rows that have been read: their scores, and how to plan and make edits to them."""

    score: Floats
    doubt: Floats

    def plan(self, rows: Rows, gap: Floats, budget: Floats, method: str) -> Plan: ...

    def apply(self, plan: Plan) -> tuple[Any, Floats]:
        """All rows after the plan's edits, and their scores."""

    def describe(self, plan: Plan) -> Any:
        """The plan's `edit_table`."""


class Attacker(Protocol):
    """What is worked out once for a model, a threat and one form of instances."""

    def read(self, instances: Any) -> Chunk: ...

    def without(self, features: Collection[str]) -> "Attacker": ...


def attack_chunk(
    attacker: Attacker,
    margin: Margin,
    instances: Any,
    reward: Floats,
    overshoot: float,
    method: str,
) -> Attack:
    """Algorithm 2 of Dalvi et al. on each row.

    The first plan gives the adversary the benefit of any rounding doubt, so its cost is a true
    lower bound. An edit that `predict` rejects is planned again with room to spare.
    """
    chunk = attacker.read(instances)
    doubt = chunk.doubt + margin.threshold_doubt
    flagged_before = chunk.score > 0
    if len(borderline := np.flatnonzero(np.abs(chunk.score) <= doubt)):
        flagged_before[borderline] = margin.flags(take(instances, borderline))
    plan = Plan.idle(len(reward))
    rows, room = np.flatnonzero(flagged_before), -doubt
    for attempt in range(_ATTEMPTS + 1):
        bound = plan.lower_bound.copy()
        gap = np.maximum(
            chunk.score + overshoot + room, np.minimum(doubt, _NEGLIGIBLE_DOUBT) * 1e-3
        )
        if attempt < _ATTEMPTS:
            plan.update(rows, [chunk.plan(rows, gap[rows], reward[rows], method)])
        else:
            plan.update(rows, [Plan.idle(len(rows), Status.UNKNOWN, np.inf)])
        if attempt:
            plan.doubt(np.isin(np.arange(len(reward)), rows), bound)
        edited, score_after = chunk.apply(plan)
        judged = rows if attempt else np.arange(len(reward))
        flagged = margin.flags(take(edited, rows) if attempt else edited)
        rows = judged[flagged != np.isinf(plan.cost[judged])]
        if not len(rows):
            break
        if not np.isin(rows, plan.row).all():
            raise UnsupportedModelError(
                "cannot attack the model: its predict disagrees with the score read from its steps"
            )
        room = 2 * np.abs(room) + np.maximum(score_after, 0)
    # Where the score is lost in rounding, an edit that gains nothing may still turn the verdict.
    drowned = (chunk.score + overshoot <= doubt) & (doubt > _NEGLIGIBLE_DOUBT)
    plan.doubt(flagged_before & (drowned | (not margin.is_known)))
    return Attack(
        edited,
        plan.status,
        plan.cost,
        plan.lower_bound,
        chunk.score,
        score_after,
        flagged_before,
        chunk.describe(plan),
    )
