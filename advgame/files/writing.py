"""Writing files whole or not at all, and CSV that a spreadsheet will not run."""

import csv
import os
import re
import secrets
import shutil
from pathlib import Path

import pandas as pd

from advgame.files.escaping import escape_terminal

# A formula that has apostrophes already gets one more, so that reading can take one off.
_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace `path` with `content`; an error or Ctrl-C leaves the old file as it was."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    if Path(path).exists() and not Path(path).is_file():
        Path(path).write_bytes(data)  # A pipe or device must be written to, not replaced.
        return
    target = Path(path).resolve()
    draft = target.with_name(f".advgame-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        if draft.exists():
            draft.unlink()


def csv_text(frame: pd.DataFrame, *, terminal: bool = False) -> str:
    """`frame` as CSV, with an apostrophe before any text that would run as a formula.

    With `terminal`, control characters are spelled out too.

    >>> csv_text(pd.DataFrame({"text": ["=1+1"], "score": [-2]})).splitlines()
    ['text,score', "'=1+1,-2"]
    """

    def defuse(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = escape_terminal(value) if terminal else value
        return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text

    safe = frame.rename(columns=defuse)
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(position, frame.iloc[:, position].map(defuse))
        elif dtype == "float32":  # Its shortest digits would be read back as another number.
            safe.isetitem(position, frame.iloc[:, position].astype(float))
    text = safe.to_csv(index=False, lineterminator="\n")
    # Python 3.12 leaves a bare carriage return unquoted, where it would start a new row.
    if "\r" in text:
        text = safe.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    return str(text)


def unescape_formula(cell: str) -> str:
    """A cell without the apostrophe that `csv_text` puts before a formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell, 1) else cell


def write_csv(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write `csv_text(frame)` to `path` atomically."""
    write_atomically(path, csv_text(frame))
