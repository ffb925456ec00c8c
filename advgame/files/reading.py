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
from advgame.files.dataset import Dataset
from advgame.files.decoding import decode
from advgame.files.entries import STDIN, Entry, list_entries
from advgame.files.folders import FileLabel, data_files, label_files, mail_dataset, mail_files
from advgame.files.layout import Layout
from advgame.files.mailboxes import is_mail, read_mail
from advgame.files.names import TEXT_NAMES, find_column, listing, name_key
from advgame.files.roles import (
    TextColumns,
    find_label,
    find_text,
    find_unlabelled_text,
    joined_text,
    read_labels,
)
from advgame.files.tables import TABLE_SUFFIXES, is_json, read_cells, typed_frame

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
    text: TextColumns = None,
    label: str | None = None,
    positive: object = None,
    encoding: str | None = None,
    separator: str | None = None,
    *,
    negative: object = None,
    progress: bool = False,
    **layout: Any,
) -> Dataset:
    r"""Read labelled mail or a labelled table from a file, folder or archive.

    `text` names one or more columns and `label` another. `positive` names the malicious class,
    or `negative` the legitimate one. Each is needed only where the file leaves it open. Further
    keywords are the fields of `Layout`.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "sms.csv")
    ...     _ = path.write_text("label;text\nSPAM;Win cash now\nham;See you at noon\n")
    ...     data = read_dataset(path)
    >>> data.instances, data.malicious.tolist()
    (['Win cash now', 'See you at noon'], [True, False])
    """
    with _opened(path, encoding=encoding, separator=separator, **layout) as (
        entries,
        options,
        notes,
    ):
        if len(entries) == 1 and not _is_mail(entries[0]):
            dataset = _table_dataset(entries[0], text, label, positive, negative, options, notes)
        else:
            labels = label_files(entries, positive, negative)
            _check_two_classes(entries, labels)
            if text or label is not None:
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
    with _opened(path, encoding=encoding, separator=separator, **layout) as (
        entries,
        options,
        notes,
    ):
        if len(entries) > 1:
            raise _several_files(entries)
        cells = read_cells(entries[0], options, notes)
        frame = typed_frame(cells, list(cells.frame.columns), options, notes)
        frame.attrs["notes"] = tuple(notes)
        return frame


def read_instances(
    path: AnyPath,
    columns: Sequence[str] | None = None,
    text: TextColumns = None,
    *,
    progress: bool = False,
    **layout: Any,
) -> Unlabelled:
    """Read the table columns that a model needs (all, if the list is empty), or else texts.

    Texts come from mail, from a table's column `text`, or from the lines of a plain file.
    Further keywords are the fields of `Layout`.
    """
    with _opened(path, **layout) as (entries, options, notes):
        entry = entries[0]
        is_folder = len(entries) > 1 or Path(path).is_dir()
        has_table = any(e.suffix in TABLE_SUFFIXES or is_json(e) for e in entries)
        if columns is None and (any(map(_is_mail, entries)) or (is_folder and not has_table)):
            mails = read_mail(mail_files(entries, notes), options.encoding, progress, notes)
            if not mails:
                raise ValueError("it is empty: there are no messages")
            return Unlabelled([m.text for m in mails], [m.source for m in mails], tuple(notes))
        if len(entries) > 1:
            raise _several_files(entries)
        if columns is None and not text and not has_table and _is_lines(entry, options):
            notes.append("Read each line as one message.")
            options = replace(options, separator="\0", quotes=False, header=False, skip_lines=0)
        cells = read_cells(entry, options, notes)
        # `advgame attack` writes its own columns, from `source` to `edits`, before the instance's.
        own = [name.removeprefix("attack_") for name in cells.frame.columns]
        if own[:2] == ["source", "evaded"] and "edits" in own[:-1]:
            cells.frame = cells.frame.iloc[:, own.index("edits") + 1 :]
        if columns is None:
            instances = joined_text(cells.frame, find_unlabelled_text(cells.frame, text))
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
def _opened(path: AnyPath, **keywords: Any) -> Iterator[tuple[list[Entry], Layout, list[str]]]:
    """The data files of `path`, their layout and the notes. Errors come out naming the path."""
    notes: list[str] = []
    try:
        layout = Layout(**keywords)
        if os.fspath(path) == "-":
            yield [Entry(STDIN, sys.stdin.buffer.read())], layout, notes
        else:
            yield data_files(list_entries(Path(path), layout.inside, notes), notes), layout, notes
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from error


def _is_mail(entry: Entry) -> bool:
    return entry.suffix not in TABLE_SUFFIXES and is_mail(entry)


def _is_lines(entry: Entry, layout: Layout) -> bool:
    if layout.separator or layout.header:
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


def _check_two_classes(entries: list[Entry], labels: list[FileLabel]) -> None:
    if {True, False} <= set(labels) or any(isinstance(label, str) for label in labels):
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
    text: TextColumns,
    label: str | None,
    positive: object,
    negative: object,
    layout: Layout,
    notes: list[str],
) -> Dataset:
    cells = read_cells(entry, layout, notes)
    label = find_label(cells, label, negative)
    malicious, names = read_labels(cells.frame[label], positive, negative, notes)
    features = [name for name in cells.frame.columns if name != label]
    if not features:
        raise ValueError(f"there is no column besides the label {label!r}")
    parts = find_text(cells, features, text)
    if not parts:
        instances = typed_frame(cells, features, layout, notes)
        if ids := [name for name in features if _ID.search(name) and instances[name].is_unique]:
            notes.append(
                f"Used {listing(ids)} as a feature, but it looks like an ID, which hides duplicate "
                "rows; `ignore=` leaves it out."
            )
    else:
        instances = joined_text(cells.frame, parts)
        if unused := [name for name in features if name not in parts]:
            notes.append(f"Used only the text, not {listing(unused)}.")
    sources, text = _sources(entry, cells), " + ".join(parts) or None
    return Dataset(instances, malicious, class_names=names, sources=sources, label=label, text=text)


def _sources(entry: Entry, cells: Cells) -> list[str]:
    name = entry.file_name
    return [f"{name}:{line}" for line in cells.frame.index.tolist()]
