import csv
import io

import pandas as pd
import pytest

from advgame.files import csv_text, escape_terminal, write_atomically


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch, failure):
    path = tmp_path / "model.json"
    path.write_text("old")

    def fail(_):
        raise failure

    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(type(failure)):
        write_atomically(path, "new")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_write_keeps_permissions_and_links(tmp_path):
    path, link = tmp_path / "private", tmp_path / "link"
    path.touch(mode=0o600)
    link.symlink_to(path)
    write_atomically(link, "né")
    assert path.read_bytes() == "né".encode()
    assert path.stat().st_mode & 0o777 == 0o600


def test_no_cell_of_a_csv_runs_as_a_formula():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1"]
    plain = ["-1", 'a,"b"\n=1', "x\r=1"]
    frame = pd.DataFrame({"=name": formulas + plain, "n": -1.5})
    header, *rows = csv.reader(io.StringIO(csv_text(frame), newline=""))
    assert header == ["'=name", "n"]
    assert rows == [[cell, "-1.5"] for cell in ["'" + formula for formula in formulas] + plain]


def test_text_cannot_steer_a_terminal():
    hostile = "\x1b]0;x\x07\x9b2J\r\u202e\udc80 é"
    assert escape_terminal(hostile) == r"\x1b]0;x\x07\x9b2J\r\u202e\udc80 é"
    assert "\x1b" not in csv_text(pd.DataFrame({"text": ["\x1b[2J"]}), terminal=True)
