import re

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, OneHotEncoder, PolynomialFeatures
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from advgame import AddLength, AddWords, Adversary, FeatureCosts, Synonyms

TEXTS, LABELS = ["cheap pills", "agenda notes", "notes"], [1, 0, 0]
TABLE = pd.DataFrame({"age": [1, 5, 7], "loans": [3, 1, 0]})
AGE = FeatureCosts({"age": 1})


def on_text(*steps):
    return make_pipeline(*steps).fit(TEXTS, LABELS)


def on_table(*steps):
    return make_pipeline(*steps).fit(TABLE, LABELS)


FILTER = on_text(CountVectorizer(), BernoulliNB())
LINEAR = on_table(LogisticRegression())


@pytest.mark.parametrize(
    ("model", "threat", "cause"),
    [
        (on_table(SVC()), AGE, "'svc'.*not a sum"),
        (on_table(PolynomialFeatures(), LogisticRegression()), AGE, "'polynomialfeatures'.*apart"),
        (on_text(CountVectorizer(), Normalizer(), BernoulliNB()), AddWords(), "'normalizer'"),
        (on_text(CountVectorizer(), BernoulliNB(binarize=1)), AddWords(), "neither its presence"),
        (
            on_text(CountVectorizer(analyzer="char"), DecisionTreeClassifier()),
            AddWords(),
            "word counts",
        ),
        (
            on_text(HashingVectorizer(n_features=8), BernoulliNB()),
            AddWords(),
            "neither its presence",
        ),
    ],
)
def test_a_model_that_cannot_be_read_is_asked_and_the_step_is_named(model, threat, cause):
    attack = Adversary(model, threat, max_queries=20).attack(TABLE if threat is AGE else TEXTS)
    assert attack.search == "queries"
    assert re.search(cause, attack.reason)


@pytest.mark.parametrize(
    ("model", "threat", "cause"),
    [
        (LogisticRegression().fit(TABLE, [0, 1, 2]), AGE, "3 classes"),
        (FILTER, AGE, "reads text"),
        (BernoulliNB, AGE, "not a fitted"),
        (FILTER, AddWords(repeat="no"), "true or false"),
        (
            make_pipeline(OneHotEncoder(), BernoulliNB()).fit(np.c_[TEXTS], LABELS),
            AddWords(),
            "FeatureCosts",
        ),
        (FILTER, AddWords, "not a threat"),
        (FILTER, Synonyms({"cheap pills": ["notes"]}), "single words"),
        (BernoulliNB().fit(TABLE.to_numpy(), LABELS), AddLength(), "feature_names"),
    ],
)
def test_a_model_or_threat_that_cannot_be_used_is_named(model, threat, cause):
    with pytest.raises(ValueError, match=cause):
        Adversary(model, threat)


def test_an_unfitted_model():
    with pytest.raises(NotFittedError):
        Adversary(make_pipeline(CountVectorizer(), BernoulliNB()), AddWords())


@pytest.mark.parametrize(
    ("model", "threat", "instances", "reward", "cause"),
    [
        (FILTER, AddWords(), "cheap", 1, "one string"),
        (FILTER, AddWords(), None, 1, "not None"),
        (FILTER[-1], AddWords(), TEXTS, 1, "vectoriser in a pipeline"),
        (FILTER, AddWords(), [], 1, "no instances"),
        (FILTER, AddWords(), ["cheap", np.nan], 1, "must be a string"),
        (FILTER, AddWords(), TABLE, 1, "list of strings"),
        (FILTER, AddWords(), TEXTS, [1, 2], "mismatched"),
        (FILTER, AddWords(), TEXTS, [1, np.nan, 2], "row 1"),
        (FILTER, AddWords(), TEXTS, -1, "negative"),
        (LINEAR, FeatureCosts({"Age": 1}), TABLE, 1, "did you mean 'age'"),
        (LINEAR, AGE, TABLE, "loan", "did you mean 'loans'"),
        (LINEAR, AGE, np.ones((2, 1)), 1, "mismatched"),
        (LINEAR, AGE, TABLE * np.nan, 1, "NaN"),
        (LINEAR, AddWords(), -TABLE, 1, "not word counts"),
    ],
)
def test_bad_input_names_its_cause(model, threat, instances, reward, cause):
    with pytest.raises(ValueError, match=cause):
        Adversary(model, threat, reward).attack(instances)


def test_a_reference_of_another_width():
    with pytest.raises(ValueError, match="the reference has 1 columns"):
        Adversary(LINEAR, AGE, reference=np.ones((2, 1))).attack(TABLE)


def test_an_endless_overshoot():
    with pytest.raises(ValueError, match="overshoot must be finite"):
        Adversary(FILTER, AddWords()).attack(TEXTS, overshoot=np.inf)
