"""Word edits to a matrix of counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.core.instances import Instances, canonical_csr, narrow_indices
from advgame.spaces.edits import index_edits
from advgame.spaces.plan import Plan
from advgame.spaces.words import WordBatch, WordSpace
from advgame.threats import AddWords, Combined, Misspell, RemoveWords, TextThreat

NOT_COUNTS = (
    "these rows are not word counts as the model reads them, and a threat to text needs word "
    "counts; price their columns with FeatureCosts"
)


@dataclass(frozen=True)
class CountSpace(WordSpace):
    @classmethod
    def build(
        cls, threat: TextThreat, words: Sequence[str] | None, width: int, repeat: bool
    ) -> Self:
        words = column_words(threat, words, width)
        return cls(index_edits(threat.word_moves(words), words, repeat=repeat), complete=True)

    def read(self, instances: Instances) -> "CountBatch":
        if isinstance(instances, np.ndarray) and any(
            isinstance(cell, str) for cell in instances.flat[:1]
        ):
            raise ValueError(
                "the model takes word counts; to attack texts, put its vectoriser in a pipeline"
            )
        counts = canonical_csr(instances)
        if np.any(counts.data < 0):
            raise ValueError(f"Negative values in data: {NOT_COUNTS}")
        if np.any(self.edits.old >= 0) and np.any(counts.data % 1):
            raise ValueError(NOT_COUNTS)
        counts.resize(counts.shape[0], len(self.edits.lexicon))
        return CountBatch(instances, counts, self.edits)


@dataclass(frozen=True)
class CountBatch(WordBatch):
    def apply(self, plan: Plan) -> Instances:
        return self.in_given_form(self.edits.applied(self.counts, plan))

    def in_given_form(self, counts: sparse.csr_array) -> Instances:
        """Counts over the lexicon, which this narrows in place, in the form of the rows read."""
        given = self.instances
        counts.resize(counts.shape[0], given.shape[1])
        dtype = np.result_type(*given.dtypes) if isinstance(given, pd.DataFrame) else given.dtype
        if np.array_equal(counts.data.astype(dtype), counts.data):
            counts = counts.astype(dtype)
        if sparse.issparse(given):
            return narrow_indices(counts, type(given))
        if isinstance(given, pd.DataFrame):
            return pd.DataFrame(counts.toarray(), given.index, given.columns)
        return counts.toarray()


def column_words(threat: TextThreat, words: Sequence[str] | None, width: int) -> Sequence[str]:
    """Each column's word. Positions will do for a threat that treats all words alike."""
    if words is None:
        if not _treats_words_alike(threat):
            raise ValueError(
                f"{type(threat).__name__} needs to know each column's word: pass "
                "feature_names=, or a pipeline that starts with its vectoriser"
            )
        words = list(map(str, range(width)))
    if len(set(words)) != width or len(words) != width:
        raise ValueError(f"mismatched lengths: feature_names needs {width} distinct words")
    return words


def _treats_words_alike(threat: TextThreat) -> bool:
    if isinstance(threat, Combined):
        return all(map(_treats_words_alike, threat.threats))
    return isinstance(threat, AddWords | Misspell | RemoveWords) and not threat.protected
