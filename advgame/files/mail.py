"""The text of mail: plain files, raw MIME messages and mbox."""

import re
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from typing import IO, Any

from advgame.files import limits
from advgame.files.decoding import decode, decode_file
from advgame.files.entries import Entry
from advgame.files.markup import html_text

_ENVELOPE = re.compile(rb"From \S+ .*\d\d:\d\d")
_HEADER_BLOCK = re.compile(rb"(?:From .*\n)?(?:[!-9;-~]++:.*\n?(?:[ \t].*\n?)*+)*+")
_MAIL_HEADER = re.compile(
    rb"^(?:from|to|date|received|return-path|message-id|mime-version|content-[a-z-]+):", re.I | re.M
)
_QUOTED_FROM = re.compile(rb"^>(>*From )", re.M)
_BOM = b"\xef\xbb\xbf"
_PEEK = 4096


def is_mail(entry: Entry) -> bool:
    """Whether the file is a message or an mbox, by its suffix or its first lines."""
    with entry.open() as file:
        start = _unix_lines(file.read(_PEEK))
    return entry.suffix in (".eml", ".mbox") or start.startswith(b"Subject:") or _is_mime(start)


def read_messages(entry: Entry, encoding: str | None) -> Iterator[tuple[str, str]]:
    """The source name and text of each message in a file."""
    source = entry.name
    try:
        with entry.open() as file:
            start = file.read(_PEEK)
            if entry.suffix == ".mbox" or _ENVELOPE.match(start.removeprefix(_BOM)):
                file.seek(0)
                for number, raw in enumerate(_split_mbox(file), start=1):
                    source = entry.name if number == 1 else f"{entry.name}#{number}"
                    yield source, message_text(raw, encoding)
            else:
                rest = file.read(limits.MESSAGE_BYTES) if len(start) == _PEEK else b""
                yield source, message_text(start + rest, encoding)
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from error


def message_text(raw: bytes, encoding: str | None = None) -> str:
    """The subject and every text part of a MIME message; any other file's text as it is."""
    _check_size(len(raw))
    lines = _unix_lines(raw)
    if not _is_mime(lines):
        return decode_file(raw, encoding, []).replace("\r\n", "\n").replace("\r", "\n")
    message = BytesParser(_BoundedMessage).parsebytes(lines)
    bodies = [
        _part_text(part, encoding)
        for part in message.walk()
        # A multipart whose boundary never appears still has a body that mail programs show.
        if not part.is_multipart() and part.get_content_maintype() in ("text", "multipart")
    ]
    return f"Subject: {_subject(message, encoding)}\n\n" + "\n".join(bodies)


def _unix_lines(raw: bytes) -> bytes:
    return raw.removeprefix(_BOM).replace(b"\r\n", b"\n").replace(b"\r", b"\n").lstrip()


def _is_mime(raw: bytes) -> bool:
    # Ling-Spam and Enron have only a Subject line, and Enron no blank line below it.
    block = _HEADER_BLOCK.match(raw)
    return bool(block and (_MAIL_HEADER.search(block[0]) or _ENVELOPE.match(raw[:_PEEK])))


def _check_size(size: int) -> None:
    if size > limits.MESSAGE_BYTES:
        raise ValueError(f"a message is over the limit of {limits.MESSAGE_BYTES // limits.MIB} MiB")


def _split_mbox(file: IO[bytes]) -> Iterator[bytes]:
    # mailbox.mbox needs a path on disk, and would cut a body at any line that starts "From ".
    message = bytearray()
    while line := file.readline(limits.MESSAGE_BYTES + 1):
        if _ENVELOPE.match(line, 0, _PEEK) and message.strip():
            yield _unquote(message)
            message.clear()
        message += line
        _check_size(len(message))
    if message.strip():
        yield _unquote(message)


def _unquote(message: bytearray) -> bytes:
    return _QUOTED_FROM.sub(rb"\1", bytes(message))


class _BoundedMessage(Message):
    """A message that stops the parser as soon as a limit is passed."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.depth = 0
        self.parts = [0]

    def attach(self, payload: Any) -> None:
        payload.depth, payload.parts = self.depth + 1, self.parts
        self.parts[0] += 1
        if payload.depth > limits.MIME_DEPTH:
            raise ValueError(f"MIME parts nest deeper than the limit of {limits.MIME_DEPTH}")
        if self.parts[0] > limits.MIME_PARTS:
            raise ValueError(f"there are more MIME parts than the limit of {limits.MIME_PARTS}")
        super().attach(payload)

    def set_raw(self, name: str, value: str) -> None:
        if len(value) > limits.HEADER_CHARACTERS and name.lower() in ("subject", "content-type"):
            raise ValueError(f"{name} is over the limit of {limits.HEADER_CHARACTERS} characters")
        if name.lower() == "content-type" and value.count(";") > limits.MIME_PARAMETERS:
            raise ValueError(f"{name} is over the limit of {limits.MIME_PARAMETERS} parameters")
        super().set_raw(name, value)

    def get_param(self, param: str, failobj: Any = None, *args: Any, **kwargs: Any) -> Any:
        # The standard library raises on some malformed RFC 2231 parameters, which spam may have.
        try:
            value = super().get_param(param, failobj, *args, **kwargs)
        except TypeError:
            return failobj
        return value[2] if isinstance(value, tuple) else value


def _decode_part(data: bytes, charset: str | None, encoding: str | None) -> str:
    # Python takes quadratic time over these two codecs, which are not charsets of mail.
    usable = charset and charset.isprintable() and not re.search("punycode|idna|unknown", charset)
    return decode(data, charset if usable else encoding)[0]


def _subject(message: Message, encoding: str | None) -> str:
    header = message.get("Subject", "")
    try:
        words = decode_header(header)
    except HeaderParseError:
        words = [(str(header), None)]
    text = "".join(
        word if isinstance(word, str) else _decode_part(word, charset, encoding)
        for word, charset in words
    )
    return " ".join(text.split())


def _part_text(part: Message, encoding: str | None) -> str:
    payload = part.get_payload(decode=True)
    data = payload if isinstance(payload, bytes) else b""
    text = _decode_part(data, part.get_content_charset(), encoding).replace("\r\n", "\n")
    if part.get_content_subtype() == "html":
        text = html_text(text)
    return text.rstrip()
