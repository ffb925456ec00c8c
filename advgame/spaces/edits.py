"""A text threat's moves as arrays of indices into a lexicon."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, count
from typing import Any

import numpy as np
from scipy import sparse

from advgame.core.arrays import Flags, Floats, Indices, Values, one_hot
from advgame.spaces.plan import Plan
from advgame.spaces.text.tokenizer import Tokenizer
from advgame.threats import WordMoves


@dataclass(frozen=True)
class WordEdits:
    """Edit i turns one occurrence of word `old[i]` into entry `new[i]`, for `cost[i]`.

    An index of -1 is no word: such an edit appends or deletes. `lexicon` begins with the model's
    features and goes on with the threat's other words. An entry may be a phrase: row j of
    `parts` counts the words of entry j. `repeat[i]` allows an appended word to be there already.

    Where `every[i]`, the edit misspells all of a row's own occurrences of `old[i]` for one
    `cost[i]`. It has no `new` and is made once, and no other edit takes an occurrence of that
    word. A row makes such edits to at most `max_share` of its distinct words.
    """

    lexicon: list[str]
    parts: Any
    old: Indices
    new: Indices
    cost: Floats
    repeat: Flags
    every: Flags
    max_share: float

    def __len__(self) -> int:
        return len(self.cost)

    @cached_property
    def names(self) -> Values:
        """The lexicon as an array in which -1 finds None."""
        return np.array([*self.lexicon, None], object)

    @cached_property
    def written(self) -> Any:
        """The words that each edit writes, as a CSR matrix of shape (edits, lexicon)."""
        return one_hot(self.new, len(self.lexicon)) @ self.parts

    @cached_property
    def changes(self) -> Any:
        """What each edit adds to a row of counts for each occurrence that it takes or writes,
        as a CSR matrix of shape (edits, lexicon)."""
        return self.written - one_hot(self.old, len(self.lexicon))

    @cached_property
    def writes_phrase(self) -> Flags:
        """Whether each edit writes something other than one word as the model spells it."""
        return np.asarray((self.new >= 0) & (self.parts.diagonal()[self.new] == 0))

    def applied(self, counts: Any, plan: Plan) -> Any:
        """`counts` after the plan's edits."""
        uses = replace(plan, times=self.occurrences(counts, plan)).uses(len(self))
        return sparse.csr_array(counts + uses @ self.changes)

    def occurrences(self, counts: Any, plan: Plan) -> Indices:
        """How many occurrences each of the plan's edits takes or writes in rows of `counts`."""
        times = plan.times.copy()
        if len(at := np.flatnonzero(self.every[plan.edit])):
            times[at] = counts[plan.row[at], self.old[plan.edit[at]]]
        return times

    def refuse_misspelling(self, what: str) -> None:
        """For a method that knows only edits to single occurrences."""
        if self.every.any():
            raise ValueError(
                f"{what} does not support Misspell; use RemoveWords in its place, or defend with "
                "HardenedClassifier"
            )

    def by_word(self, edits: Indices) -> Indices:
        """For `edits` sorted by the word they replace, each word's offset among them."""
        return np.searchsorted(self.old[edits], np.arange(len(self.lexicon) + 1))

    def holding(self, words: Collection[str]) -> Flags:
        """Which entries of `names` are one of `words`, or a phrase that holds one."""
        chosen = np.fromiter(map(set(words).__contains__, self.lexicon), np.int64)
        return np.append((chosen + self.parts @ chosen) > 0, False)

    def without(self, words: Collection[str]) -> "WordEdits":
        """The edits that neither remove nor write any of `words`."""
        locked = self.holding(words)
        return self.only(~locked[self.old] & ~locked[self.new])

    def only(self, kept: Flags) -> "WordEdits":
        """The edits in this mask, numbered anew."""
        names = ("old", "new", "cost", "repeat", "every")
        return replace(self, **{name: getattr(self, name)[kept] for name in names})


def index_edits(
    moves: Iterable[WordMoves],
    features: Sequence[str],
    *,
    repeat: bool,
    tokenizer: Tokenizer | None = None,
) -> WordEdits:
    """Number the words of `moves`, the model's `features` first.

    `repeat` holds for the moves that leave it open. Without a tokenizer every string is one word.
    """
    blocks = [_checked(block) for block in moves]
    sides = [side for block in blocks for side in (block.old, block.new)]
    # The commonest threats name just the features, which need neither splitting nor looking up.
    named = list(dict.fromkeys(chain(*(s for s in sides if s is not None and s is not features))))
    if not all(isinstance(word, str) for word in named):
        raise ValueError("a threat's words must be strings")
    splits = tokenizer.split_each(named) if tokenizer else {}
    lexicon = list(dict.fromkeys(chain(features, named, *splits.values())) if named else features)
    index = dict(zip(lexicon, count())) if named else {}

    def numbered(words: Sequence[str] | None, size: int) -> Indices:
        if words is None or words is features:
            return np.full(size, -1) if words is None else np.arange(size)
        return np.fromiter(map(index.__getitem__, words), np.int64, size)

    columns = [(numbered(None, 0), numbered(None, 0), np.empty(0), np.empty(0, np.bool_))]
    for block in blocks:
        cost = np.asarray(block.cost)
        repeats = np.full(len(cost), repeat if block.repeat is None else block.repeat)
        columns.append(
            (numbered(block.old, len(cost)), numbered(block.new, len(cost)), cost, repeats)
        )
    old, new, cost, repeats = map(np.concatenate, zip(*columns, strict=True))
    every = np.repeat([b.every for b in blocks], [np.size(b.cost) for b in blocks]).astype(np.bool_)
    shares = {block.max_share for block in blocks if block.every} or {1.0}
    if len(shares) > 1:
        raise ValueError(f"combined misspellings need one max_share, not {sorted(shares)}")

    parts = _parts(len(lexicon), {index[e]: [index[t] for t in splits[e]] for e in splits})
    sizes = np.append(parts.sum(axis=1), 1)[old]
    if len(several := old[sizes > 1]):
        phrase = lexicon[several[0]]
        raise ValueError(f"only single words can be replaced, but {phrase!r} is {splits[phrase]}")
    # A word to replace stands for its one token; with none, the model never finds it.
    old = np.append(parts @ np.arange(len(lexicon)), -1)[old]
    kept = (sizes == 1) & (old != new) & np.isfinite(cost)
    return WordEdits(lexicon, parts, old, new, cost, repeats, every, shares.pop()).only(kept)


def _parts(width: int, phrases: dict[int, list[int]]) -> Any:
    """Each entry is its own one word, except for the `phrases`."""
    own = np.arange(width)
    own[list(phrases)] = -1
    entries = np.repeat(np.fromiter(phrases, np.int64), [len(words) for words in phrases.values()])
    words = np.fromiter(chain(*phrases.values()), np.int64)
    split = sparse.csr_array((np.ones_like(words), (entries, words)), (width, width))
    return one_hot(own, width) + split


def _checked(moves: WordMoves) -> WordMoves:
    """`moves` with a cost for each edit."""
    if not isinstance(moves, WordMoves):
        raise ValueError(f"word_moves must yield WordMoves objects, not {moves!r:.80}")
    sides = [side for side in (moves.old, moves.new) if side is not None]
    if not sides or any(isinstance(side, str) for side in sides):
        raise ValueError("WordMoves needs a list of old words, of new words, or both")
    size = len(sides[0])
    cost = np.asarray(moves.cost, np.float64)
    if len(sides[-1]) != size or cost.shape not in [(), (size,)]:
        raise ValueError("mismatched lengths: old, new and cost need one entry per edit")
    if not np.all(cost > 0):
        raise ValueError("the cost of a word edit must be a positive number")
    return replace(moves, cost=np.broadcast_to(cost, size))
