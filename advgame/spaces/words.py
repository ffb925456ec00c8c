"""What the spaces of word edits share, on texts and on matrices of counts."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.core.arrays import Flags, Floats, Indices, Values
from advgame.core.instances import Instances
from advgame.spaces.base import edit_table
from advgame.spaces.edits import WordEdits
from advgame.spaces.plan import Plan


@dataclass(frozen=True)
class WordSpace(ABC):
    """`edits` are numbered as plans number them. `complete` if the threat has no others."""

    edits: WordEdits
    complete: bool

    cells_per_row = 0

    @abstractmethod
    def read(self, instances: Instances) -> "WordBatch": ...

    def without(self, features: Collection[str]) -> Self:
        return replace(self, edits=self.edits.without(self.spellings(features)))

    def touching(self, features: Collection[str], edits: pd.DataFrame) -> Flags:
        names = self.edits.names[self.edits.holding(self.spellings(features))]
        return np.asarray(edits["old"].isin(names) | edits["new"].isin(names))

    def texts(self, instances: Instances) -> list[str] | None:
        return None

    def spellings(self, words: Collection[str]) -> Collection[str]:
        """`words`, also as the model spells them."""
        return words


@dataclass(frozen=True)
class WordBatch(ABC):
    """`counts` has a row for each of `instances` and a column for each word of the lexicon."""

    instances: Instances
    counts: sparse.csr_array
    edits: WordEdits

    @abstractmethod
    def apply(self, plan: Plan) -> Instances: ...

    @cached_property
    def most_misspelt(self) -> Indices:
        """How many words each row may misspell."""
        return self._share_of(self.distinct_words(np.arange(self.counts.shape[0])))

    def most_misspelt_within(self, rows: Indices, budget: Floats) -> Indices:
        """`most_misspelt[rows]`, or less where that is still all that `budget` pays for.

        The known words alone settle this for a long text, which is then not read again.
        """
        most = self._share_of(np.diff(self.counts.indptr)[rows])
        binds = most < budget / self.edits.cost[self.edits.every].min(initial=np.finfo(float).max)
        if self.edits.every.any():
            most[binds] = self._share_of(self.distinct_words(rows[binds]))
        return most

    def distinct_words(self, rows: Indices) -> Indices:
        """How many different words each of `rows` has, known to the model or not."""
        return np.asarray(np.diff(self.counts.indptr)[rows], np.int64)

    def _share_of(self, words: Indices) -> Indices:
        # In floating point, 0.29 of 100 words would be 28.
        above, below = Fraction(str(self.edits.max_share)).as_integer_ratio()
        return np.array([count * above // below for count in words.tolist()], np.int64)

    def written(self, plan: Plan, row: Indices, edit: Indices) -> Values:
        """What the plan's `edit[i]` writes in `row[i]`, or None."""
        return np.asarray(self.edits.names[self.edits.new[edit]])

    def describe(self, plan: Plan) -> pd.DataFrame:
        edits = self.edits
        uses = plan.uses(len(edits)).tocoo()
        old, new = edits.old[uses.col], edits.new[uses.col]
        feature, names = np.where(old < 0, new, old), edits.names
        cost = uses.data * edits.cost[uses.col]
        written = self.written(plan, uses.row, uses.col)
        return edit_table(uses.row, names[feature], names[old], written, uses.data, cost)
