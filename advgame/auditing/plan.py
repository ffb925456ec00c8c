"""A small set of columns whose locking restores detection, chosen greedily."""

from typing import Any

import numpy as np
import pandas as pd

from advgame.adversary import Adversary, Attack
from advgame.core.arrays import Floats
from advgame.core.instances import take
from advgame.core.progress import track
from advgame.spaces.tables import TableSpace
from solvers import Status

MAX_PLANNED_ROWS = 1000
_MANY_COLUMNS = 50
_COLUMNS = ("feature", "rows", "stopped", "unknown")


def plan_locks(
    adversary: Adversary,
    instances: Any,
    rewards: Floats,
    attack: Attack,
    steps: int,
    progress: bool,
) -> tuple[Any, int]:
    """A line per column, locked on top of those before it, and the queries that this takes.

    `attack` holds the evasions of `instances` without a lock. Each step locks the column that
    most of the remaining evasions use, since every one of them has to be broken.
    """
    sample = np.random.default_rng(0).permutation(len(rewards))[:MAX_PLANNED_ROWS]
    edits = attack.edits[attack.edits["row"].isin(sample)]
    space = adversary.search(instances).space
    assert isinstance(space, TableSpace)
    locked: list[str] = []
    lines, stopped, unknown, queries = [], 0, 0, 0
    for _ in track(range(steps), "Choosing columns to lock", show=progress):
        # Among many columns, others keep taking over, and each further pass is slow.
        is_hopeless = space.cells_per_row > _MANY_COLUMNS and not stopped
        if edits.empty or (is_hopeless and 2 * len(locked) >= steps):
            break
        # Dummies are locked as their category, and a derived column only follows its inputs.
        chosen = edits.replace({"feature": dict(space.group_of)})
        chosen = chosen[chosen["feature"].isin(space.moves)]
        locked.append(str(chosen.groupby("feature")["row"].nunique().idxmax()))
        rows = np.unique(edits["row"][space.touching(locked, edits)])
        again = adversary.without(locked).attack(take(instances, rows), rewards[rows], follow=True)
        found = again.edits.assign(row=rows[again.edits["row"].to_numpy(np.int64)])
        edits = pd.concat([edits[~edits["row"].isin(rows)], found], ignore_index=True)
        stopped += int(again.flagged_after.sum())
        unknown += int(np.sum(again.status == Status.UNKNOWN))
        queries += int(again.queries.sum())
        lines.append((locked[-1], len(sample), stopped, unknown))
    return pd.DataFrame(lines, columns=_COLUMNS), queries


def no_plan() -> Any:
    return pd.DataFrame(columns=_COLUMNS)
