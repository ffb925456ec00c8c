"""Features of text that outlast misspelling."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any, Self

from sklearn.feature_extraction.text import CountVectorizer

from advgame.normalising.scripts import WORD_PATTERN

# No word holds either mark, so the three kinds of term cannot be confused.
FRAGMENT, UNKNOWN = "#", "?"
LEVELS = (1, 2, 3, 4, 6, 8, 11, 15, 20, 28, 40, 60)
_LETTERS = 3


class FragmentVectorizer(CountVectorizer):  # type: ignore[misc]
    """Which words a text holds, which runs of three letters, and how many unknown words.

    A misspelt word keeps most of its fragments, and counts as unknown. The term `#fre` is a
    fragment, and `?4` means at least four different unknown words that are not numbers.

    Parameters
    ----------
    min_df : the fewest training texts that must hold a word or a fragment.
    vocabulary : the terms, if they are not to be learnt.

    Examples
    --------
    >>> words = FragmentVectorizer().fit(["free"])
    >>> sorted(words.inverse_transform(words.transform(["freee"]))[0].tolist())
    ['# fr', '#ee ', '#fre', '#ree', '?1']
    """

    def __init__(self, *, min_df: int = 1, vocabulary: Sequence[str] | None = None) -> None:
        super().__init__(
            binary=True, token_pattern=WORD_PATTERN, min_df=min_df, vocabulary=vocabulary
        )

    def fit(self, raw_documents: Iterable[str], y: Any = None) -> Self:
        """Learn which words and fragments are common enough."""
        terms = self.vocabulary
        if terms is None:
            words = super().build_analyzer()
            common = CountVectorizer(analyzer=lambda t: _terms_in(words(t)), min_df=self.min_df)
            terms = [*common.fit(raw_documents).get_feature_names_out(), *_levels(LEVELS[-1])]
        self.vocabulary_ = CountVectorizer(vocabulary=terms).fit([""]).vocabulary_
        return self

    def fit_transform(self, raw_documents: Iterable[str], y: Any = None) -> Any:
        """`fit`, and then `transform`."""
        texts = raw_documents if isinstance(raw_documents, str) else list(raw_documents)
        return self.fit(texts).transform(texts)

    def build_analyzer(self) -> Callable[[str], list[str]]:
        """The function from a text to its terms."""
        find_words = super().build_analyzer()

        def analyze(text: str) -> list[str]:
            words = set(find_words(text))
            return [*_terms_in(words), *_levels(sum(map(self.is_unknown, words)))]

        return analyze

    def is_unknown(self, word: str) -> bool:
        """Whether `word` counts towards the unknown words."""
        return word not in self.vocabulary_ and not word.isdigit()


def terms_of(word: str) -> list[str]:
    """The word, and its fragments. A space marks each end."""
    padded = f" {word} "
    return [word, *(FRAGMENT + padded[at : at + _LETTERS] for at in range(len(word)))]


_common_terms_of = lru_cache(1 << 14)(terms_of)


def _terms_in(words: Iterable[str]) -> set[str]:
    return set().union(*(_common_terms_of(w) if len(w) < 16 else terms_of(w) for w in set(words)))


def _levels(unknown: int) -> list[str]:
    return [f"{UNKNOWN}{level}" for level in LEVELS if level <= unknown]
