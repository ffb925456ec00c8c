"""The commands, on a case's model, rows and threat written to files."""

import json
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

from advgame.cli import main
from tests.contract.cases import each_case
from tests.contract.checks import check_audit, check_proofs, check_sent, require


def fits_in_files(case):
    """The commands take no reference, no list of rewards and no bare matrix."""
    return (
        case.forms[0].name in ("list", "frame")
        and case.edits.document() is not None
        and not case.reference
        and not isinstance(case.reward, tuple)
    )


def toml(value) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)} = {toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml, value)) + "]"
    return json.dumps(value)


@pytest.fixture
def run(case, capsys, tmp_path, monkeypatch):
    game = case.game()
    monkeypatch.chdir(tmp_path)
    joblib.dump(game.model, "model.joblib")
    # Parquet keeps the columns' types, on which a threat's meaning depends.
    game.rows.assign(label=game.labels).to_parquet("rows.parquet")
    keys = {"reward": case.reward} | case.edits.document()
    Path("threat.toml").write_text("".join(f"{k} = {toml(v)}\n" for k, v in keys.items()))
    positive = ["--positive", str(case.options["pos_label"])] if "pos_label" in case.options else []

    def run(command):
        with pytest.raises(SystemExit) as stop:
            main([*command.split(), "--model", "model.joblib", "--trust", *positive])
        printed = capsys.readouterr()
        assert stop.value.code == 0, printed.err
        return printed.out

    return run


@each_case(fits_in_files)
def test_classify_command(case, run):
    lines = pd.DataFrame(json.loads(run("classify rows.parquet --json")))
    require(lines.malicious == case.game().flagged, "the verdict is the model's")


@each_case(fits_in_files)
def test_attack_command(case, run):
    game = case.game()
    lines = pd.DataFrame(json.loads(run("attack rows.parquet --threat threat.toml --json")))
    cost, lower_bound = (
        lines[name].astype(float).fillna(np.inf) for name in ("cost", "lower_bound")
    )
    sent = game.rows.assign(
        **{name: lines[name].fillna(np.nan) for name in game.rows if name in lines}
    )
    check_sent(game, sent, lines.evaded, cost)
    check_proofs(game, lines.status, cost, lower_bound)


@each_case(fits_in_files)
def test_audit_command(case, run):
    run("audit rows.parquet --label label --threat threat.toml --locks 0 --csv lines.csv --json")
    check_audit(case.game(), pd.read_csv("lines.csv"), case.game().rewards)
