import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import Binarizer, MaxAbsScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from advgame import (
    AddLength,
    AddWords,
    Adversary,
    Combined,
    FeatureCosts,
    HardenedClassifier,
    NaiveBayes,
    RemoveWords,
    Synonyms,
    Utilities,
)
from advgame.core.instances import take
from advgame.files import read_dataset
from advgame.hardened.columns import column_problem
from advgame.synthetic import SYNONYMS, synthetic_mail
from advgame.threats import MaxChanges

TEXTS, IS_SPAM = synthetic_mail(400)
NEW_TEXTS, NEW_IS_SPAM = synthetic_mail(400, random_state=1)
TEXT_MODEL = make_pipeline(CountVectorizer(binary=True), LogisticRegression())
TABLE_MODEL = make_pipeline(
    make_column_transformer(
        (OneHotEncoder(), make_column_selector(dtype_exclude="number")), remainder=StandardScaler()
    ),
    LogisticRegression(),
)


def orders(seed):
    """`channel` and `delay` tell most about fraud, but only `history` is hard to fake."""
    random = np.random.default_rng(seed)
    fraud = random.random(500) < 0.4
    table = pd.DataFrame(
        {
            "channel": np.where(fraud ^ (random.random(500) < 0.05), "web", "shop"),
            "delay": np.rint(1000 + 30 * fraud + 10 * random.normal(size=500)),
            "history": 50 * (2.5 * fraud + random.normal(size=500)) + 7000,
            "amount": random.choice([0.5, 100.0], 500),
        }
    )
    return table, fraud


def utility_under_attack(model, threat, reward, instances, malicious, **options):
    flagged = model.predict(instances)
    attack = Adversary(model, threat, reward, **options).attack(
        take(instances, np.flatnonzero(malicious))
    )
    assert set(attack.status) <= {"optimal", "infeasible"}
    flagged[malicious] = attack.flagged_after
    return Utilities().score(malicious, flagged)


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize(
    ("threat", "reward"),
    [
        (AddWords(), 20),
        (AddLength(), 20),
        (Synonyms(SYNONYMS), 20),
        (Combined([AddWords(), RemoveWords(cost=3)]), 6),
    ],
    ids=["words", "length", "synonyms", "combined"],
)
def test_holds_better_than_the_plain_model_on_new_texts(threat, reward, binary):
    model = clone(TEXT_MODEL).set_params(countvectorizer__binary=binary)
    hardened = HardenedClassifier(model, threat, reward).fit(TEXTS, IS_SPAM)
    plain, held = (
        utility_under_attack(fitted, threat, reward, NEW_TEXTS, NEW_IS_SPAM)
        for fitted in (model.fit(TEXTS, IS_SPAM), hardened)
    )
    flagging_none = Utilities().score(NEW_IS_SPAM, np.zeros(400))
    assert held > max(plain, flagging_none) + 0.05
    assert hardened.held_out_utility_ == pytest.approx(held, abs=0.12)


@pytest.mark.parametrize("reward", [40, "amount", np.inf])
def test_holds_better_than_the_plain_model_on_a_new_table(reward):
    threat = FeatureCosts({"channel": 1, "delay": {"per_unit": 1, "min": 950, "max": 1080}})
    hardened = HardenedClassifier(TABLE_MODEL, threat, reward).fit(*orders(0))
    plain, held = (
        utility_under_attack(fitted, threat, reward, *orders(1))
        for fitted in (clone(TABLE_MODEL).fit(*orders(0)), hardened)
    )
    assert held > max(plain + 0.1, 0.7)


def test_the_threshold_is_placed_against_an_attacker_who_slides_between_listed_values():
    table, is_fraud = orders(0)
    threat = FeatureCosts({"channel": 5, "delay": {"per_unit": 1, "min": 900, "max": 1100}})
    adversary = Adversary(clone(TABLE_MODEL).fit(table, is_fraud), threat, 9, reference=table)
    search, rows = adversary.search(table), np.flatnonzero(is_fraud)
    problem = column_problem(search.target, search.space, table, 9.0 * is_fraud)
    weights = search.target.sign * search.target.classifier.coef_[0] * problem.unit
    scored = search.read(table)
    gap, budget = np.linspace(0.01, 3, len(rows)), np.full(len(rows), 9.0)
    expected = scored.solve(rows, gap, budget).cost
    assert 0 < np.isfinite(expected).mean() < 1
    assert problem.oracle(weights)(rows, gap, budget).cost == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("threat", "reward"), [(FeatureCosts({}), 20), (FeatureCosts({"channel": 5}), 5)]
)
def test_a_powerless_attacker_costs_no_accuracy(threat, reward):
    hardened = HardenedClassifier(TABLE_MODEL, threat, reward).fit(*orders(0))
    assert hardened.score(*orders(1)) > 0.96


def test_a_limit_on_changes_acts_as_a_reward_that_buys_as_many():
    ruled, poor = (
        HardenedClassifier(TABLE_MODEL, FeatureCosts({}, default=1, **options)).fit(*orders(0))
        for options in ({"rules": [MaxChanges(1)]}, {"reward": 2})
    )
    assert ruled.estimator_[-1].coef_ == pytest.approx(poor.estimator_[-1].coef_)


def test_a_threat_to_text_needs_word_counts():
    with pytest.raises(ValueError, match="needs word counts"):
        HardenedClassifier(LogisticRegression(), AddWords()).fit([[-1], [1]], [0, 1])


def test_an_all_powerful_attacker_leaves_the_better_constant_answer():
    table, fraud = orders(0)
    threat, utilities = FeatureCosts({}, default=1), Utilities(false_positive=-10)
    hardened = HardenedClassifier(TABLE_MODEL, threat, utilities=utilities).fit(table, fraud)
    assert not hardened.predict(table)[~fraud].any()


@pytest.mark.parametrize(
    "steps",
    [
        [CountVectorizer(binary=True), LinearSVC()],
        [CountVectorizer(binary=True), RidgeClassifier()],
        [CountVectorizer(), Binarizer(), StandardScaler(with_mean=False), LogisticRegression()],
        [TfidfVectorizer(binary=True, norm=None), LogisticRegression()],
        [
            CountVectorizer(binary=True),
            FixedThresholdClassifier(LogisticRegression(), threshold=0.8),
        ],
    ],
    ids=["svm", "ridge", "scaled", "idf", "threshold"],
)
def test_the_decisions_do_not_depend_on_how_the_pipeline_spells_them(steps):
    expected, hardened = (
        HardenedClassifier(model, AddWords(), 5).fit(TEXTS, IS_SPAM)
        for model in (TEXT_MODEL, make_pipeline(*steps))
    )
    assert hardened.predict(NEW_TEXTS).tolist() == expected.predict(NEW_TEXTS).tolist()


@pytest.mark.parametrize("dense", [True, False])
def test_a_matrix_of_words_is_hardened_as_its_texts_are(dense):
    expected = HardenedClassifier(TEXT_MODEL, AddLength(), 3).fit(TEXTS, IS_SPAM)
    vectorizer = expected.estimator_[0]
    matrix = vectorizer.transform(TEXTS).toarray() if dense else vectorizer.transform(TEXTS)
    model = make_pipeline(StandardScaler(with_mean=dense), LogisticRegression())
    words = vectorizer.get_feature_names_out().tolist()
    hardened = HardenedClassifier(model, AddLength(), 3, feature_names=words).fit(matrix, IS_SPAM)
    assert hardened.decision_function(matrix) == pytest.approx(expected.decision_function(TEXTS))


def test_selected_words_in_a_table_with_other_columns():
    def frame(texts, is_spam):
        noise = np.random.default_rng(0).normal(size=len(texts))
        return pd.DataFrame({"links": 100 * (2 * is_spam + noise), "body": texts})

    words = make_pipeline(CountVectorizer(binary=True), SelectKBest(chi2, k=40))
    columns = make_column_transformer((MaxAbsScaler(), ["links"]), (words, "body"))
    hardened = HardenedClassifier(make_pipeline(columns, LogisticRegression()), AddWords())
    hardened.fit(frame(TEXTS, IS_SPAM), IS_SPAM)
    new = frame(NEW_TEXTS, NEW_IS_SPAM)
    assert hardened.estimator_[-1].coef_[0, 0] > 1
    assert utility_under_attack(hardened, AddWords(), 20, new, NEW_IS_SPAM) > 0.8


def test_the_malicious_class_may_sort_first():
    expected = HardenedClassifier(TEXT_MODEL, AddWords()).fit(TEXTS, IS_SPAM)
    hardened = HardenedClassifier(TEXT_MODEL, AddWords(), pos_label="junk")
    hardened.fit(TEXTS, np.where(IS_SPAM, "junk", "wanted"))
    assert np.array_equal(hardened.predict(NEW_TEXTS) == "junk", expected.predict(NEW_TEXTS))
    assert Adversary(hardened, AddWords()).target.malicious == "junk"


def test_dearer_false_positives_mean_fewer_flags():
    flags = [
        HardenedClassifier(TEXT_MODEL, AddWords(), utilities=Utilities(false_positive=worth))
        .fit(TEXTS, IS_SPAM)
        .predict(NEW_TEXTS)
        .sum()
        for worth in (0.9, -1, -100)
    ]
    assert flags[0] > flags[1] > flags[2]


def test_a_frozen_model_keeps_its_weights():
    model = clone(TEXT_MODEL).fit(TEXTS, IS_SPAM)
    before = model[-1].coef_.copy()
    hardened = HardenedClassifier(FrozenEstimator(model), AddWords()).fit(TEXTS, IS_SPAM)
    assert np.array_equal(model[-1].coef_, before)
    assert not np.allclose(hardened.estimator_.estimator[-1].coef_, before)


def test_the_result_is_served_without_advgame():
    hardened = HardenedClassifier(TEXT_MODEL, AddWords()).fit(TEXTS, IS_SPAM)
    server = (
        "import pickle, sys; sys.modules['advgame'] = None;"
        "model, texts = pickle.load(sys.stdin.buffer); print(model.predict(texts).tolist())"
    )
    request = pickle.dumps((hardened.estimator_, NEW_TEXTS))
    served = subprocess.check_output([sys.executable, "-c", server], input=request)
    assert served.decode().strip() == str(hardened.predict(NEW_TEXTS).tolist())


def test_too_few_rows_for_folds_give_a_warning():
    with pytest.warns(UserWarning, match="chosen on the training rows"):
        hardened = HardenedClassifier(TEXT_MODEL, AddWords()).fit(["pills", "notes"], [1, 0])
    assert hardened.predict(["pills notes", "notes"]).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimator": make_pipeline(CountVectorizer(), NaiveBayes())}, "LogisticRegression"),
        ({"estimator": make_pipeline(CountVectorizer(), SVC(kernel="linear"))}, "harden SVC"),
        ({"estimator": make_pipeline(TfidfVectorizer(), MaxAbsScaler(), LinearSVC())}, "TF-IDF"),
        ({"estimator__countvectorizer__ngram_range": (1, 2)}, "n-grams"),
        (
            {
                "estimator": make_pipeline(
                    CountVectorizer(), make_union(*[MaxAbsScaler()] * 2), LinearSVC()
                )
            },
            "several features",
        ),
        ({"threat": "add-words"}, "not a threat"),
        ({"threat": FeatureCosts({"age": 1})}, "reads text"),
        ({"reward": -1}, "negative"),
        ({"strength": [1, 0]}, "strength"),
        ({"strength": []}, "strength"),
        ({"cv": 1}, "cv"),
        ({"utilities": (1, -1, -1, 1)}, "Utilities"),
        ({"pos_label": "spam"}, "pos_label"),
    ],
)
def test_bad_input_is_refused_with_its_cause(options, message):
    hardened = HardenedClassifier(clone(TEXT_MODEL), AddWords()).set_params(**options)
    with pytest.raises(ValueError, match=message):
        hardened.fit(TEXTS[:50], IS_SPAM[:50])


def test_too_many_moves_are_refused(monkeypatch):
    monkeypatch.setattr("advgame.hardened.columns.MAX_MOVES", 10)
    with pytest.raises(ValueError, match="'history' takes the threat past 10 moves"):
        HardenedClassifier(TABLE_MODEL, FeatureCosts({"history": 1})).fit(*orders(0))


@pytest.mark.filterwarnings("ignore:the threshold is chosen")
@parametrize_with_checks(
    [HardenedClassifier(LogisticRegression(), FeatureCosts({0: 1}))],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{form}_data": "weights are relative, not repetitions"
        for form in ("dense", "sparse")
    },
)
def test_the_scikit_learn_contract(estimator, check):
    check(estimator)


def test_lingspam_holds_against_the_informed_attacker(data):
    mail = read_dataset(data / "lingspam.tar.gz", inside="bare")
    train, test = (
        mail.take(np.flatnonzero(mail.folds < 7)),
        mail.take(np.flatnonzero(mail.folds >= 7)),
    )
    utilities = Utilities(1, -10, -1, 1)
    model = clone(TEXT_MODEL).set_params(countvectorizer__min_df=3)
    hardened = HardenedClassifier(model, AddWords(), 20, utilities=utilities)
    flagged = hardened.fit(train.instances, train.malicious).predict(test.instances)
    spam = test.take(np.flatnonzero(test.malicious)).instances
    flagged[test.malicious] = Adversary(hardened, AddWords(), 20).attack(spam).flagged_after
    assert utilities.score(test.malicious, flagged) > 0.94


def test_texts_may_come_from_a_generator():
    streamed, listed = (
        HardenedClassifier(TEXT_MODEL, AddWords()).fit(texts, IS_SPAM).decision_function(NEW_TEXTS)
        for texts in (iter(TEXTS), TEXTS)
    )
    assert streamed.tolist() == listed.tolist()
