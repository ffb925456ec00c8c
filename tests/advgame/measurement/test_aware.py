from itertools import product

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import sparse
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline

from advgame import (
    AddLength,
    AddWords,
    AdversaryAwareClassifier,
    FeatureCosts,
    NaiveBayes,
    Synonyms,
    Utilities,
)
from advgame.measurement import UtilitySelector, classifier_utility
from advgame.threats import WordMoves

WORDS = ["a", "bb", "ccc", "dddd", "ee"]


class SomeWords:
    def word_moves(self, words):
        yield WordMoves(new=list("acegikz"))


@pytest.mark.parametrize(
    ("event_model", "threat"),
    [
        ("bernoulli", AddWords()),
        ("multinomial", AddLength(0.5)),
        ("multinomial", Synonyms({a: [b for b in [*WORDS, "zz"] if b > a] for a in WORDS})),
        ("categorical", FeatureCosts({"a": 1, "ccc": 2, "ee": 1})),
    ],
)
def test_the_path_holds_the_utility_of_the_whole_model_under_attack(event_model, threat):
    random = np.random.default_rng(0)
    y = np.arange(120) % 2
    X = random.poisson(np.array([[0.1, 1.2, 0.3, 1, 0.5], [1.3, 0.3, 1, 0.2, 0.5]])[y]).clip(max=2)
    folds = list(StratifiedKFold(2).split(X, y))
    model = NaiveBayes(event_model, utilities=Utilities(false_positive=-2), min_categories=3)
    options = {"threat": threat, "reward": 2.5, "attack_rate": 0.7, "feature_names": WORDS}
    aware = AdversaryAwareClassifier(model, **options)
    given = X if event_model == "categorical" else sparse.csr_array(X)
    path = UtilitySelector(aware, cv=folds, max_features=3, shortlist=2).fit(given, y).path_

    for size in (2, 3):
        kept = np.isin(WORDS, path.feature[1 : size + 1]).astype(float)
        keep = SelectKBest(lambda *_, kept=kept: kept, k=size)
        whole = AdversaryAwareClassifier(make_pipeline(keep, model), **options)
        expected = 0
        for train, test in folds:
            whole.fit(X[train], y[train])
            expected += 0.7 * classifier_utility(whole, X[test], y[test], threat) / 2
            expected += 0.3 * classifier_utility(whole, X[test], y[test]) / 2
        assert path.utility[size] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("threat", "options", "pos_label"),
    [
        (AddWords(), {"reward": 3}, 1),
        (AddWords(), {"reward": np.inf, "attack_rate": 1}, 0),
        (AddWords(cost=0.1), {"reward": 0.3, "attack_rate": 0.9}, 1),
        (AddWords(), {"reward": 1}, 1),
        (AddWords(), {"preimage": "lower", "attack_rate": 0.8}, 1),
        (SomeWords(), {"attack_rate": 0.3}, 1),
    ],
)
def test_added_words_in_closed_form_match_a_fit_and_an_attack(
    threat, options, pos_label, monkeypatch
):
    random, y = np.random.default_rng(1), np.arange(300) % 2
    X = random.random((300, 12)) < random.uniform(0.1, 0.8, (2, 12))[y]
    model = NaiveBayes(utilities=Utilities(false_positive=-1.5), pos_label=pos_label)
    aware = AdversaryAwareClassifier(model, threat, feature_names=list("abcdefghijkl"), **options)
    selector = UtilitySelector(aware, cv=2, min_features=12, shortlist=1)
    with monkeypatch.context() as patch:
        patch.setattr("advgame.measurement.aware._held_out_utility", None)
        quick = selector.fit(X.astype(int), y).path_
    monkeypatch.setattr("advgame.measurement.aware.AwareTrials._in_closed_form", lambda _: None)
    pd.testing.assert_frame_equal(quick, selector.fit(X.astype(int), y).path_)


@pytest.mark.parametrize(
    ("threat", "options", "pos_label"),
    [
        (FeatureCosts({0: 1, 2: 0.5, 3: 1, 4: 2}), {"reward": 2.5}, 1),
        (FeatureCosts({}, default=0.1), {"reward": 0.3, "attack_rate": 1, "max_queries": 2}, 0),
        (FeatureCosts({1: 0, 2: 1}), {"preimage": "lower", "attack_rate": 0.8}, 1),
    ],
)
def test_codes_from_one_fit_match_a_fit_and_an_attack(threat, options, pos_label, monkeypatch):
    random, y = np.random.default_rng(2), np.arange(403) % 2
    X = random.binomial(3, random.uniform(0.3, 0.7, (2, 5))[y])
    utilities = Utilities(false_positive=-1.37)
    model = NaiveBayes("categorical", utilities=utilities, pos_label=pos_label)
    aware = AdversaryAwareClassifier(model, threat, **options)
    selector = UtilitySelector(aware, cv=2, min_features=5, shortlist=2)
    with monkeypatch.context() as patch:
        patch.setattr("advgame.measurement.aware._held_out_utility", None)
        quick = selector.fit(X, y).path_
    monkeypatch.setattr("advgame.measurement.aware._MOST_COLUMNS_AT_ONCE", 0)
    pd.testing.assert_frame_equal(quick, selector.fit(X, y).path_)


def test_codes_whose_scores_tie_are_rounded_as_a_real_fit_rounds_them(monkeypatch):
    rows = np.array(list(product(range(3), repeat=3)))
    mirrored = np.repeat(rows, 1 + rows.sum(axis=1), axis=0)
    X, y = np.vstack([2 - mirrored, mirrored]), np.repeat([0, 1], len(mirrored))
    aware = AdversaryAwareClassifier(NaiveBayes("categorical"), FeatureCosts({}, default=1), 1.5)
    selector = UtilitySelector(aware, cv=[(np.arange(len(y)),) * 2], min_features=3)
    quick = selector.fit(X, y).path_
    monkeypatch.setattr("advgame.measurement.aware._MOST_COLUMNS_AT_ONCE", 0)
    pd.testing.assert_frame_equal(quick, selector.fit(X, y).path_)


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_it_prefers_a_weaker_feature_that_cannot_be_forged(n_jobs):
    rows = [(y, y, y ^ (k == 0)) for y, k in product([0, 1], range(10))] * 3
    table = pd.DataFrame(rows, columns=["fraud", "stated", "verified"])
    X, y = table[["stated", "verified"]], table.fraud
    aware = AdversaryAwareClassifier(threat=FeatureCosts({"stated": 1}), attack_rate=1)
    options = {"measurement_costs": 0.1, "max_features": 1, "cv": 2, "n_jobs": n_jobs}
    assert UtilitySelector(**options).fit(X, y).get_feature_names_out() == ["stated"]
    with parallel_config("threading"):
        assert UtilitySelector(aware, **options).fit(X, y).get_feature_names_out() == ["verified"]


def test_a_threat_that_reads_words_asks_for_them():
    with pytest.raises(ValueError, match="feature_names"):
        UtilitySelector(AdversaryAwareClassifier(threat=AddLength())).fit(np.eye(4), [0, 1, 0, 1])
