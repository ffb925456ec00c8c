import io
import json

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from advgame import AddWords, Adversary, FeatureCosts, compare_defences
from advgame.cli import main

xgboost, lightgbm = pytest.importorskip("xgboost"), pytest.importorskip("lightgbm")

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(
    {"amount": RANDOM.integers(9, size=120), "shop": pd.Categorical(RANDOM.choice([*"abc"], 120))}
)
Y = (X.amount + 4 * (X.shop == "a") > 5).to_numpy(np.int64)
TEXTS = [f"{'buy now' if bad else 'hello'} w{row % 7}" for row, bad in enumerate(Y)]
COSTS = FeatureCosts({"shop": 1}, reward=2)


def boosted(**options):
    return xgboost.XGBClassifier(n_estimators=4, n_jobs=1, enable_categorical=True, **options)


@pytest.mark.parametrize("kind", ["json", "txt", "one-hot", "ordinal"])
def test_the_commands_agree_on_a_saved_model(kind, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model = ["--model", f"model.{kind}"]
    if kind == "json":
        boosted().fit(X, Y).save_model(model[1])
    elif kind == "txt":
        fitted = lightgbm.LGBMClassifier(n_estimators=8, n_jobs=1, verbose=-1).fit(X, Y)
        fitted.booster_.save_model(model[1])
    else:
        encoder = OneHotEncoder() if kind == "one-hot" else OrdinalEncoder()
        columns = make_column_transformer((encoder, ["shop"]), remainder="passthrough")
        skops.io.dump(make_pipeline(columns, boosted()).fit(X, Y), model[1])
        model.append("--trust")
    X.assign(label=Y).to_csv("rows.csv", index=False)
    (tmp_path / "costs.toml").write_text("reward = 2\n[columns]\nshop = 1\n")

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([*arguments, *model])
        printed = capsys.readouterr()
        assert stop.value.code == 0, printed.err
        return printed.out

    game = ["rows.csv", "--threat", "costs.toml"]
    run("audit", *game, "--html", "report.html", *["--compare"] * (kind != "ordinal"))
    page = (tmp_path / "report.html").read_text()
    assert ("Not compared: a bare booster" in page) == (kind in ("json", "txt"))
    (tmp_path / "edited.csv").write_text(run("attack", *game))
    edited = pd.read_csv("edited.csv")
    assert edited.evaded.any()
    records = json.loads(run("attack", *game, "--json"))
    assert [record["shop"] for record in records] == edited.shop.tolist()
    verdicts = pd.read_csv(io.StringIO(run("classify", "edited.csv")))
    assert verdicts.malicious.tolist() == (edited.status == "infeasible").tolist()


@pytest.mark.parametrize(
    ("model", "instances", "threat"),
    [
        (boosted(early_stopping_rounds=2), X.assign(amount=X.amount.replace(0, np.nan)), COSTS),
        (make_pipeline(CountVectorizer(), boosted()), TEXTS, AddWords()),
    ],
    ids=["table", "texts"],
)
def test_every_defence_is_compared(model, instances, threat):
    table = compare_defences(model, instances, Y, instances, Y, threat, 2)
    assert table.attrs["skipped"] == {}


def test_a_bare_booster_is_not_compared():
    with pytest.raises(ValueError, match="cannot compare defences: a bare booster"):
        compare_defences(boosted().fit(X, Y).get_booster(), X, Y, X, Y, COSTS)


@pytest.mark.parametrize("has_reference", [False, True])
def test_a_column_of_free_text_is_not_taken_for_a_number(has_reference):
    rows = X.assign(note=TEXTS)
    columns = make_column_transformer((CountVectorizer(), "note"), ("passthrough", ["amount"]))
    model = make_pipeline(columns, RandomForestClassifier(5, random_state=0)).fit(rows, Y)
    reference = rows if has_reference else None
    attack = Adversary(model, FeatureCosts({"note": 1}, reward=2), reference=reference).attack(rows)
    can_evade = model.predict(rows) > model.predict(rows.assign(note="hello w1"))
    assert can_evade.any()
    assert attack.evaded[can_evade].all()
    assert "infeasible" not in attack.status
