"""Word edits to a matrix of counts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.adversary.attack import edit_table
from advgame.core.arrays import Floats, Indices
from advgame.core.instances import canonical_csr, narrow_indices
from advgame.scores import Model
from advgame.scores.words import read_matrix_score
from advgame.search.additive import Plan, WordEdits, WordOracle, index_edits
from advgame.threats import AddWords, RemoveWords, TextThreat


@dataclass(frozen=True)
class CountAttacker:
    target: Model
    oracle: WordOracle
    width: int

    @classmethod
    def build(cls, target: Model, threat: TextThreat, words: Sequence[str] | None) -> Self:
        score = read_matrix_score(target)
        width = len(score.weight)
        words = column_words(threat, words, width)
        edits = index_edits(threat.word_moves(words), words, repeat=score.counts_words)
        return cls(target, WordOracle(score, edits), width)

    def without(self, features: Collection[str]) -> "CountAttacker":
        oracle = WordOracle(self.oracle.score, self.oracle.edits.without(features))
        return CountAttacker(self.target, oracle, self.width)

    def read(self, instances: Any) -> "_Counts":
        return _Counts(self, instances)


def column_words(threat: TextThreat, words: Sequence[str] | None, width: int) -> Sequence[str]:
    """Each column's word. Positions will do for a threat that treats all words alike."""
    if words is None:
        if not isinstance(threat, AddWords | RemoveWords) or threat.protected:
            raise ValueError(
                f"{type(threat).__name__} needs to know each column's word: pass "
                "feature_names=, or a pipeline that starts with its vectoriser"
            )
        words = list(map(str, range(width)))
    if len(set(words)) != width or len(words) != width:
        raise ValueError(f"mismatched lengths: feature_names needs {width} distinct words")
    return words


class _Counts:
    def __init__(self, attacker: CountAttacker, instances: Any) -> None:
        self._oracle = oracle = attacker.oracle
        self._instances, self._width = instances, attacker.width
        if isinstance(instances, np.ndarray) and any(
            isinstance(cell, str) for cell in instances.flat[:1]
        ):
            raise ValueError(
                "the model takes word counts; to attack texts, put its vectoriser in a pipeline"
            )
        actual, rounding_error = attacker.target.measure(instances)
        counts = canonical_csr(instances)
        counts.resize(counts.shape[0], len(oracle.edits.lexicon))
        self.counts = counts
        self.score, self.rounding_error = (
            oracle.score(counts),
            oracle.score.rounding_error_of(counts) + rounding_error,
        )
        if (
            np.any(counts.data < 0)
            or not np.all(np.abs(self.score - actual) <= self.rounding_error)
            or (np.any(oracle.edits.old >= 0) and np.any(counts.data % 1))
        ):
            raise ValueError(
                "these rows are not word counts as the model reads them, so a threat to text "
                "does not apply; price their columns with FeatureCosts"
            )

    def plan(self, rows: Indices, gap: Floats, budget: Floats, method: str) -> Plan:
        return self._oracle.solve(self.counts[rows], gap, budget, method)

    def apply(self, plan: Plan) -> tuple[Any, Floats]:
        counts = self._oracle.edits.applied(self.counts, plan)
        score = self._oracle.score(counts)
        return self.in_given_form(counts), score

    def in_given_form(self, counts: Any) -> Any:
        """Counts over the lexicon, which this narrows in place, in the form of the rows read."""
        given = self._instances
        counts.resize(counts.shape[0], self._width)
        dtype = np.result_type(*given.dtypes) if isinstance(given, pd.DataFrame) else given.dtype
        if np.array_equal(counts.data.astype(dtype), counts.data):
            counts = counts.astype(dtype)
        if sparse.issparse(given):
            return narrow_indices(counts, type(given))
        if isinstance(given, pd.DataFrame):
            return pd.DataFrame(counts.toarray(), given.index, given.columns)
        return counts.toarray()

    def describe(self, plan: Plan) -> Any:
        return describe_words(self._oracle.edits, plan)


def describe_words(edits: WordEdits, plan: Plan) -> Any:
    uses = plan.uses(len(edits)).tocoo()
    old, new = edits.old[uses.col], edits.new[uses.col]
    feature, names = np.where(old < 0, new, old), edits.names
    return edit_table(
        uses.row,
        names[feature],
        names[old],
        names[new],
        uses.data,
        uses.data * edits.cost[uses.col],
    )
