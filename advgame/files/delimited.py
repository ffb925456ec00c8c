"""CSV, TSV and their kin, as spreadsheets and people write them."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import pandas as pd

from advgame.core.class_names import is_class_word
from advgame.files import limits
from advgame.files.cells import Cells, string_frame
from advgame.files.columns import is_prose
from advgame.files.header import find_start, has_header
from advgame.files.layout import Layout
from advgame.files.names import TEXT_NAMES, counted, listing, name_key
from advgame.files.writing import unescape_formula

# In order of preference: commas are the likeliest to occur inside values.
_SEPARATORS = "\t;|,"
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_SAMPLE_ROWS = 200

type Record = tuple[int, list[str]]


class _QuoteError(ValueError):
    """A quote that does not close where a quoted value would."""


@dataclass(frozen=True)
class _Source:
    text: str
    skip_lines: int

    def lines(self) -> Iterator[str]:
        # Files that were joined end to end each bring their own byte-order mark.
        lines = (match[0].removeprefix("\ufeff") for match in _LINE.finditer(self.text))
        return islice(lines, self.skip_lines, None)

    def records(self, separator: str, quotes: bool, strict: bool = True) -> Iterator[Record]:
        """Each row with the number of its first line."""
        csv.field_size_limit(max(csv.field_size_limit(), limits.MESSAGE_BYTES))
        reader = csv.reader(
            self.lines(),
            delimiter=separator,
            quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )
        done = 0
        try:
            for row in reader:
                line, lines = self.skip_lines + done + 1, reader.line_num - done
                if strict and lines > 1 and _swallows_rows(row, separator):
                    raise csv.Error("the quoted value takes in the rows below")
                done = reader.line_num
                is_escaped = quotes and "'" in "".join(row)
                yield line, list(map(unescape_formula, row)) if is_escaped else row
        except csv.Error as error:
            line = self.skip_lines + done + 1
            if "field limit" in str(error):
                most = limits.MESSAGE_BYTES // limits.MIB
                raise ValueError(f"line {line} has a value over the limit of {most} MiB") from None
            raise _QuoteError(
                f"line {line} has a stray quote ({error}); `quotes=False` reads quotes as ordinary "
                "characters, and `quotes=True` lets them enclose values all the same"
            ) from None


def read_delimited(text: str, layout: Layout, notes: list[str]) -> Cells:
    """The cells of a delimited file."""
    if not text.strip():
        raise ValueError("the file is empty")
    if text.count("\0", 0, 4096) > min(len(text), 4096) / 8:
        raise ValueError(
            "the file is not text; if it is UTF-16, give `encoding='utf-16-le'` or utf-16-be"
        )
    separator, skip_lines = layout.separator, layout.skip_lines or 0
    if layout.skip_lines is None and (hint := re.match(r"sep=(.)[\r\n]", text)):
        separator, skip_lines = separator or hint[1], 1
    source = _Source(text, skip_lines)
    separator = _SEPARATOR_NAMES.get(separator, separator) if separator else _find_separator(source)
    if len(separator) != 1 or separator in '"\r\n':
        raise ValueError(f"`separator=` must be one character or 'tab', not {separator!r}")
    quotes = layout.quotes
    if quotes is None:
        quotes = separator != "\t" or _tabs_are_quoted(source)

    def records() -> Iterator[Record]:
        return source.records(separator, quotes, strict=layout.quotes is None)

    sample = list(islice(records(), _SAMPLE_ROWS))
    if not any("".join(row).strip() for _, row in sample):
        raise ValueError("the table has no data rows")
    start = 0 if layout.skip_lines is not None else find_start([row for _, row in sample])
    if titles := [cell for _, row in sample[:start] for cell in row if cell.strip()]:
        notes.append(
            f"Skipped the title above line {sample[start][0]}: {listing(titles, 3)}; "
            "`skip_lines=` says where the table starts."
        )
    filled = [(line, row) for line, row in sample[start:] if "".join(row).strip()]
    rows = [row for _, row in filled]
    header = has_header(rows) if layout.header is None else layout.header
    names, spills = _column_names(rows, header)
    if not header and layout.header is None:
        notes.append(
            "No header, so the columns are numbered; `header=True` says the first row is one."
        )
    if header and len(rows) == 1:
        raise ValueError("the table has no data rows; if its one row is data, give `header=False`")
    if header and layout.header is None and len(names) == 1 and name_key(*names) not in TEXT_NAMES:
        notes.append(f"Took {listing(names)} for a header; `header=False` reads it as a row.")
    first_line = filled[0][0] + header
    body: Iterator[Record] = ((line, row) for line, row in records() if line >= first_line)
    if header and len(names) > 1:
        body = _without_repeats(body, rows[0], notes)
    frame = string_frame(_fit_rows(body, len(names), separator, spills, notes), len(names))
    frame = _drop_totals(frame.set_axis(names, axis="columns"), notes)
    return Cells(frame, label_is_last=not header, separator=separator)


def _find_separator(source: _Source) -> str:
    """The separator that cuts the most rows to one width."""

    def agreement(separator: str, quotes: bool) -> float:
        sample = islice(source.records(separator, quotes, strict=False), _SAMPLE_ROWS)
        widths = Counter(len(row) for _, row in sample if "".join(row).strip())
        cut = [count for width, count in widths.items() if width > 1]
        return max(cut) / widths.total() if sum(cut) > widths.total() / 2 else 0

    scores = {separator: agreement(separator, quotes=True) for separator in _SEPARATORS}
    scores["\t"] = max(scores["\t"], agreement("\t", quotes=False))
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] else ","


def _tabs_are_quoted(source: _Source) -> bool:
    """Spreadsheets quote values in TSV, while in other TSV a quote is just a character."""
    if '"' not in source.text:
        return False
    try:
        for _ in source.records("\t", quotes=True):
            pass
    except _QuoteError:
        return False
    return True


def _swallows_rows(row: list[str], separator: str) -> bool:
    """Whether a value of several lines holds what look like rows, labels and all."""
    for cell in row:
        lines = cell.splitlines()
        starts = [line.partition(separator)[0] for line in lines[1:] if separator in line]
        ends = [line.rpartition(separator)[2] for line in lines[:-1] if separator in line]
        for edge, values in ((row[0], starts), (row[-1], ends)):
            if len(values) == len(lines) - 1 > 0 and all(map(_is_label, [edge, *values])):
                return True
    return False


def _is_label(value: str) -> bool:
    return value in ("0", "1", "-1") or is_class_word(value)


def _column_names(rows: list[list[str]], header: bool) -> tuple[list[str], bool]:
    """The names, and whether the last column is text that may spill into further cells."""
    body = rows[header:]
    if header:
        names = [cell.strip() for cell in rows[0]]
    else:
        names = [""] * Counter(map(len, rows)).most_common(1)[0][0]

    def used(position: int) -> int:
        return sum(position < len(row) and bool(row[position].strip()) for row in body)

    width = len(names)
    while width > 1 and not names[width - 1] and used(width - 1) <= len(body) / 2:
        width -= 1
    if is_prose([" ".join(row[width - 1 :]) for row in body]):
        return names[:width], True
    while len(names) > width and not used(len(names) - 1):
        names.pop()
    return names, False


def _without_repeats(
    records: Iterator[Record], header: list[str], notes: list[str]
) -> Iterator[Record]:
    """The rows, less the further headers of files that were joined end to end."""
    # A row of data can equal a header of numbers, such as 0,1,2.
    is_worded = any(map(str.isalpha, "".join(header)))
    repeats = []
    for line, row in records:
        if row == header and is_worded:
            repeats.append(line)
        else:
            yield line, row
    if repeats:
        notes.append(
            f"Skipped {counted(repeats, 'repeat')} of the header, first on line {repeats[0]}."
        )


def _fit_rows(
    records: Iterator[Record], width: int, separator: str, spills: bool, notes: list[str]
) -> Iterator[Record]:
    """The rows that are not blank, at the table's width."""
    rejoined = []
    for line, row in records:
        if not any(map(str.strip, row)):
            continue
        while len(row) > width and not row[-1].strip():
            row.pop()
        if len(row) > width and spills:
            rejoined.append(line)
            row[width - 1 :] = [f"{separator} ".join(row[width - 1 :])]
        if len(row) != width:
            raise ValueError(
                f"line {line} has {counted(row, 'value')} ({listing(row, 2)}) where the table has "
                f"{width}; mend it, or give `separator=`, `skip_lines=` or `quotes=False`"
            )
        yield line, row
    if rejoined:
        notes.append(
            f"Rejoined the text of {counted(rejoined, 'row')} that ran past the last column, "
            f"first on line {rejoined[0]}."
        )


def _drop_totals(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    first = frame.iloc[:, 0]
    word = first.iloc[-1].strip()
    is_total = re.fullmatch(r"(grand )?totals?:?", word, re.I) and (first == word).sum() == 1
    if is_total and len(frame) > 1 and frame.shape[1] > 1 and (frame.iloc[-1] == "").any():
        notes.append(f"Skipped the row of totals on line {frame.index[-1]}.")
        return frame.iloc[:-1]
    return frame
