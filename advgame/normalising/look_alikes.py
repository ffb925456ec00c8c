"""Writing each word in one script, by the confusable characters of UTS #39."""

import unicodedata
from functools import cache, lru_cache
from string import ascii_letters
from typing import NamedTuple

import regex

from advgame.normalising.scripts import UNSPACED_LETTER

_WORD = regex.compile(rf"(?:[\p{{L}}--{UNSPACED_LETTER}]\p{{M}}*+)++", regex.V1)
_MARK = regex.compile(r"\p{M}+")
_LATIN = regex.compile(r"\p{Latin}")
_ALPHABET = regex.compile(r"[\p{Cased}\p{Lisu}\p{Canadian_Aboriginal}]")
_SCRIPTS = (regex.compile("[\u0400-\u045f]"), regex.compile("[\u0391-\u03c9]"))
_SMALL_CAPITAL = regex.compile(r"LATIN LETTER SMALL CAPITAL (\w)")
_LONGEST_CACHED = 64


class _Tables(NamedTuple):
    """`to_latin` has every look-alike; only the `convincing` ones can pass for a whole word."""

    to_latin: dict[int, str]
    convincing: frozenset[str]
    from_latin: tuple[dict[int, str], ...]


def unmix(text: str) -> str:
    """Undo look-alike letters in decomposed text. Latin words also lose their accents."""
    return _WORD.sub(_replace, text)


def _replace(match: regex.Match[str]) -> str:
    word = match[0]
    if word.isascii():
        return word
    return _settled(word) if len(word) <= _LONGEST_CACHED else _settled.__wrapped__(word)


@lru_cache(1 << 16)
def _settled(word: str) -> str:
    # A vectoriser lists words in lower case, and each must read as itself when written out.
    word = _in_one_script(word)
    lower = _in_one_script(word.lower())
    return word if lower == word.lower() else lower


def _in_one_script(word: str) -> str:
    tables, letters = _tables(), _MARK.sub("", word)
    latin = "".join(_LATIN.findall(letters))
    foreign = [c for c in _LATIN.sub("", letters) if c not in tables.convincing]
    for script, table in zip(_SCRIPTS, tables.from_latin, strict=True):
        if foreign and all(map(script.match, foreign)) and all(ord(c) in table for c in latin):
            # Among mostly Latin letters, the few others are the disguise.
            is_odd = 2 * len(latin) > len(letters) and all(
                ord(c) in tables.to_latin for c in foreign
            )
            if not is_odd:
                return word.translate(table)
    return letters.translate(tables.to_latin) if len(latin) >= len(foreign) else word


@cache
def _tables() -> _Tables:
    from confusable_homoglyphs.confusables import confusables_data

    close: dict[str, str] = {}
    for written, others in confusables_data.items():
        letter = written.strip("\u200e")
        if len(letter) == 1 and letter.isalpha() and not letter.isascii():
            # The standard files I under l, and m under rn.
            shapes = (_MARK.sub("", other["c"]).replace("rn", "m") for other in others)
            if shape := next((s for s in shapes if len(s) == 1 and s in ascii_letters), None):
                close[letter] = "I" if shape == "l" and letter.isupper() else shape
    close["\u04cf"] = "l"  # The palochka has no dot, though it is filed under i.
    for letter in map(chr, [*range(0x250, 0x2B0), *range(0x1D00, 0x1D2C), 0xA730, 0xA731]):
        if named := _SMALL_CAPITAL.fullmatch(unicodedata.name(letter)):
            close[letter] = named[1].lower()
    # A small letter that is a shrunken capital passes among Latin letters, but not alone.
    loose = {c.lower(): shape.lower() for c, shape in close.items() if len(c.lower()) == 1}
    everyday = {c for c in close if any(script.match(c) for script in _SCRIPTS)}
    convincing = {c for c in close if _ALPHABET.match(c)} - {
        c for c in everyday if c.upper() not in close
    }
    to_latin = {ord(c): shape for c, shape in (loose | close).items() if not c.isascii()}
    from_latin = tuple(
        {ord(close[c]): c for c in sorted(everyday & convincing, reverse=True) if script.match(c)}
        for script in _SCRIPTS
    )
    return _Tables(to_latin, frozenset(convincing), from_latin)
