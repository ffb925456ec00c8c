import io
import json

import numpy as np
import pandas as pd
import pytest

from advgame import FeatureCosts
from advgame.cli import main
from advgame.threats import read_threat
from advgame.threats.one_hot import find_one_hot
from advgame.threats.starter import TEXT_STARTER, table_starter


def claims(rows=200):
    random = np.random.default_rng(0)
    home, job = (random.choice(values, rows) for values in (["own", "rent_a", "rent_b"], [*"xyz"]))
    table = pd.DataFrame({"age": random.integers(18, 70, rows), "home": home, "job": job})
    table = pd.get_dummies(table, columns=["home"])
    table = pd.get_dummies(table, columns=["job"], drop_first=True, dtype=int)
    flags = {f"is_{name}": random.integers(0, 2, rows) for name in ("new", "abroad")}
    return table.assign(**flags, fraud=((home == "own") & (job != "z")).astype(int))


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


def test_dummies_are_found_and_unrelated_flags_are_not():
    table = claims().assign(rare_a=np.arange(200) == 3, rare_b=np.arange(200) == 7)
    assert find_one_hot(table) == {
        "home": {"columns": ["home_own", "home_rent_a", "home_rent_b"], "dropped": False},
        "job": {"columns": ["job_y", "job_z"], "dropped": True},
    }
    bare = pd.get_dummies(pd.Series([*"abc"] * 20))
    assert find_one_hot(bare) == {"a_category": {"columns": [*"abc"], "dropped": False}}


def test_names_and_values_stay_text(tmp_path):
    names = ['a"\\', "b\n[rules]", "c.d", "\x7f\u202e😀", ""]
    table = pd.DataFrame({name: [name + "\r\nreward = 9", None] for name in names})
    (path := tmp_path / "t.toml").write_bytes(table_starter(table, 3).encode())
    assert read_threat(path) == (FeatureCosts(dict.fromkeys(names, 1), None, 3, []), 3)
    path.write_text(TEXT_STARTER)
    assert read_threat(path).reward == 20


@pytest.mark.parametrize(
    "formula", ["__import__('os')", "a.b", "a[0]", "log(a, a)", "", "r + a", 3]
)
def test_a_formula_is_only_arithmetic(formula):
    with pytest.raises(ValueError, match="formula"):
        FeatureCosts({}, derived={"r": formula})


def test_no_input_or_edited_file_is_replaced(tmp_path):
    claims().to_csv(data := tmp_path / "claims.csv", index=False)
    command, costs = ("threat", data, "--label", "fraud", "-o"), tmp_path / "costs.toml"
    assert run(*command, data, "--force") == 2
    assert run(*command, costs) == run(*command, costs) == 0
    costs.write_text("reward = 9")
    assert (run(*command, costs), costs.read_text()) == (2, "reward = 9")
    assert run(*command, costs, "--force") == 0
    assert read_threat(costs).reward == 3


@pytest.mark.parametrize("starter", [False, True])
def test_evasions_are_possible_rows_by_default_and_from_the_starter(starter, tmp_path, capsys):
    claims().to_csv(data := tmp_path / "claims.csv", index=False)
    model, costs = tmp_path / "model.json", tmp_path / "costs.toml"
    assert run("threat", data, "--label", "fraud", "-o", costs) == 0
    given = ["--threat", costs] * starter
    assert run("train", data, "--label", "fraud", "--defence", "none", "-o", model, *given) == 0
    assert list(json.loads(model.read_text())["scenario"]["threat"]["one_hot"]) == ["home", "job"]
    capsys.readouterr()
    assert run("attack", data, "--model", model) == 0
    sent = pd.read_csv(io.StringIO(capsys.readouterr().out))
    assert sent.evaded.any()
    assert (sent.filter(like="home_").sum(axis=1) == 1).all()
    assert (sent.filter(like="job_").sum(axis=1) <= 1).all()


def test_every_defence_is_compared_on_tied_columns(tmp_path, capsys):
    claims().to_csv(data := tmp_path / "claims.csv", index=False)
    assert run("audit", data, "--label", "fraud", "--compare") == 0
    report = capsys.readouterr().out
    assert all(word in report for word in ("dummies", "aware", "hardened"))
