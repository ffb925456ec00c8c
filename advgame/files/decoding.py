"""Turning bytes into text."""

import codecs
import re
import unicodedata

from bs4.dammit import UnicodeDammit

# Normalising a run of accents takes time quadratic in its length, so runs are bounded.
_BEYOND_LATIN = re.compile("(?s).?[^\x00-\u02ff]{1,256}")


def decode(data: bytes, declared: str | None = None) -> tuple[str, str]:
    """The text of `data`, and the encoding that gave it.

    That is the first to fit of `declared`, a byte-order mark's, UTF-8, Windows-1252 and Latin-1.
    """
    if not data.removeprefix(codecs.BOM_UTF8):
        return "", "utf-8"  # The library would log a warning for want of any text.
    result = UnicodeDammit(
        data, [declared] if declared else [], user_encodings=["utf-8", "windows-1252", "latin-1"]
    )
    return _composed(result.unicode_markup or ""), result.original_encoding or "utf-8"


def decode_file(data: bytes, encoding: str | None, notes: list[str]) -> str:
    """The text of a whole file. The user's `encoding` must fit; one that was assumed is noted."""
    if encoding is None:
        text, used = decode(data)
        if not used.startswith("utf"):
            notes.append(f"Not UTF-8, so read as {used}; `encoding=` names another.")
        return text
    try:
        return _composed(data.decode(encoding).removeprefix("\ufeff"))
    except LookupError:
        raise ValueError(f"`encoding={encoding!r}` is not a known encoding") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not {encoding}; try another `encoding=`") from None


def _composed(text: str) -> str:
    """`text` with accents joined to their letters; macOS stores them apart."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return _BEYOND_LATIN.sub(lambda run: unicodedata.normalize("NFC", run[0]), text)
