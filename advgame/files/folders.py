"""Mail labelled by the names of its folders or files."""

import re
from functools import cache
from itertools import takewhile

import numpy as np

from advgame.core.class_names import is_malicious_name
from advgame.core.names import spelling_key
from advgame.files.dataset import Dataset
from advgame.files.entries import ARCHIVE_SUFFIXES, Entry, select_inside
from advgame.files.mailboxes import GMAIL_LABELS, is_mail, read_mail
from advgame.files.names import counted, listing
from advgame.files.tables import TABLE_SUFFIXES

_LINGSPAM_VERSIONS = ("bare", "lemm", "lemm_stop", "stop")
_LINGSPAM_FILE = re.compile(r"(?:(spmsg)[a-z]?\d*|[\d-]+msg\d*)\.txt", re.I)
_LINGSPAM_FOLD = re.compile(r"(?:^|/)part(\d{1,2})/[^/]*$")
_NOT_DATA = re.compile(
    r"(?:readme|licen[cs]e|summary)(?:\.(?!eml)\w+)?|cmds|.*\.(?:documentation|names|md)"
    # What mail programs keep beside the mail.
    r"|(?:dovecot|courierimap|cyrus\.).*|maildirfolder|maildirsize|subscriptions|table_of_contents"
    r"|(?:msgfilterrules|popstate|rules)\.dat|(?:filter|junk)log\.html"
    r"|.*\.(?:msf|plist|emlxpart|cmeta|ev-summary|index|index\.(?:data|ids)|lock|toc)",
    re.I,
)
# Mail programs name a saved message after its subject, and "Good news" is no label.
_SAVED_BY_SUBJECT = re.compile(r".* [^\W\d].*\.eml", re.I)
_NOT_MAIL = {*TABLE_SUFFIXES, ".gif", ".jpeg", ".jpg", ".json", ".pdf", ".png"}
_CONTROL = re.compile(rb"[\0-\x08\x0e-\x1a]")
_BY_GMAIL = "gmail"

type FileLabel = bool | str | None


def data_files(entries: list[Entry], notes: list[str]) -> list[Entry]:
    """The entries without documentation, and with only one version of Ling-Spam."""
    if len(entries) == 1:
        return entries
    if packed := [entry.name for entry in entries if entry.suffix in ARCHIVE_SUFFIXES]:
        raise ValueError(f"it holds archives ({listing(packed, 3)}); give one, or unpack them")
    maildirs = {tuple(e.folders[:-1]) for e in entries if e.folders[-1:] in (["cur"], ["new"])}
    about = {
        entry.name: None
        for entry in entries
        if _NOT_DATA.fullmatch(entry.file_name)
        or (entry.folders[-1:] == ["tmp"] and tuple(entry.folders[:-1]) in maildirs)
        or _is_binary(entry)
    }
    if about:
        notes.append(f"Skipped {counted(about, 'file')} besides the data: {listing(about, 3)}.")
        entries = [entry for entry in entries if entry.name not in about]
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


def _is_binary(entry: Entry) -> bool:
    if entry.suffix in TABLE_SUFFIXES:
        return False
    start = entry.read(1024)
    # UTF-16 has zeros too, but starts with a mark or has one in every other byte.
    is_wide = start[:2] in (b"\xff\xfe", b"\xfe\xff") or any(start[::2]) != any(start[1::2])
    has_controls = not is_wide and len(_CONTROL.findall(start)) > max(1, len(start) / 50)
    return (has_controls or start.startswith(b"%PDF-")) and not is_mail(entry)


def mail_files(entries: list[Entry], notes: list[str]) -> list[Entry]:
    """The entries without the tables and pictures that lie among mail."""
    if others := [entry.name for entry in entries if entry.suffix in _NOT_MAIL]:
        notes.append(f"Skipped {counted(others, 'file')} besides the mail: {listing(others, 3)}.")
    return [entry for entry in entries if entry.suffix not in _NOT_MAIL]


def label_files(entries: list[Entry], positive: object, negative: object) -> list[FileLabel]:
    """Whether each file is malicious mail, by the innermost name that says; else `None`."""
    shared = _shared_depth(entries)
    by_name = cache(is_malicious_name)

    def label(entry: Entry) -> FileLabel:
        if entry.suffix in _NOT_MAIL:
            return None
        verdict = next(
            (v for v in map(by_name, entry.folders[shared:][::-1]) if v is not None), None
        )
        if verdict is not None or _SAVED_BY_SUBJECT.fullmatch(entry.file_name):
            return verdict
        if match := _LINGSPAM_FILE.fullmatch(entry.file_name):
            return bool(match[1])
        verdict = by_name(re.sub(r"\d+", " ", entry.file_name))
        # In any language, "All mail Including Spam and Trash" names no class.
        is_vague = verdict is None or len(re.findall(r"[^\W\d_]+", entry.file_name)) > 4
        return _BY_GMAIL if is_vague and GMAIL_LABELS.search(entry.start()) else verdict

    labels = [label(entry) for entry in entries]
    if (positive is None and negative is None) or _BY_GMAIL in labels:
        return labels
    key = cache(spelling_key)
    wanted, means = (key(negative), False) if positive is None else (key(positive), True)
    side = is_malicious_name(wanted)
    if {True, False} <= set(labels) and side is not None:
        rest = None if means else True
        return [rest if v is None else (v == side) == means for v in labels]
    return [
        (wanted in map(key, names)) == means if entry.suffix not in _NOT_MAIL and names else None
        for entry in entries
        for names in [entry.folders[shared:] or entry.file_name.split(".mbox")[:-1]]
    ]


def mail_dataset(
    entries: list[Entry],
    labels: list[FileLabel],
    positive: object,
    encoding: str | None,
    progress: bool,
    notes: list[str],
) -> Dataset:
    """The labelled files' messages."""
    label_of = {
        entry.name: None if entry.suffix in _NOT_MAIL else label
        for entry, label in zip(entries, labels, strict=True)
    }
    if unlabelled := [name for name, label in label_of.items() if label is None]:
        notes.append(
            f"Skipped {counted(unlabelled, 'file')} that no name marks as mail of either class: "
            f"{listing(unlabelled, 3)}."
        )
    if positive is None and (mixed := _mixed_folders(entries)):
        notes.append(f"Went by the innermost name where the names disagree: {listing(mixed, 3)}.")
    named = "spam" if positive is None else str(positive)
    if exports := [name for name, label in label_of.items() if label == _BY_GMAIL]:
        notes.append(f"In {listing(exports, 3)}, mail with the Gmail label {named!r} is malicious.")
    kept = [entry for entry in entries if label_of[entry.name] is not None]
    shared = _shared_depth(entries)
    if lists := [entry.name for entry in kept if _is_list(entry, shared)]:
        notes.append(f"Read each line of {listing(lists, 3)} as one message.")
    mails = read_mail(kept, encoding, progress, notes, lists)
    wanted = spelling_key(named)
    malicious = np.array(
        [wanted in m.gmail_labels if m.file in exports else label_of[m.file] for m in mails], bool
    )
    texts, sources = [m.text for m in mails], [m.source for m in mails]
    parts = [int(match[1]) for source in sources if (match := _LINGSPAM_FOLD.search(source))]
    folds = np.unique(parts, return_inverse=True)[1] if len(parts) == len(sources) else None
    names = ("ham", named) if is_malicious_name(named) else (f"not {named}", named)
    return Dataset(texts, malicious, class_names=names, sources=sources, folds=folds)


def _is_list(entry: Entry, shared: int) -> bool:
    """Whether the file, such as spam.txt, holds a whole class with a message on each line."""
    if not re.fullmatch(r"\D+\.txt", entry.file_name, re.I):
        return False
    *folders, own = map(is_malicious_name, [*entry.folders[shared:], entry.file_name])
    return own is not None and set(folders) <= {None} and not is_mail(entry)


def _mixed_folders(entries: list[Entry]) -> list[str]:
    """Folders such as spam/good deals, whose path names both classes."""
    shared = _shared_depth(entries)
    paths = dict.fromkeys(tuple(entry.folders[shared:]) for entry in entries)
    return ["/".join(p) for p in paths if {True, False} <= set(map(is_malicious_name, p))]


def _shared_depth(entries: list[Entry]) -> int:
    """How many folders all files share. Those, such as spam_corpus/, tell no file from another."""
    pairs = zip(entries[0].folders, entries[-1].folders, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
