"""Opening skops and joblib files that hold objects of advgame 0.1."""

import re
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from joblib import numpy_pickle

from advgame.aware import AdversaryAwareClassifier
from advgame.naive_bayes import NaiveBayes
from advgame.scores.wrappers import own_setting
from advgame.threats import AddWords

_MOVED = {"advgame.utilities": "advgame.core.utilities"}
# What an aware classifier worked out from its parameters, and can work out again.
_DERIVED = re.compile(r"advgame\.(adversary|aware(?!\.classifier)|oracle|scores|text)\b")


def renamed_skops(content: bytes) -> bytes | None:
    """A skops file with today's names for its modules, or None if it has them already."""
    with ZipFile(BytesIO(content)) as old:
        schema = renamed = old.read("schema.json").decode()
        for before, now in _MOVED.items():
            renamed = renamed.replace(f'"__module__": "{before}"', f'"__module__": "{now}"')
        if renamed == schema:
            return None
        with ZipFile(result := BytesIO(), "w") as new:
            for name in old.namelist():
                new.writestr(name, renamed if name == "schema.json" else old.read(name))
    return result.getvalue()


def read_old_pickle(path: Path) -> tuple[Any, list[Any]]:
    """The object in a joblib or pickle file, and all those inside it, to pass to `upgrade`."""
    with (
        path.open("rb") as file,
        numpy_pickle._validate_fileobject_and_memmap(file, str(path), None) as (stream, _),
    ):
        reader = _Unpickler(str(path), stream, ensure_native_byte_order=True)
        return reader.load(), list(reader.memo.values())


def upgrade(parts: Iterable[object]) -> None:
    """Make the parts of an old model give the verdicts that they gave, in place."""
    # Without a `pos_label` they took the second class as malicious, whatever its name.
    for part in (parts := list(parts)):
        if isinstance(part, NaiveBayes) and part.pos_label is None and hasattr(part, "classes_"):
            part.pos_label = part.classes_.tolist()[1]
    for part in parts:
        if isinstance(part, AdversaryAwareClassifier) and hasattr(part, "estimator_"):
            old = vars(part)
            settings = {name: old[name] for name in part._get_param_names() if name in old}
            template, label = settings.pop("estimator"), own_setting(part, "pos_label")
            settings["pos_label"] = part.classes_.tolist()[1] if label is None else label
            settings["threat"] = part.threat or AddWords()
            new = part.from_fitted(part.estimator_, background=part.background_, **settings)
            part.__dict__ = vars(new) | {"estimator": template}


class _Discarded:
    """Takes the place of any class, function, instance or method that is no longer needed."""

    def __new__(cls, *_: object, **__: object) -> "_Discarded":
        return super().__new__(cls)

    def __getattr__(self, name: str) -> Any:
        return _Discarded


class _Unpickler(numpy_pickle.NumpyUnpickler):  # type: ignore[misc]
    def find_class(self, module: str, name: str) -> Any:
        if _DERIVED.match(module):
            return _Discarded
        return super().find_class(_MOVED.get(module, module), name)
