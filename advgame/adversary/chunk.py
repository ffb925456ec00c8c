"""Attacking one chunk of rows, with the model's own `predict` as the judge."""

from collections.abc import Collection
from typing import Any, Protocol

import numpy as np

from advgame.adversary.attack import Attack
from advgame.core.arrays import Floats, Indices
from advgame.core.instances import take
from advgame.scores import Model, UnsupportedModelError
from advgame.search.additive import Plan
from solvers import Status

_ATTEMPTS = 6
_NEGLIGIBLE_DOUBT = 1e-6


class Chunk(Protocol):
    """Rows that have been read: their scores, and how to plan and make edits to them."""

    score: Floats
    rounding_error: Floats

    def plan(self, rows: Indices, gap: Floats, budget: Floats, method: str) -> Plan: ...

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
    target: Model,
    instances: Any,
    reward: Floats,
    overshoot: float,
    method: str,
) -> Attack:
    """Algorithm 2 of Dalvi et al. on each row.

    The first plan gives the adversary the benefit of any rounding error, so its cost is a true
    lower bound. An edit that `predict` rejects is planned again with room to spare.
    """
    chunk = attacker.read(instances)
    rounding_error = chunk.rounding_error + target.threshold_error
    flagged_before = chunk.score > 0
    if len(borderline := np.flatnonzero(np.abs(chunk.score) <= rounding_error)):
        flagged_before[borderline] = target.flags(take(instances, borderline))
    plan = Plan.idle(len(reward))
    rows, room = np.flatnonzero(flagged_before), -rounding_error
    for attempt in range(_ATTEMPTS + 1):
        bound = plan.lower_bound.copy()
        gap = np.maximum(
            chunk.score + overshoot + room, np.minimum(rounding_error, _NEGLIGIBLE_DOUBT) * 1e-3
        )
        if attempt < _ATTEMPTS:
            plan.update(rows, [chunk.plan(rows, gap[rows], reward[rows], method)])
        else:
            plan.update(rows, [Plan.idle(len(rows), Status.UNKNOWN, np.inf)])
        if attempt:
            plan.withdraw_proof(np.isin(np.arange(len(reward)), rows), bound)
        edited, score_after = chunk.apply(plan)
        judged = rows if attempt else np.arange(len(reward))
        flagged = target.flags(take(edited, rows) if attempt else edited)
        rows = judged[flagged != np.isinf(plan.cost[judged])]
        if not len(rows):
            break
        if not np.isin(rows, plan.row).all():
            raise UnsupportedModelError(
                "cannot attack the model: its predict disagrees with the score read from its steps"
            )
        room = 2 * np.abs(room) + np.maximum(score_after, 0)
    # Where the score is lost in rounding, an edit that gains nothing may still turn the verdict.
    drowned = (chunk.score + overshoot <= rounding_error) & (rounding_error > _NEGLIGIBLE_DOUBT)
    plan.withdraw_proof(flagged_before & (drowned | (not target.is_known)))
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
