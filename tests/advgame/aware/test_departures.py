"""Where section 5 of Dalvi et al. cannot be taken as printed, on the smallest examples."""

import numpy as np
import pytest
from scipy.special import expit

from advgame import AddWords, AdversaryAwareClassifier, NaiveBayes, Synonyms
from tests.advgame.aware.enumeration import aware_of, bags, brute_force_mass, check_mass


def bernoulli(in_ham, in_spam, bias=0.0):
    model = NaiveBayes().fit(np.eye(2, len(in_ham)), [0, 1])
    model.feature_log_prob_ = np.log([in_ham, in_spam])
    model.class_log_prior_ = np.log(expit([-bias, bias]))
    return model


def test_tied_camouflages_need_one_canonical_answer():
    """Four interchangeable words: each flagged row has up to six cheapest camouflages."""
    model, every_row = bernoulli([0.5] * 4, [0.1] * 4, bias=1.0), bags(4, 1)
    aware = aware_of(model, AddWords(), 20, every_row)
    sent = aware.adversary_.attack(every_row).instances
    log_chance = model.predict_joint_log_proba(every_row)[:, 1]
    expected = brute_force_mass(every_row, sent, log_chance)
    pairs = every_row.sum(axis=1) == 2
    assert len(np.unique(expected[pairs].round(9))) > 1
    check_mass(aware, every_row, expected)


def test_with_synonyms_an_origin_can_use_a_pair_outside_gv():
    words = ["a", "b", "c", "d", "e"]
    model = NaiveBayes("multinomial").fit(np.eye(2, 5), [0, 1])
    model.feature_log_prob_ = np.log(0.2) - np.array([[2, 0, -3, 1.5, -0.5], [0] * 5])
    threat = Synonyms({"a": ["b"], "b": ["c"], "d": ["e"]})
    aware = AdversaryAwareClassifier.from_fitted(model, threat, feature_names=words)
    sent = [[0, 1, 0, 0, 1]]

    def origins():
        return {"".join(np.repeat(words, row)) for row in aware.explain(sent, 9).originals}

    # "bd" is no origin, since b -> c serves it better; "ad" cannot reach c, and is one.
    assert origins() == {"ae", "ad"}
    aware.set_params(preimage="lower")
    assert origins() == {"ae"}


def test_the_upper_bound_needs_the_rows_own_probability():
    """With one possible origin both bounds are exact, and the printed one is no probability."""
    model = bernoulli([0.6], [0.1])
    aware = AdversaryAwareClassifier.from_fitted(model, AddWords(), attack_rate=1, preimage="lower")
    bounds = aware.bounds([[1]], until="mass").iloc[0]
    printed = (1 + 0.9 / 0.1) - 1
    assert printed > 1
    assert 0.1 * np.expm1(bounds.upper - bounds.plain_score) == pytest.approx(0.1 * printed)
    assert bounds.lower == pytest.approx(bounds.upper)
