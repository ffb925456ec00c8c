"""The origins of texts and count matrices, against brute force."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, MultinomialNB

from advgame import AddLength, AddWords, Combined, NaiveBayes, RemoveWords, Synonyms, Utilities
from tests.advgame.aware.enumeration import (
    WORDS,
    as_counts,
    as_texts,
    aware_of,
    bags,
    brute_force_mass,
    check_mass,
    log_multinomial,
    text_model,
)

SEEDS = range(3)


def random_synonyms(seed, width, chance=0.4):
    """One-way and not transitive."""
    rng, words = np.random.default_rng(seed), WORDS[:width]
    return Synonyms({a: [b for b in words if b != a and rng.random() < chance] for a in words})


THREATS = {
    "add words": lambda seed, width: AddWords(),
    "add once": lambda seed, width: AddWords(repeat=False),
    "add length": lambda seed, width: AddLength(0.4),
    "remove": lambda seed, width: RemoveWords(),
    "add or remove": lambda seed, width: Combined([AddWords(), AddLength(0.4), RemoveWords(1.5)]),
    "synonyms": random_synonyms,
    "all synonyms": lambda seed, width: random_synonyms(seed, width, chance=1),
    "phrases": lambda seed, width: Synonyms({"aa": ["bbb cccc"], "cccc": ["ddddd", "aa aa"]}),
    "add or swap": lambda seed, width: Combined(
        [AddWords(1.25, repeat=seed % 2 == 0), random_synonyms(seed, width)]
    ),
}


@pytest.mark.parametrize("name", THREATS)
def test_bernoulli_mass_equals_brute_force(name):
    width = 4 if name in ("synonyms", "all synonyms", "phrases", "add or swap") else 6
    present, words = bags(width, 1), WORDS[:width]
    texts, with_origins = as_texts(present), 0
    for seed in SEEDS:
        classifier = [NaiveBayes(utilities=Utilities(false_positive=-2)), BernoulliNB()][seed % 2]
        model = text_model(seed, classifier, width)
        aware = aware_of(model, THREATS[name](seed, width), 3.5, texts)
        sent = as_counts(aware.adversary_.attack(texts).instances, words) > 0
        chance = np.exp(classifier.feature_log_prob_[1])
        log_chance = np.log(np.where(present, chance, 1 - chance)).sum(axis=1)
        expected = brute_force_mass(present, sent, log_chance)
        check_mass(aware, texts, expected)
        with_origins += (expected > 0).sum()
    assert with_origins


@pytest.mark.parametrize("name", THREATS)
def test_multinomial_mass_equals_brute_force(name):
    counts, words = bags(4, 7, 7), WORDS[:4]
    texts, with_origins = as_texts(counts), 0
    for seed in SEEDS:
        classifier = [NaiveBayes("multinomial"), MultinomialNB()][seed % 2]
        model = text_model(seed, classifier, 4)
        aware = aware_of(model, THREATS[name](seed, 4), 3.5, texts)
        sent = as_counts(aware.adversary_.attack(texts).instances, words)
        log_chance = log_multinomial(counts, classifier.feature_log_prob_[1])
        expected = brute_force_mass(counts, sent, log_chance)
        # An origin can be three words longer, and must be among the texts enumerated.
        short = counts.sum(axis=1) <= (4 if "remove" in name else 7)
        check_mass(aware, texts, expected, short)
        with_origins += (expected[short] > 0).sum()
    assert with_origins


@pytest.mark.parametrize(
    ("classifier", "form"),
    [
        (NaiveBayes("categorical"), sparse.csr_array),
        (CategoricalNB(), np.asarray),
        (NaiveBayes(), sparse.csc_matrix),
    ],
)
def test_on_off_matrices_equal_brute_force(classifier, form):
    rng, y, present = np.random.default_rng(0), np.arange(80) % 2, bags(7, 1)
    classifier.fit((rng.random((80, 7)) < rng.random((2, 7))[y]).astype(int), y)
    aware = aware_of(classifier, AddWords(), 4, present)
    sent = aware.adversary_.attack(present).instances
    expected = brute_force_mass(present, sent, classifier.predict_joint_log_proba(present)[:, 1])
    assert check_mass(aware, form(present), expected) > 0


def test_synonyms_outside_the_vocabulary_take_their_rates_from_the_training_texts():
    counts, y = bags(5, 4, 4), np.arange(60) % 2
    texts, threat = (
        as_texts(counts),
        Synonyms({"aa": ["ee"], "bbb": ["ee"], "ddddd": ["cccc", "aa"]}),
    )
    with_origins = 0
    for seed in SEEDS:
        model = text_model(seed, NaiveBayes("multinomial"), 3)
        aware = aware_of(model, threat, 3.5, texts[:60])
        totals = counts[: len(y)].sum(axis=0)
        rates = np.append(
            np.exp(model[-1].feature_log_prob_[1]), (totals[3:] + 1) / (totals[:3].sum() + 1)
        )
        sent = as_counts(aware.adversary_.attack(texts).instances, WORDS[:5])
        expected = brute_force_mass(counts, sent, log_multinomial(counts, np.log(rates)))
        check_mass(aware, texts, expected)
        with_origins += (expected > 0).sum()
    assert with_origins


def test_in_a_matrix_a_synonym_outside_the_vocabulary_leaves_no_trace():
    counts, model = bags(3, 7, 7), text_model(2, NaiveBayes("multinomial"), 3)[-1]
    threat = Synonyms({"aa": ["other"], "bbb": ["other"], "cccc": ["other"], "other": ["aa"]})
    aware = aware_of(model, threat, 3.5, counts, feature_names=WORDS[:3])
    sent = aware.adversary_.attack(counts).instances
    expected = brute_force_mass(counts, sent, log_multinomial(counts, model.feature_log_prob_[1]))
    assert check_mass(aware, counts, expected, counts.sum(axis=1) <= 4)


def test_swaps_of_equal_gain_are_tied_as_the_adversary_ties_them():
    counts, model = bags(3, 4, 4), MultinomialNB().fit([[5, 1, 1], [1, 3, 3]], [0, 1])
    threat = Synonyms({"bbb": ["aa"], "cccc": ["aa"]})
    aware = aware_of(model, threat, 3.5, counts, feature_names=WORDS[:3])
    sent = aware.adversary_.attack(counts).instances
    expected = brute_force_mass(counts, sent, log_multinomial(counts, model.feature_log_prob_[1]))
    assert check_mass(aware, counts, expected)


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("threat", [RemoveWords(), RemoveWords(0.3), RemoveWords(2)])
def test_the_ceiling_on_removed_words_is_over_the_mass_and_spares_queries(threat, binary):
    texts, spared = as_texts(bags(4, 3, 4)), 0
    for seed in SEEDS:
        model = text_model(seed, NaiveBayes("multinomial"), 4, binary)
        aware = aware_of(model, threat, 2.5, texts, attack_rate=0.5)
        exact, quick = aware.bounds(texts, "mass"), aware.bounds(texts)
        assert np.all(quick.upper >= exact.lower - 1e-12)
        assert quick.flagged.equals(exact.flagged)
        spared += np.sum((quick.queries == 0) & (exact.origins > 0))
    assert spared
