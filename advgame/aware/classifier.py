"""The adversary-aware classifier as a scikit-learn estimator."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags
from sklearn.utils.parallel import delayed
from sklearn.utils.validation import check_is_fitted

from advgame.adversary import Adversary
from advgame.aware.decision import Decider
from advgame.aware.explanation import Explanation, explain_rows
from advgame.aware.likelihood import Likelihood
from advgame.aware.tables import TableOrigins
from advgame.aware.words import WordOrigins
from advgame.core.arrays import Floats, Values
from advgame.core.instances import count_rows, own_copy, take
from advgame.core.names import require_known
from advgame.core.workers import run_jobs
from advgame.naive_bayes import NaiveBayes
from advgame.threats import AddWords, Threat


class AdversaryAwareClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Naive Bayes that expects the cheapest camouflage against itself (Dalvi et al., section 5).

    It counts towards each row the probability of every flagged instance that the adversary would
    turn into that row. It holds only against that adversary: see `HardenedClassifier` for one who
    knows the defence.

    Parameters
    ----------
    estimator : `NaiveBayes` (the default), `BernoulliNB`, `MultinomialNB` or `CategoricalNB`,
        alone or in a pipeline. Its threshold is kept. `fit` fits a clone; wrap a fitted model in
        `FrozenEstimator` to keep it.
    threat : what the adversary may change; by default `AddWords()`.
    reward : what an evasion is worth: a number, or a column's name. As in `Adversary`.
    attack_rate : the share of malicious instances that come from the adversary. At 1, as in the
        paper, a flagged row that could have been camouflaged is taken to be innocent.
    preimage : "exact" searches among origins until the answer is settled. "lower" counts only
        those that are one edit away, as the paper's experiments do.
    method : the solver behind the oracle, "dp" or "highs". Both give the same answers.
    max_queries : the most candidate origins to put to the oracle for one row. A row that needs
        more is judged on the origins found, and `bounds` marks it as capped.
    pos_label, feature_names, n_jobs : as in `Adversary`.

    Attributes
    ----------
    estimator_ : the fitted plain model.
    adversary_ : the `Adversary` that is expected.
    background_ : what the training rows show and the model does not keep, in types that JSON
        holds: the rates of the threat's other words, or the values of unencoded columns.

    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn.pipeline import make_pipeline
    >>> model = make_pipeline(CountVectorizer(binary=True), NaiveBayes())
    >>> texts = ["agenda today", "agenda notes", "agenda", "pills today", "pills", "today"]
    >>> aware = AdversaryAwareClassifier(model, AddWords()).fit(texts, [0, 0, 0, 1, 1, 1])
    >>> aware.estimator_.predict(["pills agenda"]), aware.predict(["pills agenda"])
    (array([0]), array([1]))
    """

    def __init__(
        self,
        estimator: Any = None,
        threat: Threat | None = None,
        reward: float | str | None = None,
        *,
        attack_rate: float = 0.5,
        preimage: str = "exact",
        method: str = "dp",
        max_queries: int = 1000,
        pos_label: Any = None,
        feature_names: Sequence[str] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.threat = threat
        self.reward = reward
        self.attack_rate = attack_rate
        self.preimage = preimage
        self.method = method
        self.max_queries = max_queries
        self.pos_label = pos_label
        self.feature_names = feature_names
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Fit the plain model on instances that no adversary has edited."""
        self._check_parameters()
        X = list(X) if isinstance(X, Iterator) else X
        self._adopt(clone(self._plain_model).fit(own_copy(X), y))
        self._assume(self._space.background(self.adversary_.read_instances(X)))
        return self

    @classmethod
    def from_fitted(
        cls,
        model: Any,
        threat: Threat,
        reward: float | str | None = None,
        *,
        background: Mapping[str, Any] | None = None,
        **parameters: Any,
    ) -> Self:
        """A fitted classifier around a fitted `model`, with no training data.

        With the `estimator_`, `background_` and parameters of another, it predicts the same.
        """
        aware = cls(FrozenEstimator(model), threat, reward, **parameters)
        aware._check_parameters()
        aware._adopt(model)
        aware._assume(background or {})
        return aware

    def predict(self, X: Any) -> Values:
        """The class of the highest expected utility, of shape (n,)."""
        flagged = self._weigh(self._decider("decision"), self._read(X))["flagged"]
        return np.asarray(self.classes_[(flagged == (self._sign > 0)).astype(np.intp)])

    def decision_function(self, X: Any) -> Floats:
        """The log odds of `classes_[1]` less the threshold, of shape (n,)."""
        lower = self.bounds(X, until="probability").lower.to_numpy()
        return np.asarray(self._sign * np.nan_to_num(lower))

    def predict_proba(self, X: Any) -> Floats:
        """P(class | x) under attack, of shape (n, 2). Utilities do not enter."""
        lower = self.bounds(X, until="probability").lower.to_numpy()
        log_odds = self._sign * self._decider("probability").log_odds(lower)
        return np.asarray(expit(np.column_stack([-log_odds, log_odds])))

    def bounds(self, X: Any, until: str = "decision") -> Any:
        """A DataFrame of what is proved about each row, and at what work.

        `lower` and `upper` bound the aware score, which like `plain_score` flags above zero.
        `origins` were found in `queries` to the oracle; `capped` rows ran out of queries.
        The bounds are narrowed `until` the "decision" is settled (as in `predict`), or the
        "probability" (as in `predict_proba`), or the origins' whole "mass".
        """
        decider, instances = self._decider(until), self._read(X)
        return _labelled(pd.DataFrame(self._weigh(decider, instances)), instances)

    def explain(self, X: Any, top: int = 3) -> Explanation:
        """Each row's bounds, and its `top` likeliest originals with their edits."""
        if not isinstance(top, Integral) or top < 1:
            raise ValueError(f"top must be a whole number from 1, not {top!r}")
        decider, instances = self._decider("mass"), self._read(X)
        explanation = explain_rows(decider, self.adversary_, instances, top)
        return replace(explanation, bounds=_labelled(explanation.bounds, instances))

    @property
    def n_features_in_(self) -> int:
        return int(self.estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> Values:
        return np.asarray(self.estimator_.feature_names_in_)

    @property
    def _plain_model(self) -> Any:
        return NaiveBayes() if self.estimator is None else self.estimator

    @property
    def _sign(self) -> int:
        return self.adversary_.target.sign

    def _adopt(self, model: Any) -> None:
        adversary = Adversary(
            model,
            AddWords() if self.threat is None else self.threat,
            self.reward,
            self.method,
            pos_label=self.pos_label,
            feature_names=self.feature_names,
        )
        likelihood = Likelihood.of(adversary.target)
        self._space: WordOrigins | TableOrigins
        if not adversary.edits_words:
            self._space = TableOrigins(adversary, likelihood)
        else:
            self._space = WordOrigins(adversary.search(None), likelihood)
        self.estimator_ = model.estimator if isinstance(model, FrozenEstimator) else model
        self.adversary_, self.classes_ = adversary, likelihood.classifier.classes_

    def _assume(self, background: Mapping[str, Any]) -> None:
        self.background_ = dict(background)
        self._space.assume(background)
        if isinstance(self._space, TableOrigins):
            self.adversary_ = self._space.adversary

    def _decider(self, goal: str) -> Decider:
        check_is_fitted(self)
        self._check_parameters()
        require_known(str(goal), ("decision", "probability", "mass"), "goal")
        exact, target = self.preimage == "exact", self.adversary_.target
        return Decider(self._space, target, self.attack_rate, exact, self.max_queries, goal)

    def _weigh(self, decider: Decider, instances: Any) -> dict[str, Values]:
        rewards, chunks = self.adversary_.rewards(instances), self.adversary_.chunks(instances)
        if len(chunks) == 1:
            return decider(instances, rewards)
        jobs = (delayed(decider)(take(instances, rows), rewards[rows]) for rows in chunks)
        parts = list(run_jobs(jobs, self.n_jobs))
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _read(self, X: Any) -> Any:
        instances = self.adversary_.read_instances(X)
        if not count_rows(instances):
            raise ValueError("there are no instances to classify")
        return instances

    def _check_parameters(self) -> None:
        require_known(str(self.preimage), ("exact", "lower"), "preimage")
        require_known(str(self.method), ("dp", "highs"), "exact method")
        if not (isinstance(self.attack_rate, Real) and 0 <= self.attack_rate <= 1):
            raise ValueError(f"attack_rate must be from 0 to 1, not {self.attack_rate!r}")
        if not isinstance(self.max_queries, Integral) or self.max_queries < 1:
            raise ValueError(f"max_queries must be a whole number from 1, not {self.max_queries!r}")
        if np.ndim(self.reward):
            raise ValueError("the reward must be one number or a column's name, not one per row")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True
        tags.input_tags = replace(get_tags(self._plain_model).input_tags)
        return tags


def _labelled(table: Any, instances: Any) -> Any:
    has_index = isinstance(instances, pd.DataFrame | pd.Series)
    return table.set_axis(instances.index) if has_index else table
