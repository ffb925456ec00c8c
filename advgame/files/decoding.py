"""Turning bytes into text."""

import re
import unicodedata

import webencodings
from bs4.dammit import EncodingDetector

# Normalising a run of accents takes time quadratic in its length, so runs are bounded.
_BEYOND_LATIN = re.compile("(?s).?[^\x00-\u02ff]{1,256}")
# WHATWG decodes GBK as GB18030. Mail programs also show these others, which browsers refuse.
_CODECS = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}
_MAIL_ONLY = {"utf-7", "utf-32", "iso-2022-kr", "hz-gb-2312", "cp437", "cp850", "cp932", "cp949"}


def mail_codec(charset: str | None) -> str | None:
    """Python's codec for a declared charset, or `None` if the label says nothing of use."""
    label = (charset or "").partition("*")[0].strip().lower()
    if label in _MAIL_ONLY:
        return label
    # Mailers declare ASCII by default, whatever they send.
    found = label.isascii() and "ascii" not in label and webencodings.lookup(label)
    if not found or found.name in ("replacement", "x-user-defined"):
        return None
    return _CODECS.get(found.name, str(found.codec_info.name))


def decode(data: bytes, codec: str | None = None) -> tuple[str, str]:
    """The text of `data`, with U+FFFD for each bad byte, and the encoding that gave it.

    That is a byte-order mark's, `codec`, UTF-8 if it mostly fits, or else Windows-1252.
    """
    data, marked = EncodingDetector.strip_byte_order_mark(data)
    used = marked or codec or "utf-8"
    text = data.decode(used, "replace")
    bad = 0 if marked or codec else text.count("\ufffd") - data.count("\ufffd".encode())
    if bad and 2 * bad > len(text) - len(text.encode("ascii", "ignore")):
        return decode(data, "windows-1252")
    return _composed(text), used


def decode_file(data: bytes, encoding: str | None, notes: list[str]) -> str:
    """The text of a whole file. The user's `encoding` must fit; one that was assumed is noted."""
    if encoding is None:
        text, used = decode(data)
        if not used.startswith("utf"):
            notes.append(f"Not UTF-8, so read as {used}; `encoding=` names another.")
        elif (bad := text.find("\ufffd")) >= 0:
            line = text.count("\n", 0, bad) + 1
            notes.append(f"Some characters are unreadable, first on line {line}.")
        return text
    try:
        return _composed(data.decode(encoding).removeprefix("\ufeff"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not {encoding}; try another `encoding=`") from None


def _composed(text: str) -> str:
    """`text` with accents joined to their letters; macOS stores them apart."""
    if unicodedata.is_normalized("NFC", text):
        return text
    return _BEYOND_LATIN.sub(lambda run: unicodedata.normalize("NFC", run[0]), text)
