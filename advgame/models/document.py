"""Format 1 of the model file. It holds words and numbers, never the state of Python objects."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline

from advgame.aware import AdversaryAwareClassifier
from advgame.core.arrays import Floats, Values
from advgame.core.labels import malicious_index
from advgame.core.names import require_known
from advgame.core.table_encoding import Column, encoded_columns, table_encoder
from advgame.core.utilities import Utilities, read_utilities
from advgame.hardened import HardenedClassifier
from advgame.models.recipes import Scenario
from advgame.models.saved import SavedModel
from advgame.models.threats import threat_document
from advgame.naive_bayes import EVENT_MODELS, NaiveBayes
from advgame.threats.file import parse_threat

FORMAT = "advgame-model"
VERSION = 1
_WORD_SETTINGS = ("binary", "lowercase", "ngram_range", "stop_words", "strip_accents")
_TRAINING_SETTINGS = ("max_df", "max_features", "min_df", "vocabulary")
_AWARE_SETTINGS = ("attack_rate", "max_queries", "method", "preimage")

type Document = dict[str, Any]


def to_document(saved: SavedModel) -> Document:
    """`saved` in types that JSON holds."""
    model, scenario, aware = saved.estimator, saved.scenario, None
    if isinstance(model, AdversaryAwareClassifier):
        aware = {name: getattr(model, name) for name in _AWARE_SETTINGS}
        aware["background"] = model.background_
        name = scenario.name if scenario else "the model's own"
        reward: Any = model.adversary_.reward
        scenario = Scenario(model.adversary_.threat, reward, name)
    if isinstance(model, AdversaryAwareClassifier | HardenedClassifier):
        model = model.estimator_
    if not isinstance(model, Pipeline) or len(model) != 2:
        raise _unsupported("a model that is not a pipeline of two steps")
    return {
        "format": FORMAT,
        "version": VERSION,
        "classes": np.asarray(model.classes_).tolist(),
        "malicious": malicious_index(model.classes_, saved.pos_label),
        "class_names": list(saved.class_names),
        "scenario": scenario
        and {
            "name": scenario.name,
            "reward": scenario.reward,
            "threat": threat_document(scenario.threat),
        },
        "aware": aware,
        "features": _features_document(model[0]),
        "classifier": _classifier_document(model[1]),
    }


def from_document(document: Any) -> SavedModel:
    """The model in a parsed file, after checking all of it."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("not a model file from `advgame train`")
    if document.get("version") != VERSION:
        raise ValueError(
            f"the model file has format version {document.get('version')!r}, and this advgame "
            f"reads version {VERSION}; upgrade advgame"
        )
    try:
        return _read(document)
    except KeyError as error:
        raise ValueError(f"the model file is damaged: it lacks {error}") from None
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"the model file is damaged: {error}") from None


def _unsupported(what: str) -> ValueError:
    return ValueError(f"the model file cannot hold {what}; save it with skops instead")


def _features_document(step: Any) -> Document:
    if type(step) is CountVectorizer:
        settings, usual = step.get_params(), CountVectorizer().get_params()
        for name, value in settings.items():
            is_kept = name in _WORD_SETTINGS + _TRAINING_SETTINGS and not callable(value)
            if not is_kept and value != usual[name]:
                raise _unsupported(f"a CountVectorizer with its own {name}")
        stop_words = step.get_stop_words()
        settings["stop_words"] = sorted(stop_words) if stop_words else None
        kept = {name: settings[name] for name in _WORD_SETTINGS}
        return {"kind": "words", **kept, "vocabulary": step.get_feature_names_out().tolist()}
    if isinstance(step, FrozenEstimator) and (encoded := encoded_columns(step.estimator)):
        columns = [{k: v for k, v in asdict(c).items() if v is not None} for c in encoded[0]]
        return {"kind": "table", "one_hot": encoded[1], "columns": columns}
    raise _unsupported(f"the step {type(step).__name__}")


def _classifier_document(step: Any) -> Document:
    if type(step) is LogisticRegression:
        return {"kind": "linear", "bias": step.intercept_.item(), "weights": step.coef_[0].tolist()}
    if type(step) is NaiveBayes:
        return {
            "kind": step.event_model,
            "utilities": {k: float(v) for k, v in asdict(read_utilities(step.utilities)).items()},
            "utilities_for": malicious_index(step.classes_, step.pos_label),
            "log_prior": step.class_log_prior_.tolist(),
            "log_probability": step.feature_log_prob_.tolist(),
        }
    raise _unsupported(f"the classifier {type(step).__name__}")


def _read(document: Document) -> SavedModel:
    classes = np.array(document["classes"])
    if classes.shape != (2,) or not classes[0] < classes[1]:
        raise ValueError("classes must be two labels in ascending order")
    pos_label = classes.tolist()[_index(document, "malicious")]
    legitimate, malicious = map(str, document["class_names"])
    features, width, codes = _read_features(document["features"])
    model = make_pipeline(features, _read_classifier(document["classifier"], classes, width, codes))
    scenario = None
    if (stated := document["scenario"]) is not None:
        if "wordnet" in stated["threat"].get("synonyms", {}):
            raise ValueError("its synonyms must be a table, not a folder")
        threat, _ = parse_threat(stated["threat"], Path())
        reward = stated["reward"] if isinstance(stated["reward"], str) else float(stated["reward"])
        scenario = Scenario(threat, reward, str(stated["name"]))
    if (aware := document["aware"]) is not None:
        if scenario is None:
            raise ValueError("an aware model needs its scenario")
        settings = {name: aware[name] for name in (*_AWARE_SETTINGS, "background")}
        model = AdversaryAwareClassifier.from_fitted(
            model, scenario.threat, scenario.reward, pos_label=pos_label, **settings
        )
    return SavedModel(model, pos_label, (legitimate, malicious), scenario)


def _read_features(features: Document) -> tuple[Any, int, list[int]]:
    """The fitted first step, its output's width, and each ordinal column's number of codes."""
    require_known(features["kind"], ("words", "table"), "kind of features")
    if features["kind"] == "words":
        words = features["vocabulary"]
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise ValueError("vocabulary must be a list of strings")
        settings = {name: features[name] for name in _WORD_SETTINGS}
        settings["ngram_range"] = tuple(settings["ngram_range"])
        return CountVectorizer(vocabulary=words, **settings).fit([""]), len(words), []
    columns = [Column(**column) for column in features["columns"]]
    for column in columns:
        if not column.categories:
            edges = _numbers(column.edges, (column.codes + 1,), f"edges of {column.name!r}")
            _numbers(column.fill, (), f"fill of {column.name!r}")
            if np.any(np.diff(edges) < 0):
                raise ValueError(f"edges of {column.name!r} must ascend")
    if not pd.Index(column.name for column in columns).is_unique:
        raise ValueError("two columns have one name")
    encoder = table_encoder(columns, features["one_hot"])
    codes = [] if features["one_hot"] else [column.codes for column in columns]
    return FrozenEstimator(encoder), len(encoder.get_feature_names_out()), codes


def _read_classifier(stated: Document, classes: Values, width: int, codes: list[int]) -> Any:
    kind = stated["kind"]
    require_known(kind, ("linear", *EVENT_MODELS), "kind of classifier")
    if (kind == "categorical") != bool(codes):
        raise ValueError(f"a {kind} classifier does not fit these features")
    classifier: Any
    if kind == "linear":
        classifier = LogisticRegression(max_iter=1000)
        classifier.coef_ = _numbers(stated["weights"], (width,), "weights")[None]
        classifier.intercept_ = _numbers(stated["bias"], (), "bias")[None]
    else:
        classifier = NaiveBayes(
            kind,
            utilities=Utilities(**stated["utilities"]),
            min_categories=codes or 1,
            pos_label=classes.tolist()[_index(stated, "utilities_for")],
        )
        classifier.class_log_prior_ = _numbers(stated["log_prior"], (2,), "log_prior")
        log_probability = _numbers(
            stated["log_probability"], (2, sum(codes) or width), "log_probability"
        )
        if np.any(log_probability > 0) or (kind == "bernoulli" and np.any(log_probability == 0)):
            raise ValueError("log_probability must be negative")
        # In the memory order that fitting gives, sums round exactly as they did before saving.
        classifier.feature_log_prob_ = np.asfortranarray(log_probability)
        if codes:
            classifier.n_categories_ = np.array(codes)
    classifier.classes_, classifier.n_features_in_ = classes, width
    return classifier


def _index(document: Document, key: str) -> int:
    if document[key] not in (0, 1):
        raise ValueError(f"{key} must be 0 or 1")
    return int(document[key])


def _numbers(values: Any, shape: tuple[int, ...], what: str) -> Floats:
    numbers = np.array(values)
    if numbers.dtype.kind not in "fi" or numbers.shape != shape or not np.isfinite(numbers).all():
        raise ValueError(f"{what} must be finite numbers of shape {shape}")
    return numbers.astype(np.float64)
