import json

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier

from advgame import Adversary, FeatureCosts, HardenedClassifier, Utilities, load_model, save_model
from advgame.hardened.boosting import grow
from advgame.hardened.threshold import Goal
from advgame.models.recipes import Scenario
from advgame.models.training import Training
from advgame.synthetic import synthetic_claims

THREAT = FeatureCosts({"loud": 1}, reward=2)
HISTOGRAM = HistGradientBoostingClassifier(max_iter=12, max_depth=2, learning_rate=0.4)
SETTINGS = {"n_estimators": 12, "max_depth": 2, "learning_rate": 0.4}


def rows(seed, size=600):
    """The most telling column is the one that the attacker can change."""
    random = np.random.default_rng(seed)
    bad = random.random(size) < 0.5
    columns = {"loud": random.normal(6 * bad), "fixed": random.normal(2.5 * bad)}
    return pd.DataFrame(columns), bad


@pytest.mark.parametrize(
    ("trees", "names"),
    [
        (HISTOGRAM, ["legit", "fraud"]),
        (GradientBoostingClassifier(**SETTINGS), [0, 1]),
        (XGBClassifier(**SETTINGS, n_jobs=1), [0, 1]),
        (LGBMClassifier(**SETTINGS, verbose=-1, n_jobs=1), ["legit", "fraud"]),
    ],
    ids=["histogram", "boosting", "xgboost", "lightgbm"],
)
def test_hardened_trees_provably_hold_where_plain_ones_fall(trees, names):
    (X, bad), (new, new_bad) = rows(0), rows(1)
    y = np.array(names)[bad.astype(int)]
    hardened = HardenedClassifier(trees, THREAT, rounds=4, cv=2).fit(X, y)
    plain, held = (
        (Adversary(model, THREAT).attack(new[new_bad]).status == "infeasible").mean()
        for model in (clone(trees).fit(X, y), hardened)
    )
    assert plain < 0.1
    assert held > 0.75
    assert type(hardened.estimator_) is type(trees)
    blocked = (hardened.predict(new[~new_bad]) == names[1]).mean()
    assert blocked < 0.2
    assert hardened.held_out_utility_ == pytest.approx(held - blocked, abs=0.12)


def test_histogram_boosting_goes_on_from_its_true_scores_on_other_rows():
    X, bad = rows(0)
    booster = clone(HISTOGRAM)
    grow(booster, 0, 12, X, bad, np.ones(len(X)))
    easy = (X.loud > 5) & bad | (X.loud < -1)
    before = booster.decision_function(X[easy])
    grow(booster, 12, 13, X[easy], bad[easy], np.ones(easy.sum()))
    # Rows that are all on their right side give a Newton step of about 1.
    assert np.abs(booster.decision_function(X[easy]) - before).max() < 0.45


@pytest.mark.parametrize("model", [HISTOGRAM, LogisticRegression()], ids=["trees", "linear"])
def test_a_false_positive_rate_and_weights_move_the_threshold(model):
    (X, bad), (new, new_bad) = rows(0), rows(1, 4000)

    def blocked(weight=None, **settings):
        hardened = HardenedClassifier(model, THREAT, rounds=3, cv=2, **settings)
        return hardened.fit(X, bad, weight).predict(new[~new_bad]).mean()

    assert blocked(false_positive_rate=0.01) < 0.03
    assert 0.15 < blocked(false_positive_rate=0.3) < 0.36
    assert blocked(np.where(bad, 1, 30)) < 0.03 < blocked()
    with pytest.raises(ValueError, match="false-positive rate"):
        blocked(false_positive_rate=1)
    with pytest.raises(ValueError, match="each class"):
        blocked(bad * 1.0)


def test_the_default_trees_survive_their_file_and_give_nothing_for_a_new_category(tmp_path):
    X, fraud = synthetic_claims(400)
    scenario = Scenario(FeatureCosts({}, default=1), 1.5, "any")
    model = Training(X, fraud, scenario, "hardened", Goal(Utilities(), None, 0.2)).fit(
        "hardened trees"
    )
    save_model(model, path := tmp_path / "model.json")
    loaded = load_model(path)
    flagged, score = loaded.judge(loaded.conform(X))
    assert 0 < flagged.mean() < 1
    assert (score == model.decision_function(X)).all()
    costs = [Adversary(m, model.threat_, 3).attack(X).cost for m in (model, loaded.estimator)]
    assert (costs[0] == costs[1]).all()
    for name in X.select_dtypes(exclude="number"):
        for value in ("new", None):
            edited = X.assign(**{name: pd.Series(value, X.index, object)})
            assert (loaded.judge(edited)[1] >= score).all()

    for key, value in [("left", 0), ("right", 10**6), ("feature", 10**6)]:
        document = json.loads(path.read_text())
        document["classifier"]["trees"][0][key][0] = value
        (tmp_path / "damaged.json").write_text(json.dumps(document))
        with pytest.raises(ValueError, match="damaged"):
            load_model(tmp_path / "damaged.json")
