"""Word edits to texts, alone or in one column of a table."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np
import pandas as pd

from advgame.core.arrays import Indices, Values
from advgame.core.instances import Instances, as_texts, column, replace_cells
from advgame.spaces.edits import index_edits
from advgame.spaces.plan import Plan
from advgame.spaces.text.reader import Occurrences, Reader
from advgame.spaces.text.rewrite import MISSPELT, locate, rewrite
from advgame.spaces.text.speller import Speller
from advgame.spaces.text.tokenizer import Tokenizer
from advgame.spaces.words import WordBatch, WordSpace
from advgame.threats import TextThreat
from advgame.threats.misspelling import spellings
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
        moves = list(respell_protected(threat, tokenizer.tokens_of).word_moves(words))
        edits = index_edits(moves, terms, repeat=repeat, tokenizer=tokenizer)
        # A custom tokeniser may reach a term by another spelling, or not split at spaces.
        is_plain = tokenizer.is_default and not (splits and tokenizer.normaliser)
        complete = is_plain or (not splits and tokenizer.keeps_apart(terms))
        return cls(edits, complete, Reader(tokenizer, edits.lexicon), column)

    @cached_property
    def speller(self) -> Callable[[str], str]:
        """Chooses how a misspelt word is written, where the plan does not say."""
        return Speller(self.reader.tokenizer, self.edits.lexicon)

    def read(self, instances: Instances) -> "TextBatch":
        texts = self.texts(instances)
        occurrences = self.reader.read(texts)
        counts = occurrences.counts(len(self.edits.lexicon))
        position = _position(instances, self.column)
        return TextBatch(
            instances, counts, self.edits, texts, self.reader, occurrences, position, self.speller
        )

    def texts(self, instances: Instances) -> list[str]:
        return texts_in(instances, self.column)

    def spellings(self, words: Collection[str]) -> Collection[str]:
        return self.reader.tokenizer.tokens_of(words)


def texts_in(instances: Instances, name: str | int | None) -> list[str]:
    """The texts themselves, or those in the column with this name or position."""
    position = _position(instances, name)
    return as_texts(instances if position is None else column(instances, position))


def _position(instances: Instances, name: str | int | None) -> int | None:
    if not isinstance(name, str):
        return name
    if name not in getattr(instances, "columns", ()):
        raise ValueError(f"the model needs a table with the column {name!r}")
    return int(instances.columns.get_loc(name))


@dataclass(frozen=True)
class TextBatch(WordBatch):
    """A search can choose a misspelling itself, by setting the plan's `number` for that edit to
    a position in `spellings(word)`. Where that is NaN, `speller` chooses."""

    texts: list[str]
    reader: Reader
    occurrences: Occurrences
    position: int | None
    speller: Callable[[str], str]

    def apply(self, plan: Plan) -> Instances:
        edits = self.edits
        at = np.repeat(np.arange(len(plan.row)), edits.occurrences(self.counts, plan))
        edit, choice = plan.edit[at], plan.number[at].tolist()
        new = np.where(edits.every[edit], MISSPELT, edits.new[edit])
        return self.rewritten(
            plan.row[at], edits.old[edit], new, lambda i, word: self.spelling(word, choice[i])
        )

    def spelling(self, word: str, choice: float) -> str:
        """How an occurrence that reads `word` is misspelt, given the plan's `number`."""
        if math.isnan(choice):
            return self.speller(word)
        return next(islice(spellings(word), int(choice), None), word)

    def distinct_words(self, rows: Indices) -> Indices:
        tokens = map(self.reader.tokenizer, map(self.texts.__getitem__, rows.tolist()))
        return np.fromiter(map(len, map(set, tokens)), np.int64, len(rows))

    def written(self, plan: Plan, row: Indices, edit: Indices) -> Values:
        """A misspelt word is shown as its first occurrence is written."""
        written, edits = super().written(plan, row, edit), self.edits
        if len(shown := np.flatnonzero(edits.every[edit])):
            made = np.flatnonzero(edits.every[plan.edit])
            made = made[np.lexsort((edits.old[plan.edit[made]], plan.row[made]))]
            shown = shown[np.lexsort((edits.old[edit[shown]], row[shown]))]
            rows, words = plan.row[made], edits.old[plan.edit[made]]
            spans = locate(self.texts, self.reader, self.occurrences, rows, words)
            firsts = zip(rows.tolist(), spans, plan.number[made].tolist(), strict=True)
            written[shown] = [self._shown(self.texts[r], a, b, n) for r, (a, b), n in firsts]
        return written

    def _shown(self, text: str, start: int, end: int, choice: float) -> str:
        if 0 < start == end:  # a pair of letters, parted by a space
            return f"{text[start - 1]} {text[start]}"
        return self.spelling(text[start:end], choice)

    def rewritten(
        self,
        row: Indices,
        old: Indices,
        new: Indices,
        respell: Callable[[int, str], str] | None = None,
    ) -> Instances:
        """All rows, after one occurrence of word `old[i]` in `row[i]` becomes word `new[i]`."""
        texts = rewrite(self.texts, self.reader, self.occurrences, row, old, new, respell)
        return self.holding(texts)

    def holding(self, texts: list[str]) -> Instances:
        """The rows in the form that they were given, with these texts in place of their own."""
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
