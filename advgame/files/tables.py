"""One table from one file, whatever its format."""

import io
import json
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from python_calamine import CalamineError

from advgame.files.arff import read_arff
from advgame.files.cells import Cells, string_frame
from advgame.files.columns import typed_column
from advgame.files.decoding import decode_file
from advgame.files.delimited import read_delimited
from advgame.files.entries import Entry, check_zip
from advgame.files.layout import Layout
from advgame.files.names import find_column, listing

_WORKBOOKS = {".ods", ".xls", ".xlsm", ".xlsx"}
_JSON = {".jsonl", ".ndjson"}
TABLE_SUFFIXES = {".arff", ".csv", ".data", ".parquet", ".pq", ".tab", ".tsv", *_JSON, *_WORKBOOKS}
_FOREIGN_SUFFIXES = {".db", ".pdf", ".pkl", ".sqlite"}


def read_cells(entry: Entry, layout: Layout, notes: list[str]) -> Cells:
    """The file's cells, under unique column names and without the ignored columns."""
    if entry.suffix in _FOREIGN_SUFFIXES:
        raise ValueError(f"{entry.suffix} files cannot be read; save it as CSV or Parquet")
    if entry.suffix in (".parquet", ".pq"):
        cells = _read_parquet(entry.read())
    elif entry.suffix in _WORKBOOKS:
        as_written = replace(layout, separator=",", quotes=True)
        cells = read_delimited(_sheet_as_csv(entry.read(), layout.sheet), as_written, notes)
    elif is_json(entry):
        cells = _read_json(decode_file(entry.read(), layout.encoding, notes))
    elif entry.suffix == ".arff":
        cells = read_arff(decode_file(entry.read(), layout.encoding, notes))
    else:
        cells = read_delimited(decode_file(entry.read(), layout.encoding, notes), layout, notes)
    frame = _drop_row_numbers(_drop_margins(cells.frame), notes)
    names = [
        str(name).strip() or f"column_{position}"
        for position, name in enumerate(frame.columns, start=1)
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(
            f"the header repeats {listing(repeated)}; rename the columns, "
            "or give `skip_lines=` or `header=False` if that row is not the header"
        )
    ignored = [find_column(names, name) for name in layout.ignore]
    cells.frame = frame.set_axis(names, axis="columns").drop(columns=ignored)
    cells.categorical = [*cells.categorical, *(find_column(names, c) for c in layout.categorical)]
    return cells


def typed_frame(
    cells: Cells, columns: Sequence[str], layout: Layout, notes: list[str]
) -> pd.DataFrame:
    """The given columns as numbers and strings, numbered from 0."""
    categorical = set(cells.categorical)
    if cells.typed:
        for name in cells.frame[list(columns)].select_dtypes(exclude=["number", "bool"]):
            sample = cells.frame[name].dropna().head(1000).astype(str)
            if (
                name not in categorical
                and pd.to_numeric(sample, errors="coerce").count() > len(sample) / 2
            ):
                notes.append(f"Column {name!r} is mostly numbers, but is stored as categories.")
            categorical.add(name)
    typed = {
        name: typed_column(
            cells.frame[name], name in categorical, layout.decimal, cells.separator, notes
        )
        for name in columns
    }
    frame = pd.DataFrame(typed).reset_index(drop=True)
    gaps = frame.isna().sum()
    if gaps.any():
        notes.append(f"Missing values: {gaps.sum()}, in {listing(gaps.index[gaps > 0], 3)}.")
    return frame


def is_json(entry: Entry) -> bool:
    """Whether the file is JSON, by its suffix or, as on stdin, by how it starts."""
    unnamed = not entry.suffix and entry.start().startswith((b'{"', b'[{"'))
    return unnamed or entry.suffix in (".json", *_JSON)


def _read_json(text: str) -> Cells:
    """An object on each line, or one list of objects. Nested keys are joined with dots."""
    is_list = text.lstrip().startswith("[")
    rows: dict[int, object] = {}
    for line, written in enumerate([text] if is_list else text.split("\n"), start=1):
        try:
            if written.strip():
                parsed = json.loads(written)
                rows.update(enumerate(parsed, start=1) if is_list else [(line, parsed)])
        except (ValueError, RecursionError) as error:
            raise ValueError(f"line {line} is not JSON ({error})") from None
    if odd := [line for line, row in rows.items() if not isinstance(row, dict) or not row]:
        raise ValueError(f"record {odd[0]} is not a JSON object with a key for each column")
    frame = pd.json_normalize(list(rows.values())).astype(object)
    if frame.empty:
        raise ValueError("the table has no data rows")
    strings = frame.where(frame.notna(), "").map(lambda v: str(v).encode(errors="replace").decode())
    numbered = zip(rows, strings.to_numpy().tolist(), strict=True)
    return Cells(string_frame(numbered, frame.shape[1]).set_axis(frame.columns, axis="columns"))


def _sheet_as_csv(data: bytes, sheet: str | None) -> str:
    try:
        if data.startswith(b"PK"):
            check_zip(io.BytesIO(data))
        sheets = pd.read_excel(
            io.BytesIO(data), None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"the workbook is damaged or encrypted ({error})") from error
    names = [name for name, frame in sheets.items() if not frame.empty and sheet in (None, name)]
    if len(names) != 1:
        raise ValueError(f"name a sheet that has a table, of {listing(sheets)}, with `sheet=`")
    return str(sheets[names[0]].to_csv(header=False, index=False))


def _read_parquet(data: bytes) -> Cells:
    try:
        frame = pd.read_parquet(io.BytesIO(data))
    except (OSError, ValueError) as error:
        raise ValueError(f"the file is not valid Parquet ({error})") from error
    if frame.empty:
        raise ValueError("the table has no data rows")
    frame = frame.reset_index([n for n in frame.index.names if n is not None and n not in frame])
    for name in frame.columns:
        frame[name] = _plain_column(frame[name])
    return Cells(frame.set_axis(np.arange(1, len(frame) + 1)), typed=True)


def _plain_column(cells: pd.Series) -> pd.Series:
    """A Parquet column as NumPy's numbers or booleans, or else as values that can be compared."""
    kind = pd.api.types.infer_dtype(cells)
    if kind in ("decimal", "floating", "integer", "boolean"):
        exact = kind != "decimal" and not cells.hasnans
        return cells.astype(getattr(cells.dtype, "numpy_dtype", cells.dtype) if exact else float)
    is_nested = kind in ("mixed", "unknown-array")
    return cells.map(str, na_action="ignore") if is_nested else cells


def _drop_margins(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the blank columns that a spreadsheet leaves in a table with a header."""
    if not any(frame.columns):
        return frame
    kept = [name != "" or (cells != "").any() for name, cells in frame.items()]
    return frame.loc[:, kept]


def _drop_row_numbers(frame: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Without the unnamed first column in which pandas and R save their index."""
    unnamed = frame.columns[0] in ("", "Unnamed: 0") and any(frame.columns[1:])
    first = frame.iloc[:, 0]
    if unnamed and first.is_unique and first.astype(str).str.isdecimal().all():
        notes.append("Skipped the unnamed first column, which numbers the rows.")
        return frame.iloc[:, 1:]
    return frame
