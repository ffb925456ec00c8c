"""The scikit-learn selector."""

from itertools import islice
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.model_selection import StratifiedKFold, check_cv
from sklearn.utils import ClassifierTags, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from advgame.aware import AdversaryAwareClassifier
from advgame.core.arrays import Flags, Floats, Values
from advgame.core.labels import read_labels
from advgame.core.progress import track
from advgame.measurement.aware import AwareTrials
from advgame.measurement.costs import MeasurementCosts, read_costs
from advgame.measurement.plain import Folds, PlainTrials
from advgame.measurement.search import Step, Trials, beats, forward_steps
from advgame.naive_bayes import NaiveBayes


class UtilitySelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Greedily keeps the features that add more held-out utility than they cost to measure.

    Parameters
    ----------
    estimator : the `NaiveBayes` that will use the features, with its event model and utilities.
        Or an `AdversaryAwareClassifier` around one, which is judged under its own attack.
    measurement_costs : what measuring a feature costs per instance (V_i), in units of utility.
        One number, one per feature, or a mapping by name in which unlisted features are free.
        A feature of infinite cost is never kept.
    min_features, max_features : the fewest and the most to keep; None is no limit.
    patience : stop after this many steps in a row without a new best net utility.
    cv : a number of stratified, shuffled folds, a splitter, or a list of (train, test) rows.
    shortlist : how many candidates of each step an aware classifier is fitted and attacked with,
        the best by the plain model's scores; None is all.
    feature_names : the words or names of a bare matrix's columns.
    random_state : the seed of the shuffle.
    n_jobs : shortlisted candidates to try at once, through joblib. Results do not depend on it.
    progress : whether to show a progress bar on a terminal.

    Attributes
    ----------
    selected_ : the positions of the features kept, in the order of their choice.
    costs_ : shape (n_features,), the cost of measuring each feature.
    net_utility_ : the kept features' held-out utility less their cost. It guided the search, so
        it is optimistic: measure the final model on other rows.
    path_ : a DataFrame with a line per step tried, from step 0 with no feature: `feature`,
        `utility`, `cost` (of all features so far), `net_utility` and `kept`.

    >>> X, y = [[1, 1, 0], [0, 0, 0], [1, 1, 1], [0, 0, 1]] * 5, [1, 0, 1, 0] * 5
    >>> UtilitySelector(measurement_costs=[0.3, 0.1, 0.1]).fit(X, y).get_support().tolist()
    [False, True, False]
    """

    def __init__(
        self,
        estimator: Any = None,
        measurement_costs: MeasurementCosts = 0.0,
        *,
        min_features: int = 1,
        max_features: int | None = None,
        patience: int = 20,
        cv: Any = 5,
        shortlist: int | None = 5,
        feature_names: ArrayLike | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.estimator = estimator
        self.measurement_costs = measurement_costs
        self.min_features = min_features
        self.max_features = max_features
        self.patience = patience
        self.cv = cv
        self.shortlist = shortlist
        self.feature_names = feature_names
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Choose among the columns of X, of shape (n, n_features), dense or sparse."""
        self._check_parameters()
        X, labels = validate_data(self, X, y, accept_sparse="csr")
        given = self._given_names()
        names = given or list(map(str, range(X.shape[1])))
        self.costs_ = costs = read_costs(self.measurement_costs, names)
        if (available := np.isfinite(costs).sum()) < self.min_features:
            raise ValueError(
                f"min_features is {self.min_features}, but only {available} features "
                "can be measured at a finite cost"
            )
        read_labels(labels, self._model.pos_label)
        steps, kept = self._search(self._trials(X, labels, given), costs)
        self.selected_ = np.array([step.feature for step in steps[1 : kept + 1]], np.intp)
        self.net_utility_ = float(steps[kept].net_utility)
        self.path_ = pd.DataFrame(steps).assign(
            feature=[None, *(names[step.feature] for step in steps[1:])],
            net_utility=[step.net_utility for step in steps],
            kept=np.arange(len(steps)) <= kept,
        )
        return self

    def _trials(self, X: Any, y: Values, names: list[str] | None) -> Trials:
        data = X, y, self._folds(X, y)
        plain = PlainTrials(self._model, *data)
        if isinstance(self.estimator, AdversaryAwareClassifier):
            return AwareTrials(self.estimator, plain, data, names, self.shortlist, self.n_jobs)
        return plain

    def _search(self, trials: Trials, costs: Floats) -> tuple[list[Step], int]:
        """The steps tried, and the shortest run of them that has the best net utility."""
        steps, kept = [Step(-1, trials.bare, 0.0)], 0
        ahead = islice(forward_steps(trials, costs), self.max_features)
        for step in track(ahead, "Selecting features", self.max_features, self.progress):
            size = len(steps)
            steps.append(step)
            if size <= self.min_features or beats(step.net_utility, steps[kept].net_utility):
                kept = size
            can_gain = beats(trials.ceiling - step.cost, steps[kept].net_utility)
            if size >= self.min_features and (size - kept >= self.patience or not can_gain):
                break
        return steps, kept

    def _folds(self, X: Any, y: Values) -> Folds:
        cv = self.cv
        if isinstance(cv, Integral):
            rarest = np.unique(y, return_counts=True)[1].min()
            if rarest < 2:
                raise ValueError("holding rows out needs at least two instances of each class")
            cv = StratifiedKFold(min(cv, rarest), shuffle=True, random_state=self.random_state)
        folds = [(np.asarray(train), np.asarray(test)) for train, test in check_cv(cv).split(X, y)]
        if not folds or not all(len(test) for _, test in folds):
            raise ValueError("cv must give at least one fold, and test rows in each")
        return folds

    def _given_names(self) -> list[str] | None:
        sources = (
            self.feature_names,
            getattr(self.estimator, "feature_names", None),
            getattr(self, "feature_names_in_", None),
        )
        if (names := next((names for names in sources if names is not None), None)) is None:
            return None
        if np.shape(names) != (self.n_features_in_,):
            raise ValueError(
                f"mismatched lengths: {np.size(names)} feature_names "
                f"for {self.n_features_in_} features"
            )
        return list(map(str, np.asarray(names, object)))

    @property
    def _model(self) -> NaiveBayes:
        model, pos_label = self.estimator, None
        if isinstance(model, AdversaryAwareClassifier):
            model, pos_label = model.estimator, model.pos_label
        model = NaiveBayes() if model is None else model
        if not isinstance(model, NaiveBayes):
            raise ValueError(
                "estimator must be advgame's NaiveBayes, alone or in an AdversaryAwareClassifier, "
                f"not {model!r:.60}"
            )
        return model if pos_label is None else clone(model).set_params(pos_label=pos_label)

    def _check_parameters(self) -> None:
        least = {"min_features": 0, "patience": 1}
        if self.max_features is not None:
            least["max_features"] = self.min_features
        if self.shortlist is not None:
            least["shortlist"] = 1
        for name, low in least.items():
            if not isinstance(value := getattr(self, name), Integral) or int(value) < low:
                raise ValueError(f"{name} must be a whole number from {low}, not {value!r}")

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, np.bool_)
        mask[self.selected_] = True
        return mask

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self._model).input_tags
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
