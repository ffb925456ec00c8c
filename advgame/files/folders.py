"""Mail labelled by the names of its folders or files."""

import re
from functools import cache
from itertools import takewhile

import numpy as np

from advgame.core.class_names import is_malicious_name
from advgame.core.names import spelling_key
from advgame.core.progress import track
from advgame.files.dataset import Dataset
from advgame.files.entries import ARCHIVE_SUFFIXES, Entry, select_inside
from advgame.files.mail import read_messages
from advgame.files.names import counted, listing
from advgame.files.tables import TABLE_SUFFIXES

_LINGSPAM_VERSIONS = ("bare", "lemm", "lemm_stop", "stop")
_LINGSPAM_FILE = re.compile(r"(?:(spmsg)[a-z]?\d*|[\d-]+msg\d*)\.txt", re.I)
_LINGSPAM_FOLD = re.compile(r"(?:^|/)part(\d{1,2})/[^/]*$")
_NOT_DATA = re.compile(
    r"(?:readme|licen[cs]e|summary)(?:\.(?!eml)\w+)?|cmds|dovecot.*"
    r"|.*\.(?:documentation|names|md|msf)",
    re.I,
)
# Mail programs name a saved message after its subject, and "Good news" is no label.
_SAVED_BY_SUBJECT = re.compile(r".* [^\W\d].*\.eml", re.I)
_NOT_MAIL = {*TABLE_SUFFIXES, ".gif", ".jpeg", ".jpg", ".pdf", ".png", ".xlsx"}


def data_files(entries: list[Entry], notes: list[str]) -> list[Entry]:
    """The entries without documentation, and with only one version of Ling-Spam."""
    if len(entries) == 1:
        return entries
    if packed := [entry.name for entry in entries if entry.suffix in ARCHIVE_SUFFIXES]:
        raise ValueError(f"it holds archives ({listing(packed, 3)}); give one, or unpack them")
    if about := [entry.name for entry in entries if _NOT_DATA.fullmatch(entry.file_name)]:
        notes.append(f"Skipped {counted(about, 'file')} about the data: {listing(about, 3)}.")
        entries = [entry for entry in entries if not _NOT_DATA.fullmatch(entry.file_name)]
    if not entries:
        raise ValueError(f"it holds no data, only {listing(about)}")
    folders = {folder for entry in entries for folder in entry.folders}
    versions = [version for version in _LINGSPAM_VERSIONS if version in folders]
    if len(versions) > 1:
        notes.append(
            f"Read the {versions[0]!r} version of the messages; "
            f"`inside=` picks {listing(versions[1:])} instead."
        )
        return select_inside(entries, versions[0])
    return entries


def label_files(entries: list[Entry], positive: object) -> list[bool | None]:
    """Whether each file is malicious mail, by the innermost name that says; else `None`."""
    shared = _shared_depth(entries)
    by_name = cache(is_malicious_name)

    def label(entry: Entry) -> bool | None:
        if entry.suffix in _NOT_MAIL:
            return None
        names = entry.folders[shared:][::-1]
        if not _SAVED_BY_SUBJECT.fullmatch(entry.file_name):
            names.append(re.sub(r"\d+", " ", entry.file_name))
        verdict = next((v for v in map(by_name, names) if v is not None), None)
        if verdict is None and (match := _LINGSPAM_FILE.fullmatch(entry.file_name)):
            return bool(match[1])
        return verdict

    labels = [label(entry) for entry in entries]
    if positive is None:
        return labels
    wanted = spelling_key(positive)
    if {True, False} <= set(labels) and (side := is_malicious_name(wanted)) is not None:
        return [None if verdict is None else verdict == side for verdict in labels]
    key = cache(spelling_key)
    return [
        wanted in map(key, folders)
        if (folders := entry.folders[shared:]) and entry.suffix not in _NOT_MAIL
        else None
        for entry in entries
    ]


def read_mail(
    entries: list[Entry], encoding: str | None, progress: bool
) -> tuple[list[str], list[str], list[int]]:
    """Each message's text and source, and the number of messages in each file."""
    texts: list[str] = []
    sources, sizes = [], []
    for entry in track(entries, "Reading mail", show=progress):
        before = len(texts)
        for source, text in read_messages(entry, encoding):
            sources.append(source)
            texts.append(text)
        sizes.append(len(texts) - before)
    return texts, sources, sizes


def mail_dataset(
    entries: list[Entry],
    labels: list[bool | None],
    positive: object,
    encoding: str | None,
    progress: bool,
    notes: list[str],
) -> Dataset:
    """The labelled files' messages."""
    if unlabelled := [e.name for e, label in zip(entries, labels, strict=True) if label is None]:
        notes.append(
            f"Skipped {counted(unlabelled, 'file')} that no name marks as mail of either class: "
            f"{listing(unlabelled, 3)}."
        )
    if positive is None and (mixed := _mixed_folders(entries)):
        notes.append(f"Went by the innermost name where the names disagree: {listing(mixed, 3)}.")
    kept = [entry for entry, label in zip(entries, labels, strict=True) if label is not None]
    texts, sources, sizes = read_mail(kept, encoding, progress)
    malicious = np.repeat([label for label in labels if label is not None], sizes)
    parts = [int(match[1]) for source in sources if (match := _LINGSPAM_FOLD.search(source))]
    folds = np.unique(parts, return_inverse=True)[1] if len(parts) == len(sources) else None
    named = "spam" if positive is None else str(positive)
    names = ("ham", named) if is_malicious_name(named) else (f"not {named}", named)
    return Dataset(texts, malicious, class_names=names, sources=sources, folds=folds)


def _mixed_folders(entries: list[Entry]) -> list[str]:
    """Folders such as spam/good deals, whose path names both classes."""
    shared = _shared_depth(entries)
    paths = dict.fromkeys(tuple(entry.folders[shared:]) for entry in entries)
    return ["/".join(p) for p in paths if {True, False} <= set(map(is_malicious_name, p))]


def _shared_depth(entries: list[Entry]) -> int:
    """How many folders all files share. Those, such as spam_corpus/, tell no file from another."""
    pairs = zip(entries[0].folders, entries[-1].folders, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
