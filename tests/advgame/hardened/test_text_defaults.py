"""Hardening over fragments and over TF-IDF."""

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from advgame import AddWords, Adversary, HardenedClassifier, load_model, save_model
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
