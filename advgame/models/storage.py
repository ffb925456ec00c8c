"""Saving and loading models."""

import json
import os
from pathlib import Path
from typing import Any

import joblib
from sklearn.base import BaseEstimator

from advgame.aware import AdversaryAwareClassifier
from advgame.core.class_names import label_key
from advgame.core.labels import Label
from advgame.files import write_atomically
from advgame.files.entries import check_zip
from advgame.files.names import listing
from advgame.hardened import HardenedClassifier
from advgame.models.boosters import is_booster_file, load_booster
from advgame.models.document import FORMAT, from_document, to_document
from advgame.models.migration import read_old_pickle, renamed_skops, upgrade
from advgame.models.saved import SavedModel
from advgame.scores.wrappers import layers
from advgame.threats.schema import TEXT_THREATS

# Beyond the estimators and arrays that skops itself trusts. Each is named in full, as a prefix
# would let in whatever a module of the package happens to import.
_TRUSTED_TYPES = frozenset(
    {
        "numpy.dtype",
        "sklearn.compose._column_transformer.make_column_selector",
        "sklearn.metrics._classification.accuracy_score",
        "sklearn.metrics._classification.balanced_accuracy_score",
        "sklearn.metrics._classification.f1_score",
        "sklearn.metrics._scorer._CurveScorer",
        "sklearn.metrics._scorer._PassthroughScorer",
        "sklearn.metrics._scorer._Scorer",
        "sklearn.feature_selection._mutual_info.mutual_info_classif",
        "sklearn.feature_selection._univariate_selection.chi2",
        "sklearn.feature_selection._univariate_selection.f_classif",
        "sklearn.model_selection._split.KFold",
        "sklearn.model_selection._split.StratifiedKFold",
        "sklearn.utils._metadata_requests.MetadataRequest",
        "sklearn.utils._metadata_requests.MethodMetadataRequest",
        "advgame.hardened.classifier.HardenedClassifier",
        "advgame.measurement.selector.UtilitySelector",
        "advgame.models.unseen.WaryBayes",
        "advgame.models.unseen.WaryHardened",
        "advgame.normalising.fragments.FragmentVectorizer",
        "advgame.normalising.normaliser.TextNormaliser",
        "advgame.threats.words.Combined",
        "advgame.naive_bayes.NaiveBayes",
        "advgame.threats.feature_costs.FeatureCosts",
        "advgame.core.utilities.Utilities",
    }
    | {f"advgame.threats.rules.{n}" for n in ("Linear", "MaxChanges", "NeverTogether", "Requires")}
    | {f"{kind.__module__}.{kind.__name__}" for kind in TEXT_THREATS.values()}
)
# A pickle, bare or compressed by zlib, gzip, bz2, xz or lzma.
_PICKLE_STARTS = (b"\x80", b"\x78", b"\x1f\x8b", b"BZh", b"\xfd7z", b"\x5d\x00")


def save_model(model: SavedModel | BaseEstimator, path: str | os.PathLike[str]) -> None:
    """Write a `SavedModel` or a fitted model to a JSON file, atomically.

    Parameters
    ----------
    model : what `advgame train` makes, or counts or TF-IDF followed by `NaiveBayes` or
        `LogisticRegression`: plain, hardened or aware, with or without a `TextNormaliser`.
    path : the file to write.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn.pipeline import make_pipeline
    >>> from advgame import NaiveBayes
    >>> model = make_pipeline(CountVectorizer(), NaiveBayes()).fit(["hi", "win"], ["ham", "spam"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(model, path := pathlib.Path(folder, "model.json"))
    ...     load_model(path).predict(["win big"]).tolist()
    ['spam']
    """
    saved = model if isinstance(model, SavedModel) else SavedModel.of(model)
    write_atomically(path, json.dumps(to_document(saved), separators=(",", ":")) + "\n")


def load_model(
    path: str | os.PathLike[str], *, trust: bool = False, positive: Label = None
) -> SavedModel:
    """Load a file from `save_model`, XGBoost, LightGBM or skops, or, with `trust`, joblib.

    Parameters
    ----------
    path : the file, whose kind is told from its content.
    trust : whether to load a file that could run any code.
    positive : the malicious class of a model that `save_model` did not write; see `SavedModel.of`.
    """
    path = Path(path)
    with path.open("rb") as file:
        start = file.read(64)
    try:
        if start.startswith((b"PK", *_PICKLE_STARTS)):
            load = _load_skops if start.startswith(b"PK") else _load_joblib
            return _adopt(*load(path, trust), positive)
        if is_booster_file(start):
            return SavedModel.of(load_booster(path), positive)
        saved = from_document(_load_json(path))
        if positive is not None and label_key(positive) != label_key(saved.class_names[1]):
            raise ValueError(f"its malicious class is {saved.class_names[1]!r}, not {positive!r}")
        return saved
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def is_model_file(path: Path) -> bool:
    """Whether the file starts as those of `save_model` do."""
    with path.open("rb") as file:
        return f'"{FORMAT}"'.encode() in file.read(64)


def _load_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (RecursionError, ValueError) as error:
        raise ValueError(f"not a model file, or cut short ({error})") from None


def _adopt(model: Any, old_parts: list[Any], positive: Label) -> SavedModel:
    is_aware = isinstance(model, AdversaryAwareClassifier)
    if positive is None and hasattr(model, "classes_") and not is_aware:
        # Upgrading may pin a `pos_label`, which must not replace the choice by name.
        positive = SavedModel.of(model).pos_label
    upgrade(old_parts)
    for _, layer in layers(model):
        if isinstance(layer, HardenedClassifier):
            layer.__dict__.setdefault("threat_", layer.threat)
    return SavedModel.of(model, positive)


def _load_skops(path: Path, trust: bool) -> tuple[Any, list[Any]]:
    """The model, and those of its parts that an earlier version wrote."""
    import skops.io

    try:
        check_zip(path)
        renamed = renamed_skops(content := path.read_bytes())
        unknown = skops.io.get_untrusted_types(data=renamed or content)
        foreign = [] if trust else [name for name in unknown if name not in _TRUSTED_TYPES]
        model = None if foreign else skops.io.loads(renamed or content, trusted=unknown)
    except ValueError:
        raise
    except Exception as error:
        raise ValueError(f"not a skops file that can be loaded ({error!r})") from error
    if foreign:
        raise ValueError(
            f"it holds types or functions not known to be safe ({listing(foreign)}); "
            "pass `trust=True` if you trust its author"
        )
    return model, [part for _, part in layers(model, through_defences=True)] if renamed else []


def _load_joblib(path: Path, trust: bool) -> tuple[Any, list[Any]]:
    if not trust:
        raise ValueError(
            "a joblib or pickle file can run any code as it loads; pass `trust=True` if you "
            "trust its author, or save the model with skops"
        )
    try:
        try:
            return joblib.load(path), []
        except (AttributeError, ImportError, TypeError):
            return read_old_pickle(path)
    except Exception as error:
        raise ValueError(f"not a joblib file that can be loaded ({error!r})") from error
