"""Models that several files of cases use."""

from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


class Lenient(LogisticRegression):
    """Flags less than its score says."""

    def predict(self, X):
        return self.classes_[(self.decision_function(X) > 1).astype(int)]


class Strict(LogisticRegression):
    """Flags more than its score says."""

    def predict(self, X):
        return self.classes_[(self.decision_function(X) > -0.5).astype(int)]


def scaled():
    return make_pipeline(StandardScaler(), LogisticRegression())


def on_claims(*branches, classifier=LogisticRegression):
    """A model of `data.claims`. Each branch, a (transformer, columns), replaces the usual step."""
    taken = {name for _, names in branches for name in names}
    usual = [
        (OneHotEncoder(), ["channel", "region"]),
        (StandardScaler(), ["orders", "risk"]),
        ("passthrough", ["vpn"]),
    ]
    usual = [(step, [name for name in names if name not in taken]) for step, names in usual]
    columns = make_column_transformer(*branches, *usual, sparse_threshold=0)
    return make_pipeline(columns, classifier())
