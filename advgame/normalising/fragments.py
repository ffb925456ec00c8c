"""Features of text that outlast misspelling."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils.validation import check_is_fitted

from advgame.normalising.scripts import SIGN_CHARACTER, WORD_PATTERN

# No word holds any of these, so the kinds of term cannot be confused.
FRAGMENT, HEADING, SIGN, UNKNOWN = PREFIXES = "#", "^", "!", "?"
LEVELS = (1, 2, 3, 4, 6, 8, 11, 15, 20, 28, 40, 60)
_LETTERS = 3


class FragmentVectorizer(CountVectorizer):  # type: ignore[misc]
    """Which words a text holds, which runs of three letters and signs, and how many unknown words.

    A misspelt word keeps most of its fragments, and counts as unknown. The term `#fre` is a
    fragment, `!$` a sign, and `^free` a word of the first line, which in mail is the subject.
    `?4` means at least four different unknown words that are not numbers.

    Parameters
    ----------
    min_df : the fewest training texts that must hold a term.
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
        """Learn which terms are common enough."""
        terms = self.vocabulary
        if terms is None:
            self._validate_params()
            texts, tokens = _incidence(map(self._token_reader(True), _listed(raw_documents)))
            feeds, found = _incidence(map(terms_of, tokens))
            holders = ((texts @ feeds) > 0).sum(axis=0)
            least = self.min_df * (texts.shape[0] if isinstance(self.min_df, float) else 1)
            common = sorted(term for term, n in zip(found, holders, strict=True) if n >= least)
            if not any(map(is_word, common)):
                raise ValueError(f"empty vocabulary: no word is in min_df={self.min_df} texts")
            terms = [*common, *_levels(LEVELS[-1])]
        self.vocabulary_ = CountVectorizer(vocabulary=terms).fit([""]).vocabulary_
        return self

    def transform(self, raw_documents: Iterable[str]) -> Any:
        """Which terms each text holds, as a sparse matrix."""
        if self.vocabulary is not None and not hasattr(self, "vocabulary_"):
            self.fit([])
        check_is_fitted(self)
        # Cutting up each distinct word once is several times faster than analysing every text.
        texts, tokens = _incidence(map(self._token_reader(), _listed(raw_documents)))
        unknown = texts @ np.fromiter(map(self.is_unknown, tokens), np.int64, len(tokens))
        held = texts @ self._columns(map(terms_of, tokens)) + self._columns(map(_levels, unknown))
        return sparse.csr_matrix(held > 0, dtype=self.dtype).sorted_indices()

    def fit_transform(self, raw_documents: Iterable[str], y: Any = None) -> Any:
        """`fit`, and then `transform`."""
        texts = _listed(raw_documents)
        return self.fit(texts).transform(texts)

    def build_analyzer(self) -> Callable[[str], list[str]]:
        """The function from a text to its terms."""
        read = self._token_reader()

        def analyze(text: str) -> list[str]:
            tokens = read(text)
            terms = {term for token in tokens for term in terms_of(token)}
            return [*terms, *_levels(sum(map(self.is_unknown, tokens)))]

        return analyze

    def is_unknown(self, token: str) -> bool:
        """Whether `token` counts towards the unknown words."""
        return token not in self.vocabulary_ and is_word(token) and not token.isdigit()

    def _token_reader(self, learning: bool = False) -> Callable[[str], set[str]]:
        """The function from a text to its words, the words of its heading and its signs."""
        preprocess, split = self.build_preprocessor(), self.build_tokenizer()

        def read(document: str) -> set[str]:
            text = preprocess(self.decode(document))
            tokens = {SIGN + sign for sign in SIGN_CHARACTER.findall("".join(set(text)))}
            # The heading of a text of one line would only repeat its words.
            if not learning or "\n" in text.strip():
                tokens.update(HEADING + word for word in split(first_line(text)))
            return tokens.union(split(text))

        return read

    def _columns(self, rows: Iterable[list[str]]) -> Any:
        known = self.vocabulary_
        return _ones([[known[term] for term in row if term in known] for row in rows], len(known))


def first_line(text: str) -> str:
    """The first line that is not blank."""
    return text.lstrip().partition("\n")[0]


def is_word(term: str) -> bool:
    """Whether `term` is a whole word, wherever in the text."""
    return term[0] not in PREFIXES


def terms_of(token: str) -> list[str]:
    """The token and, of a word, its fragments. A space marks each end."""
    if not is_word(token):
        return [token]
    padded = f" {token} "
    return [token, *[FRAGMENT + padded[at : at + _LETTERS] for at in range(len(token))]]


def _levels(unknown: int) -> list[str]:
    return [f"{UNKNOWN}{level}" for level in LEVELS if level <= unknown]


def _listed(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise ValueError("FragmentVectorizer takes a list or one column of texts, not one text")
    return list(texts)


def _incidence(rows: Iterable[Iterable[str]]) -> tuple[Any, list[str]]:
    """Which row holds which item, and the item of each column."""
    index: dict[str, int] = defaultdict(count().__next__)
    columns = [list(map(index.__getitem__, row)) for row in rows]
    return _ones(columns, len(index)), list(index)


def _ones(columns: list[list[int]], width: int) -> Any:
    ends = np.cumsum([0, *map(len, columns)])
    indices = np.fromiter(chain.from_iterable(columns), np.int32, ends[-1])
    # liblinear takes only 32-bit indices.
    parts = np.ones_like(indices), indices, ends.astype(np.int32)
    return sparse.csr_array(parts, (len(columns), width))
