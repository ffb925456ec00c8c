import numpy as np
import pytest
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, MultinomialNB
from sklearn.utils.estimator_checks import parametrize_with_checks

from advgame import NaiveBayes, Utilities

RNG = np.random.default_rng(0)
Y = RNG.random(300) < 0.4
X = RNG.binomial(3, np.where(Y[:, None], RNG.random(8), RNG.random(8)) * 0.5)


def inapplicable_checks(model):
    if model.event_model == "bernoulli":
        return {}
    return {"check_decision_proba_consistency": "it passes negative counts"}


@parametrize_with_checks(
    [NaiveBayes(), NaiveBayes("multinomial"), NaiveBayes("categorical")],
    expected_failed_checks=inapplicable_checks,
)
def test_follows_the_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize(
    ("event_model", "peer"),
    [("bernoulli", BernoulliNB), ("multinomial", MultinomialNB), ("categorical", CategoricalNB)],
)
def test_agrees_with_scikit_learn(event_model, peer, form):
    ours, theirs = NaiveBayes(event_model).fit(form(X), Y), peer().fit(X, Y)
    np.testing.assert_allclose(ours.predict_proba(form(X)), theirs.predict_proba(X))
    np.testing.assert_array_equal(ours.predict(form(X)), theirs.predict(X))


@pytest.mark.parametrize("malicious", ["bad", "worse"])
def test_predicts_the_class_of_highest_expected_utility(malicious):
    utilities = Utilities(2, -10, -1, 1)
    labels = np.where(Y, malicious, "good")
    model = NaiveBayes(utilities=utilities, pos_label=malicious).fit(X, labels)
    chance = model.predict_proba(X)[:, list(model.classes_).index(malicious)]
    pays = 2 * chance - 10 * (1 - chance) > -chance + (1 - chance)
    assert 0 < pays.sum() < (chance > 0.5).sum()
    np.testing.assert_array_equal(model.predict(X) == malicious, pays)


def test_the_threshold_is_the_logarithm_of_equation_6():
    assert Utilities(1, -10, -1, 1).log_threshold == pytest.approx(np.log(5.5))


def test_mean_utility():
    assert Utilities(1, -10, -2, 3).score([1, 1, 0, 0], [1, 0, 1, 0]) == -2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Utilities(false_positive=2), "reward errors"),
        (lambda: Utilities(true_positive=np.nan), "finite"),
        (lambda: Utilities().score([1, 0], [1]), "mismatched"),
        (lambda: Utilities().score(["ham", "spam"], [0, 1]), "booleans"),
        (lambda: Utilities().score([-1, 1], [0, 1]), "booleans"),
        (lambda: NaiveBayes().fit(X, np.ones(300)), "one class"),
        (lambda: NaiveBayes().fit(X * np.nan, Y), "NaN"),
        (lambda: Utilities().score([0, 1], [-1, 1]), "chances"),
        (lambda: NaiveBayes(alpha=1e-20).fit([[0], [1]], [0, 1]), "too small"),
        (lambda: NaiveBayes("categorical", min_categories=[1, 2]).fit([[0], [1]], [0, 1]), "each"),
        (lambda: NaiveBayes(alpha=0).fit(X, Y), "alpha"),
        (lambda: NaiveBayes("gaussian").fit(X, Y), "event_model"),
        (lambda: NaiveBayes(pos_label="spam").fit(X, Y), "pos_label"),
        (lambda: NaiveBayes("categorical").fit(X / 2, Y), "whole-number"),
        (lambda: NaiveBayes("categorical").fit(X, Y).predict(X + 9), "unseen"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
