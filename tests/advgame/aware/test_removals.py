"""The decisions that take no oracle, against the search and brute force."""

import numpy as np
import pytest
from sklearn.naive_bayes import MultinomialNB

from advgame import RemoveWords
from tests.advgame.aware.enumeration import aware_of, bags, brute_force_mass, log_multinomial


def tied_model(seed, width):
    """Small counts give many words the same gain, or the same chance."""
    counts = np.random.default_rng(seed).integers(0, 5, (2, width))
    return MultinomialNB(class_prior=[0.55, 0.45]).fit(counts, [0, 1])


@pytest.mark.parametrize(("price", "reward"), [(1, 20), (1, 3), (0.1, 0.3), (0.3, 2.1), (2, 2.5)])
@pytest.mark.parametrize("preimage", ["exact", "lower"])
def test_capped_rows_find_the_origins_that_the_search_finds(price, reward, preimage):
    capped = 0
    for seed, max_queries in enumerate([1, 2, 5, 12, 25, 70]):
        rows = np.random.default_rng(seed).poisson(0.12, (60, 24))
        settings = {"attack_rate": 0.1, "max_queries": max_queries, "preimage": preimage}
        aware = aware_of(tied_model(seed, 24), RemoveWords(price), reward, rows, **settings)
        quick, searched = aware.bounds(rows), aware.bounds(rows, "mass")
        assert quick.flagged.equals(searched.flagged)
        np.testing.assert_allclose(quick.lower[quick.capped], searched.lower[quick.capped])
        assert quick.origins[quick.capped].equals(searched.origins[quick.capped])
        assert (quick.queries[quick.capped] == max_queries).all()
        capped += quick.capped.sum()
    assert capped


@pytest.mark.parametrize("seed", range(4))
def test_the_upper_bound_of_a_decision_is_the_whole_mass(seed):
    counts, model = bags(5, 6, 6), tied_model(seed, 5)
    aware = aware_of(model, RemoveWords(), 3.5, counts, max_queries=2)
    sent = aware.adversary_.attack(counts).instances
    mass = brute_force_mass(counts, sent, log_multinomial(counts, model.feature_log_prob_[1]))
    bounds, short = aware.bounds(counts), counts.sum(axis=1) <= 3
    passed = short & (bounds.plain_score < 0)
    np.testing.assert_allclose((bounds.upper - bounds.plain_score)[passed], mass[passed], atol=1e-9)
    assert (mass[passed] > 0).any()
