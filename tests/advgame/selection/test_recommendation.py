import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

from advgame.selection import (
    Attacker,
    OneFeatureAttack,
    Strategy,
    TableEncoder,
    mirroring_attack,
    recommend_selection,
)
from advgame.selection.encoded import EncodedFold
from advgame.selection.measurement import Fold, Trial

SIGNAL = np.random.default_rng(0).normal(size=(600, 8))


def recommend(X, y, learner=None, **options):
    learner = learner or LogisticRegression()
    return recommend_selection(learner, X[:400], y[:400], X[400:], y[400:], **options)


def test_copies_that_outvote_the_false_one_mean_all_features():
    X, y = SIGNAL[:, [0, 0]], SIGNAL[:, 0] > 0
    answer = recommend(X, y)
    assert answer.advice.startswith("Use all features")
    assert np.mean(answer.predict(X[400:]) == y[400:]) > 0.95


@pytest.mark.parametrize("regression", [False, True])
def test_a_lone_mirrored_column_leaves_the_constant(regression):
    X = SIGNAL[:, :1]
    y = X[:, 0] if regression else np.where(X[:, 0] > 0.5, "rare", "usual")
    answer = recommend(X, y, Ridge() if regression else None, attack=mirroring_attack)
    assert answer.advice.startswith("No model beats a constant")
    assert set(answer.predict(X)) == {y[:400].mean() if regression else "usual"}


def test_the_search_drops_the_column_that_is_always_mirrored():
    y = SIGNAL[:, :3].sum(axis=1) > 0
    answer = recommend(SIGNAL, y, attackers=[Attacker([0], attack=mirroring_attack)])
    (features,) = answer.to_frame().features
    assert {0, 1, 2} & set(features) == {1, 2}
    assert answer.advice.endswith("it beats: constant, all features, uniform play.")


def test_the_test_rows_take_no_part_in_the_choice_and_may_contradict_it():
    X, y = SIGNAL[:, [0, 0]], SIGNAL[:, 0] > 0
    honest, flipped = recommend(X, y), recommend(X, np.r_[y[:400], ~y[400:]])
    assert honest.mix == flipped.mix
    assert honest.defences.validation.equals(flipped.defences.validation)
    assert "trails" in flipped.advice
    assert "trails" not in honest.advice


@pytest.mark.parametrize("reward", ["hits", "paper", "interval"])
def test_another_reward_offers_the_papers_equilibrium(reward):
    answer = recommend(SIGNAL[:, [0, 0]], SIGNAL[:, 0] > 0, reward=reward)
    assert {len(choice.features) for choice in answer.solution.mix} == {1}
    assert answer.name == "all features"


def test_encoding_once_and_weighting_copies_give_the_pipelines_model():
    X = pd.DataFrame(SIGNAL[:, :3].round(), columns=list("abc"))
    X["b"], y = np.where(X.b > 0, "high", "low"), SIGNAL[:, :4].sum(axis=1) > 0
    setting = (X[:400], y[:400]), (X[400:], y[400:]), [(OneFeatureAttack(0.5), {0, 1})], [0]
    trial, learner = Trial(Strategy((0, 1, 2)), (1,)), LogisticRegression(tol=1e-9)
    chances = [
        fold.train([model], trial).predict_proba(fold.test_rows(trial))
        for fold, model in [
            (EncodedFold.tampered(*setting), learner),
            (Fold.tampered(*setting), make_pipeline(TableEncoder(), learner)),
        ]
    ]
    np.testing.assert_allclose(*chances, atol=1e-5)


def test_other_columns_are_refused():
    X, y = pd.DataFrame(SIGNAL[:, :2], columns=["a", "b"]), SIGNAL[:, 0] > 0
    with pytest.raises(ValueError, match="same order"):
        recommend_selection(LogisticRegression(), X, y, X[["b", "a"]], y)
