import numpy as np
import pandas as pd
import pytest

from advgame import load_model, save_model
from advgame.models.recipes import DEFENCES, choose_scenario, default_model
from advgame.synthetic import synthetic_claims

CLAIMS, FRAUD = synthetic_claims(400)
CATEGORICAL = list(CLAIMS.select_dtypes(exclude="number"))


def trained(tmp_path, defence, X, y):
    model = default_model(X, choose_scenario(X, reward=1.5), defence).fit(X, y)
    save_model(model, tmp_path / "model.json")
    return model, load_model(tmp_path / "model.json")


def holding(rows, name, value):
    return rows.assign(**{name: pd.Series(value, rows.index, object)})


@pytest.mark.parametrize("defence", DEFENCES)
@pytest.mark.parametrize("has_blanks", [False, True])
@pytest.mark.parametrize("y", [FRAUD, np.where(FRAUD, "fraud", "legit")], ids=["bool", "named"])
def test_an_unseen_or_blank_category_gains_nothing(tmp_path, defence, has_blanks, y):
    X = CLAIMS.assign(channel=CLAIMS.channel.mask(has_blanks & (CLAIMS.index % 5 == 0)))
    model, loaded = trained(tmp_path, defence, X, y)
    rows, label = X[:150], loaded.pos_label
    for name in CATEGORICAL:
        known = [model.predict(holding(rows, name, v)) == label for v in X[name].dropna().unique()]
        # Only the aware classifier flags rows for looking innocent, as its camouflages do.
        must_flag = np.all(known, axis=0) if defence == "aware" else np.any(known, axis=0)
        assert must_flag.any()
        for value in ("never seen", np.nan, None):
            edited = holding(rows, name, value)
            assert (model.predict(edited) == label)[must_flag].all()
            assert (loaded.predict(edited) == model.predict(edited)).all()
            if defence != "aware":
                assert (loaded.judge(edited)[1] >= loaded.judge(rows)[1]).all()


@pytest.mark.parametrize("defence", ["none", "hardened"])
def test_honest_blanks_do_not_take_the_score_of_a_small_guilty_category(tmp_path, defence):
    agent = np.where(FRAUD & (CLAIMS.index % 4 == 0), "crook", "usual")
    X = CLAIMS.assign(agent=pd.Series(agent).mask(CLAIMS.index % 2 == 1))
    with_column = trained(tmp_path, defence, X, FRAUD)[0].predict(X)[~FRAUD].mean()
    without = trained(tmp_path, defence, CLAIMS, FRAUD)[0].predict(CLAIMS)[~FRAUD].mean()
    assert with_column <= without + 0.03


def test_a_file_whose_column_is_all_blank_is_classified(tmp_path):
    loaded = trained(tmp_path, "none", CLAIMS, FRAUD)[1]
    blank = loaded.predict(loaded.conform(CLAIMS.assign(channel=np.nan)))
    assert blank.tolist() == loaded.predict(CLAIMS.assign(channel="new")).tolist()
