import numpy as np
import pytest
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from advgame import AddWords, Adversary, AdversaryAwareClassifier, HardenedClassifier, NaiveBayes
from advgame.scores import UnsupportedModelError, read_model
from advgame.scores.model import read_structure
from advgame.synthetic import synthetic_mail
from tests.advgame.scores.walking import check, check_verdicts, numbers

X, Y = numbers()
ROWS = np.vstack([X, np.random.default_rng(2).permuted(np.tile(X, (3, 1)), axis=0)])
SMALL = {"n_estimators": 6, "max_depth": 3, "learning_rate": 0.4, "n_jobs": 1}
MODELS = {
    "logistic": LogisticRegression,
    "margin": LinearSVC,
    "huber": lambda: SGDClassifier(loss="modified_huber", alpha=1, random_state=0),
    "bayes": GaussianNB,
    "forest": lambda: RandomForestClassifier(7, random_state=0),
    "boosting": lambda: GradientBoostingClassifier(
        n_estimators=6, learning_rate=0.4, loss="exponential"
    ),
    "xgboost": lambda: pytest.importorskip("xgboost").XGBClassifier(**SMALL),
    "lightgbm": lambda: pytest.importorskip("lightgbm").LGBMClassifier(
        **SMALL, sigmoid=2, verbose=-1
    ),
}


def frozen(name):
    return FrozenEstimator(make_pipeline(StandardScaler(), MODELS[name]()).fit(X[:200], Y[:200]))


def on_single_step(model, target):
    """Whether some rows have just the threshold's probability, which float32 makes wobble."""
    if target.ensemble is None or not target.ensemble.is_single:
        return False
    chances = model.predict_proba(ROWS)[:, getattr(model, "pos_label", 1)]
    return np.isclose(chances, getattr(model, "threshold", 0.5), rtol=0, atol=3e-7).any()


def check_both_classes(model):
    for malicious in (0, 1):
        target = read_model(model, malicious)
        assert target.is_known
        assert target.threshold_error < 1e-5 or on_single_step(model, target)
        assert 0 < target.flags(ROWS).mean() < 1
        (check if target.trees else check_verdicts)(target, ROWS)


@pytest.mark.parametrize("method", ["sigmoid", "isotonic", "temperature"])
@pytest.mark.parametrize("name", MODELS)
def test_a_calibration_only_moves_the_threshold(name, method):
    model = CalibratedClassifierCV(frozen(name), method=method, cv=2).fit(X[200:], Y[200:])
    check_both_classes(model)
    for side in (0, 1):
        check_both_classes(FixedThresholdClassifier(model, threshold=0.4, pos_label=side))


@pytest.mark.parametrize("name", ["logistic", "forest"])
def test_a_threshold_on_a_flat_step(name):
    model = CalibratedClassifierCV(frozen(name), method="isotonic", cv=2).fit(X[200:], Y[200:])
    for side in (0, 1):
        for level in np.unique(model.predict_proba(X[200:])[:, side])[1:-1][:4]:
            check_both_classes(FixedThresholdClassifier(model, threshold=level, pos_label=side))


def test_a_flat_step_at_the_threshold_in_single_precision_is_within_the_error():
    model = CalibratedClassifierCV(frozen("xgboost"), method="isotonic", cv=2).fit(X[200:], Y[200:])
    for level in np.unique(model.calibrated_classifiers_[0].calibrators[0].y_thresholds_)[1:-1]:
        check(read_model(FixedThresholdClassifier(model, threshold=float(level))), ROWS)


@pytest.mark.parametrize("name", ["logistic", "forest"])
def test_a_decreasing_calibration_turns_the_score_round(name):
    model = CalibratedClassifierCV(frozen(name), cv=2).fit(X[200:], 1 - Y[200:])
    assert read_model(model).sign == -1
    check_both_classes(model)


def test_a_threshold_counts_only_outside_the_calibration():
    inner = FixedThresholdClassifier(MODELS["forest"](), threshold=0.9)
    model = CalibratedClassifierCV(inner, ensemble=False, cv=2)
    check_both_classes(clone(model).fit(X, Y))
    check_both_classes(TunedThresholdClassifierCV(model, cv=2, thresholds=9).fit(X, Y))


def test_a_constant_calibration_is_refused():
    model = CalibratedClassifierCV(frozen("logistic"), method="isotonic", cv=2)
    with pytest.raises(UnsupportedModelError, match="every row the same class"):
        read_structure(model.fit(X[[0] * len(X)], Y))


def test_several_calibrated_models_are_refused():
    with pytest.raises(UnsupportedModelError, match=r"averages 2 .* ensemble=False"):
        read_structure(CalibratedClassifierCV(GaussianNB(), cv=2).fit(X, Y))


@pytest.mark.parametrize("classifier", [NaiveBayes(), LinearSVC()])
def test_a_calibrated_text_model_is_attacked_but_not_defended(classifier):
    texts, spam = synthetic_mail(150)
    inner = make_pipeline(CountVectorizer(binary=True), classifier)
    model = CalibratedClassifierCV(inner, ensemble=False, cv=2).fit(texts, spam)
    check_verdicts(read_model(model), texts)
    attack = Adversary(model, AddWords(), 1000).attack(texts)
    assert model.predict(texts).any()
    assert not model.predict(attack.instances).any()
    for defence in (AdversaryAwareClassifier, HardenedClassifier):
        with pytest.raises(UnsupportedModelError, match="calibrated model"):
            defence(model, AddWords()).fit(texts, spam)
