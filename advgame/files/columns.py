"""Giving each column of cells its type: numbers, categories or text."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from advgame.core.arrays import Indices
from advgame.core.names import spelling_key
from advgame.files.names import listing

MISSING = frozenset({"", "?", "-", "na", "n/a", "#n/a", "nan", "null"})

_NUMBERS = {
    ".": r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:[, ']\d{3})+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?",
    ",": r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,\d*)?|,\d+)(?:[eE][-+]?\d+)?",
}
_UNIT = re.compile(r"^[$€£¥] ?|(?<=\d)(?: ?[$€£¥%]| [^\W\d]{1,8})$")
# A column with this share of numbers is a column of numbers with mistakes in it.
_MOSTLY = 0.9


def is_prose(values: Sequence[str]) -> bool:
    """Whether a sample of a column reads like messages rather than categories or codes."""
    texts = [value for value in values if value.strip()]
    worded = sum(len(text.split()) > 2 or (len(text) > 8 and not text.isascii()) for text in texts)
    varied = len(set(texts)) > min(len(texts) / 2, 50)
    return varied and worded > len(texts) / 2


def as_text(cells: pd.Series) -> list[str]:
    """A column of messages, in which an empty cell is an empty message."""
    filled = cells.astype(object).where(cells.notna(), "").tolist()
    return [str(cell).strip().strip("\0") for cell in filled]


def typed_column(
    cells: pd.Series, categorical: bool, decimal: str | None, separator: str, notes: list[str]
) -> pd.Series:
    """Numbers if the cells are numbers, else strings; an empty cell is NaN."""
    if pd.api.types.is_numeric_dtype(cells) and not categorical:
        return cells
    # Only distinct values are examined, which is what makes a million rows quick.
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    values = pd.Series(as_text(pd.Series(distinct)), dtype=str)
    counts = np.bincount(codes)
    typed = None
    if not categorical:
        lines = cells.index.to_numpy()[np.unique(codes, return_index=True)[1]]
        typed = _numbers(values, counts, lines, str(cells.name), decimal, separator, notes)
        if typed is None and not is_prose(values[:200].tolist()):
            values = _merge_spellings(values, counts, str(cells.name), notes)
    if typed is None:
        typed = values.where(values != "")
    return typed.take(codes).set_axis(cells.index)


def _numbers(
    written: pd.Series,
    counts: Indices,
    lines: Indices,
    column: str,
    decimal: str | None,
    separator: str,
    notes: list[str],
) -> pd.Series | None:
    """The distinct values of a column as numbers, or `None` if it is not a column of numbers."""
    present = written[~written.str.lower().isin(MISSING)]
    if present.empty:
        return None
    values = present.str.normalize("NFKC").str.replace("\u2212", "-")
    unit = _UNIT.search(values.iloc[0])
    if unit and (values.str.startswith(unit[0]).all() or values.str.endswith(unit[0]).all()):
        values = values.str.removeprefix(unit[0]).str.removesuffix(unit[0])
    else:
        unit = None

    def refuse(position: int, problem: str) -> ValueError:
        value = listing([written[position]])
        return ValueError(f"line {lines[position]}, column {column!r}: {value} {problem}")

    fits = {mark: values.str.fullmatch(_NUMBERS[mark]) for mark in decimal or ".,"}
    is_number = pd.concat(fits, axis=1).any(axis=1)
    if np.average(is_number, weights=counts[values.index]) < _MOSTLY:
        return None
    mark = max(fits, key=lambda mark: fits[mark].sum())
    if not fits[mark].all():
        raise refuse(
            fits[mark].idxmin(),
            "is not a number like the rest; mend it, or name the column in `categorical=`",
        )
    # 1,234 can be read both ways, and so can 1.234 where semicolons hint at decimal commas.
    ambiguous = values.str.contains("[.,]" if separator == ";" else ",")
    if len(fits) == 2 and all(fit.all() for fit in fits.values()) and ambiguous.any():
        raise refuse(
            ambiguous.idxmax(), "can be read two ways; give `decimal='.'` or `decimal=','`"
        )
    if unit:
        notes.append(f"Read column {column!r} as numbers, without the {unit[0].strip()!r}.")
    plain = values.str.replace("[, ']" if mark == "." else "[. ']", "", regex=True)
    numbers = plain.str.replace(",", ".").astype(object).astype(float)
    if not np.isfinite(numbers).all():
        raise refuse(np.isfinite(numbers).idxmin(), "is too large a number")
    numbers = numbers.reindex(written.index)
    is_whole = (numbers % 1 == 0).all() and numbers.abs().max() < 2**53
    return numbers.astype(np.int64) if is_whole else numbers


def _merge_spellings(
    values: pd.Series, counts: Indices, column: str, notes: list[str]
) -> pd.Series:
    """Each category under its commonest spelling. Short codes such as 'a' and 'A' stay apart."""
    keys = [spelling_key(value) if len(value) > 1 else value for value in values]
    usual: dict[str, str] = {}
    spellings = values.tolist()
    for position in np.argsort(-counts, kind="stable"):
        usual.setdefault(keys[position], spellings[position])
    merged = pd.Series([usual[key] for key in keys], dtype=str)
    if (changed := merged != values).any():
        notes.append(
            f"In column {column!r}, read {listing(values[changed], 3)} as "
            f"{listing(merged[changed], 3)}; `categorical=` keeps spellings apart."
        )
    return merged
