"""The pipeline step that undoes disguises."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any, Self

import regex
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from advgame.normalising.look_alikes import unmix
from advgame.normalising.scripts import WORD_PATTERN, segment

INVISIBLE = r"[\p{Default_Ignorable_Code_Point}\p{Cf}[\p{Cc}--\s]]"
_INVISIBLE = regex.compile(INVISIBLE + "+", regex.V1)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")
# Accents that belong to no script; the vowel signs of Hindi or Thai are not among them.
_LOOSE_ACCENTS = regex.compile(r"[\p{M}&&\p{Inherited}]+", regex.V1)
# Sorting marks takes quadratic time, and UAX #15 finds no use for more than 30 in a row.
_PILE = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")
# Spelt out as letters, these would join the word before them.
_SIGNS = re.compile("[\u2120\u2122]")
_UNUSUAL = re.compile(r"(?<![^ \t-\r])[!-~]*+[^ -~\t-\r][^ \t-\r]*+")


class TextNormaliser(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Undo invisible characters, compatibility forms, accents and look-alike letters.

    It goes before a vectoriser, and learns nothing. A word that could pass for Latin becomes
    Latin, without accents. A word that is plainly Russian or Greek stays so, and Latin
    look-alikes in it take its script. No word's reading depends on the rest of the text, so
    padding cannot switch the step off.

    Parameters
    ----------
    segment : whether to write Chinese, Japanese, Thai and other scripts without spaces as
        overlapping pairs of letters, which a vectoriser then takes for words.

    Attributes
    ----------
    WORD_PATTERN : a `token_pattern` for the vectoriser that keeps vowel signs, as in Hindi,
        inside their words. On other text it finds the same words as scikit-learn's.

    Examples
    --------
    >>> TextNormaliser().transform(["Fr\\u200bee v\\u0456\\u0430gr\\u0430", "免费发票"])
    ['Free viagra', '免费 费发 发票']
    """

    WORD_PATTERN = WORD_PATTERN

    def __init__(self, segment: bool = True) -> None:
        self.segment = segment

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        """Do nothing, as there is nothing to learn."""
        return self

    def transform(self, X: Iterable[str]) -> list[str]:
        """The normal form of each text."""
        if isinstance(X, str) or getattr(X, "ndim", 1) != 1:
            raise ValueError("TextNormaliser takes a list or one column of texts")
        return list(map(self.normalise, X))

    def normalise(self, text: str) -> str:
        """The normal form of one text."""
        if not isinstance(text, str):
            raise ValueError(f"TextNormaliser takes texts, not {type(text).__name__}")
        if text.isascii() and not _CONTROL.search(text):
            return text
        return _UNUSUAL.sub(self._normalise_stretch, text)

    def _normalise_stretch(self, stretch: re.Match[str]) -> str:
        text = _PILE.sub(r"\1", _INVISIBLE.sub("", _SIGNS.sub(" ", stretch[0])))
        text = unmix(unicodedata.normalize("NFKD", text))
        text = _LOOSE_ACCENTS.sub("", unicodedata.normalize("NFC", text))
        return segment(text) if self.segment else text

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names as given, so that a pipeline can list its vectoriser's."""
        return input_features

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.requires_fit = False
        return tags
