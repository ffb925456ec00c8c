"""What to fix: the features that evasions rely on, and the attack without them."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.parallel import delayed

from advgame.adversary import Adversary, Attack
from advgame.auditing.costs import cheapest_evasions, quantile
from advgame.core.instances import take
from advgame.core.progress import track
from advgame.core.workers import run_jobs

MOST_WORDS_TOGETHER = 100
# Below this, starting workers takes longer than the work.
_FEWEST_PARALLEL_ROWS = 10_000
_COLUMNS = ("features", "used_by", "stopped", "unknown", "median_cost", "mean_rise", "exact")


def lock_features(
    adversary: Adversary,
    instances: Any,
    evaded: Any,
    attack: Attack,
    leading: int,
    max_budget: float,
    progress: bool,
) -> tuple[Any, int]:
    """Attack the `evaded` rows again under each lock, and count the queries that this takes.

    `attack` holds their evasions without a lock.
    """
    users = attack.edits.groupby("feature")["row"].nunique()
    ranked = list(users.sort_values(ascending=False, kind="stable").index)
    locks = _choose_locks(ranked, leading, words=adversary.edits_words)
    rewards, before = evaded["reward"].to_numpy(), evaded["cost"].to_numpy()
    # An evasion that needs none of the features is still there, and still the cheapest.
    space, edits = adversary.search(instances).space, attack.edits
    affected = [np.unique(edits["row"][space.touching(features, edits)]) for features in locks]
    jobs = (
        delayed(cheapest_evasions)(
            adversary.without(features), take(instances, rows), rewards[rows], max_budget
        )
        for features, rows in zip(locks, affected, strict=True)
    )
    n_jobs = adversary.n_jobs if len(before) >= _FEWEST_PARALLEL_ROWS else 1
    answers = track(run_jobs(jobs, n_jobs), "Locking features", len(locks), progress)
    lines, queries = [], 0
    for features, rows, again in zip(locks, affected, answers, strict=True):
        cost, bound = before.copy(), evaded["lower_bound"].to_numpy(copy=True)
        # An inexact search may do better on a second try, which is no effect of the lock.
        cost[rows], bound[rows] = np.maximum(again["cost"], before[rows]), again["lower_bound"]
        worth = rewards.copy()
        worth[rows] = again["reward"]
        queries += int(again["queries"].sum())
        possible = np.isfinite(cost)
        lines.append(
            (
                features,
                len(rows),
                int(np.sum(cost >= worth)),
                int(np.sum((cost >= worth) & (bound < worth))),
                quantile(cost, 0.5),
                np.mean(cost[possible] - before[possible]) if possible.any() else np.nan,
                bool(np.all(bound >= np.minimum(cost, max_budget))),
            )
        )
    return pd.DataFrame(lines, columns=_COLUMNS), queries


def no_locks() -> Any:
    return pd.DataFrame(columns=_COLUMNS)


def _choose_locks(ranked: list[str], leading: int, words: bool) -> list[tuple[str, ...]]:
    """Each leading feature, then all of them. A word has many stand-ins, so then many words."""
    locks = [(feature,) for feature in ranked[:leading]] + [tuple(ranked[:leading])]
    if words and leading:
        locks.append(tuple(ranked[: max(leading, MOST_WORDS_TOGETHER)]))
    return [lock for lock in dict.fromkeys(locks) if lock]
