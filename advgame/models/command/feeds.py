"""The forms in which instances reach a program's stdin."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd

from advgame.core.instances import as_texts

_HEADERS = (
    "MIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: 8bit\n"
)
_ENVELOPE = "From MAILER-DAEMON Thu Jan  1 00:00:00 1970\n"
_PARTS = re.compile(r"(Subject:[^\n]*)?\n*(.*)", re.S)
_FROM = re.compile(r"^(?=>*From )", re.M)


def as_mail(text: str) -> str:
    """A plain message. Only a first line `Subject:` is a header, whatever the rest looks like.

    >>> as_mail("Subject: hi\\nTo: you").splitlines()[::5]
    ['Subject: hi', 'To: you']
    """
    parts = _PARTS.fullmatch(re.sub(r"\r\n?", "\n", text).replace("\0", " "))
    assert parts
    return f"{parts[1] or 'Subject:'}\n{_HEADERS}\n{parts[2]}\n"


def _mail(texts: Any) -> str:
    (text,) = as_texts(texts)
    return as_mail(text)


def _mbox(texts: Any) -> str:
    return "".join(f"{_ENVELOPE}{_FROM.sub('>', as_mail(text))}\n" for text in as_texts(texts))


def _lines(texts: Any) -> str:
    return "".join(" ".join(text.splitlines()) + "\n" for text in as_texts(texts))


def _csv(table: Any) -> str:
    return str(pd.DataFrame(table).to_csv(index=False, lineterminator="\n"))


FEEDS: dict[str, Callable[[Any], str]] = {
    "mail": _mail,
    "mbox": _mbox,
    "lines": _lines,
    "csv": _csv,
}
