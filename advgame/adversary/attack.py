"""The result of an attack."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from advgame.core.arrays import Flags, Floats, Indices, Values
from advgame.core.instances import Instances, concatenate, take

_PER_ROW = ("status", "cost", "lower_bound", "score_before", "score_after")
_BY_ROW = ("instances", "flagged_before", "queries", *_PER_ROW)


@dataclass(frozen=True, repr=False, eq=False)
class Attack:
    """What the adversary sends for each row, and what is proved about it.

    Attributes
    ----------
    instances : the rows as sent, in the form that they were given; unchanged if not evaded.
    cost : 0 if the row already passes; inf if no evasion under the reward was found.
    status : "optimal" (no evasion is cheaper), "feasible" (one is, perhaps), "infeasible" (none
        costs less than the reward) or "unknown" (none was found, but that is no proof).
    lower_bound : no evasion costs less.
    score_before, score_after : the model's score, which is positive where it flags.
    flagged_before : whether the model flags the unedited row.
    edits : a DataFrame with a line per edit: `row` (a position), `feature` (a column, or the word
        replaced or added), `old`, `new` (None where a word is added or deleted), `count`, `cost`.
    queries : how many instances the search asked the model about; 0 if it read the structure.
    search, reason : which search ran, and why.
    """

    instances: Instances
    status: Values
    cost: Floats
    lower_bound: Floats
    score_before: Floats
    score_after: Floats
    flagged_before: Flags
    edits: pd.DataFrame
    queries: Indices = field(default_factory=lambda: np.empty(0, np.int64))
    search: str = ""
    reason: str = ""

    def __len__(self) -> int:
        return len(self.cost)

    @property
    def flagged_after(self) -> Flags:
        """Whether the model still flags what is sent."""
        return np.isinf(self.cost)

    @property
    def evaded(self) -> Flags:
        """Whether the row was flagged and now passes."""
        return self.flagged_before & ~self.flagged_after

    def take(self, rows: Indices) -> Self:
        """The attack on the rows at these distinct positions."""
        place = pd.Index(rows).get_indexer(self.edits["row"])
        edits = self.edits.assign(row=place)[place >= 0]
        edits = edits.sort_values("row", kind="stable", ignore_index=True)
        return replace(self, edits=edits, **{n: take(getattr(self, n), rows) for n in _BY_ROW})

    def to_frame(self) -> pd.DataFrame:
        """A line per row: status, cost, lower bound, the scores, and the edits in words."""
        described: list[list[str]] = [[] for _ in range(len(self))]
        columns = (self.edits[name].tolist() for name in ("row", "feature", "old", "new", "count"))
        for row, *edit in zip(*columns, strict=True):
            described[row].append(_describe(*edit))
        labelled = isinstance(self.instances, pd.DataFrame | pd.Series)
        return pd.DataFrame(
            {name: getattr(self, name) for name in _PER_ROW}
            | {"edits": [", ".join(edits) for edits in described]},
            index=self.instances.index if labelled else None,
        )

    def __repr__(self) -> str:
        return (
            f"<Attack on {len(self):,} rows: {(~self.flagged_before).sum():,} already pass, "
            f"{self.evaded.sum():,} evade, {self.flagged_after.sum():,} stay flagged>"
        )


def join_attacks(parts: Sequence[Attack]) -> Attack:
    """The attacks on consecutive chunks, as one."""
    if len(parts) == 1:
        return parts[0]
    firsts = np.cumsum([0, *map(len, parts)])
    edits = [
        p.edits.assign(row=p.edits.row + first) for p, first in zip(parts, firsts, strict=False)
    ]
    joined = {name: concatenate([getattr(part, name) for part in parts]) for name in _BY_ROW}
    return replace(parts[0], edits=pd.concat(edits, ignore_index=True), **joined)


def _describe(feature: str, old: Any, new: Any, count: int) -> str:
    if old is None and new == feature:
        text = f"add {new}"
    elif new is None and old == feature:
        text = f"remove {old}"
    elif pd.isna(new):
        text = f"{feature}: {old} -> (blank)"
    else:
        text = f"{old} -> {new}" if str(old) == feature else f"{feature}: {old} -> {new}"
    return text if count == 1 else f"{text} (x{count})"
