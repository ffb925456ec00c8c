"""Models that can only be asked: other cases behind an interface, and some that cannot be read."""

from dataclasses import replace
from functools import partial

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from tests.contract.cases import counts, distances, open_columns, tables, texts


class Verdicts:
    def __init__(self, make):
        self._model = make()

    def fit(self, X, y):
        self.classes_ = self._model.fit(X, y).classes_
        if hasattr(X, "columns"):
            self.feature_names_in_ = X.columns.to_numpy()
        return self

    def predict(self, X):
        return self._model.predict(X)


class Scores(Verdicts):
    def predict_proba(self, X):
        return self._model.predict_proba(X)


def asked(case, name, model):
    options = {**case.options, "max_queries": 150}
    changes = {"exact": False, "methods": ("dp",), "options": options, "forms": case.forms[:2]}
    return replace(case, name=f"queries-{name}", model=model, **changes)


KNOWN = {c.name: c for m in (counts, distances, open_columns, tables, texts) for c in m.CASES}
HIDDEN = ("text-add", "text-rewards", "counts-swap", "table-mixed", "distance-real-unbounded")

CASES = [
    asked(KNOWN[name], f"{kind.__name__.lower()}-{name}", partial(kind, KNOWN[name].model))
    for name in HIDDEN
    for kind in (Verdicts, Scores)
]
CASES.append(
    asked(KNOWN["text-add"], "kernel", lambda: make_pipeline(CountVectorizer(binary=True), SVC()))
)
