"""Listing the files behind a path: one file, a folder at any depth, or an archive."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from advgame.files import limits
from advgame.files.names import counted, listing

_DECOMPRESSORS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".tgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}
ARCHIVE_SUFFIXES = {*_DECOMPRESSORS, ".tar", ".zip"}
STDIN = "stdin"
_SYSTEM_FOLDERS = {"__MACOSX", ".git", ".ipynb_checkpoints"}
_SYSTEM_FILES = {"thumbs.db", "desktop.ini"}


@dataclass(frozen=True, slots=True)
class Entry:
    """A file: its '/'-separated name, and its bytes or the path at which they lie."""

    name: str
    content: bytes | str

    def __post_init__(self) -> None:
        # A name that is not UTF-8 arrives with lone surrogates, which no report could hold.
        object.__setattr__(self, "name", self.name.encode(errors="backslashreplace").decode())

    @property
    def folders(self) -> list[str]:
        return self.name.split("/")[:-1]

    @property
    def file_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name)[1].lower()

    def open(self) -> IO[bytes]:
        content = self.content
        return io.BytesIO(content) if isinstance(content, bytes) else open(content, "rb")

    def read(self, size: int = -1) -> bytes:
        with self.open() as file:
            return file.read(size)

    def start(self) -> bytes:
        """Enough of the file to tell what it is."""
        return self.read(limits.HEADER_CHARACTERS)


def list_entries(path: Path, inside: str | None, notes: list[str]) -> list[Entry]:
    """The files of `path`, sorted by name, or only those in the folder or file `inside` it."""
    skipped: list[str] = []
    found = walk(path, skipped) if path.is_dir() else _unpack(path, skipped)
    entries = []
    for entry in found:
        hidden = entry.file_name.startswith(".") or entry.file_name.lower() in _SYSTEM_FILES
        if hidden or not _SYSTEM_FOLDERS.isdisjoint(entry.folders):
            skipped.append(entry.name)
        else:
            entries.append(entry)
    if skipped:
        notes.append(
            f"Skipped {counted(skipped, 'hidden or special file')}: {listing(skipped, 3)}."
        )
    if not entries:
        raise ValueError("it is empty: there are no files to read")
    entries.sort(key=lambda entry: entry.name)
    return entries if inside is None else select_inside(entries, inside)


def select_inside(entries: list[Entry], inside: str) -> list[Entry]:
    """The entries whose names pass through the folder or file `inside`."""
    wanted = f"/{inside.strip('/')}/"
    chosen = [entry for entry in entries if wanted in f"/{entry.name}/"]
    if not chosen:
        places = dict.fromkeys("/".join(entry.folders[:2]) or entry.name for entry in entries)
        raise ValueError(f"`inside={inside!r}` matches nothing; it holds {listing(places)}")
    return chosen


def walk(root: Path, skipped: list[str]) -> Iterator[Entry]:
    """The files of a folder at any depth, following each link once."""
    visited = set()
    pending = [(os.fspath(root), "")]
    while pending:
        folder, prefix = pending.pop()
        real = os.path.realpath(folder)
        if real in visited:
            skipped.append(prefix)
            continue
        visited.add(real)
        with os.scandir(folder) as children:
            for child in sorted(children, key=lambda child: child.name, reverse=True):
                if child.is_dir():
                    pending.append((child.path, f"{prefix}{child.name}/"))
                elif child.is_file():
                    yield Entry(prefix + child.name, child.path)
                else:
                    skipped.append(prefix + child.name)


def _unpack(path: Path, skipped: list[str]) -> list[Entry]:
    """An archive's files, held in memory so that no name in it can touch the disk."""
    suffix, allowance = path.suffix.lower(), _allowance(path.stat().st_size)
    if suffix not in ARCHIVE_SUFFIXES:
        # A pipe can be read only once.
        return [Entry(path.name, os.fspath(path) if path.is_file() else path.read_bytes())]
    try:
        if suffix == ".zip":
            return _unzip(path, allowance)
        with _DECOMPRESSORS[suffix](path) if suffix != ".tar" else path.open("rb") as file:
            data = _read_within(file, allowance)
        if suffix in (".tar", ".tgz") or path.stem.lower().endswith(".tar"):
            return _untar(data, allowance, skipped)
        return [Entry(path.stem, data.getvalue())]
    except PermissionError:
        raise
    except (
        EOFError,
        OSError,
        RuntimeError,
        lzma.LZMAError,
        tarfile.TarError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise ValueError(f"the archive is damaged, cut short or encrypted ({error})") from error


def _allowance(size: int) -> int:
    return max(limits.ARCHIVE_BYTES, limits.ARCHIVE_RATIO * size)


def _check_expansion(size: int, allowance: int) -> None:
    if size > allowance:
        raise ValueError(
            f"the archive expands past its limit of {allowance // limits.MIB} MiB; "
            "if you trust it, unpack it and give the folder"
        )


def _read_within(file: IO[bytes], allowance: int) -> io.BytesIO:
    data = io.BytesIO()
    while block := file.read(limits.MIB):
        data.write(block)
        _check_expansion(data.tell(), allowance)
    data.seek(0)
    return data


def _untar(data: io.BytesIO, allowance: int, skipped: list[str]) -> list[Entry]:
    entries, total = [], 0
    contents: dict[str, bytes] = {}
    with tarfile.open(fileobj=data, mode="r:") as archive:
        for member in archive:
            name = os.path.normpath(member.name).replace(os.sep, "/")
            if member.islnk() and member.linkname in contents:
                content = contents[member.linkname]
                total += len(content)
            elif member.isfile() and (file := archive.extractfile(member)):
                # A sparse member is larger than the bytes that store it.
                total += member.size
                _check_expansion(total, allowance)
                content = contents[member.name] = file.read()
            else:
                skipped.extend([] if member.isdir() else [name])
                continue
            entries.append(Entry(name, content))
        # tarfile takes a missing or damaged header for the end, which is a block of zeros.
        data.seek(archive.offset)
        if data.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("it has no end marker")
    _check_expansion(total, allowance)
    return entries


def check_zip(file: Path | io.BytesIO) -> None:
    """Refuse a zip file that would expand past the limit."""
    size = file.stat().st_size if isinstance(file, Path) else len(file.getvalue())
    with zipfile.ZipFile(file) as archive:
        members = archive.infolist()
    _check_expansion(sum(member.file_size for member in members), _allowance(size))
    # zipfile bounds the output of one read only for these two methods.
    if {member.compress_type for member in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise ValueError("the zip is not compressed by deflate; unpack it first")


def _unzip(path: Path, allowance: int) -> list[Entry]:
    check_zip(path)
    entries = []
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if not member.is_dir():
                with archive.open(member) as file:
                    content = _read_within(file, allowance).getvalue()
                entries.append(Entry(member.filename.replace("\\", "/"), content))
    return entries
