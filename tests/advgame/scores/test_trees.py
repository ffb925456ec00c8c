import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from advgame.scores import UnsupportedModelError, read_model
from advgame.scores.model import read_structure
from tests.advgame.scores.walking import around_edges, check, numbers, table

xgboost, lightgbm = pytest.importorskip("xgboost"), pytest.importorskip("lightgbm")
pytestmark = pytest.mark.filterwarnings("ignore:.*is deprecated", "ignore:Converting data")


def xgb(**settings):
    return xgboost.XGBClassifier(**{"n_estimators": 8, "max_depth": 4, "n_jobs": 1} | settings)


def lgb(**settings):
    small = {"n_estimators": 8, "num_leaves": 8, "learning_rate": 0.4, "n_jobs": 1, "verbose": -1}
    return lightgbm.LGBMClassifier(**small | settings)


def histogram(**settings):
    small = {"max_iter": 8, "max_depth": 4, "learning_rate": 0.4, "random_state": 0}
    return HistGradientBoostingClassifier(**small | settings)


def boosting(**settings):
    return GradientBoostingClassifier(**{"n_estimators": 8, "random_state": 0} | settings)


MODELS = {
    "tree": DecisionTreeClassifier(max_depth=6, random_state=0),
    "forest": RandomForestClassifier(10, random_state=0),
    "weighted forest": RandomForestClassifier(4, max_depth=3, class_weight="balanced"),
    "extra trees": ExtraTreesClassifier(4, max_depth=5, random_state=0),
    "boosting": boosting(),
    "boosting, exponential": boosting(loss="exponential", init="zero"),
    "boosting, stopped": boosting(n_estimators=99, learning_rate=1, n_iter_no_change=2),
    "histogram": histogram(),
    "histogram, stopped": histogram(max_iter=99, early_stopping=True, n_iter_no_change=2),
    "xgboost": xgb(),
    "xgboost, pruned": xgb(tree_method="exact", gamma=3, base_score=0.9),
    "xgboost, dart": xgb(booster="dart", rate_drop=0.4),
    "xgboost, forest": xgb(n_estimators=2, num_parallel_tree=3, subsample=0.6),
    "xgboost, missing 0": xgb(missing=0),
    "xgboost, missing -999": xgb(missing=-999),
    "xgboost, dropout": xgb(rate_drop=0.4),
    "xgboost, raw": xgb(objective="binary:logitraw"),
    "xgboost, hinge": xgb(objective="binary:hinge"),
    "xgboost, softmax": xgb(objective="multi:softmax", num_class=2),
    "lightgbm": lgb(),
    "lightgbm, zero is missing": lgb(zero_as_missing=True),
    "lightgbm, none is missing": lgb(use_missing=False),
    "lightgbm, dart": lgb(boosting_type="dart", drop_rate=0.5),
    "lightgbm, forest": lgb(boosting_type="rf", subsample=0.6, subsample_freq=1),
    "lightgbm, sigmoid": lgb(sigmoid=2.5),
    "lightgbm, entropy": lgb(objective="cross_entropy"),
    "lightgbm, softmax": lgb(objective="multiclass", num_class=2),
    "lightgbm, no split": lgb(min_child_samples=999),
}
NATIVE = {
    "xgboost": xgb(enable_categorical=True),
    "xgboost, dart": xgb(enable_categorical=True, booster="dart", rate_drop=0.4),
    "xgboost, missing -1": xgb(enable_categorical=True, missing=-1),
    "lightgbm": lgb(),
    "lightgbm, zero is missing": lgb(zero_as_missing=True),
    "histogram": histogram(),
}


@pytest.mark.parametrize("blanks", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_trees_give_the_librarys_score_on_and_beside_every_split(name, blanks):
    X, y = numbers(blanks and not name.startswith("boosting"))
    target = read_model(clone(MODELS[name]).fit(X, y), pos_label=int(blanks))
    target = pickle.loads(pickle.dumps(target))
    assert target.is_known
    assert target.trees.forest.states[4] == 1
    rows = around_edges(target.trees, X)
    check(target, rows)
    check(target, rows[::9].astype(np.float32))
    check(target, np.nan_to_num(rows[::9]).astype(np.int64))


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("name", MODELS)
def test_a_threshold_on_the_probability_is_folded_in(name, side):
    X, y = numbers()
    model = make_pipeline(StandardScaler(), clone(MODELS[name]))
    model = FixedThresholdClassifier(
        model, threshold=0.3, pos_label=side, response_method="predict_proba"
    ).fit(X, y)
    for malicious in (0, 1):
        check(read_model(model, malicious), X)


@pytest.mark.parametrize("name", ["forest", "boosting", "histogram", "xgboost", "lightgbm"])
def test_frames_of_mixed_types(name):
    X, y = numbers()
    types = {"a": "float32", "b": "Float64", "d": "int16"}
    model = clone(MODELS[name]).fit(pd.DataFrame(X, columns=list("abcde")).astype(types), y)
    target = read_model(model)
    rows = pd.DataFrame(np.nan_to_num(around_edges(target.trees, X)), columns=list("abcde"))
    check(target, rows.astype(types))
    check(target, rows.astype(np.float32))


@pytest.mark.parametrize(
    "name",
    [
        "forest",
        "boosting",
        "xgboost",
        "xgboost, missing 0",
        "lightgbm",
        "lightgbm, zero is missing",
    ],
)
def test_sparse_input(name):
    X, y = numbers()
    X = sparse.csr_matrix(X)
    target = read_model(clone(MODELS[name]).fit(X, y))
    X.data[::7] = 0  # stored, which to XGBoost is not the same as absent
    for rows in (X, X.tocsc(), sparse.csr_array(X), X.toarray()):
        check(target, rows)
    assert (target.trees.states(X, [4, 2, 0]) == target.trees.states(X)[:, [4, 2, 0]]).all()


@pytest.mark.parametrize("name", NATIVE)
def test_pandas_categories_are_read_by_value(name):
    X, y = table()
    target = read_model(clone(NATIVE[name]).fit(X, y))
    amount, shop, code = target.trees.categories
    assert (amount, sorted(shop), sorted(code)) == (None, list("abcdef"), [7, 10, 20, 30])
    assert target.trees.forest.states[1:].tolist() == [8, 6]
    check(target, X)
    check(target, X.assign(shop=X.shop.cat.set_categories(list("adb"))))
    unseen = X.assign(shop=X.shop.cat.rename_categories({"a": "new"}))
    assert (target.trees.states(unseen)[X.shop == "a", 1] == 6).all()
    if target.trees.takes_unseen:
        check(target, unseen)
    else:
        with pytest.raises(ValueError, match="not in the training set"):
            target.flags(unseen)


@pytest.mark.parametrize("name", ["xgboost", "xgboost, 0", "lightgbm", "lightgbm, 0", "histogram"])
def test_integer_codes(name):
    X, y = table()
    X = np.column_stack([X.amount, X.shop.cat.codes.replace(-1, np.nan), X.code.astype(int)])
    if name.startswith("lightgbm"):
        model = lgb(zero_as_missing="0" in name).fit(X, y, categorical_feature=[1, 2])
    elif name.startswith("xgboost"):
        missing = 0 if "0" in name else np.nan
        model = xgb(enable_categorical=True, feature_types=list("qcc"), missing=missing).fit(X, y)
    else:
        model = histogram(categorical_features=[1, 2]).fit(X, y)
    odd = np.resize([-1, -0.5, 0, 0.5, 2.5, 3 - 1e-12, 6, 8, 20, 31, 500, np.nan], len(X))
    for j in (1, 2):
        rows = X.copy()
        rows[:, j] = odd
        check(read_model(model), np.vstack([X, rows]))


@pytest.mark.parametrize("name", NATIVE)
def test_ordered_categories(name):
    X, y = table()
    X = X.assign(shop=X.shop.cat.as_ordered())
    target = read_model(clone(NATIVE[name]).fit(X, y))
    assert sorted(target.trees.categories[1]) == list("abcdef")
    check(target, X)


def test_early_stopping_counts_as_in_each_predict():
    X, y = numbers()
    train, held = (X[:300], y[:300]), [(X[300:], y[300:])]
    first = xgb(n_estimators=50, learning_rate=1, early_stopping_rounds=3)
    first.fit(*train, eval_set=held, verbose=False)
    second = lightgbm.train(
        {"objective": "binary", "learning_rate": 1, "verbose": -1},
        lightgbm.Dataset(*train),
        valid_sets=[lightgbm.Dataset(*held[0])],
        callbacks=[lightgbm.early_stopping(3, verbose=False)],
        keep_training_booster=True,
    )
    best = first.best_iteration + 1
    for model, trees in (
        (first, best),
        (first.get_booster(), best + 3),
        (second, second.best_iteration),
    ):
        target = read_model(model)
        assert len(target.trees.forest.roots) - 1 == trees
        check(target, X)


@pytest.mark.parametrize("name", ["xgboost", "lightgbm"])
def test_bare_boosters(name):
    X, y = table()
    model = clone(NATIVE[name]).fit(X, y)
    target = read_model(model.get_booster() if name == "xgboost" else model.booster_)
    assert target.is_known
    assert (target.flags(X) == model.predict(X)).all()
    check(pickle.loads(pickle.dumps(target)), X)


@pytest.mark.parametrize("malicious", [0, 1])
def test_the_first_class_wins_a_tied_vote(malicious):
    X, y = numbers()
    target = read_model(RandomForestClassifier(2, random_state=0).fit(X, y), malicious)
    assert (target(X) == 0).any()
    assert target.flags_ties == (malicious == 0)
    check(target, X)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lgb(linear_tree=True), "linear_tree"),
        (lgb(pred_early_stop=True), "pred_early_stop"),
        (xgboost.XGBClassifier(booster="gblinear", n_estimators=2), "gblinear"),
        (boosting(init=LogisticRegression()), "init"),
    ],
)
def test_what_cannot_be_read_exactly_is_refused(model, cause):
    with pytest.raises(UnsupportedModelError, match=cause):
        read_structure(clone(model).fit(*numbers()))


def test_a_missing_value_that_is_the_code_of_a_pandas_category_is_refused():
    X, y = table()
    model = xgb(enable_categorical=True, missing=0).fit(X, y)
    reordered = X.assign(shop=X.shop.cat.reorder_categories(list("abcdef")))
    assert (model.predict_proba(X) != model.predict_proba(reordered)).any()
    with pytest.raises(UnsupportedModelError, match="missing=0"):
        read_structure(model)


def test_lightgbm_columns_keep_the_spaces_in_their_names():
    X, y = numbers()
    X = pd.DataFrame(X, columns=["a b", "c_d", "e", "f", "g"])
    assert list(read_model(lgb().fit(X, y)).column_uses(list(X), by_name=True)) == list(X)


def test_a_booster_for_regression_is_refused():
    X, y = numbers()
    first = xgboost.train({}, xgboost.DMatrix(X, y), 2)
    for booster in first, lightgbm.train({"verbose": -1}, lightgbm.Dataset(X, y), 2):
        with pytest.raises(UnsupportedModelError, match="objective is 'reg"):
            read_model(booster)


@pytest.mark.parametrize("name", ["forest", "histogram", "xgboost", "lightgbm"])
def test_three_classes_are_refused(name):
    X, y = numbers()
    with pytest.raises(ValueError, match="There are 3 classes"):
        read_model(clone(MODELS[name]).fit(X, y + (X[:, 0] > 1)))


@pytest.mark.parametrize("name", ["forest", "xgboost"])
def test_several_targets_are_refused(name):
    X, y = numbers()
    with pytest.raises(UnsupportedModelError, match="several targets"):
        read_model(clone(MODELS[name]).fit(X, np.column_stack([y, 1 - y])))


def test_the_libraries_are_imported_only_when_needed():
    code = "import sys, advgame.models; print({'treelite', 'xgboost', 'lightgbm'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
