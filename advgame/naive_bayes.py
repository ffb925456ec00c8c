"""Cost-sensitive naive Bayes (section 3 of Dalvi et al.)."""

from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from advgame.core.arrays import Floats, Indices, Values
from advgame.core.instances import canonical_csr
from advgame.core.labels import malicious_index, read_labels
from advgame.core.utilities import Utilities, read_utilities

EVENT_MODELS = ("bernoulli", "multinomial", "categorical")
MAX_CATEGORIES = 1_000_000


class NaiveBayes(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Two-class naive Bayes that predicts the class of the highest expected utility.

    Parameters
    ----------
    event_model : "bernoulli" (a value above zero is present), "multinomial" (counts) or
        "categorical" (codes 0, 1, 2, ...). Each takes dense or sparse input.
    utilities : the worth of each outcome; by default both errors cost the same.
    alpha : the count added to every outcome of every feature.
    fit_prior : whether to learn the classes' frequencies rather than take them as equal.
    min_categories : the fewest categories of each feature, for codes unseen in training.
    pos_label : the malicious class; by default the one named like "spam", or `classes_[1]`.

    Attributes
    ----------
    class_log_prior_ : shape (2,), in the order of `classes_`.
    feature_log_prob_ : shape (2, n_features): log P(present) or log P(word). If categorical,
        shape (2, n_categories_.sum()): each feature's categories, one feature after another.
    n_categories_ : shape (n_features,); categorical only.

    >>> NaiveBayes().fit([[1, 0], [0, 1]], ["ham", "spam"]).predict([[0, 1]]).tolist()
    ['spam']
    """

    def __init__(
        self,
        event_model: str = "bernoulli",
        *,
        utilities: Utilities | None = None,
        alpha: float = 1.0,
        fit_prior: bool = True,
        min_categories: ArrayLike = 1,
        pos_label: Any = None,
    ) -> None:
        self.event_model = event_model
        self.utilities = utilities
        self.alpha = alpha
        self.fit_prior = fit_prior
        self.min_categories = min_categories
        self.pos_label = pos_label

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Count the features of X, of shape (n, n_features), in each class."""
        self._check_parameters()
        X, y = validate_data(self, X, y, accept_sparse="csr")
        self.classes_, _ = read_labels(y, self.pos_label)
        members = (np.asarray(y) == self.classes_[:, None]).astype(np.float64)
        sizes = members.sum(axis=1, keepdims=True)
        if self.event_model == "categorical":
            highest = _highest(_codes(X))
            if np.shape(self.min_categories) not in [(), highest.shape]:
                raise ValueError("min_categories must be one number, or one for each feature")
            self.n_categories_ = np.maximum(highest + 1, self.min_categories).astype(np.int64)
        counts = np.asarray(members @ self.events(X))
        if self.event_model == "bernoulli":
            totals = sizes + 2 * self.alpha
        elif self.event_model == "multinomial":
            totals = (counts + self.alpha).sum(axis=1, keepdims=True)
        else:
            counts[:, self._starts] = sizes - np.add.reduceat(counts, self._starts, axis=1)
            totals = sizes + self.alpha * np.repeat(self.n_categories_, self.n_categories_)
        self.feature_log_prob_ = np.log(counts + self.alpha) - np.log(totals)
        if self.event_model == "bernoulli" and np.any(np.exp(self.feature_log_prob_) == 1):
            raise ValueError(f"alpha ({self.alpha}) is too small: it is lost in rounding")
        self.class_log_prior_ = np.log(
            sizes.ravel() / sizes.sum() if self.fit_prior else [0.5, 0.5]
        )
        return self

    def predict_joint_log_proba(self, X: Any) -> Floats:
        """log P(x, class), of shape (n, 2)."""
        check_is_fitted(self)
        events = self.events(validate_data(self, X, accept_sparse="csr", reset=False))
        at_zero, step = self.log_terms()
        return np.asarray(events @ step.T + (self.class_log_prior_ + at_zero.sum(axis=1)))

    def log_terms(self) -> tuple[Floats, Floats]:
        """Each feature's log likelihood at zero, shape (2, n_features), and what each of `events`
        adds to it. Starting from the all-zero instance, only stored entries cost time.
        """
        log_prob = self.feature_log_prob_
        if self.event_model == "multinomial":
            return np.zeros_like(log_prob), log_prob
        if self.event_model == "bernoulli":
            at_zero = np.log1p(-np.exp(log_prob))
            return at_zero, log_prob - at_zero
        at_zero = log_prob[:, self._starts]
        return at_zero, log_prob - np.repeat(at_zero, self.n_categories_, axis=1)

    def decision_function(self, X: Any) -> Floats:
        """The log odds of `classes_[1]` less the utilities' threshold, of shape (n,)."""
        joint = self.predict_joint_log_proba(X)
        return joint[:, 1] - joint[:, 0] - self.threshold

    @property
    def threshold(self) -> float:
        """The log odds of `classes_[1]` at which the prediction turns."""
        side = 2 * malicious_index(self.classes_, self.pos_label) - 1
        return side * read_utilities(self.utilities).log_threshold

    def predict(self, X: Any) -> Values:
        """The class of the highest expected utility; a tie is innocent."""
        decision = self.decision_function(X)
        second = decision > 0 if malicious_index(self.classes_, self.pos_label) else decision >= 0
        return np.asarray(self.classes_[second.astype(np.intp)])

    def predict_log_proba(self, X: Any) -> Floats:
        """log P(class | x), of shape (n, 2). Utilities do not enter."""
        return np.asarray(log_softmax(self.predict_joint_log_proba(X), axis=1))

    def predict_proba(self, X: Any) -> Floats:
        """P(class | x), of shape (n, 2). Utilities do not enter."""
        return np.exp(self.predict_log_proba(X))

    def _check_parameters(self) -> None:
        if self.event_model not in EVENT_MODELS:
            raise ValueError(f"event_model must be one of {EVENT_MODELS}, not {self.event_model!r}")
        if not (isinstance(self.alpha, Real) and 0 < self.alpha < np.inf):
            raise ValueError(f"alpha must be a positive number, not {self.alpha!r}")
        read_utilities(self.utilities)

    @property
    def _starts(self) -> Indices:
        return np.asarray(np.cumsum(self.n_categories_) - self.n_categories_)

    def events(self, X: Any) -> Any:
        """How often each outcome other than zero occurs in each row."""
        if self.event_model == "bernoulli":
            return (X > 0).astype(np.float64)
        if self.event_model == "multinomial":
            check_non_negative(X, "NaiveBayes (multinomial counts)")
            return X
        codes = _codes(X)
        if len(unseen := np.flatnonzero((highest := _highest(codes)) >= self.n_categories_)):
            raise ValueError(
                f"feature {unseen[0]} has the category {highest[unseen[0]]}, "
                "unseen in training; raise min_categories to allow it"
            )
        (rows, width), starts = X.shape, self._starts
        if sparse.issparse(codes):
            cells = np.ones(codes.nnz), starts[codes.indices] + codes.data, codes.indptr
        else:  # leaving the zeros out would take longer than all the rest
            cells = 1.0 * (codes.ravel() > 0), (starts + codes).ravel(), width * np.arange(rows + 1)
        return sparse.csr_array(cells, shape=(rows, self.n_categories_.sum()))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = self.event_model != "bernoulli"
        tags.input_tags.categorical = self.event_model == "categorical"
        return tags


def _codes(X: Any) -> Any:
    check_non_negative(X, "NaiveBayes (category codes)")
    given = canonical_csr(X) if sparse.issparse(X) else X
    cells = given.data if sparse.issparse(X) else given
    if cells.max(initial=0) >= MAX_CATEGORIES or np.any(cells != (whole := cells.astype(np.int32))):
        raise ValueError(
            f"categorical features must be whole-number codes under {MAX_CATEGORIES:,}; "
            "put an OrdinalEncoder or a KBinsDiscretizer first"
        )
    return given.astype(np.int64) if sparse.issparse(X) else np.ascontiguousarray(whole)


def _highest(codes: Any) -> Indices:
    highest = codes.max(axis=0)
    return np.ravel(highest.toarray() if sparse.issparse(highest) else highest)
