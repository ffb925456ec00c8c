"""The text that the reader of an HTML message sees, and where its links lead."""

import html
import re
from collections import Counter

from advgame.files.styles import Look, Sheet

# Each pattern consumes what it scans, so hostile markup costs linear time. The parsers of the
# standard library and of browsers take quadratic time over some of it.
_MARKUP = re.compile(
    r"<!--(?:-?>|.*?(?:--!?>|\Z))"
    r"|<(?P<raw>script|style|title)(?=[\s/>])[^>]*+>?(?P<code>.*?)(?:</(?P=raw)\s*>|\Z)"
    r"|<(?P<closes>/?)(?P<tag>[a-z][^\s/>]*+)"
    r"""(?P<attributes>(?:=\s*+"[^"]*+"?|=\s*+'[^']*+'?|[^>])*+)>?"""
    r"|<[/!?][^>]*+>?",
    re.I | re.S,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|(\S*+)))?""")
_LONG_REFERENCE = re.compile(r"&#0*+(\d{1,8})\d*+")
_VOID = re.compile("area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr")
# Browsers show any other tag, known or not, without a break.
_BLOCK = re.compile(
    "address|article|aside|blockquote|body|br|button|caption|center|d[dlt]|details|div|fieldset"
    "|figcaption|figure|footer|form|h[1-6r]|header|html|legend|li|main|nav|[ou]l|option|p|pre"
    "|section|select|summary|table|t[dhr]|tbody|textarea|tfoot|thead"
)
# The open elements that a start tag ends, and those beyond which it does not look for them.
_ENDS = {
    "a": ({"a"}, {"table"}),
    "li": ({"li"}, {"ol", "ul", "table"}),
    "tr": ({"tr", "td", "th"}, {"table"}),
    **dict.fromkeys(("td", "th"), ({"td", "th"}, {"table"})),
    **dict.fromkeys(("dd", "dt"), ({"dd", "dt"}, {"dl", "table"})),
}
_ENDS_PARAGRAPH = {"p"}, {"table"}
_LOOK_BACK = 32


def html_text(page: str) -> str:
    """The visible text, then the alt text of visible images and the targets of links.

    >>> html_text('<a href="http://x.example">fr<i hidden>agenda</i>ee</a>')
    'free\\nhttp://x.example'
    """
    sheets = (m["code"] for m in _MARKUP.finditer(page) if (m["raw"] or "").lower() == "style")
    reader = _Reader(Sheet("\n".join(sheets) if "<style" in page.lower() else ""))
    done = 0
    for found in _MARKUP.finditer(page):
        reader.write(page[done : found.start()])
        done = found.end()
        if found["closes"]:
            reader.close(found["tag"].lower())
        elif found["tag"]:
            reader.open(found["tag"].lower(), _attributes(found["attributes"]))
    reader.write(page[done:])
    # Coming last, these cannot split a word.
    return "\n".join(["".join(reader.pieces).rstrip(), *reader.extras])


class _Reader:
    def __init__(self, sheet: Sheet) -> None:
        self.pieces: list[str] = []
        self.extras: list[str] = []
        self._sheet = sheet
        self._open = [("", Look())]
        self._counts: Counter[str] = Counter()
        self._target = ""

    def write(self, text: str) -> None:
        look = self._open[-1][1]
        if look.shows_text:
            self.pieces.append(_unescape(text))
            if text.strip():
                self._keep_target()
        elif text and not (look.is_removed or look.is_tiny) and not text.strip():
            self.pieces.append(" ")  # a space has no colour to hide it

    def open(self, tag: str, attributes: dict[str, str]) -> None:
        is_block = bool(_BLOCK.fullmatch(tag))
        if tag in _ENDS or (is_block and tag != "br"):
            self._end_implied(*_ENDS.get(tag, _ENDS_PARAGRAPH))
        style = self._sheet.style(tag, attributes)
        look = self._open[-1][1]
        look = look.within(style) if style else look
        if is_block and not look.is_removed:
            self.pieces.append(" ")
        if tag in ("a", "area"):
            self._target = attributes.get("href", "").strip()
        if tag in ("img", "area") and look.shows_images:
            self.extras += filter(None, [attributes.get("alt", "").strip()])
            self._keep_target()
        if not _VOID.fullmatch(tag):
            self._open.append((tag, look))
            self._counts[tag] += 1

    def close(self, tag: str) -> None:
        name, look = "", self._open[-1][1]
        is_open = self._counts[tag] > 0
        while is_open and name != tag:
            name, look = self._open.pop()
            self._counts[name] -= 1
        if (is_open or tag in ("p", "br")) and _BLOCK.fullmatch(tag) and not look.is_removed:
            self.pieces.append(" ")
        if not self._counts["a"]:
            self._target = ""

    def _end_implied(self, ended: set[str], bounds: set[str]) -> None:
        for name, _ in self._open[: -_LOOK_BACK - 1 : -1]:
            if name in bounds:
                return
            if name in ended:
                self.close(name)

    def _keep_target(self) -> None:
        """A link counts once there is something to click."""
        self.extras += filter(None, [self._target])
        self._target = ""


def _attributes(written: str) -> dict[str, str]:
    # Of two attributes with one name, the first holds.
    found = reversed(_ATTRIBUTE.findall(written))
    return {name.lower(): _unescape("".join(values)) for name, *values in found}


def _unescape(text: str) -> str:
    # html.unescape raises on a character number of thousands of digits.
    return html.unescape(_LONG_REFERENCE.sub(r"&#\1", text)) if "&" in text else text
