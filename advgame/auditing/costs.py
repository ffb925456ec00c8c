"""Each row's cheapest evasion, streamed so that no edited row is kept."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from advgame.adversary import Adversary, Attack
from advgame.adversary.attack import join_attacks
from advgame.core.arrays import Floats, Indices
from advgame.core.instances import take
from advgame.core.progress import track
from solvers import Status


class Evasions:
    """The evasions of a search that would not find the same ones again."""

    def __init__(self) -> None:
        self._rows: list[int] = []
        self._attacks: list[Attack] = []

    def add(self, rows: Indices, attack: Attack) -> None:
        self._rows += rows.tolist()
        self._attacks.append(attack)

    def of(self, rows: Indices) -> Attack:
        return join_attacks(self._attacks).take(pd.Index(self._rows).get_indexer(rows))


def cheapest_evasions(
    adversary: Adversary,
    instances: Any,
    rewards: Floats,
    max_budgets: Floats | float,
    progress: bool = False,
    kept: Evasions | None = None,
) -> Any:
    """A line per row: `flagged`, `score`, `cost`, `lower_bound` and the `edits` under its reward.

    The search under the reward comes first, so its verdict never waits on the harder search
    beyond it. That one runs on the rows that are left, up to `max_budgets`. By queries, it may
    still find an evasion under the reward. Those of both searches are added to `kept`.
    `reward` is what the row is worth as it is sent: an edit may change the reward's column.
    """
    max_budgets = np.broadcast_to(max_budgets, rewards.shape)
    if follows := adversary.follows(instances):
        rewards = adversary.rewards(instances, where=max_budgets > 0)

    def lines(stream: Iterator[tuple[Attack, Any]], positions: Indices, follow: bool) -> Any:
        chunks, done = [], 0
        for attack, chunk in stream:
            at, done = positions[done : done + len(attack)], done + len(attack)
            pays, worth = attack.evaded & (attack.cost < rewards[at]), rewards[at]
            if follow:
                pays = attack.evaded & (max_budgets[at] > 0)
                worth = np.where(pays, adversary.rewards(attack.instances, where=pays), worth)
                # A higher reward may be within reach, so a bound above this one proves nothing.
                most = np.where(attack.status == Status.UNKNOWN, np.nextafter(worth, -1), np.inf)
                chunk["lower_bound"] = np.minimum(chunk["lower_bound"], most)
            elif follows:  # a cheap evasion that gives up its reward is none
                chunk.loc[pays, "cost"], pays = np.inf, np.zeros_like(pays)
            chunk["reward"] = worth
            chunks.append(chunk.assign(edits=attack.to_frame()["edits"].where(pays, "").array))
            if kept is not None and pays.any():
                kept.add(at[pays], attack.take(np.flatnonzero(pays)))
        return pd.concat(chunks).set_axis(positions)

    stream = _stream(adversary, instances, rewards, progress, follows)
    rows = lines(stream, np.arange(len(rewards)), follows).reset_index(drop=True)
    is_open = follows & (rows["lower_bound"] < rewards)
    left = np.flatnonzero(np.isinf(rows["cost"]) & (max_budgets > rewards) & ~is_open)
    if len(left):
        stream = _stream(adversary, take(instances, left), max_budgets[left], progress)
        beyond = lines(stream, left, False)
        rows.loc[left, "cost"], rows.loc[left, "edits"] = beyond["cost"], beyond["edits"]
        rows.loc[left, "queries"] += beyond["queries"]
        rows.loc[left, "lower_bound"] = np.maximum(rows["lower_bound"][left], beyond["lower_bound"])
    return rows


def _stream(
    adversary: Adversary, instances: Any, budgets: Floats, progress: bool, follow: bool = False
) -> Iterator[tuple[Attack, Any]]:
    done = 0
    attacks = adversary.attack_chunks(instances, budgets, follow=follow)
    for attack in track(attacks, "Attacking", len(adversary.chunks(instances)), progress):
        lower_bound = np.select(
            [attack.status == Status.OPTIMAL, attack.status == Status.INFEASIBLE],
            [attack.cost, budgets[done : done + len(attack)]],
            attack.lower_bound,
        )
        done += len(attack)
        columns = {
            "flagged": attack.flagged_before,
            "score": attack.score_before,
            "queries": attack.queries,
        }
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
