"""What every space offers, whatever the form of its input."""

from collections.abc import Collection
from typing import Protocol, Self

import pandas as pd
from numpy.typing import ArrayLike

from advgame.core.arrays import Flags
from advgame.core.instances import Instances
from advgame.spaces.plan import Plan


class Batch(Protocol):
    """Rows that a space has read."""

    @property
    def instances(self) -> Instances: ...

    def apply(self, plan: Plan) -> Instances:
        """All rows after the plan's edits, in the form that they were given."""

    def describe(self, plan: Plan) -> pd.DataFrame:
        """The plan's `edit_table`."""


class Space(Protocol):
    """A threat's moves on one form of input. It knows no weights."""

    @property
    def cells_per_row(self) -> int:
        """How many values of each row a batch holds densely."""

    def read(self, instances: Instances) -> Batch: ...

    def without(self, features: Collection[str]) -> Self:
        """The moves that are left if these columns or words are locked."""

    def touching(self, features: Collection[str], edits: pd.DataFrame) -> Flags:
        """Which lines of an `edit_table` locking these features would forbid."""

    def texts(self, instances: Instances) -> list[str] | None:
        """The text of each row, if that is what the threat edits."""


def edit_table(
    row: ArrayLike,
    feature: ArrayLike,
    old: ArrayLike,
    new: ArrayLike,
    count: ArrayLike,
    cost: ArrayLike,
) -> pd.DataFrame:
    """A line per edit, in the user's words and columns."""
    names = {"feature": feature, "old": old, "new": new}
    named = {key: pd.Series(values, dtype=object, copy=False) for key, values in names.items()}
    return pd.DataFrame({"row": row, **named, "count": count, "cost": cost}, copy=False)
