from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from advgame import (
    AddWords,
    Adversary,
    AdversaryAwareClassifier,
    FeatureCosts,
    NaiveBayes,
    Utilities,
)
from advgame.measurement import UtilitySelector, adversary_utility, classifier_utility

UTILITIES = Utilities(2, -10, -3, 1)
TABLE = pd.DataFrame({"new": [1, 0] * 20, "noise": [0, 0, 1, 1] * 10})
CLASSES = np.array(["fraud", "honest"] * 20)
# Caught, missed, blocked, and two rightly delivered.
ROWS = pd.DataFrame({"new": [1, 0, 1, 0, 0], "noise": 0})
LABELS = ["fraud", "fraud", "honest", "honest", "honest"]
TEXTS = ["agenda today", "agenda notes", "agenda", "pills today", "pills", "today"]
IS_SPAM = [0, 0, 0, 1, 1, 1]


@pytest.fixture
def model():
    return NaiveBayes(utilities=UTILITIES, pos_label="fraud").fit(TABLE, CLASSES)


@pytest.mark.parametrize(
    ("options", "classifier", "adversary"),
    [
        ({"reward": 4}, 2 - 3 - 10 + 2, 4),
        ({"reward": 6}, -3 - 3 - 10 + 2, 6 - 4 + 6),
        ({"reward": [5, 7, 0, 0, 0]}, -3 - 3 - 10 + 2, 5 - 4 + 7),
    ],
)
def test_both_equations_by_hand(model, options, classifier, adversary):
    game = model, ROWS, LABELS, FeatureCosts({"new": 4})
    assert classifier_utility(*game, **options) == pytest.approx(classifier / 5)
    assert adversary_utility(*game, **options) == pytest.approx(adversary / 5)


def test_rows_of_one_class_can_be_scored(model):
    game = model, ROWS[2:], LABELS[2:], FeatureCosts({"new": 4})
    assert (classifier_utility(*game), adversary_utility(*game)) == pytest.approx((-8 / 3, 0))


@pytest.mark.parametrize(
    ("costs", "paid"), [(None, 0.25), (0, 0), (2, 2), ([1, 8], 1), ({"new": 3, "noise": 8}, 3)]
)
def test_only_kept_features_are_paid_for(model, costs, paid):
    pipeline = make_pipeline(UtilitySelector(model, 0.25), model).fit(TABLE, CLASSES)
    found = classifier_utility(pipeline, ROWS, LABELS, measurement_costs=costs)
    assert found == pytest.approx(-9 / 5 - paid)


def test_without_a_selector_every_column_or_word_is_paid_for():
    forest = RandomForestClassifier(3, random_state=0).fit(TABLE, CLASSES)
    assert classifier_utility(forest, TABLE, CLASSES, measurement_costs=0.25) == 0.5
    text = make_pipeline(CountVectorizer(), NaiveBayes()).fit(TEXTS, IS_SPAM)
    free = classifier_utility(text, TEXTS, IS_SPAM)
    for costs, paid in [(0.25, 1), ({"pills": 3}, 3)]:
        assert classifier_utility(text, TEXTS, IS_SPAM, measurement_costs=costs) == free - paid


@pytest.mark.parametrize("aware_outside", [True, False])
def test_the_adversary_pays_for_camouflage_that_the_aware_classifier_sees_through(aware_outside):
    vectorizer = CountVectorizer(binary=True)
    plain = make_pipeline(vectorizer, NaiveBayes()).fit(TEXTS, IS_SPAM)
    inside = make_pipeline(vectorizer, AdversaryAwareClassifier())
    aware = (AdversaryAwareClassifier(plain) if aware_outside else inside).fit(TEXTS, IS_SPAM)
    assert adversary_utility(plain, ["pills"], [1], AddWords()) == 19
    for threat in (AddWords(), Adversary(plain, AddWords())):
        assert adversary_utility(aware, ["pills"], [1], threat) == -1
        assert classifier_utility(aware, ["pills"], [1], threat) == 1


def test_both_serve_as_scorers_in_a_grid_search(model):
    pipeline = make_pipeline(UtilitySelector(model), model)
    scoring = {
        "classifier": partial(classifier_utility, measurement_costs=0.1),
        "adversary": partial(adversary_utility, threat=FeatureCosts({"new": 4})),
    }
    grid = {"utilityselector__min_features": [2, 1]}
    search = GridSearchCV(pipeline, grid, scoring=scoring, refit="classifier", cv=2)
    results = search.fit(TABLE, CLASSES).cv_results_
    assert results["mean_test_classifier"] == pytest.approx([1.3, 1.4])
    assert results["mean_test_adversary"] == pytest.approx([8, 8])
    assert classifier_utility(search, ROWS, LABELS, measurement_costs=1) == pytest.approx(-2.8)


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (LABELS[:4], {}, "4 labels for 5 rows"),
        ([0, 0, 0, 1, 1], {}, "not one of the model's classes"),
        (LABELS, {"reward": 3}, "give a threat"),
        (LABELS, {"utilities": (1, -1, -1, 1)}, "Utilities"),
        (LABELS, {"measurement_costs": {"nois": 1}}, "did you mean 'noise'"),
    ],
)
def test_bad_input_is_named(model, labels, options, message):
    with pytest.raises(ValueError, match=message):
        classifier_utility(model, ROWS, labels, **options)


def test_hashed_words_are_paid_for_by_the_column():
    texts, labels = ["cheap pills", "team meeting"] * 2, [1, 0] * 2
    model = make_pipeline(HashingVectorizer(n_features=8, alternate_sign=False), NaiveBayes())
    model.fit(texts, labels)
    assert classifier_utility(model, texts, labels, measurement_costs=0.1) == pytest.approx(0.2)
