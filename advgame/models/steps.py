"""The steps of a pipeline in the model file: each kind's keys, and the fitted step they make."""

from dataclasses import asdict
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, FiniteFloat, model_validator
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

from advgame.core.arrays import Floats, Values
from advgame.core.labels import malicious_index
from advgame.core.schema import Schema
from advgame.core.table_encoding import Column, encoded_columns, table_encoder
from advgame.core.utilities import Utilities, read_utilities
from advgame.models.text_steps import Fragments, Tfidf, Union, Words, text_keys, unsupported
from advgame.models.tree_steps import BoostedTrees, TreeTable, tree_table_keys, trees_keys
from advgame.naive_bayes import NaiveBayes


class _Column(Schema):
    name: str | int
    categories: list[Any] | None = None
    edges: Annotated[list[FiniteFloat], Field(min_length=3)] | None = None
    fill: FiniteFloat | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.categories) == bool(self.edges) or (self.edges and self.fill is None):
            raise ValueError(f"{self.name!r} needs either categories, or edges and a fill")
        if self.edges and self.edges != sorted(self.edges):
            raise ValueError(f"edges of {self.name!r} must ascend")
        return self


class _Table(Schema):
    kind: Literal["table"]
    one_hot: bool
    columns: list[_Column]

    def build(self) -> tuple[BaseEstimator, list[int]]:
        columns = [Column(**column.stated()) for column in self.columns]
        if len({column.name for column in columns}) < len(columns):
            raise ValueError("two columns have one name")
        codes = [] if self.one_hot else [column.codes for column in columns]
        return FrozenEstimator(table_encoder(columns, self.one_hot)), codes


class _Linear(Schema):
    kind: Literal["linear"]
    bias: FiniteFloat
    weights: list[FiniteFloat]

    def build(self, classes: Values, width: int, codes: list[int]) -> BaseEstimator:
        """The classifier of so many features, with what `fit` would have learnt from them."""
        linear = LogisticRegression(max_iter=1000)
        linear.coef_ = _shaped([self.weights], (1, width), "weights")
        linear.intercept_ = np.array([self.bias])
        return linear


class _Bayes(Schema):
    kind: Literal["bernoulli", "multinomial", "categorical"]
    utilities: dict[str, float]
    utilities_for: Literal[0, 1]
    log_prior: list[FiniteFloat]
    log_probability: list[list[Annotated[FiniteFloat, Field(le=0)]]]

    def build(self, classes: Values, width: int, codes: list[int]) -> BaseEstimator:
        bayes = NaiveBayes(
            self.kind,
            utilities=Utilities(**self.utilities),
            min_categories=codes or 1,
            pos_label=classes.tolist()[self.utilities_for],
        )
        bayes.class_log_prior_ = _shaped(self.log_prior, (2,), "log_prior")
        terms = _shaped(self.log_probability, (2, sum(codes) or width), "log_probability")
        if self.kind == "bernoulli" and not terms.all():
            raise ValueError("log_probability must be negative")
        # In the memory order that fitting gives, sums round exactly as they did before saving.
        bayes.feature_log_prob_ = np.asfortranarray(terms)
        if codes:
            bayes.n_categories_ = np.array(codes)
        return bayes


# A new kind of step is a class above, a member of one of these, and a branch below.
type Features = Annotated[
    Words | Tfidf | Union | Fragments | _Table | TreeTable, Field(discriminator="kind")
]
type Classifier = Annotated[_Linear | _Bayes | BoostedTrees, Field(discriminator="kind")]


def features_keys(step: BaseEstimator) -> dict[str, Any]:
    """What the file says of the step that makes a pipeline's features."""
    if keys := text_keys(step):
        return keys
    if isinstance(step, FrozenEstimator) and (encoded := encoded_columns(step.estimator)):
        columns = [{k: v for k, v in asdict(c).items() if v is not None} for c in encoded[0]]
        return {"kind": "table", "one_hot": encoded[1], "columns": columns}
    if keys := tree_table_keys(step):
        return keys
    raise unsupported(f"the step {type(step).__name__}")


def classifier_keys(step: BaseEstimator) -> dict[str, Any]:
    """What the file says of a pipeline's last step."""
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
    if keys := trees_keys(step):
        return keys
    raise unsupported(f"the classifier {type(step).__name__}")


def _shaped(values: list[Any], shape: tuple[int, ...], what: str) -> Floats:
    if np.array(values, object).shape != shape:
        raise ValueError(f"{what} must have shape {shape}")
    return np.array(values, np.float64)
