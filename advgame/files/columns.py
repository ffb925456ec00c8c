"""Giving each column of cells its type: numbers, categories or text."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from advgame.core.arrays import Indices
from advgame.core.names import spelling_key
from advgame.files.names import listing

MISSING = frozenset({"", "?", "-", "na", "n/a", "#n/a", "nan", "null"})
# These are missing among numbers, but elsewhere may name a class or a category.
NULLS = MISSING | {
    "none",
    "\\n",
    "nil",
    "<na>",
    "(null)",
    "<null>",
    "[null]",
    "undefined",
    "--",
    ".",
}

_NUMBERS = {
    ".": r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:(?:,\d\d)*,\d{3}|(?:[, ']\d{3})+))"
    r"(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?",
    ",": r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,\d*)?|,\d+)(?:[eE][-+]?\d+)?",
}
_CURRENCY = "$€£¥₹₽₩₺₪"
_UNIT = re.compile(
    rf"(?:^|(?<=^[-+(]))(?:[A-Z]{{0,2}}[{_CURRENCY}] ?|[A-Z]{{3}} )"
    rf"|(?<=[\d)])(?: ?[{_CURRENCY}%]| [^\W\d]{{1,8}})(?=[-)]?$)"
)
_NUMBER_LIKE = (
    rf"[-+( {_CURRENCY}]*\d[\d.,' ]*(?:[eE][-+]?\d+)?[-+)% {_CURRENCY}]*(?: [A-Z]{{2,3}})?"
)
# Numbers that need none of the care below, which would take most of the time on a wide table.
_PLAIN = r"^-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?$"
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
    filled = np.where(cells.isna(), "", cells.to_numpy(object)).tolist()
    return [str(cell).strip().strip("\0") for cell in filled]


def typed_column(
    cells: pd.Series, categorical: bool, decimal: str | None, separator: str, notes: list[str]
) -> pd.Series:
    """Numbers if the cells are numbers, else strings; an empty cell is NaN."""
    if pd.api.types.is_numeric_dtype(cells) and not categorical:
        return cells
    if not categorical and separator == "," and decimal is None and len(cells):
        written = pa.array(cells.astype(str), pa.string())
        if pc.all(pc.match_substring_regex(written, _PLAIN), skip_nulls=False).as_py():
            is_whole = not pc.any(pc.match_substring(written, ".")).as_py()
            numbers = written.cast(pa.int64() if is_whole else pa.float64()).to_numpy()
            return pd.Series(numbers, cells.index)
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
    present = written[~written.str.lower().isin(NULLS)]
    if present.empty:
        return None
    values = present.str.normalize("NFKC").str.replace("[\u2212\u2013]", "-", regex=True)
    sample = values.iloc[:: max(1, len(values) // 200)]
    units = Counter(found[0] for value in sample if (found := _UNIT.search(value)))
    unit = max(units, key=units.__getitem__, default="")
    # Any amount may lack its currency sign, but 12% or 12 k among plain numbers is not 12.
    if (
        unit.strip() in _CURRENCY
        or (values.str.contains(unit, regex=False) | (values == "0")).all()
    ):
        values = values.str.replace(unit, "", n=1).str.strip() if unit else values
    else:
        unit = ""
    # Accounts write a negative amount as (12.00) or 12.00-.
    if values.str.endswith((")", "-")).any():
        values = values.str.replace(r"^\((.*)\)$", r"-\1", regex=True)
        values = values.str.replace(r"^(.+)-$", r"-\1", regex=True)

    def refuse(position: int, problem: str) -> ValueError:
        value = listing([written[position]])
        return ValueError(f"line {lines[position]}, column {column!r}: {value} {problem}")

    fits = {mark: values.str.fullmatch(_NUMBERS[mark]) for mark in decimal or ".,"}
    is_number = pd.concat(fits, axis=1).any(axis=1)
    if np.average(is_number, weights=counts[values.index]) < _MOSTLY:
        alike = is_number | values.str.fullmatch(_NUMBER_LIKE)
        many = alike.sum() > 10 and alike.mean() > 0.5
        if many or np.average(alike, weights=counts[values.index]) >= 0.5:
            notes.append(
                f"Column {column!r} is mostly numbers, but was read as categories because of "
                f"{listing(present[~is_number], 3)}; mend those, or name it in `categorical=`."
            )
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
        notes.append(f"Read column {column!r} as numbers, without the {unit.strip()!r}.")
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
