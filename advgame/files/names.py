"""Matching column names however they are spelled, and listing values in messages."""

import re
from collections.abc import Iterable, Sized

from advgame.core.names import require_known, spelling_key

LABEL_NAMES = {
    "class",
    "label",
    "labels",
    "outcome",
    "prediction",
    "result",
    "target",
    "verdict",
    "y",
}
TEXT_NAMES = {"body", "content", "email", "emailtext", "mail", "message", "msg", "sms", "text"}


def name_key(name: object) -> str:
    """What all spellings of a column name share: 'Credit Amount' is 'credit_amount'."""
    return re.sub(r"[\s_-]+", "", spelling_key(name))


def find_column(columns: Iterable[str], wanted: str) -> str:
    """The column called `wanted`, whatever its letter case and spacing.

    >>> find_column(["Credit Amount", "age"], "credit_amount")
    'Credit Amount'
    """
    names = list(columns)
    if wanted not in names:
        matches = [name for name in names if name_key(name) == name_key(wanted)]
        if len(matches) == 1:
            return matches[0]
        require_known(str(wanted), list(map(str, names)), "column")
    return wanted


def listing(values: Iterable[object], most: int = 6) -> str:
    """The first few values, quoted, for a message."""
    texts = [str(value) for value in values]
    shown = ", ".join(repr(text if len(text) <= 80 else text[:77] + "...") for text in texts[:most])
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most} more"


def counted(items: Sized, noun: str) -> str:
    """'1 file' or '3 files'."""
    return f"{len(items)} {noun}{'' if len(items) == 1 else 's'}"
