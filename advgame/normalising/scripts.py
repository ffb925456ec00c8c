"""Words in the scripts that scikit-learn's pattern misreads."""

import re
from itertools import pairwise

import regex

_BASIC_PLANE = "".join(map(chr, range(0x10000)))
# `re` has no class for marks, and is slow with ranges above the basic plane.
_MARKS = "".join(f"{run[0]}-{run[-1]}" for run in regex.findall(r"\p{M}+", _BASIC_PLANE))

WORD_PATTERN = rf"[\w{_MARKS}]{{2,}}"
"""scikit-learn's `token_pattern`, except that a vowel sign does not end a word."""

WORD_CHARACTER = re.compile(rf"[\w{_MARKS}]")
SIGN_CHARACTER = re.compile(rf"[^\s\w{_MARKS}]")

# Line_Break=SA is Thai, Lao, Khmer, Burmese and their kin.
UNSPACED_LETTER = r"[\p{L}&&[\p{Han}\p{Hiragana}\p{Katakana}\u30fc\p{Line_Break=SA}]]"
_RUN = regex.compile(rf"(?:{UNSPACED_LETTER}\p{{M}}*+)++", regex.V1)
_LETTER = regex.compile(r"\P{M}\p{M}*+")


def segment(text: str) -> str:
    """Write each run of a script without spaces as its overlapping pairs of letters."""
    return _RUN.sub(_pairs, text)


def _pairs(run: regex.Match[str]) -> str:
    pairs = " ".join(map("".join, pairwise(_LETTER.findall(run[0]))))
    # A lone letter is no word, so it sheds the marks that would make it as long as one.
    before = " " * bool(run.start() and not run.string[run.start() - 1].isspace())
    after = " " * bool(run.string[run.end() : run.end() + 1].strip())
    return before + (pairs or run[0][0]) + after
