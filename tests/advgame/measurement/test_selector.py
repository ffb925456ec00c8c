import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from advgame import NaiveBayes, Utilities
from advgame.measurement import UtilitySelector
from advgame.measurement.plain import MARGIN, PlainTrials

EVENT_MODELS = ["bernoulli", "multinomial", "categorical"]


def counts(seed, rows=90, width=6):
    random = np.random.default_rng(seed)
    y = (random.random(rows) < 0.4).astype(int)
    X = random.poisson(random.uniform(0.02, 2, (2, width))[y])
    return X, y, list(StratifiedKFold(3).split(X, y))


def refitted(event_model, utilities, pos_label, X, y, folds, columns):
    """The held-out utility and its hinge bound, by fitting a model on just these columns."""
    X, gaps, malicious = X[:, columns], np.empty(len(y)), y == pos_label
    model = NaiveBayes(
        event_model, utilities=utilities, pos_label=pos_label, min_categories=X.max(axis=0) + 1
    )
    for train, test in folds:
        gaps[test] = model.fit(X[train], y[train]).decision_function(X[test]) * (2 * pos_label - 1)
    stake = np.where(malicious, utilities.miss_loss, utilities.block_loss)
    hinge = stake * np.maximum(0, 1 + np.where(malicious, -gaps, gaps) / MARGIN)
    return utilities.score(malicious, gaps > 1e-9), utilities.score(
        malicious, malicious
    ) - hinge.mean()


@pytest.mark.parametrize("event_model", EVENT_MODELS)
@pytest.mark.parametrize(("seed", "false_positive"), [(0, -1), (1, -10), (2, -1000)])
def test_all_candidates_at_once_equal_a_refit_of_each(event_model, seed, false_positive):
    X, y, folds = counts(seed)
    X[:, 4] *= 9 if event_model == "multinomial" else 0
    utilities, pos_label = Utilities(2, false_positive, -1, 0.5), seed % 2
    model = NaiveBayes(event_model, utilities=utilities, pos_label=pos_label)
    trials, chosen = PlainTrials(model, X, y, folds), []
    for feature in [3, 4, 0, 5]:
        rest = [j for j in range(X.shape[1]) if j not in chosen]
        expected = [
            refitted(event_model, utilities, pos_label, X, y, folds, [*chosen, j]) for j in rest
        ]
        found = np.transpose(trials.utilities(np.zeros(X.shape[1])))[rest]
        compared = 1 if event_model == "multinomial" and not chosen else 2
        np.testing.assert_allclose(found[:, :compared], np.array(expected)[:, :compared], atol=1e-6)
        trials.add(feature)
        chosen.append(feature)


@pytest.mark.parametrize("event_model", EVENT_MODELS)
def test_each_step_takes_the_best_gain_and_the_best_run_is_kept(event_model):
    X, y, folds = counts(5)
    utilities, costs = Utilities(false_positive=-3), np.linspace(0.03, 0.01, 6)
    model = NaiveBayes(event_model, utilities=utilities)
    selector = UtilitySelector(model, costs, cv=folds).fit(sparse.csr_array(X), y)
    path, gains = selector.path_, 0
    order = path.feature[1:].astype(int).tolist()
    for step, feature in enumerate(order):
        net = {
            j: refitted(event_model, utilities, 1, X, y, folds, [*order[:step], j])[0]
            - costs[[*order[:step], j]].sum()
            for j in set(range(6)) - set(order[:step])
        }
        assert path.net_utility[step + 1] == pytest.approx(net[feature])
        if max(net.values()) > path.net_utility[step] + 1e-9:
            assert net[feature] == pytest.approx(max(net.values()))
            gains += 1
    assert gains
    assert selector.selected_.tolist() == order[: path.net_utility[1:].idxmax()]
    assert selector.net_utility_ == pytest.approx(path.net_utility[1:].max())


def test_it_crosses_the_plateau_of_a_high_false_positive_cost():
    random = np.random.default_rng(0)
    y = random.random(600) < 0.3
    X = random.random((600, 60)) < 0.3
    X[:, -12:] = random.random((600, 12)) < np.where(y, 0.8, 0.1)[:, None]
    selector = UtilitySelector(NaiveBayes(utilities=Utilities(false_positive=-1000)), 0.001)
    path = selector.fit(X, y).path_
    assert path.utility[0] == path.utility[1] == path.utility[2]
    assert (selector.selected_[:5] >= 48).all()
    assert selector.net_utility_ > 0.8


def test_the_first_word_of_a_multinomial_model_is_a_telling_one():
    y = np.arange(100) % 2
    X = np.column_stack([np.ones(100), np.ones(100), 3 * y, 3 - 3 * y])
    assert UtilitySelector(NaiveBayes("multinomial"), 0.01).fit(X, y).selected_[0] in (2, 3)


@pytest.fixture
def checks():
    random = np.random.default_rng(0)
    y = random.random(400) < 0.5
    flipped = {"interview": 0.0, "database": 0.1, "coin": 0.5}
    return pd.DataFrame({k: y ^ (random.random(400) < p) for k, p in flipped.items()}), y


@pytest.mark.parametrize(
    ("costs", "kept"),
    [
        (0, ["interview"]),
        ({"interview": 0.1}, ["interview"]),
        ({"interview": 0.3}, ["database"]),
        (pd.Series({"coin": 1, "interview": np.inf}), ["database"]),
        (2, []),
    ],
)
def test_a_feature_is_kept_only_if_it_pays(checks, costs, kept):
    selector = UtilitySelector(measurement_costs=costs, min_features=0).fit(*checks)
    assert selector.get_feature_names_out().tolist() == kept


def test_by_default_one_feature_stays_so_that_a_pipeline_can_fit(checks):
    X, y = checks
    model = make_pipeline(UtilitySelector(measurement_costs=2), NaiveBayes()).fit(X, y)
    assert model.score(X, y) == 1


def test_limits_on_the_number_of_features():
    X, y, _ = counts(0, width=30)
    assert len(UtilitySelector(min_features=25).fit(X, y).selected_) >= 25
    assert len(UtilitySelector(max_features=2).fit(X, y).path_) == 3
    assert (~UtilitySelector(patience=3).fit(X[:, :12], y).path_.kept).sum() == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measurement_costs": -1}, "negative"),
        ({"measurement_costs": [0, np.nan, 0]}, "'database' has nan"),
        ({"measurement_costs": [1, 2]}, "2 measurement costs for 3"),
        ({"measurement_costs": "high"}, "must be numbers"),
        ({"measurement_costs": {"intervew": 1}}, "did you mean 'interview'"),
        ({"measurement_costs": np.inf}, "only 0 features"),
        ({"min_features": 3, "max_features": 2}, "max_features"),
        ({"patience": 0}, "patience"),
        ({"cv": []}, "at least one fold"),
        ({"feature_names": ["a"]}, "1 feature_names"),
        ({"estimator": LogisticRegression()}, "NaiveBayes"),
    ],
)
def test_bad_options_are_named(checks, options, message):
    with pytest.raises(ValueError, match=message):
        UtilitySelector(**options).fit(*checks)


@parametrize_with_checks([UtilitySelector(), UtilitySelector(NaiveBayes("multinomial"))])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_costs_by_name_ask_for_the_names_of_a_bare_matrix():
    with pytest.raises(ValueError, match=r"no names.*feature_names"):
        UtilitySelector(measurement_costs={"free": 0.1}).fit(np.eye(4), [0, 1, 0, 1])
