"""Weka's ARFF. SciPy's reader takes neither string attributes nor sparse rows."""

import re
from collections.abc import Iterator

from advgame.files.cells import Cells, string_frame
from advgame.files.names import counted, listing

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.I)
_VALUE = re.compile(rf"\s*+((?:\d++\s++)?(?:{_QUOTED})|[^,]*+)\s*+(?:,|$)")
_CONTENT = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def read_arff(text: str) -> Cells:
    """The cells of an ARFF file; its nominal attributes are categories even if numbered."""
    lines = (
        (number, stripped)
        for number, line in enumerate(re.split(r"\r\n?|\n", text), start=1)
        if (stripped := (_CONTENT.findall(line)[0] if "%" in line else line).strip())
    )
    names, nominal, defaults = [], [], []
    for number, line in lines:
        if line.lower().startswith("@data"):
            break
        if match := _ATTRIBUTE.match(line):
            names.append(_unquote(match[1]))
            is_nominal = match[2].startswith("{")
            nominal.extend(names[-1:] if is_nominal else [])
            defaults.append(_unquote(_split(match[2].strip("{}"))[0]) if is_nominal else "0")
        elif not line.lower().startswith("@relation"):
            raise ValueError(f"line {number} is not an ARFF declaration: {listing([line])}")
    if not names:
        raise ValueError("the file is empty: it declares no @attribute")
    frame = string_frame(_rows(lines, defaults), len(names)).set_axis(names, axis="columns")
    return Cells(frame, label_is_last=True, categorical=nominal)


def _rows(lines: Iterator[tuple[int, str]], defaults: list[str]) -> Iterator[tuple[int, list[str]]]:
    for number, line in lines:
        if line.startswith("{"):
            row = defaults.copy()
            for pair in filter(None, _split(line.strip("{}"))):
                position, _, value = pair.strip().partition(" ")
                if not position.isdecimal() or int(position) >= len(row):
                    raise ValueError(f"line {number} sets {position!r}, which is not an attribute")
                row[int(position)] = _unquote(value)
        elif re.search("['\"?]", line):
            row = [_unquote(value) for value in _split(line)]
        else:
            row = line.split(",")
        if len(row) != len(defaults):
            raise ValueError(
                f"line {number} has {counted(row, 'value')} for {counted(defaults, 'attribute')}"
            )
        yield number, row


def _split(line: str) -> list[str]:
    # The pattern also matches nothing at the very end.
    return _VALUE.findall(line)[:-1] or [""]


def _unquote(value: str) -> str:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), value[1:-1])
    return "" if value == "?" else value
