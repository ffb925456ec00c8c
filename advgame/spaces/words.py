"""What the spaces of word edits share, on texts and on matrices of counts."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.core.arrays import Flags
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

    def describe(self, plan: Plan) -> pd.DataFrame:
        edits = self.edits
        uses = plan.uses(len(edits)).tocoo()
        old, new = edits.old[uses.col], edits.new[uses.col]
        feature, names = np.where(old < 0, new, old), edits.names
        cost = uses.data * edits.cost[uses.col]
        return edit_table(uses.row, names[feature], names[old], names[new], uses.data, cost)
