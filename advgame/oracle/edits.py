"""A text threat's moves as arrays of indices into a lexicon."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from advgame.text.tokenizer import Tokenizer
from advgame.threats import WordMoves


@dataclass(frozen=True)
class WordEdits:
    """Edit i turns one occurrence of word `old[i]` into entry `new[i]`, for `cost[i]`.

    An index of -1 is no word: such an edit appends or deletes. `lexicon` begins with the model's
    features and goes on with the threat's other words. An entry may be a phrase: row j of
    `parts` counts the words of entry j. `repeat[i]` allows an appended word to be there already.
    """

    lexicon: list[str]
    parts: Any
    old: NDArray[np.int64]
    new: NDArray[np.int64]
    cost: NDArray[np.float64]
    repeat: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.cost)

    @cached_property
    def names(self) -> NDArray[Any]:
        """The lexicon as an array in which -1 finds None."""
        return np.array([*self.lexicon, None], object)

    @cached_property
    def written(self) -> Any:
        """The words that each edit writes, as a CSR matrix of shape (edits, lexicon)."""
        return one_hot(self.new, len(self.lexicon)) @ self.parts

    @cached_property
    def changes(self) -> Any:
        """What each edit adds to a row of counts, as a CSR matrix of shape (edits, lexicon)."""
        return self.written - one_hot(self.old, len(self.lexicon))

    @cached_property
    def writes_phrase(self) -> NDArray[np.bool_]:
        """Whether each edit writes something other than one word as the model spells it."""
        return np.asarray((self.new >= 0) & (self.parts.diagonal()[self.new] == 0))

    def by_word(self, edits: NDArray[np.int64]) -> NDArray[np.int64]:
        """For `edits` sorted by the word they replace, each word's offset among them."""
        return np.searchsorted(self.old[edits], np.arange(len(self.lexicon) + 1))

    def holding(self, words: Collection[str]) -> NDArray[np.bool_]:
        """Which entries of `names` are one of `words`, or a phrase that holds one."""
        chosen = np.fromiter(map(set(words).__contains__, self.lexicon), np.int64)
        return np.append((chosen + self.parts @ chosen) > 0, False)

    def without(self, words: Collection[str]) -> "WordEdits":
        """The edits that neither remove nor write any of `words`."""
        locked = self.holding(words)
        kept = ~locked[self.old] & ~locked[self.new]
        arrays = {name: getattr(self, name)[kept] for name in ("old", "new", "cost", "repeat")}
        return replace(self, **arrays)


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
    blocks = [_columns(block, repeat) for block in moves]
    old, new = ([*chain.from_iterable(block[side] for block in blocks)] for side in (0, 1))
    cost = np.concatenate([np.empty(0), *(block[2] for block in blocks)])
    repeats = np.concatenate([np.empty(0, np.bool_), *(block[3] for block in blocks)])
    named = [word for word in dict.fromkeys(old + new) if word is not None]
    if not all(isinstance(word, str) for word in named):
        raise ValueError("a threat's words must be strings")
    splits = tokenizer.split_each(named) if tokenizer else {}
    lexicon = list(dict.fromkeys(chain(features, named, *splits.values())))
    index: dict[str | None, int] = dict(zip(lexicon, range(len(lexicon)), strict=True))
    index[None] = -1
    old_index, new_index = (np.fromiter(map(index.get, side), np.int64) for side in (old, new))

    # A word to replace stands for its one token; with none, the model never finds it.
    token_of = np.append(np.arange(len(lexicon)), -1)
    for word in splits.keys() & set(old):
        if len(splits[word]) > 1:
            raise ValueError(f"only single words can be replaced, but {word!r} is {splits[word]}")
        token_of[index[word]] = index[splits[word][0]] if splits[word] else -1
    kept = ((token_of[old_index] >= 0) | (old_index < 0)) & np.isfinite(cost)
    old_index = token_of[old_index]
    kept &= old_index != new_index

    plain = np.ones(len(lexicon), np.bool_)
    plain[[index[entry] for entry in splits]] = False
    pairs = [(index[entry], index[token]) for entry, tokens in splits.items() for token in tokens]
    cells = np.hstack(
        [np.tile(np.flatnonzero(plain), (2, 1)), np.array(pairs, int).reshape(-1, 2).T]
    )
    parts = sparse.csr_array((np.ones(cells.shape[1], np.int64), tuple(cells)), (len(lexicon),) * 2)
    return WordEdits(lexicon, parts, old_index[kept], new_index[kept], cost[kept], repeats[kept])


def one_hot(columns: NDArray[np.int64], width: int) -> Any:
    """A CSR matrix with a one in each row's column, or nothing where that is -1."""
    offsets = np.append(0, np.cumsum(columns >= 0))
    ones = np.ones(offsets[-1], np.int64)
    return sparse.csr_array((ones, columns[columns >= 0], offsets), (len(columns), width))


def _columns(moves: WordMoves, repeat: bool) -> tuple[Any, Any, NDArray[Any], NDArray[Any]]:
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
    return (
        [None] * size if moves.old is None else moves.old,
        [None] * size if moves.new is None else moves.new,
        np.broadcast_to(cost, size),
        np.full(size, repeat if moves.repeat is None else moves.repeat),
    )
