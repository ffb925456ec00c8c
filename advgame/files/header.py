"""Finding where a delimited table starts, and whether its first row names the columns."""

import re
from statistics import median_high

from advgame.core.class_names import is_class_word
from advgame.core.names import spelling_key
from advgame.files.columns import NULLS, is_prose
from advgame.files.names import LABEL_NAMES, TEXT_NAMES, name_key

_NUMBER_LIKE = re.compile(r"[-+($€£¥]{0,2}[\d.,\s]*\d[\d.,\s]*(?:[eE][-+]?\d+|[-)%])?")
_MOST_TITLE_ROWS = 20
_USUAL_NAMES = (LABEL_NAMES | TEXT_NAMES) - {"y"}  # A lone "y" is likelier to mean yes.


def find_start(rows: list[list[str]]) -> int:
    """The position of the table's first row among the file's first rows, below any title."""
    usual = median_high(filled for row in rows if (filled := _filled(row)))
    top = range(min(len(rows), _MOST_TITLE_ROWS))
    full = [n for n in top if _filled(rows[n]) >= 0.6 * usual]
    if not full:
        return next(n for n, row in enumerate(rows) if _filled(row))
    # Lines such as "Exported,2024-01-31" fill a narrow table's width, but end at a blank row.
    after_gap = next((n for n in full[1:] if not _filled(rows[n - 1])), None)
    start = full[0]
    if after_gap and not any(_is_data(rows, n) for n in full if n <= after_gap):
        start = after_gap if _is_data(rows, after_gap) is False else start
    # A title with a comma in it fills that width too, but a header follows it.
    start = next((n for n in full if n > start and _is_header_below(rows, start, n)), start)
    # A first row with many empty cells is still data.
    return next((n for n in range(start) if _filled(rows[n]) and _is_sparse_data(rows, n)), start)


def has_header(rows: list[list[str]]) -> bool:
    """Whether the first row names the columns; it does unless it resembles the rows below."""
    counts_from_zero = len(rows[0]) > 2 and rows[0] == [str(n) for n in range(len(rows[0]))]
    return counts_from_zero or not _is_data(rows, 0)


def _filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _is_header_below(rows: list[list[str]], top: int, position: int) -> bool:
    """Whether the row has a usual column name, and none from `top` to it is a header or data."""

    def is_named(row: list[str]) -> bool:
        return any(name_key(cell) in _USUAL_NAMES for cell in row)

    return (
        is_named(rows[position])
        and not any(map(is_named, rows[top:position]))
        and not any(_is_data(rows, n) for n in range(top, position + 1))
    )


def _is_sparse_data(rows: list[list[str]], position: int) -> bool:
    return len(rows[position]) > 1 and bool(_is_data(rows, position))


def _is_data(rows: list[list[str]], position: int) -> bool | None:
    """Whether a row's cells fit the columns below it; `None` if those show no pattern."""
    is_padded = _filled(rows[position]) == 1 < len(rows[position])
    votes, word_over_numbers = list[bool](), False
    for column, cell in enumerate(map(spelling_key, rows[position])):
        if word_over_numbers and votes.count(False) > 1 and len(cell.split()) <= 4:
            continue  # only prose can still make it data
        below = [spelling_key(row[column]) for row in rows[position + 1 :] if column < len(row)]
        below = [value for value in below if value.strip() and value not in NULLS]
        if not cell.strip() or cell in NULLS or not below:
            continue
        if sum(bool(_NUMBER_LIKE.fullmatch(value)) for value in below) > 0.9 * len(below):
            votes.append(bool(_NUMBER_LIKE.fullmatch(cell)))
            word_over_numbers |= not votes[-1]
        elif sum(map(is_class_word, below)) > len(below) / 2:
            votes.append(is_class_word(cell))
        elif len(set(below)) <= len(below) / 2:
            votes.append(cell in below)
        elif len(cell.split()) > 4 and not is_padded and is_prose(below):
            return True
    # Columns may be named by years or codes, but a lone word among numbers is a mistyped one.
    if word_over_numbers:
        return votes.count(False) == 1 and len(votes) > 3
    return sum(votes) > len(votes) / 2 if votes else None
