"""Word edits to texts, alone or in one column of a table."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from advgame.core.arrays import Indices
from advgame.core.instances import Instances, as_texts, column, replace_cells
from advgame.spaces.edits import index_edits
from advgame.spaces.plan import Plan
from advgame.spaces.text.reader import Occurrences, Reader
from advgame.spaces.text.rewrite import rewrite
from advgame.spaces.text.tokenizer import Tokenizer
from advgame.spaces.words import WordBatch, WordSpace
from advgame.threats import TextThreat, WordMoves
from advgame.threats.words import respell_protected


@dataclass(frozen=True)
class TextSpace(WordSpace):
    """`column` is the name or position of the texts, if they are in a table."""

    reader: Reader
    column: str | int | None

    @classmethod
    def build(
        cls,
        threat: TextThreat,
        tokenizer: Tokenizer,
        terms: list[str],
        column: str | int | None,
        repeat: bool,
    ) -> Self:
        """The edits of `threat` for a model that knows these `terms`."""
        splits = tokenizer.split_each(terms)
        words = [term for term in terms if term not in splits] if splits else terms
        if tokenizer.forms_ngrams:
            words = list(dict.fromkeys(words + [w for parts in splits.values() for w in parts]))
        moves = list(respell_protected(threat, tokenizer.tokens_of).word_moves(words))
        if tokenizer.forms_ngrams:
            moves += list(_phrases(moves, splits))
        edits = index_edits(moves, terms, repeat=repeat, tokenizer=tokenizer)
        # A custom tokeniser may reach a term by another spelling, or not split at spaces.
        complete = tokenizer.is_default or (not splits and tokenizer.keeps_apart(terms))
        return cls(edits, complete, Reader(tokenizer, edits.lexicon), column)

    def read(self, instances: Instances) -> "TextBatch":
        texts = self.texts(instances)
        occurrences = self.reader.read(texts)
        counts = occurrences.counts(len(self.edits.lexicon))
        position = self._position(instances)
        return TextBatch(instances, counts, self.edits, texts, self.reader, occurrences, position)

    def texts(self, instances: Instances) -> list[str]:
        position = self._position(instances)
        return as_texts(instances if position is None else column(instances, position))

    def spellings(self, words: Collection[str]) -> Collection[str]:
        return self.reader.tokenizer.tokens_of(words)

    def _position(self, instances: Instances) -> int | None:
        if not isinstance(self.column, str):
            return self.column
        if self.column not in getattr(instances, "columns", ()):
            raise ValueError(f"the model needs a table with the column {self.column!r}")
        return int(instances.columns.get_loc(self.column))


@dataclass(frozen=True)
class TextBatch(WordBatch):
    texts: list[str]
    reader: Reader
    occurrences: Occurrences
    position: int | None

    def apply(self, plan: Plan) -> Instances:
        row, edit = np.repeat(plan.row, plan.times), np.repeat(plan.edit, plan.times)
        return self.rewritten(row, self.edits.old[edit], self.edits.new[edit])

    def rewritten(self, row: Indices, old: Indices, new: Indices) -> Instances:
        """All rows, after one occurrence of word `old[i]` in `row[i]` becomes word `new[i]`."""
        texts = rewrite(self.texts, self.reader, self.occurrences, row, old, new)
        given = self.instances
        if self.position is not None:
            cells = (np.arange(len(texts)), np.array(texts, object))
            return replace_cells(given, {self.position: cells})
        if isinstance(given, pd.Series):
            dtype = None if isinstance(given.dtype, pd.CategoricalDtype) else given.dtype
            return pd.Series(texts, given.index, dtype, given.name)
        if isinstance(given, np.ndarray):
            return np.array(texts, str if given.dtype.kind == "U" else given.dtype)
        return texts


def _phrases(moves: Sequence[WordMoves], ngrams: dict[str, list[str]]) -> Iterator[WordMoves]:
    """Appending a whole n-gram, at the price of its words."""
    for block in moves:
        if block.old is None and block.new is not None and block.repeat is not False:
            costs = np.broadcast_to(block.cost, len(block.new)).tolist()
            price = dict(zip(block.new, costs, strict=True))
            totals = [
                sum(price.get(w, np.inf) for w in words) or np.inf for words in ngrams.values()
            ]
            yield WordMoves(new=list(ngrams), cost=totals, repeat=block.repeat)
