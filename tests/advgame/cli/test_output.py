import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier
from skops.io import dump

from advgame.cli import main


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line):
    with pytest.raises(SystemExit) as stop:
        main(line.split())
    return stop.value.code


@pytest.mark.parametrize(
    "line",
    [
        "classify in --model m -o in/deep/kept",
        "classify in --model m -o hard",
        "classify links --model m -o in/deep/kept",
        "classify d --model-command ./hard -o hard",
        "attack d --model m --threat hard -o soft",
        "attack d --model m --synonyms in -o hard",
        "attack d --model m --reference in -o soft",
        "attack d --model m --threat threat.toml -o hard",
        "train d --threat soft -o hard",
        "audit in --csv hard",
    ],
)
def test_no_output_replaces_an_input(line, capsys):
    kept = Path("in/deep/kept")
    kept.parent.mkdir(parents=True)
    kept.write_text("kept")
    Path("hard").hardlink_to(kept)
    Path("soft").symlink_to(kept)
    Path("links").mkdir()
    Path("links/folder").symlink_to(kept.parent.resolve())
    Path("threat.toml").write_text('[synonyms]\nwordnet = "in"')
    assert run(line) == 2
    assert "also an input" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="the cap needs Linux")
@pytest.mark.parametrize("flags", [[], ["-u"]])
def test_a_short_write_to_stdout_is_one_error(flags):
    code = (
        "import resource, advgame.cli as cli\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))\n"
        "cli.app = lambda *_, **__: print('x' * 99, end='')\n"
        "cli.main()"
    )
    with open("out", "w") as out:
        command = [sys.executable, "-B", *flags, "-c", code]
        done = subprocess.run(command, stdout=out, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize(("named", "sent"), [(True, "a.csv"), (False, "a.csv"), (True, "a.json")])
def test_classify_passes_the_rows_that_evaded_a_tree(named, sent):
    table = pd.DataFrame(np.random.default_rng(0).random((30, 2)), columns=["cost", "=b"])
    tree = DecisionTreeClassifier(random_state=0)
    dump(tree.fit(table if named else table.to_numpy(), table.sum(axis=1) > 1), "m.skops")
    table.to_csv("t.csv", index=False)
    model = "--model m.skops --trust"
    assert run(f"attack t.csv {model} -o {sent}" + " --json" * sent.endswith("json")) == 0
    assert run(f"classify {sent} {model} -o verdicts.csv") == 0
    evaded = (pd.read_json if sent.endswith("json") else pd.read_csv)(sent).evaded
    assert evaded.sum() == (table.sum(axis=1) > 1).sum()
    assert not pd.read_csv("verdicts.csv").malicious.any()
