import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from advgame.selection import (
    Attacker,
    Observation,
    StrategicSelector,
    Strategy,
    TableEncoder,
    compare_selections,
    mirroring_attack,
    squaring_attack,
)
from advgame.selection.strategies import feature_chances
from tests.advgame.selection.tables import LeastSquares, correlated_table

X, y = correlated_table(400, 2, 2)


def fitted(X=X, y=y, estimator=None, **options):
    return StrategicSelector(estimator or LeastSquares(), **{"random_state": 0, **options}).fit(
        X, y
    )


@parametrize_with_checks(
    [
        StrategicSelector(GaussianNB(), cv=2, random_state=0),
        StrategicSelector(Ridge(), cv=2, random_state=0),
        TableEncoder(),
    ]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_learners_are_those_of_the_equilibrium_and_are_drawn_as_often():
    selector = fitted()
    assert selector.groups_ == [[0, 1], [2, 3]]
    assert selector.n_fits_ == 4 * 4 * 3
    assert len(selector.estimators_) == len(selector.solution_.mix) > 1
    new, _ = correlated_table(20_000, 2, 2, seed=1)
    drawn, predicted = selector.draw(new), selector.predict(new)
    assert np.bincount(drawn) / len(new) == pytest.approx(selector.probabilities_, abs=0.015)
    for i, choice in enumerate(selector.choices_):
        expected = LeastSquares().fit(X[:, choice.features], y).predict(new[:, choice.features])
        assert np.array_equal(predicted[drawn == i], expected[drawn == i])


def test_a_seed_repeats_even_with_a_random_learner():
    first, second = (fitted(estimator=ExtraTreeClassifier()) for _ in range(2))
    new, _ = correlated_table(500, 2, 2, seed=1)
    assert np.array_equal(first.predict(new), second.predict(new))
    assert np.array_equal(first.draw(new)[::-3], first.draw(new[::-3]))
    whole = (new * 10).astype(int)
    assert np.array_equal(first.draw(whole), first.draw(whole.astype(float)))


def test_without_a_seed_saved_copies_draw_differently():
    saved = pickle.dumps(fitted(attack=mirroring_attack, random_state=None))
    draws = set()
    for _ in range(3):
        np.random.seed(0)
        draws.add(pickle.loads(saved).draw(X).tobytes())
    assert len(draws) == 3


def test_regression_under_the_squaring_attack():
    x, z = np.random.default_rng(0).normal(size=(2, 300))
    table = np.column_stack([x, 2 * x, z, 2 * z])
    selector = fitted(table, x + z, LinearRegression(), attack=squaring_attack)
    assert selector.predict(table) == pytest.approx(x + z)
    assert feature_chances(selector.solution_.mix).keys() == {0, 1, 2, 3}


def test_the_better_algorithm_is_played():
    selector = fitted(estimator=[DummyClassifier(), LeastSquares()])
    assert set(selector.to_frame().learner) == {1}
    assert not hasattr(selector, "predict_proba")


def test_the_papers_reward_plays_the_coin_flip():
    selector = fitted(estimator=[DummyClassifier(), LeastSquares()], reward="paper")
    assert set(selector.to_frame().learner) == {0}


@pytest.mark.parametrize("learners", [1, 2])
def test_hit_reward_needs_no_fits(learners):
    selector = fitted(estimator=[LeastSquares()] * learners, reward="hits")
    assert selector.n_fits_ == 0
    assert selector.solution_.value == pytest.approx(-1)


def test_interval_and_custom_rewards():
    def harmless(values, y, rng):
        return values + 0.01 * rng.normal(size=len(values))

    assert fitted(attack=harmless, reward="interval").solution_.dominant
    assert fitted(reward=lambda outcome: -outcome.hits).solution_.value == pytest.approx(-1)


def test_columns_out_of_reach_are_a_refuge():
    selector = fitted(attackers=[Attacker(features=[0, 2])])
    assert selector.solution_.dominant
    assert selector.choices_ == [Strategy((1, 3))]


def test_each_type_uses_its_own_attack():
    attackers = [
        Attacker(features=[0, 2], attack=lambda values, y, rng: values, prior=9),
        Attacker(features=[1, 3], attack=mirroring_attack),
    ]
    assert fitted(attackers=attackers).choices_ == [Strategy((0, 2))]


def test_an_attack_that_writes_in_place_harms_nothing_else():
    def erase(values, y, rng):
        values[:], y[:] = 0, 0
        return values

    table, labels = X.copy(), y.copy()
    assert fitted(table, labels, attack=erase).score(X, y) > 0.85
    assert np.array_equal(table, X)
    assert np.array_equal(labels, y)


def test_constant_columns_and_groups_of_one():
    selector = fitted(np.column_stack([X[:, :3], np.ones(len(X))]))
    assert selector.groups_ == [[0, 1], [2], [3]]
    assert all(choice.features[1:] == (2, 3) for choice in selector.choices_)


@pytest.mark.parametrize(
    "encoder",
    [
        TableEncoder(),
        make_column_transformer(
            (OneHotEncoder(), make_column_selector(dtype_exclude="number")),
            (TableEncoder(), make_column_selector(dtype_include="number")),
        ),
    ],
)
def test_a_mixed_frame_reaches_the_pipeline_with_its_types(encoder):
    table = pd.DataFrame(
        {
            "income": pd.array(np.where(X[:, 0] > 2, None, (X[:, 0] * 10).round()), dtype="Int64"),
            "band": pd.Categorical(np.where(X[:, 1] > 0, "high", "low")),
            "large": X[:, 2] > 0,
            "size": np.where(X[:, 3] > 0, "big", "small"),
        },
        index=np.arange(len(X)) % 7,
    )
    labels = np.array(["no", "yes"])[y]
    groups = [["income", "band"], ["large", "size"]]
    selector = fitted(
        table, labels, make_pipeline(encoder, LogisticRegression()), groups=groups, cv=2
    )
    assert selector.score(table, labels) > 0.7
    assert all(names[0] in groups[0] for names in selector.to_frame().features)
    with pytest.raises(ValueError, match="feature names"):
        selector.predict(table.iloc[:, ::-1])


def test_double_oracle_equals_enumeration_on_measured_payoffs():
    table, labels = correlated_table(200, 3, 3)
    whole, grown = (fitted(table, labels, method=m) for m in ("enumerate", "double_oracle"))
    assert grown.solution_.proven
    assert grown.solution_.value == pytest.approx(whole.solution_.value, abs=1e-8)


def test_the_budget_of_fits_holds(monkeypatch):
    fits, fit = [], LeastSquares.fit
    monkeypatch.setattr(LeastSquares, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    selector = fitted(*correlated_table(300, 12, 4), max_fits=900)
    assert len(fits) - len(selector.estimators_) == selector.n_fits_ <= 900
    assert not selector.solution_.proven


@pytest.mark.parametrize("tampered", [None, "its own columns"])
def test_a_learner_that_disappoints_in_service_is_played_less(tampered):
    selector = fitted()
    choice, chance, fits = selector.choices_[0], selector.probabilities_[0], selector.n_fits_
    selector.update(X, y, [Observation(choice, 0.0, tampered and choice.features)], weight=1)
    assert selector.solution_.mix.get(choice, 0) < chance - 0.05
    assert selector.n_fits_ == fits


def test_a_refused_observation_changes_nothing():
    selector = fitted()
    before = selector.solution_.mix
    for bad in Observation(Strategy((0, 1)), 0.5), Observation(Strategy((0, 2)), np.nan):
        with pytest.raises(ValueError, match=r"not a choice|finite"):
            selector.update(X, y, [Observation(selector.choices_[0], 0.0), bad])
    assert selector.update(X, y, []).solution_.mix == before


def test_feedback_that_the_reward_would_ignore_is_refused():
    selector = fitted(reward="hits")
    with pytest.raises(ValueError, match="ignores quality"):
        selector.update(X, y, [Observation(selector.choices_[0], 0.0)])


def test_responding_to_a_habit_earns_more_and_guarantees_less():
    selector = fitted()
    equilibrium = selector.solution_
    selector.respond(X, y, {(0, 2): 9, (0, 3): 1})
    assert selector.choices_ == [Strategy((1, 3))]
    assert selector.solution_.lower < equilibrium.value < selector.solution_.value


def test_grid_search_reaches_the_learner():
    selector = StrategicSelector(GaussianNB(), reward="hits", random_state=0)
    grid = {"estimator__var_smoothing": [1e3, 0.01]}
    search = GridSearchCV(selector, grid, cv=2, scoring="neg_log_loss").fit(X, y)
    assert search.best_params_ == {"estimator__var_smoothing": 0.01}


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_parallel_jobs_give_identical_results(backend):
    table, labels = correlated_table(200, 6, 3)
    serial = fitted(table, labels, max_fits=300)
    with joblib.parallel_config(backend):
        parallel = fitted(table, labels, max_fits=300, n_jobs=2)
    assert parallel.solution_.mix == serial.solution_.mix
    assert np.array_equal(parallel.predict(table), serial.predict(table))


def test_payoffs_are_measured_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    )
    with cluster, distributed.Client(cluster) as client, joblib.parallel_config("dask"):
        remote = fitted(estimator=GaussianNB(), n_jobs=-1)
        tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert sum(tasks.values()) >= 2
    assert remote.solution_.mix == fitted(estimator=GaussianNB()).solution_.mix


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"groups": [[0, 1], [1, 2, 3]]}, "overlap"),
        ({"groups": [[0, 1]]}, "incomplete"),
        ({"groups": [["a"]]}, "unknown column"),
        ({"reward": "hit"}, "did you mean 'hits'"),
        ({"method": "enumerate", "max_fits": 12}, "too large to enumerate"),
        ({"max_fits": 0}, "max_fits"),
        ({"max_fits": 1e4}, "max_fits must be a whole number"),
        ({"cv": []}, "no folds"),
        ({"attackers": Attacker()}, "a list of"),
        ({"min_correlation": 2}, "min_correlation"),
        ({"scoring": lambda *_: np.nan}, "finite"),
        ({"attack": lambda values, y, rng: values[:3]}, "one value a row"),
        ({"attack": "square"}, "must be a function"),
        ({"attack": lambda values: values}, "must be a function"),
        ({"estimator": [Ridge(), GaussianNB()]}, "only classifiers"),
        ({"y": np.zeros(len(X))}, "one class"),
        ({"y": y[:-1]}, "inconsistent"),
    ],
)
def test_bad_input_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        fitted(**options)


class SparseOnly(Ridge):
    def fit(self, X, y):
        assert sparse.issparse(X)
        return super().fit(X.toarray(), y)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.coo_matrix])
def test_sparse_input_stays_sparse_and_gives_the_dense_result(form):
    table, attackers = np.where(np.abs(X) > 1, X, 0), [Attacker(features=[0, 1, 2])]
    dense = fitted(table, y, Ridge(), attackers=attackers)
    packed = fitted(form(table), y, SparseOnly(), attackers=attackers)
    assert packed.groups_ == dense.groups_ == [[0, 1], [2, 3]]
    assert packed.solution_.mix == pytest.approx(dense.solution_.mix)
    assert packed.predict(form(table)) == pytest.approx(dense.predict(table))
    assert compare_selections(packed, form(table), y, form(table), y).worst_case.tolist() == (
        pytest.approx(compare_selections(dense, table, y, table, y).worst_case.tolist())
    )


def test_sparse_input_is_refused_if_the_learner_needs_it_dense():
    with pytest.raises(TypeError, match="parse"):
        fitted(sparse.csr_array(X), estimator=GaussianNB())
