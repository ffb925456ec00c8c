"""Small domains, and the mass of each instance's origins by brute force."""

import itertools
from collections import Counter, defaultdict

import numpy as np
from scipy.special import gammaln
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from advgame import AdversaryAwareClassifier
from advgame.core.instances import take

WORDS = ["aa", "bbb", "cccc", "ddddd", "ee", "fff"]


def as_texts(counts, words=WORDS):
    return [" ".join(np.repeat(words[: len(row)], row)) for row in counts]


def as_counts(texts, words):
    return np.array([[Counter(text.split())[word] for word in words] for text in texts])


def bags(width, most_each, most_in_all=np.inf):
    every = np.array(list(itertools.product(range(most_each + 1), repeat=width)))
    return every[every.sum(axis=1) <= most_in_all]


def text_model(seed, classifier, width, binary=False):
    """A pipeline fitted on random texts over the first `width` words."""
    rng = np.random.default_rng(seed)
    y = np.arange(60) % 2
    counts = rng.poisson(rng.uniform(0.05, 1.5, (2, width))[y])
    vectorizer = CountVectorizer(vocabulary=WORDS[:width], binary=binary)
    return make_pipeline(vectorizer, classifier).fit(as_texts(counts), y)


def log_multinomial(counts, log_chance):
    return gammaln(counts.sum(1) + 1) - gammaln(counts + 1).sum(1) + counts @ log_chance


def brute_force_mass(keys, sent_keys, log_chance):
    """log P_A(x) / P(x) for each of `keys`, where the adversary turns key i into sent key i."""
    mass = defaultdict(lambda: -np.inf)
    for key, chance in zip(map(tuple, sent_keys), log_chance, strict=True):
        mass[key] = np.logaddexp(mass[key], chance)
    return np.array([mass[key] for key in map(tuple, keys)]) - log_chance


def aware_of(model, threat, reward, instances, **parameters):
    parameters = {"attack_rate": 1, "max_queries": 10**6} | parameters
    aware = AdversaryAwareClassifier(FrozenEstimator(model), threat, reward, **parameters)
    return aware.fit(instances, None)


def check_mass(aware, instances, expected, rows=None):
    """The exact mass is `expected`, and every bound and decision on the way agrees with it."""
    if rows is not None:
        instances, expected = take(instances, np.flatnonzero(rows)), expected[rows]
    exact = aware.bounds(instances, until="mass")
    score = exact.plain_score.to_numpy() + expected
    np.testing.assert_allclose(exact.lower, score, atol=1e-9)
    np.testing.assert_allclose(exact.upper, score, atol=1e-9)
    assert not exact.capped.any()
    clear = np.abs(score) > 1e-9
    assert np.array_equal(aware.bounds(instances).flagged[clear], score[clear] > 0)
    for parameters in [{"max_queries": 1}, {"max_queries": 9}, {"preimage": "lower"}]:
        loose = aware.set_params(**{"max_queries": 10**6} | parameters).bounds(instances, "mass")
        assert np.all(loose.lower <= score + 1e-9)
        assert np.all(loose.upper >= score - 1e-9)
    return int((exact.lower > loose.lower + 1e-9).sum())
