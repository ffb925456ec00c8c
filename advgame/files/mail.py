"""The text of one message: a plain file, or MIME."""

import io
import re
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesFeedParser
from typing import Any

from bs4.dammit import EncodingDetector

from advgame.files import limits
from advgame.files.decoding import decode, mail_codec
from advgame.files.markup import html_text

ENVELOPE = re.compile(rb"From \S+ .*\d\d:\d\d")
MAIL_HEADER = re.compile(
    rb"^(?:from|to|date|received|return-path|delivered-to|message-id|mime-version"
    rb"|dkim-signature|authentication-results|(?:content|arc|x)-[a-z-]+):|\nsubject:",
    re.I | re.M,
)
_FROM_LINE = re.compile(rb"\AFrom(?: (?!:).*)?\n")
_HEADER_BLOCK = re.compile(rb"(?:From(?: .*)?\n)?(?:[!-9;-~]++:.*\n?(?:[ \t].*\n?)*+)*+")
_ENCODED_WORDS = re.compile(r"(?:=\?[^?\s]++\?[bq]\?[^?]*+\?=(?:\s++(?==\?))?)+", re.I)


def message_text(raw: bytes, encoding: str | None = None, passed: set[str] | None = None) -> str:
    """The subject and every text part of a MIME message; any other file's text as it is.

    Each limit that the message passes is added to `passed`, with what was read instead.
    """
    passed = set() if passed is None else passed
    if len(raw) > limits.MESSAGE_BYTES:
        passed.add(f"{limits.MESSAGE_BYTES // limits.MIB} MiB, so the rest was not read")
        raw = raw[: limits.MESSAGE_BYTES]
    lines = unix_lines(raw)
    if not is_mime(lines):
        return decode(raw, encoding)[0].replace("\r\n", "\n").replace("\r", "\n")
    parts: list[Message] = []
    parser = BytesFeedParser(lambda: _BoundedMessage(parts, passed))
    stream = io.BytesIO(_FROM_LINE.sub(b"", lines))
    while len(parts) <= limits.MIME_PARTS and (block := stream.readlines(8192)):
        parser.feed(b"".join(block))
    message = parser.close()
    bodies = [
        _part_text(part, encoding)
        for part in message.walk()
        # A multipart whose boundary never appears still has a body that mail programs show.
        if not part.is_multipart() and part.get_content_maintype() in ("text", "multipart")
    ]
    if rest := stream.read():
        passed.add(f"{limits.MIME_PARTS} MIME parts, so the rest was read as plain text")
        bodies.append(decode(rest, encoding)[0])
    subject = next((v for name, v in message.raw_items() if name.lower() == "subject"), "")
    heading = header_text(subject.encode("ascii", "surrogateescape"), encoding)
    return f"Subject: {heading}\n\n" + "\n".join(bodies)


def unix_lines(raw: bytes) -> bytes:
    return raw.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n").replace(b"\r", b"\n").lstrip()


def header_block(lines: bytes) -> bytes:
    return block[0] if (block := _HEADER_BLOCK.match(lines)) else b""


def is_mime(lines: bytes) -> bool:
    # Ling-Spam and Enron have only a Subject line, and Enron no blank line below it.
    return bool(MAIL_HEADER.search(header_block(lines)) or ENVELOPE.match(lines[:4096]))


def header_text(value: bytes, encoding: str | None = None) -> str:
    """A header's value on one line, with its RFC 2047 words decoded."""

    def decoded(run: re.Match[str]) -> str:
        try:
            words = decode_header(run[0])
        except HeaderParseError:
            return run[0]
        return "".join(
            word if isinstance(word, str) else decode(word, mail_codec(charset) or encoding)[0]
            for word, charset in words
        )

    unfolded = " ".join(decode(value, encoding)[0].split())
    return " ".join(_ENCODED_WORDS.sub(decoded, unfolded).split())


class _BoundedMessage(Message):
    """A part that keeps the parser within the limits, and loses as little text as it can."""

    def __init__(self, parts: list[Message], passed: set[str]) -> None:
        super().__init__()
        self.depth, self.passed = 0, passed
        parts.append(self)

    def attach(self, payload: Any) -> None:
        payload.depth = self.depth + 1
        super().attach(payload)

    def get_content_type(self) -> str:
        kind = super().get_content_type()
        if self.depth < limits.MIME_DEPTH or not kind.startswith(("multipart/", "message/")):
            return kind
        self.passed.add(f"{limits.MIME_DEPTH} MIME levels, so deeper ones were read as plain text")
        return "text/plain"

    def set_raw(self, name: str, value: str) -> None:
        field, most = name.lower(), limits.HEADER_CHARACTERS
        if field == "subject" and len(value) > most:
            self.passed.add(f"{most} characters of Subject, so the rest of it was not read")
            value = value[:most]
        elif field == "content-type" and (
            len(value) > most or value.count(";") > limits.MIME_PARAMETERS
        ):
            self.passed.add("Content-Type's length, so only its boundary and charset were read")
            pattern = r';\s*+{}\s*+=\s*+(?:"[^"]{{0,998}}"|[^;\s]{{1,998}})'
            found = (re.search(pattern.format(key), value, re.I) for key in ("boundary", "charset"))
            value = value.partition(";")[0].strip()[:255] + "".join(m[0] for m in found if m)
        elif field == "content-transfer-encoding" and (token := re.search(r"[\w-]+", value)):
            value = token[0]  # The standard library overlooks one with a space or a comment.
        super().set_raw(name, value)

    def get_param(self, param: str, failobj: Any = None, *args: Any, **kwargs: Any) -> Any:
        # The standard library raises on some malformed RFC 2231 parameters, which spam may have.
        try:
            value = super().get_param(param, failobj, *args, **kwargs)
        except (TypeError, ValueError):
            return failobj
        return value[2] if isinstance(value, tuple) else value


def _part_text(part: Message, encoding: str | None) -> str:
    payload = part.get_payload(decode=True)
    data = payload if isinstance(payload, bytes) else b""
    codec, is_html = mail_codec(part.get_content_charset()), part.get_content_subtype() == "html"
    if is_html and not codec and not data.isascii():
        meta = EncodingDetector.find_declared_encoding(data[:1024], is_html=True)
        codec = None if meta and meta.startswith("utf") else mail_codec(meta)
    text = decode(data, codec or encoding)[0].replace("\r\n", "\n")
    return (html_text(text) if is_html else text).rstrip()
