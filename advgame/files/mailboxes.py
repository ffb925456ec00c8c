"""The messages that files hold: one each, an mbox of them, or one on each line."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain, pairwise
from typing import IO, NamedTuple

from advgame.core.names import spelling_key
from advgame.core.progress import track
from advgame.files import limits, mail
from advgame.files.decoding import decode
from advgame.files.entries import STDIN, Entry
from advgame.files.names import counted, listing

GMAIL_LABELS = re.compile(rb"^X-Gmail-Labels:(.*(?:\n[ \t].*)*)", re.I | re.M)
_FIELD = re.compile(rb"[!-9;-~]+:")
_QUOTED_FROM = re.compile(rb"^>(>*From )", re.M)


class Mail(NamedTuple):
    file: str
    source: str
    text: str
    gmail_labels: list[str]


def is_mail(entry: Entry) -> bool:
    """Whether the file is a message or an mbox, by its suffix or its first lines."""
    start = mail.unix_lines(entry.start())
    is_named = entry.suffix in (".eml", ".emlx", ".mbox")
    return is_named or start[:8].lower() == b"subject:" or mail.is_mime(start)


def read_mail(
    entries: list[Entry],
    encoding: str | None,
    progress: bool,
    notes: list[str],
    by_line: Collection[str] = (),
) -> list[Mail]:
    """Every message of the files. Those named in `by_line` have one on each line."""
    found, past = [], defaultdict(list)
    for entry in track(entries, "Reading mail", show=progress):
        if entry.name in by_line:
            lines = enumerate(re.split(r"\r\n?|\n", decode(entry.read(), encoding)[0]), start=1)
            found += [Mail(entry.name, f"{entry.name}:{n}", t, []) for n, t in lines if t.strip()]
            continue
        for number, raw in enumerate(_raw_messages(entry, notes), start=1):
            source = entry.name if number == 1 else f"{entry.name}#{number}"
            passed: set[str] = set()
            text = mail.message_text(raw, encoding, passed)
            found.append(Mail(entry.name, source, text, _gmail_labels(raw)))
            for limit in sorted(passed):
                past[limit].append(source)
    for limit, sources in past.items():
        notes.append(
            f"{counted(sources, 'message')} passed the limit of {limit}: {listing(sources, 3)}."
        )
    return found


def _gmail_labels(raw: bytes) -> list[str]:
    found = GMAIL_LABELS.search(mail.header_block(mail.unix_lines(raw[: limits.HEADER_CHARACTERS])))
    labels = mail.header_text(found[1]).split(",") if found else []
    return [spelling_key(label.strip('" ')) for label in labels]


def _raw_messages(entry: Entry, notes: list[str]) -> Iterator[bytes]:
    first, second, *_ = [*mail.unix_lines(entry.start()).split(b"\n", 2), b""]
    is_mbox = entry.suffix == ".mbox" or _starts_message(first, second)
    # Where a file is one message, its sender must not be able to cut it into several.
    is_single = entry.name == STDIN or entry.suffix == ".eml" or entry.folders[-1:] == ["cur"]
    with entry.open() as file:
        if is_mbox and not is_single:
            yield from _split_mbox(file)
        elif entry.suffix == ".emlx" and first.strip().isdigit() and len(first) < 20:
            yield file.read(min(int(file.readline()), limits.MESSAGE_BYTES + 1))
        else:
            yield file.read(limits.MESSAGE_BYTES + 1)
            file.seek(0)
            if is_mbox and sum(1 for _ in _split_mbox(file)) > 1:
                notes.append(f"Read {entry.name!r} as one message; an mbox needs a .mbox file.")


def _starts_message(line: bytes, below: bytes) -> bool:
    """Whether a line is an mbox's separator, rather than a sentence that starts with "From"."""
    if not line.startswith(b"From"):
        return False
    line, below = line[:4096], below[:4096]
    if mail.ENVELOPE.match(line):
        return bool(_FIELD.match(below)) or not below.strip()
    if line.rstrip() in (b"From", b"From -"):
        return bool(_FIELD.match(below))
    return line.startswith(b"From ") and bool(mail.MAIL_HEADER.search(b"\n" + below))


def _split_mbox(file: IO[bytes]) -> Iterator[bytes]:
    # mailbox.mbox needs a path on disk, and would cut a body at any line that starts "From ".
    message = bytearray()
    for line, below in pairwise(chain(iter(lambda: file.readline(limits.MIB), b""), [b""])):
        if _starts_message(line, below) and message.strip():
            yield _QUOTED_FROM.sub(rb"\1", bytes(message))
            message.clear()
        # Removing the quotes must not bring a message that was cut back under the limit.
        if len(message) <= 1.25 * limits.MESSAGE_BYTES:
            message += line
    if message.strip():
        yield _QUOTED_FROM.sub(rb"\1", bytes(message))
