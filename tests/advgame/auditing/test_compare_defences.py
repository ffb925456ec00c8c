from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from advgame import (
    AddWords,
    Adversary,
    FeatureCosts,
    HardenedClassifier,
    NaiveBayes,
    Synonyms,
    Utilities,
    compare_defences,
)
from advgame.auditing.comparison import ATTACKERS, DEFENCES
from advgame.auditing.comparison.defences import DefenceTrainer
from advgame.models.recipes import choose_scenario, default_model
from advgame.synthetic import SYNONYMS, synthetic_claims, synthetic_mail

TRAIN, TEST = synthetic_mail(300), synthetic_mail(200, random_state=1)
SPAM = np.array(TEST[0], object)[TEST[1]]
MODEL = make_pipeline(CountVectorizer(binary=True), LogisticRegression())
UTILITIES = Utilities(1, -10, -1, 1)
REWARD = 6


@pytest.fixture(scope="module")
def cells():
    table = compare_defences(MODEL, *TRAIN, *TEST, AddWords(), REWARD, utilities=UTILITIES)
    return table.set_index(["defence", "attacker"])


def test_every_defence_meets_every_attacker(cells):
    assert cells.index.tolist() == [(d, a) for d in DEFENCES for a in ATTACKERS]
    assert cells.index[~cells.exact].tolist() == [("aware", "informed"), ("aware", "double reward")]
    assert cells.utility.tolist() == pytest.approx(
        1 - (2 * cells.missed + 11 * cells.blocked) / 200
    )


@pytest.mark.parametrize("defence", ["none", "hardened"])
def test_the_cells_agree_with_the_adversary_and_predict(cells, defence):
    plain = model = clone(MODEL).fit(*TRAIN)
    if defence == "hardened":
        model = HardenedClassifier(MODEL, AddWords(), REWARD, utilities=UTILITIES).fit(*TRAIN)
    sent = {
        "none": SPAM,
        "paper": Adversary(plain, AddWords(), REWARD).attack(SPAM).instances,
        "informed": Adversary(model, AddWords(), REWARD).attack(SPAM).instances,
        "double reward": Adversary(model, AddWords(), 2 * REWARD).attack(SPAM).instances,
    }
    for attacker, texts in sent.items():
        assert cells.missed[defence, attacker] == (~model.predict(texts)).sum()
    assert cells.blocked[defence, "none"] == model.predict(TEST[0])[~TEST[1]].sum()


def test_knowledge_and_reward_never_hurt_the_attacker(cells):
    missed = cells.missed.unstack()
    assert (missed["informed"] >= missed[["none", "paper", "overshoot"]].max(axis=1)).all()
    assert (missed["double reward"] >= missed["informed"]).all()
    assert missed.loc["aware", "overshoot"] > missed.loc["aware", "paper"]
    assert cells.missed["non-negative"].nunique() == 1


def test_detection_at_equal_false_positive_rates(cells):
    plain = clone(MODEL).fit(*TRAIN)
    scores = plain.decision_function(TEST[0])
    level = np.sort(scores[~TEST[1]])[-1 - (~TEST[1]).sum() // 100]
    plain[-1].intercept_ -= level
    caught = Adversary(plain, AddWords(), REWARD).attack(SPAM).flagged_after
    assert cells.detection_at_fpr["none", "none"] == np.mean(scores[TEST[1]] > level)
    assert cells.detection_at_fpr["none", "informed"] == caught.mean()


def test_each_rival_defence_does_its_job():
    trainer = DefenceTrainer(MODEL, *TRAIN, AddWords(), 3, Utilities(), None, 0)
    assert trainer.threshold().threshold < -0.5
    assert trainer.non_negative().adversary.target.classifier.coef_.min() == 0
    attack = trainer.plain.attack(np.array(TRAIN[0], object)[TRAIN[1]])
    evasions = attack.instances[attack.evaded]
    assert np.mean(trainer.retrained().score(evasions) > 0) > 0.9


@pytest.mark.parametrize(
    ("steps", "threat"),
    [
        ([CountVectorizer(), BernoulliNB()], Synonyms(SYNONYMS)),
        ([TfidfVectorizer(), LinearSVC()], AddWords()),
    ],
)
def test_stand_ins_fill_the_table(steps, threat):
    table = compare_defences(make_pipeline(*steps), *TRAIN, *TEST, threat, 3)
    informed = table[table.attacker == "informed"].set_index("defence")
    assert informed.index.tolist() == list(DEFENCES)
    assert informed.exact["hardened"]
    assert informed.exact["none"]


def test_a_table_with_a_naive_bayes_model():
    train, test = synthetic_claims(300), synthetic_claims(100, random_state=1)
    scenario = choose_scenario(train[0], reward=2)
    table = compare_defences(default_model(train[0], scenario), *train, *test, scenario.threat, 2)
    informed = table[table.attacker == "informed"].set_index("defence")
    assert informed.model[["aware", "hardened"]].tolist() == ["NaiveBayes", "LogisticRegression"]
    assert informed.utility["hardened"] > informed.utility["none"]


def test_a_matrix_and_a_defence_that_cannot_be_built(monkeypatch):
    monkeypatch.setattr("advgame.hardened.columns.MAX_MOVES", 0)
    y = np.arange(120) % 2
    X = np.random.default_rng(0).normal(size=(120, 3)) + 2 * y[:, None]
    table = compare_defences(GaussianNB(), X[:80], y[:80], X[80:], y[80:], FeatureCosts({0: 1}))
    assert table.defence.unique().tolist() == list(DEFENCES[:-1])
    assert "limit for hardening" in table.attrs["skipped"]["hardened"]


@pytest.mark.parametrize(("reward", "lowest"), [(0.1, 7), (0.3, 3), (0.31, 1)])
def test_queries_spend_less_than_the_reward_on_the_best_changes(reward, lowest):
    X = np.array([[0, 0, 0], [1, 1, 1]])
    threat = FeatureCosts({0: 0.1, 1: 0.2})
    model = SimpleNamespace(predict=lambda X: X.any(1), decision_function=lambda X: X @ [4.0, 2, 1])
    adversary = Adversary(model, threat, reward, reference=X)
    assert adversary.attack(X[1:], threshold=lowest).score_after.tolist() == [lowest]
    assert adversary.attack(X[1:], threshold=lowest - 0.5).flagged_after.all()


def test_a_sparse_table():
    vectorizer = CountVectorizer(binary=True, max_features=20)
    X, X_test = vectorizer.fit_transform(TRAIN[0]), vectorizer.transform(TEST[0])
    threat = FeatureCosts({0: 1, 5: 1})
    table = compare_defences(LogisticRegression(), X, TRAIN[1], X_test, TEST[1], threat)
    assert table.defence.unique().tolist() == list(DEFENCES)


def test_the_models_own_malicious_class_is_used():
    def compare(bayes, names):
        sets = [(texts, np.where(is_spam, *names)) for texts, is_spam in (TRAIN, TEST)]
        model = make_pipeline(CountVectorizer(binary=True), bayes)
        return compare_defences(model, *sets[0], *sets[1], AddWords(), 3)

    first = compare(NaiveBayes(pos_label="junk"), ["junk", "wanted"])
    second = compare(NaiveBayes(), ["spam", "ham"])
    assert first.missed.tolist() == second.missed.tolist()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"defences": ["hardend"]}, "hardened"),
        ({"utilities": (1, -1, -1, 1)}, "Utilities"),
        ({"false_positive_rate": 1}, "false_positive_rate"),
        ({"y_test": TEST[1][1:]}, "inconsistent numbers"),
        ({"y_test": np.ones(200, bool)}, "only one class"),
        ({"y_test": TEST[1] + 1}, "the test rows have the classes"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, message):
    with pytest.raises(ValueError, match=message):
        compare_defences(MODEL, *TRAIN, TEST[0], **{"y_test": TEST[1]} | options, threat=AddWords())
