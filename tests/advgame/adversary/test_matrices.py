from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, GaussianNB
from sklearn.svm import LinearSVC

from advgame import AddLength, AddWords, Adversary, FeatureCosts, NaiveBayes

RNG = np.random.default_rng(1)
Y = np.arange(200) % 2
X = (RNG.random((200, 7)) < RNG.uniform(0.1, 0.9, (2, 7))[Y]).astype(int)
ALL = np.array(list(product([0, 1], repeat=7)))
NAMES = ["a" * length for length in range(1, 8)]
FLIPS = FeatureCosts({column: column + 1 for column in range(7)})


def cheapest(model, prices, only_adding):
    passing = ALL[model.predict(ALL) == 0]
    costs = (passing != X[:, None]) @ np.asarray(prices, float)
    if only_adding:
        costs[(passing < X[:, None]).any(axis=2)] = np.inf
    return costs.min(axis=1)


@pytest.mark.parametrize(
    "model", [NaiveBayes(), BernoulliNB(), CategoricalNB(), GaussianNB(), LogisticRegression()]
)
def test_costs_equal_brute_force(model):
    model.fit(X, Y)
    added = Adversary(model, AddWords()).attack(X)
    np.testing.assert_array_equal(added.cost, cheapest(model, [1] * 7, True))
    paid = Adversary(model, AddLength(1), 99, feature_names=NAMES).attack(X)
    np.testing.assert_array_equal(paid.cost, cheapest(model, range(1, 8), True))
    flipped = Adversary(model, FLIPS, 99, reference=X).attack(X)
    np.testing.assert_array_equal(flipped.cost, cheapest(model, range(1, 8), False))
    assert set(flipped.status) == {"optimal"}


@pytest.mark.parametrize("threat", [AddWords(), FLIPS])
@pytest.mark.parametrize(
    "form", [sparse.csr_array, sparse.csc_matrix, pd.DataFrame, np.float32, np.bool_]
)
def test_rows_come_back_in_the_form_given(form, threat):
    model = LinearSVC().fit(X, Y)
    given = form(X)
    result = Adversary(model, threat).attack(given).instances
    assert type(result) is type(given)
    assert getattr(result, "dtype", None) == getattr(given, "dtype", None)
    dense = result.toarray() if sparse.issparse(result) else result
    np.testing.assert_array_equal(dense, Adversary(model, threat).attack(X).instances)
    np.testing.assert_array_equal(given.toarray() if sparse.issparse(given) else given, X)


@pytest.mark.parametrize("method", ["highs", "discretized", "greedy"])
def test_every_method_evades_and_the_exact_ones_agree(method):
    model = NaiveBayes().fit(X, Y)
    exact, other = (Adversary(model, FLIPS, 99, m).attack(X[:30]) for m in ("dp", method))
    assert not model.predict(other.instances).any()
    assert np.all((other.lower_bound <= exact.cost) & (exact.cost <= other.cost))
    if method == "highs":
        np.testing.assert_array_equal(other.instances, exact.instances)


def test_the_malicious_class_can_be_the_first():
    expected = Adversary(NaiveBayes().fit(X, Y), AddWords()).attack(X).cost
    ours = Adversary(NaiveBayes(pos_label=0).fit(X, 1 - Y), AddWords())
    theirs = Adversary(BernoulliNB().fit(X, 1 - Y), AddWords(), pos_label=0)
    np.testing.assert_array_equal(ours.attack(X).cost, expected)
    np.testing.assert_array_equal(theirs.attack(X).cost, expected)
