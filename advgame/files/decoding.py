"""Turning bytes into text."""

import codecs

from bs4.dammit import UnicodeDammit


def decode(data: bytes, declared: str | None = None) -> tuple[str, str]:
    """The text of `data`, and the encoding that gave it.

    That is the first to fit of `declared`, a byte-order mark's, UTF-8, Windows-1252 and Latin-1.
    """
    if not data.removeprefix(codecs.BOM_UTF8):
        return "", "utf-8"  # The library would log a warning for want of any text.
    result = UnicodeDammit(
        data, [declared] if declared else [], user_encodings=["utf-8", "windows-1252", "latin-1"]
    )
    return result.unicode_markup or "", result.original_encoding or "utf-8"


def decode_file(data: bytes, encoding: str | None, notes: list[str]) -> str:
    """The text of a whole file. The user's `encoding` must fit; one that was assumed is noted."""
    if encoding is None:
        text, used = decode(data)
        if not used.startswith("utf"):
            notes.append(f"Not UTF-8, so read as {used}; --encoding names another.")
        return text
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise ValueError(f"--encoding {encoding!r} is not a known encoding") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not {encoding}; try another --encoding") from None
