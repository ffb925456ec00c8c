"""The one loop of every attack: plan, edit, and ask the model's own `predict`."""

from typing import Any

import numpy as np

from advgame.adversary.attack import Attack
from advgame.core.arrays import Flags, Floats, Indices
from advgame.core.instances import Instances, take
from advgame.scores import UnsupportedModelError
from advgame.scores.calls import answers_at_random
from advgame.scores.opaque import OpaqueModel
from advgame.search.base import Search
from advgame.spaces.plan import Plan
from solvers import Status

_ATTEMPTS = 6
_NEGLIGIBLE_ERROR = 1e-6


def positive_gap(gap: Floats, error: Floats) -> Floats:
    """A flagged row needs some edit, even if its score is within `error` of the threshold."""
    return np.asarray(np.maximum(gap, np.minimum(error, _NEGLIGIBLE_ERROR) * 1e-3))


def verified_attack(
    search: Search[Any],
    instances: Instances,
    reward: Floats,
    overshoot: float,
    threshold: float | None,
) -> Attack:
    """Algorithm 2 of Dalvi et al. on each row; the arguments are those of `Adversary.attack`.

    The first plan gives the adversary the benefit of any rounding error, so its cost is a true
    lower bound. An edit that the model still flags is planned again with room to spare.
    """
    target, scored, everyone = search.target, search.read(instances), np.arange(len(reward))

    def flags(sent: Instances, rows: Indices) -> Flags:
        sent = sent if len(rows) == len(everyone) else take(sent, rows)
        return target.flags(sent) if threshold is None else target(sent) > threshold

    score = scored.score - (threshold or 0.0)
    error = scored.rounding_error + target.threshold_error
    # Asking twice would double the time on texts. With scikit-learn's own classes the verdict
    # is the score's sign, so a clear row is asked about only as it is sent.
    flagged_before = score > 0
    if len(unclear := np.flatnonzero((np.abs(score) <= error) | (not target.is_known))):
        flagged_before[unclear] = flags(instances, unclear)
    plan = Plan.idle(len(reward))
    rows, room = np.flatnonzero(flagged_before), -error
    for attempt in range(_ATTEMPTS + 1):
        bound = np.minimum(plan.lower_bound, reward)
        gap = positive_gap(score + overshoot + room, error)
        if attempt < _ATTEMPTS:
            plan.update(rows, [scored.solve(rows, gap[rows], reward[rows])])
        else:
            plan.update(rows, [Plan.idle(len(rows), Status.UNKNOWN, np.inf)])
        if attempt:
            plan.lower_bound[rows] = bound[rows]
            plan.withdraw_proof(np.isin(everyone, rows), bound)
        edited = scored.batch.apply(plan)
        score_after = scored.score_after(plan, edited)
        judged = rows if attempt else everyone
        rows = judged[flags(edited, judged) != np.isinf(plan.cost[judged])]
        if not len(rows):
            break
        if isinstance(target, OpaqueModel):
            raise answers_at_random()
        if not np.isin(rows, plan.row).all():
            raise UnsupportedModelError(
                "cannot attack the model: its predict disagrees with the score read from its steps"
            )
        room = 2 * np.abs(room) + np.maximum(score_after - (threshold or 0.0), 0)
        if not target.is_known:  # its own predict may draw the line anywhere
            room = np.maximum(room, 2.0 ** (attempt - 1) * (attempt > 0))
    close = (plan.status == Status.FEASIBLE) & (search.tolerance > 0)
    close &= plan.cost <= plan.lower_bound * (1 + search.tolerance) + search.tolerance**2
    plan.status[close] = Status.OPTIMAL
    # Where the score is lost in rounding, an edit that gains nothing may still turn the verdict.
    is_lost = (score + overshoot <= error) & (error > _NEGLIGIBLE_ERROR)
    plan.withdraw_proof(flagged_before & (is_lost | (not target.is_known)))
    return Attack(
        edited,
        plan.status,
        plan.cost,
        plan.lower_bound,
        scored.score,
        score_after,
        flagged_before,
        scored.batch.describe(plan),
        search.queries(scored),
        search.name,
        search.reason,
    )
