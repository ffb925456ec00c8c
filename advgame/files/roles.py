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


def find_label(cells: Cells, label: str | None) -> str:
    """The named label column, or else the only column that can be it."""
    frame = cells.frame
    if label is not None:
        return find_column(frame.columns, label)
    # Spellings of two labels make a few distinct cells, never dozens.
    few = {
        name: {label_key(value) for value in as_text(pd.Series(distinct))} - MISSING
        for name in frame.columns
        if len(distinct := frame[name].unique()) <= 24
    }
    binary = [name for name, labels in few.items() if len(labels) == 2]
    named = [name for name in frame.columns if name_key(name) in LABEL_NAMES]
    clues = [
        [name for name in named if name in binary],
        [name for name, labels in few.items() if labels and all(map(is_class_word, labels))],
        [name for name in binary if is_malicious_name(name) is not None],
        [name for name in named if name in few],
        [name for name in frame.columns[-1:] if cells.label_is_last and name in binary],
        binary,
        [name for name in few if is_malicious_name(name) is not None],
        [name for name, labels in few.items() if any(map(is_class_word, labels))],
        list(few) if frame.shape[1] == 2 else [],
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
    cells: pd.Series, positive: object, notes: list[str]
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
        bad = malicious_labels(counts.to_dict(), str(cells.name), positive, notes)
    except ValueError as error:
        if len(counts) == 2:
            raise
        line = cells.index[(keys == counts.index[-1])[codes].argmax()]
        raise ValueError(f"{error} (the rarest is first on line {line})") from None
    good = [label for label in counts.index if label not in bad]
    names = ", ".join(good[:5]) + (", ..." if good[5:] else ""), ", ".join(sorted(bad))
    return np.array([key in bad for key in keys])[codes], names


def find_text(cells: Cells, features: Sequence[str], text: str | None) -> str | None:
    """The column of messages, or `None` if the features make a table."""
    if text is not None:
        column = find_column(cells.frame.columns, text)
        if column not in features:
            raise ValueError(f"column {column!r} cannot be both the text and the label")
        return column
    if len(features) == 1 and name_key(features[0]) in TEXT_NAMES:
        return features[0]
    prose = _prose_columns(
        cells.frame, [name for name in features if name not in cells.categorical]
    )
    if len(prose) == 1 and (len(features) == 1 or name_key(prose[0]) in TEXT_NAMES):
        return prose[0]
    if prose:
        raise ValueError(
            f"free text ({listing(prose)}) stands beside other columns; `text=` reads "
            "only the text, `ignore=` leaves it out, `categorical=` keeps it as it is"
        )
    return None


def find_unlabelled_text(frame: pd.DataFrame, text: str | None) -> str:
    """The column of messages in a table that must have one."""
    if text is not None:
        return find_column(frame.columns, text)
    names = list(frame.columns)
    named = [name for name in names if name_key(name) in TEXT_NAMES]
    candidates = named or _prose_columns(frame, names) or names
    if len(candidates) > 1:
        raise ValueError(
            f"the model reads text; name the column that holds it, one of {listing(candidates)}, "
            "with `text=`"
        )
    return str(candidates[0])


def _prose_columns(frame: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Those of the named columns that hold free text."""
    # Rows from all over the table, which may be sorted.
    sample = frame.iloc[:: max(1, len(frame) // 200)]
    return [name for name in names if is_prose(as_text(sample[name]))]
