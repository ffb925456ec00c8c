"""Choosing the spelling that hides a word from a model."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain

from advgame.threats.misspelling import spellings


class Speller:
    """Gives the first spelling of a word in which `tokenize` finds no word of `lexicon`.

    If the model knows all that are one step away, as it may of a short number, it takes two. A
    word that it still recognises stays as it is, and `predict` judges the result.
    """

    def __init__(self, tokenize: Callable[[str], list[str]], lexicon: Sequence[str]) -> None:
        self._tokenize, self._lexicon = tokenize, lexicon
        self._chosen: dict[str, str] = {}

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self._lexicon)

    def __call__(self, word: str) -> str:
        if word not in self._chosen:
            twice = chain.from_iterable(map(spellings, spellings(word)))
            self._chosen[word] = next(filter(self.is_unread, chain(spellings(word), twice)), word)
        return self._chosen[word]

    def is_unread(self, spelling: str) -> bool:
        return self._known.isdisjoint(self._tokenize(spelling))
