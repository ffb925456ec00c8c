"""The ways to write a word so that a person still reads it."""

from collections.abc import Iterator
from itertools import chain, zip_longest
from zlib import crc32

# Cyrillic letters that look like the Latin ones, in both cases.
_LOOK_ALIKES = dict(
    zip("aceijopsxy", "\u0430\u0441\u0435\u0456\u0458\u043e\u0440\u0455\u0445\u0443", strict=True)
)
_DIGITS = dict(zip("oieastlbg", "013457189", strict=True))
_INVISIBLE = "\u200b"
# A shorter word is hard to recognise with a letter missing or out of place.
_MIN_LETTERS_TO_DISTURB = 4

# A stretch of the word, and what is written in its place.
type _Step = tuple[int, int, str]


def spellings(word: str) -> Iterator[str]:
    """Every spelling that is one step from `word`, the most readable first.

    A step is a look-alike letter, a digit for a letter, an invisible character, or a doubled,
    dropped or swapped letter. The kinds take turns, and which of them leads depends on the word.
    Letter case is kept, and does not change the order.

    >>> "Fr3e" in spellings("Free")
    True
    """
    plain = "".join(letter.lower()[0] for letter in word)
    kinds = _steps(plain)
    lead = crc32(plain.encode("utf-8", "surrogatepass")) % len(kinds)
    seen = {plain}
    for step in filter(None, chain(*zip_longest(*kinds[lead:], *kinds[:lead]))):
        start, end, new = step
        if (spelling := plain[:start] + new + plain[end:]) not in seen:
            seen.add(spelling)
            yield word[:start] + _in_case_of(word[start:end], new) + word[end:]


def _steps(word: str) -> list[list[_Step]]:
    """The steps of each kind. Readers lean on a word's ends, so the middle changes first."""
    places = sorted(range(len(word)), key=lambda i: abs(2 * i + 1 - len(word)))
    movable = places if len(word) >= _MIN_LETTERS_TO_DISTURB else []
    return [
        [(i, i + 1, _LOOK_ALIKES[word[i]]) for i in places if word[i] in _LOOK_ALIKES],
        [(i, i + 1, _DIGITS[word[i]]) for i in places if word[i] in _DIGITS],
        [(i, i, _INVISIBLE) for i in places if i],
        [(i, i + 1, word[i] * 2) for i in places],
        [(i, i + 1, "") for i in movable if i],
        [(i, i + 2, word[i + 1] + word[i]) for i in movable if 0 < i < len(word) - 1],
    ]


def _in_case_of(old: str, new: str) -> str:
    return new.upper() if old.isupper() else new
