"""Which of a table's columns holds the label, and which the text."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from advgame.core.arrays import Flags
from advgame.core.class_names import is_class_word, is_malicious_name, label_key
from advgame.files.cells import Cells
from advgame.files.columns import MISSING, as_text, is_prose
from advgame.files.label_column import malicious_labels
from advgame.files.names import LABEL_NAMES, TEXT_NAMES, find_column, listing, name_key

_HEADINGS = {"subject", "title", "headline"}

type TextColumns = str | Sequence[str] | None


def find_label(cells: Cells, label: str | None, negative: object = None) -> str:
    """The named label column, or else the only column that can be it."""
    frame = cells.frame
    if label is not None:
        return find_column(frame.columns, label)
    values = {
        name: {label_key(value) for value in as_text(pd.Series(distinct))} - MISSING
        for name in frame.columns
        if len(distinct := frame[name].unique()) <= 100
    }
    holders = {name: held for name, held in values.items() if label_key(negative) in held}
    values = holders if negative is not None and holders else values
    # Spellings of two labels make a few distinct cells, never dozens.
    few = {name: labels for name, labels in values.items() if len(labels) <= 24}
    binary = [name for name, labels in few.items() if len(labels) == 2]
    named = [name for name in values if name_key(name) in LABEL_NAMES]
    worded = [name for name, labels in values.items() if any(map(is_class_word, labels))]
    likely = [
        name
        for name, labels in values.items()
        if (name in named and (name in binary or name in worded))
        or (len(labels) > 1 and all(map(is_class_word, labels)))
        or (name in binary and is_malicious_name(name) is not None)
    ]
    # Among counts of words, "spam" or "class" is one more word, and the label is at an end.
    ends = [frame.columns[0], frame.columns[-1]]
    if (
        len(likely) == 1
        and likely[0].isalpha()
        and likely[0].islower()
        and likely[0] not in ends + worded
    ):
        likely += [name for name in ends if name in binary]
    clues = [
        likely,
        [*named, *(name for name in binary if name not in named)] if named else [],
        [name for name in frame.columns[-1:] if cells.label_is_last and name in binary],
        binary,
        [name for name in few if is_malicious_name(name) is not None],
        worded,
        list(values) if frame.shape[1] == 2 or values is holders else [],
    ]
    candidates = next((clue for clue in clues if clue), [])
    if len(candidates) == 1:
        return str(candidates[0])
    if frame.shape[1] == 1:
        raise ValueError("there is only one column, so no label; if not, give `separator=`")
    raise ValueError(
        "cannot tell which column is the label; "
        f"name one of {listing(candidates or frame.columns)} with `label=`"
    )


def read_labels(
    cells: pd.Series, positive: object, negative: object, notes: list[str]
) -> tuple[Flags, tuple[str, str]]:
    """Which rows are malicious, and the names of the legitimate and the malicious class."""
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    keys = np.array([label_key(value) for value in as_text(pd.Series(distinct))], dtype=object)
    missing = np.array([key in MISSING for key in keys])[codes]
    if missing.any():
        raise ValueError(
            f"line {cells.index[missing.argmax()]} has no label in column {cells.name!r} "
            f"(rows without one: {missing.sum()}); label or remove them"
        )
    counts = pd.Series(np.bincount(codes)).groupby(keys).sum().sort_values(ascending=False)
    if len(counts) == 1:
        raise ValueError(
            f"only one class, {keys[0]!r}, is in column {cells.name!r}; two are needed"
        )
    try:
        bad = malicious_labels(counts.to_dict(), str(cells.name), positive, negative, notes)
    except ValueError as error:
        if len(counts) == 2:
            raise
        line = cells.index[(keys == counts.index[-1])[codes].argmax()]
        raise ValueError(f"{error} (the rarest is first on line {line})") from None
    good = [label for label in counts.index if label not in bad]
    names = ", ".join(good[:5]) + (", ..." if good[5:] else ""), ", ".join(sorted(bad))
    if negative is not None and len(bad) > 1:
        names = good[0], f"not {good[0]}"
    return np.array([key in bad for key in keys])[codes], names


def find_text(cells: Cells, features: Sequence[str], text: TextColumns) -> list[str]:
    """The columns that make up the messages; none if the features make a table."""
    if text:
        columns = find_unlabelled_text(cells.frame, text)
        if taken := [column for column in columns if column not in features]:
            raise ValueError(f"column {taken[0]!r} cannot be both the text and the label")
        return columns
    free = [name for name in features if name not in cells.categorical]
    prose = _prose_columns(cells.frame, free)
    if len(features) == 1 and (prose or name_key(features[0]) in TEXT_NAMES):
        return list(features)
    parts = _message_parts(free, prose)
    if set(prose) - set(parts):
        raise ValueError(
            f"free text ({listing(prose)}) stands beside other columns; `text=` reads "
            "only the text, `ignore=` leaves it out, `categorical=` keeps it as it is"
        )
    return parts


def find_unlabelled_text(frame: pd.DataFrame, text: TextColumns) -> list[str]:
    """The columns that make up the messages, in a table that must have some."""
    if text:
        return [find_column(frame.columns, n) for n in ([text] if isinstance(text, str) else text)]
    names = list(frame.columns)
    named = [name for name in names if name_key(name) in TEXT_NAMES]
    prose = _prose_columns(frame, names)
    if parts := _message_parts(names, named if len(named) == 1 else prose):
        return parts
    if len(candidates := named or prose or names) > 1:
        raise ValueError(
            f"the model reads text; name the column that holds it, one of {listing(candidates)}, "
            "with `text=`"
        )
    return candidates


def joined_text(frame: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """Each row's cells as one message, with a blank line between them."""
    rows = zip(*(as_text(frame[name]) for name in columns), strict=True)
    return ["\n\n".join(filter(None, row)) for row in rows]


def _message_parts(names: Sequence[str], prose: Sequence[str]) -> list[str]:
    """The one column of free text that is named as the message, after its subject."""
    bodies = [name for name in prose if name_key(name) in TEXT_NAMES]
    return [n for n in names if name_key(n) in _HEADINGS] + bodies if len(bodies) == 1 else []


def _prose_columns(frame: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Those of the named columns that hold free text."""
    # Rows from all over the table, which may be sorted.
    sample = frame.iloc[:: max(1, len(frame) // 200)]
    return [name for name in names if is_prose(as_text(sample[name]))]
