"""Word edits at given places in texts, for a model that can tell any two words apart."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain
from typing import Self

import numpy as np
import pandas as pd

from advgame.core.arrays import Flags
from advgame.core.instances import Instances
from advgame.spaces.edits import index_edits
from advgame.spaces.plan import Plan
from advgame.spaces.text.reader import Reader
from advgame.spaces.text.rewrite import splice
from advgame.spaces.text.tokenizer import Tokenizer
from advgame.spaces.texts import TextBatch, TextSpace, texts_in
from advgame.threats import TextThreat
from advgame.threats.misspelling import spellings
from advgame.threats.words import respell_protected

# An edit and a number: where the word that it replaces starts, which spelling it takes, or APPEND.
type Step = tuple[int, int]
# The start and end of a word, and what is written in its place.
type Piece = tuple[int, int, str]
APPEND = -1


@dataclass(frozen=True)
class PlacedSpace:
    """The edits of `threat` to the words of the rows that it reads.

    `words` are those that it may append. If `is_open` they are only a sample: any word may be.
    """

    threat: TextThreat
    tokenizer: Tokenizer
    column: str | int | None
    words: list[str]
    is_open: bool
    repeat: bool
    locked: frozenset[str] = frozenset()

    cells_per_row = 0

    def over(self, instances: Instances) -> TextSpace:
        """The edits that these rows allow, listed."""
        words = list(dict.fromkeys(self.words + self.tokenizer.words_in(self.texts(instances))))
        unlisted = set(words[len(self.words) :])
        moves = respell_protected(self.threat, self.tokenizer.tokens_of).word_moves(words)
        edits = index_edits(moves, words, repeat=self.repeat, tokenizer=self.tokenizer)
        edits = edits.without(self.tokenizer.tokens_of(self.locked))
        named = {word for word, _ in self._appends(self.words)}
        barred = np.array([name in unlisted and name not in named for name in edits.names])
        edits = edits.only((edits.old >= 0) | ~barred[edits.new])
        complete = self.tokenizer.is_default
        return TextSpace(edits, complete, Reader(self.tokenizer, edits.lexicon), self.column)

    def read(self, instances: Instances) -> "PlacedBatch":
        return PlacedBatch(self.over(instances).read(instances))

    def unlisted_cost(self, shortest: int) -> float:
        """The least price of appending a word of at least so many letters that is not listed."""
        probes = [letter * shortest for letter in "qxz"] * self.is_open
        return min((c for word, c in self._appends(probes) if word in probes), default=np.inf)

    def without(self, features: Collection[str]) -> Self:
        return replace(self, locked=self.locked | set(features))

    def touching(self, features: Collection[str], edits: pd.DataFrame) -> Flags:
        locked = set(self.tokenizer.tokens_of(features))
        names = [name for name in {*edits["old"], *edits["new"]} if isinstance(name, str)]
        held = [name for name in names if not locked.isdisjoint([name, *self.tokenizer(name)])]
        return np.asarray(edits["old"].isin(held) | edits["new"].isin(held))

    def texts(self, instances: Instances) -> list[str]:
        return texts_in(instances, self.column)

    def _appends(self, words: Sequence[str]) -> Iterable[tuple[str, float]]:
        return chain.from_iterable(
            zip(moves.new, np.broadcast_to(moves.cost, len(moves.new)).tolist(), strict=True)
            for moves in self.threat.word_moves(words)
            if moves.old is None and moves.new is not None
        )


class PlacedText:
    """One row of a batch. `spans` gives the end of each of its words, by where it starts."""

    def __init__(self, batch: TextBatch, row: int) -> None:
        self.text, self.edits, self._batch, self._row = batch.texts[row], batch.edits, batch, row
        tokenizer, index = batch.reader.tokenizer, batch.reader.index
        found = list(tokenizer.locate(self.text))
        self.is_located = [word for word, _, _ in found] == tokenizer(self.text) and all(
            start < end for _, start, end in found
        )
        self.is_normal = tokenizer.normaliser is None or (
            self.text.isascii() and tokenizer.normaliser.normalise(self.text) == self.text
        )
        self.spans = {start: end for _, start, end in found}
        self._starts: dict[int, list[int]] = {}
        for word, start, _ in found:
            if word in index:
                self._starts.setdefault(index[word], []).append(start)
        self.words = list(self._starts)
        self._pieces: dict[Step, list[Piece]] = {}
        self._spellings = cache(lambda word: list(spellings(word)))

    @cached_property
    def most_misspelt(self) -> int:
        return int(self._batch.most_misspelt[self._row]) if self.edits.every.any() else 0

    def swaps(self) -> list[Step]:
        """Every step that replaces, deletes or misspells a word of the text."""
        steps: list[Step] = []
        for edit in np.flatnonzero(np.isin(self.edits.old, self.words)).tolist():
            starts = self._starts[self.edits.old[edit]]
            if not self.edits.every[edit]:
                steps += [(edit, start) for start in starts]
            elif self.most_misspelt:
                choices = min(len(self._spellings(self._word_at(start))) for start in starts)
                steps += [(edit, choice) for choice in range(choices)]
        return steps

    def written(self, edit: int) -> str:
        return str(self.edits.names[self.edits.new[edit]] or "")

    def pieces(self, step: Step) -> list[Piece]:
        """What a step rewrites."""
        if step not in self._pieces:
            edit, number = step
            if self.edits.every[edit]:
                starts = self._starts[self.edits.old[edit]]
                written = {at: self._spelling(at, number) for at in starts}
            else:
                written = {} if number == APPEND else {number: self.written(edit)}
            self._pieces[step] = [(at, self.spans[at], new) for at, new in written.items()]
        return self._pieces[step]

    def after(self, steps: Sequence[Step]) -> str:
        """The text with the words replaced, and then those appended in their order."""
        pieces = [piece for step in steps for piece in self.pieces(step)]
        body = splice(self.text, [piece[:2] for piece in pieces], [piece[2] for piece in pieces])
        return " ".join([body, *(self.written(edit) for edit, at in steps if at == APPEND)])

    def _spelling(self, start: int, number: int) -> str:
        # Written another way, the same word may have fewer spellings.
        choices = self._spellings(self._word_at(start))
        return choices[number % len(choices)]

    def _word_at(self, start: int) -> str:
        return self.text[start : self.spans[start]]


@dataclass(frozen=True)
class PlacedBatch:
    """Each line of its plans is one `Step`: an edit and its `number`."""

    words: TextBatch

    @property
    def instances(self) -> Instances:
        return self.words.instances

    def text(self, row: int) -> PlacedText:
        return PlacedText(self.words, row)

    def apply(self, plan: Plan) -> Instances:
        steps: dict[int, list[Step]] = {}
        for row, edit, number in zip(plan.row, plan.edit, plan.number, strict=True):
            steps.setdefault(row, []).append((edit, int(number)))
        texts = list(self.words.texts)
        for row, taken in steps.items():
            texts[row] = self.text(row).after(taken)
        return self.words.holding(texts)

    def describe(self, plan: Plan) -> pd.DataFrame:
        return self.words.describe(plan)
