import json

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks
from xgboost import XGBClassifier

from advgame import Adversary, FeatureCosts, HardenedClassifier, Utilities, load_model, save_model
from advgame.hardened.boosting import grow
from advgame.hardened.pool import Pool
from advgame.hardened.replies import TreeAttacker
from advgame.hardened.threshold import Goal
from advgame.models.recipes import Scenario
from advgame.models.training import Training
from advgame.scores import UnsupportedModelError
from advgame.scores.model import read_structure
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


def switches(size, seed=0):
    """A row is malicious if `a` and `b` differ, which no monotone or linear model can say."""
    table = pd.DataFrame(
        np.random.default_rng(seed).choice(["x", "y"], (size, 6)), columns=[*"abcdef"]
    )
    return table, np.asarray(table.a != table.b)


def test_the_default_trees_are_free_in_closed_columns_and_flag_other_values_there(tmp_path):
    X, bad = switches(1000)
    scenario = Scenario(FeatureCosts({"c": 1}), 2, "any")
    model = Training(X, bad, scenario, "hardened", Goal(Utilities())).fit("hardened trees")
    assert not any(model.estimator_[-1].monotonic_cst)
    save_model(model, path := tmp_path / "model.json")
    loaded = load_model(path)
    flagged, score = loaded.judge(loaded.conform(X))
    assert (flagged == bad).all()
    assert (Adversary(model, scenario.threat, 2).attack(X[bad]).status == "infeasible").all()
    for name, value in [("a", "new"), ("f", None)]:
        flagged, after = loaded.judge(X.assign(**{name: pd.Series(value, X.index, object)}))
        assert flagged.all()
        assert (after > score).all()


def test_a_reply_is_found_even_from_a_category_that_no_move_sets():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.choice([*"pqrs"], (400, 3)), columns=[*"abc"])
    bad = random.random(400) < X.isin(["s", "r"]).mean(axis=1)
    model = make_pipeline(OneHotEncoder(sparse_output=False), clone(HISTOGRAM)).fit(X, bad)
    threat = FeatureCosts({name: {"cost": 1, "values": ["p", "q"]} for name in X})
    attacker = TreeAttacker(Adversary(model, threat), X)
    bare, score = read_structure(model[-1], True), model.decision_function(X)
    goal = score - 0.3
    found, replies = attacker.reply(bare, X, model[0].transform(X), goal, np.full(len(X), 1.5))
    edits = [model.decision_function(X.assign(**{name: value})) for name in X for value in "pq"]
    assert 0 < len(found) < len(X)
    assert found.tolist() == np.flatnonzero(np.min(edits, axis=0) <= goal).tolist()
    assert (replies.sum(axis=1) == 3).all()
    assert (bare(replies) <= goal[found]).all()


@pytest.mark.parametrize(
    "trees", [HISTOGRAM, XGBClassifier(rate_drop=0.9, n_jobs=1)], ids=["sum", "dart"]
)
def test_the_pool_keeps_the_librarys_scores(trees):
    X, bad = rows(0)
    booster, pool = clone(trees), Pool(X)
    for had in (0, 2, 4):
        grow(booster, had, had + 2, X, bad, np.ones(len(X)))
        pool.rescore(bare := read_structure(booster, 1))
        pool.add(np.arange(5), X[:5] + had, bare)
        assert pool.score == pytest.approx(bare(pool.features), abs=1e-4)


def test_weights_are_repetitions_in_any_order():
    X, bad = rows(0, 300)
    weight = np.random.default_rng(0).integers(4, size=len(X))
    repeated = np.arange(len(X)).repeat(weight)[::-1]
    weighted, copied, plain = (
        HardenedClassifier(HISTOGRAM, THREAT, rounds=3, cv=2).fit(*given).decision_function(X)
        for given in [(X, bad, weight), (X.iloc[repeated], bad[repeated]), (X, bad)]
    )
    assert (weighted == copied).all()
    assert (weighted != plain).any()


@pytest.mark.filterwarnings("ignore:the threshold is chosen")
@parametrize_with_checks(
    [
        HardenedClassifier(
            GradientBoostingClassifier(n_estimators=2, random_state=0), FeatureCosts({0: 1}), cv=2
        )
    ]
)
def test_the_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("model", [HISTOGRAM, LogisticRegression()], ids=["trees", "linear"])
def test_ties_that_training_cannot_follow_are_not_ignored_in_silence(model):
    X, bad = rows(0, 200)
    X = X.assign(twice=2 * X.loud, amount=np.arange(200) % 3 + 1.0)

    def fit(costs, **ties):
        return HardenedClassifier(model, FeatureCosts(costs, **ties), rounds=2, cv=2).fit(X, bad)

    fit({"fixed": 1}, derived={"twice": "2 * loud"}, reward="amount")
    with pytest.raises(UnsupportedModelError, match="'loud', as derived columns follow"):
        fit({"loud": 1}, derived={"twice": "2 * loud"})
    with pytest.warns(UserWarning, match="'amount' can change"):
        fit({"amount": 1}, reward="amount")


def test_replies_do_not_crowd_into_one_interval_of_a_number():
    # On these rows, replies that all take the lowest interval leave trees that catch nothing.
    (X, bad), (new, new_bad) = rows(2), rows(1)
    trees = LGBMClassifier(**SETTINGS, verbose=-1, n_jobs=1)
    hardened = HardenedClassifier(trees, THREAT, rounds=4, cv=2).fit(X, bad)
    assert (Adversary(hardened, THREAT).attack(new[new_bad]).status == "infeasible").mean() > 0.75


@pytest.mark.parametrize("model", [HISTOGRAM, LogisticRegression()], ids=["trees", "linear"])
def test_given_splits_are_the_folds(model):
    X, bad = rows(0)
    # The second half is shifted from the first, which only folds that mix them can learn.
    first, second = np.split(np.arange(len(X)), 2)
    X = X.assign(fixed=X.fixed + np.repeat([0, 3], 300), half=np.repeat([0, 1], 300))
    mixed, halves = (
        HardenedClassifier(model, THREAT, rounds=3, cv=cv).fit(X, bad).held_out_utility_
        for cv in (2, [(first, second), (second, first)])
    )
    assert halves < mixed - 0.1
    with pytest.raises(ValueError, match="hold out each row once"):
        HardenedClassifier(model, THREAT, cv=[(first, second)] * 2).fit(X, bad)
