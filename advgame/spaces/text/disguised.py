"""Where the words that a normaliser gives lie in the text as it was written."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from advgame.normalising import TextNormaliser
from advgame.normalising.scripts import WORD_CHARACTER

# Over a text's roles: w is in a word, u is a letter that gets paired, m clings to the last letter.
_RUN = re.compile(r"w[wm]*|u[um]*")
_PAIRED_LETTER = re.compile(r"um*")


class _Roles(dict[int, str]):
    """A table for `str.translate`, filled as characters turn up."""

    def __init__(self, segment: bool) -> None:
        self._normalise = TextNormaliser(segment).normalise

    def __missing__(self, code: int) -> str:
        normal = self._normalise(chr(code))
        if not normal or unicodedata.category(normal[0]).startswith("M"):
            role = "m"
        elif WORD_CHARACTER.match(normal):
            role = "u" if " " in self._normalise(3 * normal[0]) else "w"
        else:
            role = " "
        return self.setdefault(code, role)


_roles = cache(_Roles)


def stretches(text: str, normaliser: TextNormaliser) -> Iterator[tuple[int, int, int | None]]:
    """The ends of each stretch that becomes a word and, of a pair of letters, its middle too."""
    roles = text.translate(_roles(normaliser.segment))
    for run in _RUN.finditer(roles):
        start, end = run.span()
        if roles[start] == "w":
            yield start, end, None
        else:
            for first, second in pairwise(_PAIRED_LETTER.finditer(roles, start, end)):
                yield first.start(), second.end(), first.end()
