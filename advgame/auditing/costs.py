"""Each row's cheapest evasion, streamed so that no edited row is kept."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from advgame.adversary import Adversary, Attack
from advgame.core.arrays import Floats
from advgame.core.instances import take
from advgame.core.progress import track
from solvers import Status


def cheapest_evasions(
    adversary: Adversary,
    instances: Any,
    rewards: Floats,
    max_budgets: Floats | float,
    progress: bool = False,
) -> Any:
    """A line per row: `flagged`, `score`, `cost`, `lower_bound` and the `edits` under its reward.

    The search under the reward comes first, so its verdict never waits on the harder search
    beyond it. That one runs on the rows that are left, up to `max_budgets`.
    """
    rows = pd.concat(
        [
            chunk.assign(edits=attack.to_frame()["edits"].array)
            for attack, chunk in _stream(adversary, instances, rewards, progress)
        ],
        ignore_index=True,
    )
    max_budgets = np.broadcast_to(max_budgets, rewards.shape)
    left = np.flatnonzero(np.isinf(rows["cost"]) & (max_budgets > rewards))
    if len(left):
        stream = _stream(adversary, take(instances, left), max_budgets[left], progress)
        beyond = pd.concat(chunk for _, chunk in stream).set_axis(left)
        rows.loc[left, "cost"] = beyond["cost"]
        rows.loc[left, "lower_bound"] = np.maximum(rows["lower_bound"][left], beyond["lower_bound"])
    return rows


def _stream(
    adversary: Adversary, instances: Any, budgets: Floats, progress: bool
) -> Iterator[tuple[Attack, Any]]:
    done = 0
    attacks = adversary.attack_chunks(instances, budgets)
    for attack in track(attacks, "Attacking", len(adversary.chunks(instances)), progress):
        lower_bound = np.select(
            [attack.status == Status.OPTIMAL, attack.status == Status.INFEASIBLE],
            [attack.cost, budgets[done : done + len(attack)]],
            attack.lower_bound,
        )
        done += len(attack)
        columns = {"flagged": attack.flagged_before, "score": attack.score_before}
        yield attack, pd.DataFrame(columns | {"cost": attack.cost, "lower_bound": lower_bound})


def name_outcomes(rows: Any) -> Any:
    """What happens to each row when the adversary may spend less than its reward."""
    cases = {
        "passed": ~rows["malicious"] & ~rows["flagged"],
        "blocked": ~rows["malicious"],
        "missed": ~rows["flagged"],
        "evaded": rows["cost"] < rows["reward"],
        "caught": rows["lower_bound"] >= rows["reward"],
    }
    codes = np.select(list(cases.values()), range(len(cases)), len(cases))
    return pd.Categorical.from_codes(codes, [*cases, "unknown"])


def quantile(costs: Any, share: float) -> float:
    """A cost that occurs, never one interpolated, so that infinite costs count too."""
    return float(np.quantile(costs, share, method="inverted_cdf"))
