import gzip
import io
import subprocess
import sys
import tarfile
import zipfile

import pytest

from advgame.files import limits, read_dataset
from advgame.files.mail import message_text

# Reads each file under a cap on memory and processor time, and prints the refusal or the notes.
CAPPED = """
import resource, sys, time
from advgame.files import read_instances
pages = int(open("/proc/self/statm").read().split()[0])
resource.setrlimit(resource.RLIMIT_AS, (pages * resource.getpagesize() + 2**30,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 20,) * 2)
for path in sys.argv[1:]:
    try:
        read = read_instances(path)
        print(len(read.instances), "read", *read.notes)
    except ValueError as error:
        print(error)
"""


def nested(depth):
    part = "Content-Type: multipart/mixed; boundary=b{0}\n\n--b{0}\n"
    return ("".join(map(part.format, range(depth))) + "\ndeep").encode()


def sparse_tar(size):
    member = tarfile.TarInfo("spam/1")
    member.pax_headers = {"GNU.sparse.map": "0,0", "GNU.sparse.size": str(size)}
    return member.tobuf(tarfile.PAX_FORMAT) + bytes(1024)


@pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux")
def test_hostile_files_are_refused_or_read_under_a_cap_on_memory_and_time(tmp_path):
    parts = b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\nx\n" * 1_000_000
    page = b"Content-Type: text/html\n\n"
    files = {
        "deep.eml": (nested(100_000), "1 read 1 message passed the limit of 50 MIME levels"),
        "parts.eml": (parts, "1 read 1 message passed the limit of 10000 MIME parts"),
        "header.eml": (b'Content-Type: a/b; c="' + b";" * 10**6, "limit of Content-Type"),
        "list.eml": (b'Content-Type: a/b; c="' + b";" * 2001, "limit of Content-Type"),
        "bomb.tar.gz": (gzip.compress(bytes(2**24)) * 120, "expands past its limit of 256 MiB"),
        "sparse.tar": (sparse_tar(10**12), "expands past its limit"),
        "tags.eml": (page + b"<a" * 10**5 + b"&#" + b"1" * 10**5 + b"<style" * 10**5, "1 read"),
        "accents.txt": (("a" + "\u0301\u0316" * 200_000).encode(), "1 read"),
        "huge.eml": (b"", "1 read 1 message passed the limit of 64 MiB"),
        "huge.mbox": (b"", "1 read 1 message passed the limit of 64 MiB"),
    }
    for name, (content, _) in files.items():
        with (tmp_path / name).open("wb") as file:
            file.write(content)
            file.truncate(len(content) or 2**32)
    command = [sys.executable, "-c", CAPPED, *files]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    for line, (_, expected) in zip(done.stdout.splitlines(), files.values(), strict=True):
        assert expected in line


@pytest.mark.parametrize("extra", [0, 1])
def test_nesting_is_reported_only_past_the_limit(extra):
    passed = set()
    assert message_text(nested(limits.MIME_DEPTH + extra), passed=passed).endswith("deep")
    assert len(passed) == extra


@pytest.mark.parametrize(
    "raw",
    [
        b"Content-Type: multipart/mixed" + b" ;" * 9000 + b" boundary=b\n\n--b\n"
        b"Content-Transfer-Encoding: base64\n\ncGlsbHM=\n--b--",
        b"Content-Type: multipart/mixed; boundary=b\n\n" + b"--b\n\nx\n" * 12_000 + b"--b\n\npills",
        b"To: a\nSubject: " + b"=?utf-8?q?a?= " * 9000 + b"\n\npills",
    ],
    ids=["parameters", "parts", "subject"],
)
def test_passing_a_limit_hides_no_body(raw):
    passed = set()
    assert "pills" in message_text(raw, passed=passed)
    assert len(passed) == 1


@pytest.mark.parametrize("size", [1024, 1100, 1600, 2048])
def test_a_tar_that_is_cut_anywhere_is_refused(tmp_path, size):
    members = [tarfile.TarInfo(name) for name in ("ham/1", "spam/2", "spam/3", "ham/4")]
    (tmp_path / "a.tar").write_bytes(b"".join(member.tobuf() for member in members)[:size])
    with pytest.raises(ValueError, match="cut short"):
        read_dataset(tmp_path / "a.tar")


def test_a_zip_is_refused_by_the_sizes_that_it_declares(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", limits.MIB)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("spam/1", bytes(2 * limits.MIB))
    with pytest.raises(ValueError, match="expands past its limit of 1 MiB"):
        read_dataset(tmp_path / "a.zip")


@pytest.mark.parametrize("name", ["a.tar.gz", "a.zip", "a.tar", "a.csv.xz", "a.parquet", "a.xlsx"])
def test_a_damaged_file_says_so(tmp_path, name):
    (tmp_path / name).write_bytes(gzip.compress(bytes(range(256)) * 9)[:-20])
    with pytest.raises(ValueError, match=r"damaged|not valid"):
        read_dataset(tmp_path / name)


def test_names_in_an_archive_never_touch_the_disk(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "private").write_text("private")
    with tarfile.open(tmp_path / "in" / "a.tar", "w") as archive:
        for name in ("../ham/1", "spam/2"):
            member = tarfile.TarInfo(name)
            member.size = 2
            archive.addfile(member, io.BytesIO(b"hi"))
        link = tarfile.TarInfo("spam/link")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "private")
        archive.addfile(link)
    data = read_dataset(tmp_path / "in" / "a.tar")
    assert data.instances == ["hi", "hi"]
    assert "spam/link" in data.description
    assert not (tmp_path / "ham").exists()
