import io
import json
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from advgame.cli import main
from advgame.models import load_model
from tests.advgame.scores.walking import numbers, table

xgboost, lightgbm = pytest.importorskip("xgboost"), pytest.importorskip("lightgbm")

X, Y = table()
X = X.rename(columns={"shop": "shop name"})
KINDS = ["json", "ubj", "txt"]


def save(kind, path, X=X, y=Y):
    """Fit a model and save it at `path`, whose name does not tell its kind."""
    named = path.with_suffix(f".{kind}")
    if kind == "txt":
        model = lightgbm.LGBMClassifier(n_estimators=8, n_jobs=1, verbose=-1).fit(X, y)
        model.booster_.save_model(named)
    elif kind == "joblib":
        joblib.dump(model := HistGradientBoostingClassifier(max_iter=8).fit(X, y), named)
    else:
        model = xgboost.XGBClassifier(n_estimators=8, n_jobs=1, enable_categorical=True).fit(X, y)
        model.save_model(named)
    named.rename(path)
    return model


@pytest.mark.parametrize("kind", [*KINDS, "joblib"])
def test_classify_brings_a_file_to_the_trees_columns(kind, tmp_path, capsys):
    model = save(kind, tmp_path / "model")
    rows = X[X["shop name"] != "b"].copy()
    rows.loc[rows.index[::5], "code"] = np.nan
    rows.assign(other=1).iloc[:, ::-1].to_csv(tmp_path / "rows.csv", index=False)
    trust = ["--trust"] * (kind == "joblib")
    with pytest.raises(SystemExit) as stop:
        main(["classify", str(tmp_path / "rows.csv"), "--model", str(tmp_path / "model"), *trust])
    printed = capsys.readouterr()
    assert stop.value.code == 0, printed.err
    verdicts, chance = pd.read_csv(io.StringIO(printed.out)), model.predict_proba(rows)[:, 1]
    assert verdicts.malicious.tolist() == (model.predict(rows) == 1).tolist()
    assert np.allclose(verdicts.score, np.log(chance / (1 - chance)), atol=1e-4)


@pytest.mark.parametrize("kind", KINDS)
def test_unnamed_columns_go_by_position(kind, tmp_path):
    rows, y = numbers(blanks=True)
    model = save(kind, tmp_path / "model", rows, y)
    saved = load_model(tmp_path / "model", positive="0")
    flagged, score = saved.judge(saved.conform(pd.DataFrame(rows, columns=list("abcde"))))
    assert flagged.tolist() == (model.predict(rows) == 0).tolist() == (score > 0).tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_values_that_the_model_has_not_seen(kind, tmp_path):
    model = save(kind, tmp_path / "model")
    saved = load_model(tmp_path / "model")
    with pytest.raises(ValueError, match=r"numbers in column 'amount'.*many"):
        saved.conform(X.assign(amount="many"))
    unseen = X.assign(**{"shop name": "new"})
    if kind == "txt":
        expected = model.predict(unseen.astype({"shop name": "category"}))
        assert (saved.predict(saved.conform(unseen)) == expected).all()
    else:
        with pytest.raises(ValueError, match=r"'shop name' holds .*new.*XGBoost takes only"):
            saved.conform(unseen)


def test_early_stopping_counts_as_for_the_class_that_saved_the_file(tmp_path):
    model = xgboost.XGBClassifier(learning_rate=1, early_stopping_rounds=3, enable_categorical=True)
    model.fit(X[:400], Y[:400], eval_set=[(X[400:], Y[400:])], verbose=False)
    booster, path = model.get_booster(), tmp_path / "model.json"
    margins = (
        model.predict(X, output_margin=True),
        booster.inplace_predict(X, predict_type="margin"),
    )
    for saver, margin in zip((model, booster), margins, strict=True):
        saver.save_model(path)
        saved = load_model(path)
        assert saved.judge(saved.conform(X))[1].tolist() == margin.tolist()


@pytest.mark.parametrize("kind", ["json", "txt"])
def test_a_file_that_an_editor_has_laid_out_again(kind, tmp_path):
    model = save(kind, path := tmp_path / "model")
    text = path.read_text()
    path.write_text(
        text if kind == "txt" else json.dumps(json.loads(text), indent=2), newline="\r\n"
    )
    assert (load_model(path).predict(X) == model.predict(X)).all()


@pytest.mark.parametrize("share", [0.02, 0.5, 0.97])
@pytest.mark.parametrize("kind", KINDS)
def test_a_file_that_is_cut_short(kind, share, tmp_path):
    save(kind, path := tmp_path / "model")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match="cut short"):
        load_model(path)


@pytest.mark.parametrize(("kind", "library"), [("ubj", "xgboost"), ("txt", "lightgbm")])
def test_a_library_that_is_not_installed_is_named(kind, library, tmp_path, monkeypatch):
    save(kind, tmp_path / "model")
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ValueError, match=f"not installed.*pip install {library}"):
        load_model(tmp_path / "model")


@pytest.mark.parametrize("kind", KINDS)
def test_three_classes_are_refused(kind, tmp_path):
    save(kind, tmp_path / "model", y=Y + (X.amount > 1))
    with pytest.raises(ValueError, match="There are 3 classes"):
        load_model(tmp_path / "model")
