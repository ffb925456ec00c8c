import json
from pathlib import Path

import joblib
import numpy as np
import pytest
import skops.io
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from advgame import AddWords, FeatureCosts, HardenedClassifier, NaiveBayes, Synonyms, Utilities
from advgame.models import SavedModel, load_model, save_model
from advgame.models.recipes import DEFENCES, Scenario, default_model
from advgame.synthetic import SYNONYMS, synthetic_claims, synthetic_mail
from advgame.threats import MaxChanges, NeverTogether

TEXTS, SPAM = synthetic_mail(160)
CLAIMS, FRAUD = synthetic_claims(160)
COSTS = {"channel": {("web", "agent"): 1}, "witness": 1, "amount": {"per_unit": 0.01, "step": 500}}
CASES = {
    "words": (TEXTS, SPAM, AddWords(protected=["the"])),
    "synonyms": (TEXTS, SPAM, Synonyms(SYNONYMS)),
    "table": (CLAIMS, FRAUD, FeatureCosts(COSTS)),
}
VERSION_1 = Path(__file__).with_name("version_1.json")


@pytest.mark.parametrize("defence", DEFENCES)
@pytest.mark.parametrize("case", CASES)
def test_a_loaded_model_scores_identically_and_saves_the_same_file(tmp_path, case, defence):
    X, y, threat = CASES[case]
    scenario = Scenario(threat, 3.0, case)
    model = default_model(X[:120], scenario, defence, Utilities(false_positive=-2))
    saved = SavedModel(model.fit(X[:120], y[:120]), True, ("good", "bad"), scenario)
    save_model(saved, tmp_path / "a")
    loaded = load_model(tmp_path / "a")
    flagged, score = loaded.judge(X[120:])
    assert flagged.tolist() == model.predict(X[120:]).tolist()
    assert 0 < flagged.sum() < 40
    assert score.tolist() == saved.judge(X[120:])[1].tolist()
    save_model(loaded, tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_threat_keeps_its_rules(tmp_path):
    rules = [NeverTogether("channel", "witness"), MaxChanges(2)]
    scenario = Scenario(FeatureCosts({}, default=1, rules=rules), "amount", "rules")
    model = default_model(CLAIMS, scenario).fit(CLAIMS, FRAUD)
    save_model(SavedModel(model, True, ("good", "bad"), scenario), tmp_path / "a")
    loaded = load_model(tmp_path / "a").scenario
    assert (loaded.threat.rules, loaded.reward) == (rules, "amount")


def test_a_users_own_pipeline_keeps_its_settings_and_classes(tmp_path):
    words = CountVectorizer(ngram_range=(1, 2), stop_words="english", lowercase=False, min_df=2)
    bayes = NaiveBayes("multinomial", utilities=Utilities(false_positive=-9), pos_label="ad")
    model = make_pipeline(words, bayes).fit(TEXTS, np.where(SPAM, "ad", "mail"))
    save_model(model, tmp_path / "a")
    loaded = load_model(tmp_path / "a")
    assert loaded.pos_label == "ad"
    assert (loaded.estimator.decision_function(TEXTS) == model.decision_function(TEXTS)).all()


@pytest.mark.parametrize(
    "step", [TfidfVectorizer(token_pattern=r"\S+"), CountVectorizer(preprocessor=str.upper)]
)
def test_what_the_file_cannot_hold_is_refused(tmp_path, step):
    with pytest.raises(ValueError, match=r"cannot hold.*skops"):
        save_model(make_pipeline(step, NaiveBayes()).fit(TEXTS, SPAM), tmp_path / "a")
    assert not list(tmp_path.iterdir())


def test_a_version_1_file_still_loads():
    flagged, score = load_model(VERSION_1).judge(["Free cash", "the agenda"])
    assert flagged.tolist() == [True, False]
    # Two spam of "free cash" and two ham of "the agenda": each word is 3 to 1 either way.
    assert score == pytest.approx(np.array([4, -4]) * np.log(3) - np.log(5.5))


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (["version"], 3, "version 3.*upgrade"),
        (["format"], "other", "not a model file"),
        (["classes"], [1], "two labels"),
        (["malicious"], -1, "0 or 1"),
        (["features"], {}, "lacks 'kind'"),
        (["features", "vocabulary"], ["aa", "aa", "bb", "cc"], "Duplicate"),
        (["features", "vocabulary"], ["aa"], "shape"),
        (["features", "binary"], "yes", "binary"),
        (["classifier", "log_prior"], [float("nan"), 0], "finite"),
        (["classifier", "kind"], "os.system", "unknown kind"),
        (["classifier"], None, "damaged"),
        (["scenario", "threat"], {"synonyms": {"wordnet": "."}}, "not a folder"),
    ],
)
def test_a_damaged_file_is_refused_on_load(tmp_path, keys, value, message):
    document = inner = json.loads(VERSION_1.read_text())
    for key in keys[:-1]:
        inner = inner[key]
    inner[keys[-1]] = value
    (tmp_path / "a").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=message):
        load_model(tmp_path / "a")


@pytest.mark.parametrize("content", [b"", b'{"format": "adv', b"[" * 10**5, b"PK\x03\x04", b"\xff"])
def test_what_is_not_a_model_is_refused(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(ValueError, match=r"not a (model|skops) file"):
        load_model(tmp_path / "a")


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("compress", [0, 3, ("xz", 1)])
def test_joblib_runs_nothing_without_trust_whatever_the_file_is_called(tmp_path, compress):
    joblib.dump(Touch(tmp_path / "ran"), tmp_path / "a.json", compress=compress)
    with pytest.raises(ValueError, match="trust=True"):
        load_model(tmp_path / "a.json")
    assert not (tmp_path / "ran").exists()
    with pytest.raises(ValueError, match="expected a fitted classifier"):
        load_model(tmp_path / "a.json", trust=True)
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(CountVectorizer(), NaiveBayes(utilities=Utilities())),
        make_pipeline(TfidfVectorizer(), TunedThresholdClassifierCV(LogisticRegression(), cv=2)),
        HardenedClassifier(make_pipeline(CountVectorizer(), LogisticRegression()), AddWords(), 3),
    ],
)
def test_skops_loads_known_types_without_trust(tmp_path, model):
    skops.io.dump(model.fit(TEXTS, SPAM), tmp_path / "a")
    loaded = load_model(tmp_path / "a")
    assert loaded.columns is None
    assert loaded.judge(TEXTS)[0].tolist() == model.predict(TEXTS).tolist()


def test_skops_needs_trust_for_other_code(tmp_path):
    model = make_pipeline(FunctionTransformer(np.transpose), DecisionTreeClassifier())
    skops.io.dump(model.fit([[0, 1]], [0, 1]), tmp_path / "a")
    with pytest.raises(ValueError, match=r"numpy\.transpose.*trust=True"):
        load_model(tmp_path / "a")
    assert load_model(tmp_path / "a", trust=True).predict([[1, 0]]).tolist() == [1, 0]


def test_a_files_rows_are_brought_to_the_models_names_and_spellings():
    encode = make_column_transformer(
        (OneHotEncoder(), ["channel", "prior_claims"]), (StandardScaler(), ["amount"])
    )
    model = make_pipeline(encode, LogisticRegression()).fit(CLAIMS, np.where(FRAUD, "bad", "good"))
    saved = SavedModel.of(model)
    assert saved.pos_label == "bad"
    read = CLAIMS.assign(channel=CLAIMS.channel.str.upper(), extra=1)
    read = read.astype({"prior_claims": str, "witness": str}).rename(columns=str.title)
    assert saved.conform(read.iloc[:, ::-1]).equals(CLAIMS)
    with pytest.raises(ValueError, match="unknown column 'amount'"):
        saved.conform(read.drop(columns="Amount"))


def test_a_hardened_model_keeps_the_threat_with_its_training_ranges(tmp_path):
    scenario = Scenario(FeatureCosts({"amount": 1}), 2.0, "costs.toml")
    model = default_model(CLAIMS, scenario, "hardened").fit(CLAIMS, FRAUD)
    model.threat_ = FeatureCosts({"amount": {"cost": 1, "min": np.int64(5), "max": 9.5}})
    for saved in (model, SavedModel(model, True, ("good", "bad"), scenario)):
        save_model(saved, tmp_path / "a")
        loaded = load_model(tmp_path / "a").scenario
        amount = loaded.threat.costs["amount"]
        assert (amount["min"], amount["max"], loaded.reward) == (5, 9.5, 2)


def test_a_blank_among_a_columns_values_is_saved_as_null(tmp_path):
    threat = FeatureCosts({"channel": {"cost": 1, "values": ["web", None, np.nan]}})
    scenario = Scenario(threat, 2.0, "blanks")
    model = default_model(CLAIMS, scenario).fit(CLAIMS, FRAUD)
    save_model(SavedModel(model, True, ("good", "bad"), scenario), tmp_path / "a")
    loaded = load_model(tmp_path / "a").scenario.threat
    assert loaded.costs["channel"]["values"] == ["web", None, None]
