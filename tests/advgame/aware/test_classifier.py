"""The estimator: its contract, its settings, its explanations and its refusals."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OrdinalEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

from advgame import (
    AddLength,
    AddWords,
    Adversary,
    AdversaryAwareClassifier,
    FeatureCosts,
    NaiveBayes,
    RemoveWords,
    Synonyms,
    Utilities,
)
from advgame.adversary import adversary
from advgame.core.instances import take
from advgame.synthetic import SYNONYMS, synthetic_mail
from tests.advgame.aware.enumeration import as_texts, bags, text_model
from tests.advgame.aware.test_tables import training_table

TEXTS, IS_SPAM = synthetic_mail()
SPAM = take(TEXTS, np.flatnonzero(IS_SPAM))
UTILITIES = Utilities(false_positive=-10)


def mail_filter(event_model="bernoulli", **vectorizer):
    return make_pipeline(
        CountVectorizer(**vectorizer), NaiveBayes(event_model, utilities=UTILITIES)
    )


def fitted(kind, **parameters):
    """A classifier, and rows that its adversary has camouflaged."""
    if kind == "table":
        X, y = training_table(0)
        X = X.assign(a=X.a.map("kind {}".format), b=X.b + np.linspace(0, 0.9, len(y)))
        bins = KBinsDiscretizer(4, encode="ordinal", strategy="uniform")
        encoder = make_column_transformer((bins, ["b"]), remainder=OrdinalEncoder())
        model = make_pipeline(encoder, CategoricalNB())
        threat = FeatureCosts({"a": 1, "b": {"per_unit": 1, "step": 0.5}, "c": 2})
    else:
        X, y = TEXTS, IS_SPAM
        model = mail_filter(
            "bernoulli" if kind in ("words", "length", "remove") else "multinomial",
            max_features=150 if kind == "synonyms" else None,
        )
        threat = {
            "length": AddLength(),
            "synonyms": Synonyms(SYNONYMS),
            "remove": RemoveWords(),
        }.get(kind, AddWords())
    if kind == "matrix":
        X, model = model[0].fit_transform(X), model[-1]
    aware = AdversaryAwareClassifier(model, threat, **parameters).fit(X, y)
    attack = aware.adversary_.attack(take(X, np.flatnonzero(y)[:60]))
    assert attack.evaded.sum() >= 5
    return aware, take(attack.instances, np.flatnonzero(attack.evaded)[:12])


KINDS = ["words", "length", "remove", "synonyms", "matrix", "table"]


@parametrize_with_checks([AdversaryAwareClassifier(max_queries=20)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_fit_clones_the_model_unless_it_is_frozen():
    model = mail_filter()
    AdversaryAwareClassifier(model).fit(TEXTS, IS_SPAM)
    assert not hasattr(model[-1], "classes_")
    model.fit(TEXTS, IS_SPAM)
    aware = AdversaryAwareClassifier(FrozenEstimator(model))
    assert clone(aware).fit(TEXTS[:9], IS_SPAM[:9]).estimator_ is model


def test_grid_search_reaches_the_model_and_the_settings():
    grid = {"attack_rate": [0, 1], "estimator__naivebayes__alpha": [0.5]}
    search = GridSearchCV(AdversaryAwareClassifier(mail_filter(), AddWords()), grid, cv=2)
    assert search.fit(TEXTS[:300], IS_SPAM[:300]).best_params_["attack_rate"] == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_pickled_or_rebuilt_classifier_gives_the_same_answers(kind):
    aware, sent = fitted(kind, max_queries=20)
    background = json.loads(json.dumps(aware.background_))
    rebuilt = AdversaryAwareClassifier.from_fitted(
        aware.estimator_, aware.threat, background=background, max_queries=20
    )
    expected = aware.decision_function(sent)
    for other in (rebuilt, pickle.loads(pickle.dumps(aware))):
        np.testing.assert_array_equal(other.decision_function(sent), expected)
    assert np.array_equal(aware.predict(sent), expected > 0)
    assert aware.decision_function(take(sent, np.array([3]))) == pytest.approx(expected[3])


@pytest.mark.parametrize("kind", KINDS)
def test_each_original_is_flagged_and_is_camouflaged_as_the_row(kind):
    aware, sent = fitted(kind, max_queries=40)
    why = aware.explain(sent, top=2)
    assert len(why.origins) >= 5
    assert why.origins.groupby("row").size().max() <= 2
    assert (why.origins.groupby("row").log_ratio.diff().dropna() <= 0).all()
    assert aware.estimator_.predict(why.originals).all()
    again = aware.adversary_.attack(why.originals)
    assert why.origins.edits.tolist() == again.to_frame().edits.tolist()
    np.testing.assert_allclose(again.score_after, why.bounds.plain_score.iloc[why.origins.row])
    assert "log_ratio" in repr(why)


def test_an_original_has_its_word_back_in_place():
    texts = ["cheap pills", "cheap offer", "modest notes", "modest agenda"]
    aware = AdversaryAwareClassifier(
        make_pipeline(CountVectorizer(), MultinomialNB()), Synonyms({"cheap": ["modest"]})
    )
    rows = pd.Series(["Very modest, today!", "notes"], index=["first", "second"])
    why = aware.fit(texts, [1, 1, 0, 0]).explain(rows)
    assert why.originals.tolist() == ["Very cheap, today!"]
    assert why.origins.edits.tolist() == ["cheap -> modest"]
    assert why.origins.log_ratio.tolist() == pytest.approx([np.log(3)])
    assert why.bounds.origins.to_dict() == {"first": 1, "second": 0}
    assert aware.explain(["notes"]).origins.empty


@pytest.mark.parametrize(
    "threat",
    [
        AddWords(),
        AddLength(0.4),
        Synonyms({"aa": ["bbb"], "bbb": ["aa", "ddddd"], "cccc": ["bbb"]}),
    ],
)
def test_highs_finds_the_same_origins_as_the_dp(threat):
    event_model = "multinomial" if isinstance(threat, Synonyms) else "bernoulli"
    model, texts = text_model(1, NaiveBayes(event_model), 4), as_texts(bags(4, 1))
    dp, highs = (
        AdversaryAwareClassifier.from_fitted(model, threat, 4, method=method).bounds(texts, "mass")
        for method in ("dp", "highs")
    )
    assert dp.origins.sum() > 0
    pd.testing.assert_frame_equal(dp, highs)


def test_the_cap_limits_the_work_and_shows_where_it_did():
    aware, sent = fitted("words", max_queries=3)
    bounds = aware.bounds([*sent, ""], until="mass")
    assert bounds.queries.max() == 3
    assert bounds.capped.any()
    assert bounds.capped.equals(bounds.lower < bounds.upper)


def test_no_attack_rate_gives_the_plain_model():
    aware, sent = fitted("words", attack_rate=0)
    texts = [*sent, *TEXTS[:50]]
    np.testing.assert_allclose(aware.predict_proba(texts), aware.estimator_.predict_proba(texts))
    assert not aware.bounds(texts, "probability").queries.any()


def test_the_papers_rate_delivers_unedited_spam_and_the_default_does_not():
    aware, sent = fitted("words")
    reachable = take(SPAM, np.flatnonzero(aware.adversary_.attack(SPAM).evaded))
    assert aware.predict(reachable).mean() > 0.9
    assert aware.predict(sent).all()
    assert not aware.set_params(attack_rate=1).predict(reachable).any()
    assert not aware.predict_proba(reachable)[:, 1].any()


def test_the_decision_maximises_expected_utility_with_the_false_positives_own_cost():
    model, texts = text_model(0, NaiveBayes(utilities=UTILITIES), 6), as_texts(bags(6, 1))
    aware = AdversaryAwareClassifier.from_fitted(model, AddWords(), 3)
    ham, spam = aware.predict_proba(texts).T
    assert np.array_equal(aware.predict(texts), spam - 10 * ham > ham - spam)
    assert not np.array_equal(aware.predict(texts), spam - ham > ham - spam)


def test_long_texts_do_not_underflow():
    aware, _ = fitted("matrix")
    row = sparse.csr_array(np.full((1, aware.n_features_in_), 5))
    assert np.exp(aware.estimator_.predict_joint_log_proba(row)).max() == 0
    assert aware.predict_proba(row).sum() == pytest.approx(1)


def test_the_malicious_class_can_be_the_first():
    aware, sent = fitted("words", max_queries=20)
    labels = np.where(IS_SPAM, "junk", "mail")
    model = make_pipeline(CountVectorizer(), NaiveBayes(utilities=UTILITIES, pos_label="junk"))
    mirrored = AdversaryAwareClassifier(model, max_queries=20).fit(TEXTS, labels)
    texts = [*sent, *TEXTS[:20]]
    assert np.array_equal(mirrored.predict(texts) == "junk", aware.predict(texts))
    np.testing.assert_allclose(mirrored.predict_proba(texts)[:, ::-1], aware.predict_proba(texts))


def test_a_fixed_threshold_acts_as_utilities_do():
    aware, sent = fitted("words", max_queries=20)
    level = expit(UTILITIES.log_threshold)
    model = FixedThresholdClassifier(
        make_pipeline(CountVectorizer(), BernoulliNB()), threshold=level
    )
    other = AdversaryAwareClassifier(model, max_queries=20).fit(TEXTS, IS_SPAM)
    np.testing.assert_allclose(other.predict_proba(sent), aware.predict_proba(sent))


def test_text_in_one_column_of_a_table():
    table = pd.DataFrame({"body": TEXTS, "reply": np.arange(len(TEXTS)) % 3 > IS_SPAM})
    encoder = make_column_transformer((CountVectorizer(), "body"), remainder="passthrough")
    aware = AdversaryAwareClassifier(make_pipeline(encoder, BernoulliNB())).fit(table, IS_SPAM)
    attack = aware.adversary_.attack(table[IS_SPAM])
    assert attack.evaded.sum() > 20
    assert aware.predict(attack.instances[attack.evaded]).mean() > 0.9


def test_a_reward_column_sets_each_rows_reach():
    X, y = training_table(0)
    X = X.assign(amount=np.arange(len(y)) // 2 % 2 * 5)
    encoder = make_column_transformer(("drop", ["amount"]), remainder="passthrough")
    threat = FeatureCosts({"a": 1, "b": 1}, reward="amount")
    aware = AdversaryAwareClassifier(make_pipeline(encoder, CategoricalNB()), threat).fit(X, y)
    origins = aware.bounds(X, "mass").origins.groupby(X.amount.to_numpy()).sum()
    assert origins[0] == 0 < origins[5]


def test_chunks_and_jobs_do_not_change_the_answers(monkeypatch):
    aware, sent = fitted("words")
    whole = aware.bounds(sent)
    monkeypatch.setattr(adversary, "CHUNK_ROWS", 5)
    with parallel_config("threading"):
        pd.testing.assert_frame_equal(aware.set_params(n_jobs=2).bounds(sent), whole)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"attack_rate": 1.5}, "attack_rate must be from 0 to 1"),
        ({"attack_rate": float("nan")}, "attack_rate must be from 0 to 1"),
        ({"preimage": "exakt"}, "did you mean 'exact'"),
        ({"method": "greedy"}, "unknown exact method"),
        ({"max_queries": 0}, "max_queries"),
        ({"reward": -1}, "must not be negative"),
        ({"reward": [1, 2]}, "not one per row"),
        ({"threat": AddWords}, "is not a threat"),
        ({"threat": FeatureCosts({"a": 1})}, "it reads text"),
        ({"estimator": make_pipeline(CountVectorizer(), LogisticRegression())}, "Hardened"),
        ({"estimator": make_pipeline(CountVectorizer(), ComplementNB())}, "ComplementNB"),
        ({"estimator": make_pipeline(TfidfVectorizer(), MultinomialNB())}, "use CountVectorizer"),
        ({"estimator": mail_filter(ngram_range=(1, 2))}, "n-grams"),
    ],
)
def test_bad_settings_name_their_cause(parameters, message):
    with pytest.raises(ValueError, match=message):
        AdversaryAwareClassifier(**{"estimator": mail_filter()} | parameters).fit(
            TEXTS[:30], IS_SPAM[:30]
        )


def test_bad_input_names_its_cause():
    aware, _ = fitted("words")
    for texts, message in [([], "no instances"), ("hello", "not one string"), ([None], "string")]:
        with pytest.raises(ValueError, match=message):
            aware.predict(texts)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("threat", [AddWords(), RemoveWords()])
def test_no_reward_and_an_endless_one(threat):
    model, texts = text_model(0, NaiveBayes("multinomial"), 4), as_texts(bags(4, 1))
    idle, tireless = (
        AdversaryAwareClassifier.from_fitted(model, threat, reward, max_queries=30)
        for reward in (0, np.inf)
    )
    np.testing.assert_allclose(idle.predict_proba(texts), model.predict_proba(texts))
    bounds = tireless.bounds(texts, "mass")
    assert bounds.origins.any()
    assert (bounds.lower <= bounds.upper).all()


def test_it_is_attacked_by_queries():
    aware, _ = fitted("words")
    assert Adversary(aware, AddWords()).asks
