"""Saving and loading models."""

import json
import os
from pathlib import Path
from typing import Any

import joblib

from advgame.core.class_names import label_key
from advgame.files import write_atomically
from advgame.files.entries import check_zip
from advgame.files.names import listing
from advgame.models.document import FORMAT, from_document, to_document
from advgame.models.saved import SavedModel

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
        "advgame.naive_bayes.NaiveBayes",
        "advgame.threats.feature_costs.FeatureCosts",
        "advgame.core.utilities.Utilities",
    }
    | {f"advgame.threats.rules.{n}" for n in ("Linear", "MaxChanges", "NeverTogether", "Requires")}
    | {
        f"advgame.threats.words.{name}"
        for name in ("AddLength", "AddWords", "Combined", "RemoveWords", "Synonyms")
    }
)
# A pickle, bare or compressed by zlib, gzip, bz2, xz or lzma.
_PICKLE_STARTS = (b"\x80", b"\x78", b"\x1f\x8b", b"BZh", b"\xfd7z", b"\x5d\x00")


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a `SavedModel` or a fitted model to a JSON file, atomically.

    It takes what `advgame train` makes, and any `CountVectorizer` followed by `NaiveBayes` or
    `LogisticRegression`, plain, hardened or aware.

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
    path: str | os.PathLike[str], *, trust: bool = False, positive: object = None
) -> SavedModel:
    """Load a file from `save_model`, a skops file, or, with `trust`, a joblib file.

    `positive` names the malicious class of a skops or joblib model; see `SavedModel.of`.
    """
    path = Path(path)
    with path.open("rb") as file:
        start = file.read(64)
    try:
        if start.startswith(b"PK"):
            return SavedModel.of(_load_skops(path, trust), positive)
        if start.startswith(_PICKLE_STARTS):
            return SavedModel.of(_load_joblib(path, trust), positive)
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


def _load_skops(path: Path, trust: bool) -> Any:
    import skops.io

    try:
        check_zip(path)
        unknown = skops.io.get_untrusted_types(file=path)
        foreign = [] if trust else [name for name in unknown if name not in _TRUSTED_TYPES]
        model = None if foreign else skops.io.load(path, trusted=unknown)
    except ValueError:
        raise
    except Exception as error:
        raise ValueError(f"not a skops file that can be loaded ({error!r})") from error
    if foreign:
        raise ValueError(
            f"it holds types or functions not known to be safe ({listing(foreign)}); "
            "pass --trust if you trust its author"
        )
    return model


def _load_joblib(path: Path, trust: bool) -> Any:
    if not trust:
        raise ValueError(
            "a joblib or pickle file can run any code as it loads; pass --trust if you trust "
            "its author, or save the model with skops"
        )
    try:
        return joblib.load(path)
    except Exception as error:
        raise ValueError(f"not a joblib file that can be loaded ({error!r})") from error
