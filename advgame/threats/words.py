"""Threats to text. The first three are the scenarios of section 6.1 of Dalvi et al."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from os import PathLike
from typing import Self

import numpy as np

from advgame.threats.moves import TextThreat, WordMoves, check_cost, check_share
from advgame.threats.wordnet import WORDNET_FOLDER, read_wordnet


@dataclass(frozen=True)
class _WordThreat:
    _: KW_ONLY
    protected: Collection[str] = ()

    def __post_init__(self) -> None:
        _require_words(self.protected, "protected")

    def _allowed(self, words: Sequence[str]) -> Sequence[str]:
        protected = {word.casefold() for word in self.protected}
        return [word for word in words if word.casefold() not in protected] if protected else words


@dataclass(frozen=True)
class AddWords(_WordThreat):
    """Append words, for `cost` each. `protected` words are never added.

    Against a model that counts words, a word can be added many times unless `repeat` is False.
    """

    cost: float = 1.0
    repeat: bool | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_cost(self.cost, "the cost of a word", allow_zero=False)

    def word_moves(self, words: Sequence[str]) -> Iterator[WordMoves]:
        yield WordMoves(new=self._allowed(words), cost=self.cost, repeat=self.repeat)


@dataclass(frozen=True)
class AddLength(_WordThreat):
    """As `AddWords`, but each word costs in proportion to its length. Spaces are free."""

    cost_per_character: float = 0.1
    repeat: bool | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_cost(self.cost_per_character, "the cost per character", allow_zero=False)

    def word_moves(self, words: Sequence[str]) -> Iterator[WordMoves]:
        new = self._allowed(words)
        lengths = np.fromiter(map(len, new), np.float64, len(new))
        yield WordMoves(new=new, cost=lengths * self.cost_per_character, repeat=self.repeat)


@dataclass(frozen=True)
class RemoveWords(_WordThreat):
    """Delete words, for `cost` an occurrence. `protected` words always stay."""

    cost: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_cost(self.cost, "the cost of a removal", allow_zero=False)

    def word_moves(self, words: Sequence[str]) -> Iterator[WordMoves]:
        yield WordMoves(old=self._allowed(words), cost=self.cost)


@dataclass(frozen=True)
class Misspell(_WordThreat):
    """Rewrite words so that a person still reads them and the model does not.

    Parameters
    ----------
    cost : the price of misspelling one word, in all its occurrences.
    max_share : the share of a text's distinct words that may be misspelt, rounded down.
    protected : words that keep their spelling.
    """

    cost: float = 1.0
    max_share: float = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        check_cost(self.cost, "the cost of a misspelling", allow_zero=False)
        check_share(self.max_share)

    def word_moves(self, words: Sequence[str]) -> Iterator[WordMoves]:
        yield WordMoves(self._allowed(words), cost=self.cost, every=True, max_share=self.max_share)


@dataclass(frozen=True, repr=False)
class Synonyms(_WordThreat):
    """Replace words by their synonyms, for `cost` an occurrence. `protected` words always stay.

    `table` maps a word to the words or phrases that may replace it, in that direction only.

    >>> Synonyms({"cheap": ["inexpensive", "low cost"]})
    Synonyms(<1 words>, cost=1.0)
    """

    table: Mapping[str, Collection[str]]
    cost: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_cost(self.cost, "the cost of a synonym", allow_zero=False)
        if not isinstance(self.table, Mapping):
            raise ValueError(
                "Synonyms takes a table such as {'cheap': ['inexpensive']}; "
                "for WordNet, use Synonyms.from_wordnet(folder)"
            )
        _require_words(self.table, "the table's keys")
        for word, synonyms in self.table.items():
            _require_words(synonyms, f"the synonyms of {word!r}")

    @classmethod
    def from_wordnet(
        cls,
        folder: str | PathLike[str] = WORDNET_FOLDER,
        cost: float = 1.0,
        *,
        protected: Collection[str] = (),
    ) -> Self:
        """Single words that share a sense in the WordNet database in `folder`."""
        return cls(read_wordnet(folder), cost, protected=protected)

    def word_moves(self, words: Sequence[str]) -> Iterator[WordMoves]:
        sources = self._allowed(sorted(self.table))
        old = [word for word in sources for _ in self.table[word]]
        new = [synonym for word in sources for synonym in sorted(self.table[word])]
        yield WordMoves(old, new, self.cost)

    def __repr__(self) -> str:
        return f"Synonyms(<{len(self.table):,} words>, cost={self.cost})"


@dataclass(frozen=True)
class Combined:
    """Several text threats at once, under one reward.

    >>> threat = Combined([AddWords(), RemoveWords(cost=2, protected=["viagra"])])
    """

    threats: Sequence[TextThreat]

    def __post_init__(self) -> None:
        if not (
            isinstance(self.threats, Sequence)
            and all(isinstance(threat, TextThreat) for threat in self.threats)
        ):
            raise ValueError("Combined takes a list of text threats")

    def word_moves(self, words: Sequence[str]) -> Iterator[WordMoves]:
        for threat in self.threats:
            yield from threat.word_moves(words)


def respell_protected(
    threat: TextThreat, respell: Callable[[Collection[str]], Collection[str]]
) -> TextThreat:
    """`threat` with its protected words as a model spells them: stemmed, or without accents."""
    if isinstance(threat, Combined):
        return replace(threat, threats=[respell_protected(t, respell) for t in threat.threats])
    if isinstance(threat, _WordThreat) and threat.protected:
        return replace(threat, protected=respell(threat.protected))
    return threat


def without_misspelling[T](threat: T) -> T | Combined:
    """The other edits of a `Combined` threat, for a defence that cannot expect `Misspell`."""
    if not isinstance(threat, Combined):
        return threat
    others = [without_misspelling(t) for t in threat.threats if not isinstance(t, Misspell)]
    return Combined(others) if others else threat


def _require_words(words: object, what: str) -> None:
    if isinstance(words, str) or not (
        isinstance(words, Collection) and all(isinstance(word, str) for word in words)
    ):
        raise ValueError(f"{what} must be a list of words, not {words!r:.80}")
