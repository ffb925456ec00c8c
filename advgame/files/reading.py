"""From a path to a data set, a table, or instances to classify."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from advgame.files.cells import Cells
from advgame.files.columns import as_text
from advgame.files.dataset import Dataset
from advgame.files.decoding import decode
from advgame.files.entries import Entry, list_entries
from advgame.files.folders import data_files, label_files, mail_dataset, read_mail
from advgame.files.layout import Layout
from advgame.files.mail import is_mail
from advgame.files.names import TEXT_NAMES, find_column, listing, name_key
from advgame.files.roles import find_label, find_text, find_unlabelled_text, read_labels
from advgame.files.tables import TABLE_SUFFIXES, read_cells, typed_frame

_ID = re.compile(r"(?i:(?:^|[\W_])(?:uu)?id)$|[a-z]I[Dd]$")

type AnyPath = str | os.PathLike[str]


@dataclass(frozen=True, eq=False)
class Unlabelled:
    """Instances to classify: a list of texts or a DataFrame, with each one's file or line."""

    instances: Any
    sources: list[str]
    notes: tuple[str, ...]


def read_dataset(
    path: AnyPath,
    text: str | None = None,
    label: str | None = None,
    positive: object = None,
    encoding: str | None = None,
    separator: str | None = None,
    *,
    progress: bool = False,
    **layout: Any,
) -> Dataset:
    r"""Read labelled mail or a labelled table from a file, folder or archive.

    `text` and `label` name columns, and `positive` the malicious class; each is needed only
    where the file leaves it open. Further keywords are the fields of `Layout`.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sms.csv")
    ...     _ = path.write_text("label;text\nSPAM;Win cash now\nham;See you at noon\n")
    ...     data = read_dataset(path)
    >>> data.instances, data.malicious.tolist()
    (['Win cash now', 'See you at noon'], [True, False])
    """
    options = Layout(encoding, separator, **layout)
    with _opened(path, options) as (entries, notes):
        if len(entries) == 1 and not _is_mail(entries[0]):
            dataset = _table_dataset(entries[0], text, label, positive, options, notes)
        else:
            labels = label_files(entries, positive)
            _check_two_classes(entries, labels)
            if text is not None or label is not None:
                raise ValueError("it holds mail, which has no columns for `text=` or `label=`")
            dataset = mail_dataset(entries, labels, positive, encoding, progress, notes)
        if dataset.malicious.all() or not dataset.malicious.any():
            kind = "malicious" if dataset.malicious.any() else "legitimate"
            raise ValueError(f"only one class: every row is {kind}; `positive=` names the other")
        return replace(dataset, name=Path(os.path.abspath(path)).name, notes=tuple(notes))


def read_table(
    path: AnyPath, encoding: str | None = None, separator: str | None = None, **layout: Any
) -> pd.DataFrame:
    """Read a table of numbers and strings, with `attrs["notes"]` on what was assumed.

    Further keywords are the fields of `Layout`.
    """
    options = Layout(encoding, separator, **layout)
    with _opened(path, options) as (entries, notes):
        if len(entries) > 1:
            raise _several_files(entries)
        cells = read_cells(entries[0], options, notes)
        frame = typed_frame(cells, list(cells.frame.columns), options, notes)
        frame.attrs["notes"] = tuple(notes)
        return frame


def read_instances(
    path: AnyPath,
    columns: Sequence[str] | None = None,
    text: str | None = None,
    *,
    progress: bool = False,
    **layout: Any,
) -> Unlabelled:
    """Read the table columns that a model needs (all, if the list is empty), or else texts.

    Texts come from mail, from a table's column `text`, or from the lines of a plain file.
    Further keywords are the fields of `Layout`.
    """
    options = Layout(**layout)
    with _opened(path, options) as (entries, notes):
        entry = entries[0]
        could_be_mail = columns is None and all(e.suffix not in TABLE_SUFFIXES for e in entries)
        if could_be_mail and (len(entries) > 1 or is_mail(entry) or Path(path).is_dir()):
            texts, sources, _ = read_mail(entries, options.encoding, progress)
            if not texts:
                raise ValueError("it is empty: there are no messages")
            return Unlabelled(texts, sources, tuple(notes))
        if len(entries) > 1:
            raise _several_files(entries)
        if columns is None and text is None and _is_lines(entry, options):
            notes.append("Read each line as one message.")
            options = replace(options, separator="\0", quotes=False, header=False, skip_lines=0)
        cells = read_cells(entry, options, notes)
        if columns is None:
            instances = as_text(cells.frame[find_unlabelled_text(cells.frame, text)])
        else:
            columns = columns or list(cells.frame.columns)
            if "column_1" in cells.frame and cells.label_is_last and not _are_numbered(columns):
                raise ValueError(
                    f"it has no header, but the model reads {listing(columns, 3)} by name; add "
                    "the names as a first row, or give `header=True` if they are there"
                )
            found = [find_column(cells.frame.columns, name) for name in columns]
            instances = typed_frame(cells, found, options, notes).set_axis(columns, axis="columns")
        return Unlabelled(instances, _sources(entry, cells), tuple(notes))


@contextmanager
def _opened(path: AnyPath, layout: Layout) -> Iterator[tuple[list[Entry], list[str]]]:
    """The data files of `path` and the notes so far. Errors come out naming the path."""
    notes: list[str] = []
    try:
        if os.fspath(path) == "-":
            yield [Entry("stdin", sys.stdin.buffer.read())], notes
        else:
            yield data_files(list_entries(Path(path), layout.inside, notes), notes), notes
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from error


def _is_mail(entry: Entry) -> bool:
    return entry.suffix not in TABLE_SUFFIXES and is_mail(entry)


def _is_lines(entry: Entry, layout: Layout) -> bool:
    if entry.suffix in TABLE_SUFFIXES or layout.separator or layout.header:
        return False
    with entry.open() as file:
        first = file.readline()
    cells = [cell.strip().strip('"') for cell in re.split("[,;|]", decode(first[:1024])[0])]
    is_header = all(len(cell.split()) < 3 for cell in cells) and any(
        name_key(cell) in TEXT_NAMES for cell in cells
    )
    return b"\t" not in first and not (is_header and len(cells) > 1)


def _are_numbered(columns: Sequence[str]) -> bool:
    return all(name.startswith("column_") for name in columns)


def _several_files(entries: list[Entry]) -> ValueError:
    names = listing(entry.name for entry in entries)
    return ValueError(f"it holds several files ({names}); pick one with `inside=`")


def _check_two_classes(entries: list[Entry], labels: list[bool | None]) -> None:
    if {True, False} <= set(labels):
        return
    if any(entry.suffix in TABLE_SUFFIXES for entry in entries):
        raise _several_files(entries)
    places = dict.fromkeys("/".join(entry.folders) or entry.name for entry in entries)
    found = "no class" if set(labels) == {None} and len(places) > 1 else "only one class"
    raise ValueError(
        f"found {found} of mail in {listing(places)}; put it in folders or mbox files named "
        "like ham and spam, or name the malicious folder with `positive=`"
    )


def _table_dataset(
    entry: Entry,
    text: str | None,
    label: str | None,
    positive: object,
    layout: Layout,
    notes: list[str],
) -> Dataset:
    cells = read_cells(entry, layout, notes)
    label = find_label(cells, label)
    malicious, names = read_labels(cells.frame[label], positive, notes)
    features = [name for name in cells.frame.columns if name != label]
    if not features:
        raise ValueError(f"there is no column besides the label {label!r}")
    text = find_text(cells, features, text)
    if text is None:
        instances = typed_frame(cells, features, layout, notes)
        if ids := [name for name in features if _ID.search(name) and instances[name].is_unique]:
            notes.append(
                f"Used {listing(ids)} as a feature, but it looks like an ID, which hides duplicate "
                "rows; `ignore=` leaves it out."
            )
    else:
        instances = as_text(cells.frame[text])
        if unused := [name for name in features if name != text]:
            notes.append(f"Used only the text, not {listing(unused)}.")
    sources = _sources(entry, cells)
    return Dataset(instances, malicious, class_names=names, sources=sources, label=label, text=text)


def _sources(entry: Entry, cells: Cells) -> list[str]:
    name = entry.file_name
    return [f"{name}:{line}" for line in cells.frame.index.tolist()]
