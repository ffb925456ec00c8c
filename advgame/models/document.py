"""The model file. It holds words and numbers, never the state of Python objects."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any, Literal

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from advgame.aware import AdversaryAwareClassifier
from advgame.core.labels import malicious_index
from advgame.core.schema import Schema, plain
from advgame.core.utilities import Utilities, read_utilities
from advgame.hardened import HardenedClassifier
from advgame.models.recipes import Scenario
from advgame.models.saved import SavedModel
from advgame.models.steps import Classifier, Features, classifier_keys, features_keys
from advgame.models.text_steps import unsupported
from advgame.normalising import TextNormaliser
from advgame.scores.wrappers import own_setting
from advgame.threats import AddWords, Threat
from advgame.threats.file import build_threat, threat_keys
from advgame.threats.moves import DEFAULT_REWARD
from advgame.threats.schema import ThreatSchema

FORMAT = "advgame-model"
VERSION = 2
# Each version only adds keys that have defaults, so one schema reads them all.
_READABLE = range(1, VERSION + 1)


class _Scenario(Schema):
    name: str
    reward: float | str
    threat: ThreatSchema


class _Aware(Schema):
    attack_rate: float
    max_queries: int
    method: str
    preimage: str
    background: dict[str, Any]


class _Normaliser(Schema):
    segment: bool


class _ModelFile(Schema):
    format: str
    version: int
    classes: list[Any]
    malicious: Literal[0, 1]
    class_names: list[Any]
    scenario: _Scenario | None
    aware: _Aware | None
    utilities: dict[str, float] | None = None
    hardened: bool = False
    normaliser: _Normaliser | None = None
    features: Features
    classifier: Classifier

    def build(self) -> SavedModel:
        classes = np.array(self.classes)
        if classes.shape != (2,) or not classes[0] < classes[1]:
            raise ValueError("classes must be two labels in ascending order")
        features, codes = self.features.build()
        if (self.classifier.kind == "categorical") != bool(codes):
            raise ValueError(f"a {self.classifier.kind} classifier does not fit these features")
        width = len(features.get_feature_names_out())
        classifier = self.classifier.build(classes, width, codes)
        classifier.classes_, classifier.n_features_in_ = classes, width
        if self.normaliser and self.features.kind == "table":
            raise ValueError("a normaliser reads texts, not a table")
        first = [TextNormaliser(self.normaliser.segment)] if self.normaliser else []
        model, scenario = make_pipeline(*first, features, classifier), None
        utilities = None if self.utilities is None else Utilities(**self.utilities)
        if utilities and own_setting(classifier, "utilities") is None:
            # `audit` is given only the estimator, and looks for them there.
            classifier.utilities = utilities
        pos_label = classes.tolist()[self.malicious]
        if stated := self.scenario:
            scenario = Scenario(build_threat(stated.threat), stated.reward, stated.name)
        if self.aware:
            if scenario is None:
                raise ValueError("an aware model needs its scenario")
            model = AdversaryAwareClassifier.from_fitted(
                model, scenario.threat, scenario.reward, pos_label=pos_label, **self.aware.stated()
            )
        legitimate, malicious = map(str, self.class_names)
        names = legitimate, malicious
        return SavedModel(model, pos_label, names, scenario, utilities, self.hardened)


def from_document(document: object) -> SavedModel:
    """The model in a parsed file, after checking all of it."""
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError("not a model file from `advgame train`")
    if document.get("version") not in _READABLE:
        raise ValueError(
            f"the model file has format version {document.get('version')!r}, and this advgame "
            f"reads versions up to {VERSION}; upgrade advgame"
        )
    try:
        return _ModelFile.read(document).build()
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError) as error:
        raise ValueError(f"the model file is damaged: {error}") from None


def to_document(saved: SavedModel) -> dict[str, Any]:
    """`saved` in types that JSON holds, checked as it will be when it is loaded."""
    model, given, scenario, aware = saved.estimator, saved.scenario, None, None
    name = given.name if given else "the model's own"
    if isinstance(model, AdversaryAwareClassifier):
        kept = model.get_params(deep=False) | {"background": None}
        aware = {key: plain(kept[key]) for key in _Aware.model_fields}
        aware["background"] = model.background_
        scenario = _scenario(name, model.threat or AddWords(), model.reward)
    elif isinstance(model, HardenedClassifier):
        threat = model.threat_ if isinstance(model, HardenedClassifier) else model.threat
        # It predicts without its threat, so one that no file can state need not stop the saving.
        with suppress(*[] if given else [ValueError]):
            scenario = _scenario(name, threat, given.reward if given else model.reward)
    elif given:
        scenario = _scenario(name, given.threat, given.reward)
    if isinstance(model, AdversaryAwareClassifier | HardenedClassifier):
        model = model.estimator_
    steps = _steps(model)
    normaliser = steps.pop(0) if type(steps[0]) is TextNormaliser else None
    if len(steps) != 2:
        raise unsupported("a model that is not a pipeline of two steps, after any normaliser")
    utilities = saved.utilities or own_setting(saved.estimator, "utilities")
    document = {
        "format": FORMAT,
        "version": VERSION,
        "classes": np.asarray(model.classes_).tolist(),
        "malicious": malicious_index(model.classes_, saved.pos_label),
        "class_names": list(saved.class_names),
        "scenario": scenario,
        "aware": aware,
        "utilities": utilities
        and {k: float(v) for k, v in asdict(read_utilities(utilities)).items()},
        "hardened": saved.is_hardened or isinstance(saved.estimator, HardenedClassifier),
        "normaliser": normaliser and {"segment": bool(normaliser.segment)},
        "features": features_keys(steps[0]),
        "classifier": classifier_keys(steps[1]),
    }
    return _ModelFile.read(document).model_dump(exclude_unset=True)


def _steps(model: Any) -> list[Any]:
    """The steps of `model`, with nested pipelines opened."""
    if not isinstance(model, Pipeline):
        return [model]
    return [inner for _, step in model.steps for inner in _steps(step)]


def _scenario(name: str, threat: Threat, reward: float | str | None) -> dict[str, Any]:
    rewards = (reward, getattr(threat, "reward", None), DEFAULT_REWARD)
    reward = next(each for each in rewards if each is not None)
    return {"name": name, "reward": plain(reward), "threat": threat_keys(threat)}
