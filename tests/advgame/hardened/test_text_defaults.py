"""Hardening over fragments and over TF-IDF."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from advgame import (
    AddWords,
    Adversary,
    FragmentVectorizer,
    HardenedClassifier,
    Misspell,
    load_model,
    save_model,
)
from advgame.models.recipes import choose_scenario, default_model
from advgame.synthetic import synthetic_mail

TEXTS, IS_SPAM = synthetic_mail(random_state=0)
TRAINING = TEXTS[:400], IS_SPAM[:400]
SPAM, HAM = (
    [t for t, m in zip(TEXTS[400:600], IS_SPAM[400:600], strict=True) if m == k] for k in (1, 0)
)


def test_the_default_model_keeps_its_certificate_in_a_file(tmp_path):
    scenario = choose_scenario(TEXTS)
    model = default_model(TRAINING[0], scenario, "hardened").fit(*TRAINING)
    save_model(model, tmp_path / "model.json")
    loaded = load_model(tmp_path / "model.json").estimator
    assert np.allclose(loaded.decision_function(SPAM), model.decision_function(SPAM))
    attack = Adversary(loaded, scenario.threat, 3).attack(SPAM)
    assert attack.search == "fragments"
    assert np.mean(attack.status == "infeasible") > 0.5 > loaded.predict(HAM).mean()


def test_hardened_tfidf_beats_plain_tfidf_under_attack():
    plain = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(*TRAINING)
    hardened = HardenedClassifier(plain, AddWords(), 4).fit(*TRAINING)
    before, after = (
        Adversary(m, AddWords(), 4).attack(SPAM).flagged_after.mean() - m.predict(HAM).mean()
        for m in (plain, hardened)
    )
    assert after > before + 0.2


def test_the_terms_of_a_text():
    words = FragmentVectorizer().fit(["win $\nup", "on it"])
    texts = ["\nWin zz\n$ up! 42", "on it", ""]
    rows = [set(row) for row in words.inverse_transform(words.transform(texts))]
    assert {t for t in rows[0] if t[0] != "#"} == {"win", "^win", "up", "!$", "?1"}
    assert {t for t in rows[1] if t[0] != "#"} == {"on", "it"}
    analyze = words.build_analyzer()
    assert rows == [set(analyze(text)) & words.vocabulary_.keys() for text in texts]


def test_a_vocabulary_without_headings_or_signs_ignores_them():
    words = FragmentVectorizer(vocabulary=["win", "#win", "?1", "?2"])
    assert words.transform(["win $ !\nzz", "$"]).toarray().tolist() == [[1, 1, 1, 0], [0] * 4]


def test_only_words_count_towards_innocence_and_obvious_ones_least():
    texts = [f"{text} agenda" if not m else text for text, m in zip(*TRAINING, strict=True)]
    model = (
        default_model(texts, choose_scenario(texts, reward=2), "hardened")
        .fit(texts, TRAINING[1])
        .estimator_
    )
    weight = dict(zip(model[1].get_feature_names_out(), model[-1].coef_[0], strict=True))
    assert min(w for term, w in weight.items() if not term[0].isalnum()) > -1e-9
    assert weight["agenda"] > 0.05 * min(weight.values()) < 0


@pytest.mark.parametrize("threat", [None, "misspell"])
def test_the_default_model_flags_misspelt_spam(threat):
    model = default_model(TRAINING[0], choose_scenario(TEXTS, threat), "hardened").fit(*TRAINING)
    plain = make_pipeline(TfidfVectorizer(), LinearSVC()).fit(*TRAINING)
    attack = Adversary(plain, Misspell()).attack(SPAM)
    assert model.predict(attack.instances).mean() > attack.flagged_after.mean() + 0.2
    assert model.predict(HAM).mean() < 0.2
