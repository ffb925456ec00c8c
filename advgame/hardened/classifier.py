"""The hardened classifier."""

import warnings
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import (
    _check_sample_weight,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
)

from advgame.adversary import Adversary
from advgame.core.arrays import Flags, Floats, Values
from advgame.core.instances import as_instances, own_copy, take
from advgame.core.labels import read_labels
from advgame.core.utilities import Utilities, read_utilities
from advgame.hardened.boosting import is_boosting, without_early_stopping
from advgame.hardened.columns import column_problem
from advgame.hardened.copies import merge_copies
from advgame.hardened.fragments import fragment_problem
from advgame.hardened.linear import require_linear, set_weights
from advgame.hardened.tfidf import tfidf_problem
from advgame.hardened.threshold import Goal
from advgame.hardened.trees import TreeTrainer
from advgame.hardened.tuning import Folds, make_folds, read_cv, tune
from advgame.hardened.words import word_problem
from advgame.scores import UnsupportedModelError, read_model
from advgame.scores.wrappers import layers
from advgame.search.fragments import FragmentSearch
from advgame.search.normalised import NormalisedSearch
from advgame.spaces.tables import TableSpace
from advgame.threats import FeatureCosts, TableThreat, TextThreat, Threat


def _estimator_has(method: str) -> Any:
    return available_if(lambda self: hasattr(getattr(self, "estimator_", self.estimator), method))


def read_weights(sample_weight: ArrayLike | None, malicious: Flags) -> Floats | None:
    """The weights, scaled to a mean of 1 so that their unit does not change the penalty."""
    if sample_weight is None:
        return None
    weight = _check_sample_weight(
        sample_weight, malicious, dtype=np.float64, ensure_non_negative=True
    )
    if not (weight[malicious].any() and weight[~malicious].any()):
        raise ValueError("each class needs a row whose weight is above zero")
    return np.asarray(weight / weight.mean())


def _ending_in(model: Any, booster: Any) -> Any:
    """`model`, with its steps shared, and `booster` in place of its classifier."""
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return Pipeline([*model.steps[:-1], (name, _ending_in(last, booster))])
    if not is_boosting(model):
        raise UnsupportedModelError(
            f"cannot harden trees inside {type(model).__name__}; give them alone or in a pipeline"
        )
    return booster


def _check_ties(adversary: Adversary, X: Any, space: Any) -> None:
    """Training changes one column at a time, with no effect on other columns or the reward."""
    if isinstance(space, TableSpace) and (moved := sorted(space.inputs & set(space.moves))):
        raise UnsupportedModelError(
            f"cannot harden against changes to {moved[0]!r}, as derived columns follow it; drop "
            "those columns, or give them costs of their own in place of their formulas"
        )
    if adversary.follows(X):
        warnings.warn(
            f"hardening takes each reward as fixed, though {adversary.reward!r} can change; "
            "attack the model to learn its true utility",
            stacklevel=3,
        )


class HardenedClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Trains a linear model or boosted trees for their utility against an informed attacker.

    Parameters
    ----------
    estimator : a linear classifier, alone or at the end of a pipeline. Its transformers are
        fitted as usual. Its weights are replaced, so its own loss and penalty have no effect.
        Or, for a table, the boosting class of XGBoost, LightGBM or scikit-learn, whose own
        parameters set the number and the shape of the trees.
    threat : what the attacker may change, and at what cost.
    reward : what an evasion is worth; it must cost strictly less. A number or a column's name.
        By default the threat's own reward, or else 20.
    utilities : the worth of each outcome; by default both errors cost the same.
    false_positive_rate : if given, the threshold blocks at most this share of the held-out
        innocent rows, whatever the utilities.
    strength : the weight of the penalty on a linear model's weights, or several to choose among.
    rounds : how many times the attacker replies while trees grow.
    cv : the number of folds on which the strength and the threshold are chosen, or a list of
        their (training rows, held-out rows).
    pos_label : the malicious class; by default as `Adversary` chooses it.
    feature_names : the words or names of a bare matrix's columns.
    random_state : seeds the folds.

    Attributes
    ----------
    estimator_ : a fitted copy of `estimator`, which predicts the same without advgame.
    threat_ : `threat`, with the training rows' range written in for each column of numbers.
    strength_ : the chosen strength; None for trees.
    held_out_utility_ : the utility under attack on the folds. It is a little optimistic, as the
        strength and the threshold were chosen on them. Over fragments it rests on a sample.

    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> from advgame import AddWords
    >>> texts = ["cheap pills", "pills now", "buy pills", "agenda now", "the agenda", "buy lunch"]
    >>> model = make_pipeline(CountVectorizer(binary=True), LogisticRegression())
    >>> hardened = HardenedClassifier(model, AddWords()).fit(texts, [1, 1, 1, 0, 0, 0])
    >>> hardened.estimator_.predict(["pills the agenda lunch", "lunch"]).tolist()
    [1, 0]
    """

    predicts_with_estimator = True

    def __init__(
        self,
        estimator: Any,
        threat: Threat,
        reward: float | str | None = None,
        *,
        utilities: Utilities | None = None,
        false_positive_rate: float | None = None,
        rounds: int = 50,
        strength: float | Sequence[float] = (1.0, 0.2),
        cv: int | Folds = 3,
        pos_label: Any = None,
        feature_names: Sequence[str] | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.threat = threat
        self.reward = reward
        self.utilities = utilities
        self.false_positive_rate = false_positive_rate
        self.rounds = rounds
        self.strength = strength
        self.cv = cv
        self.pos_label = pos_label
        self.feature_names = feature_names
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on n texts, or a table or matrix of n rows, that nobody has camouflaged.

        `sample_weight` weighs the rows in the loss, the threshold and `held_out_utility_`.
        For trees, copies of a row are first merged into one of their total weight.
        """
        self._check_parameters()
        utilities = read_utilities(self.utilities)
        X = list(X) if isinstance(X, Iterator) else X
        y = column_or_1d(y, warn=True)
        classes, malicious = read_labels(y, self.pos_label)
        goal = Goal(utilities, read_weights(sample_weight, malicious), self.false_positive_rate)
        cv, seed = read_cv(self.cv, len(malicious)), self.random_state
        # Cloning leaves a FrozenEstimator shared, and its weights are about to change.
        model = deepcopy(clone(self.estimator))
        if has_trees := is_boosting(last := list(layers(model))[-1][1]):
            if not isinstance(self.threat, TableThreat):
                raise UnsupportedModelError(
                    "cannot harden trees against edits of words; use a linear classifier"
                )
            model = _ending_in(model, without_early_stopping(last))
            check_consistent_length(X := as_instances(X, texts=False), y)
            kind = malicious + 2 * (0 if isinstance(cv, int) else cv)
            rows, weight = merge_copies(X, kind, _check_sample_weight(sample_weight, malicious))
            X, y, malicious = take(X, rows), np.asarray(y)[rows], malicious[rows]
            goal, cv = replace(goal, sample_weight=weight), cv if isinstance(cv, int) else cv[rows]
        model.fit(own_copy(X), y)
        target = read_model(model, self.pos_label)
        target.require_structure()
        if not has_trees:
            require_linear(target)
        adversary = Adversary(
            model,
            self.threat,
            self.reward,
            pos_label=self.pos_label,
            feature_names=self.feature_names,
            reference=X if isinstance(self.threat, TableThreat) else None,
        )
        adversary.target.require_structure()
        X = adversary.read_instances(X)
        reward = np.where(malicious, adversary.rewards(X, where=malicious), 0)
        search, self.threat_ = adversary.search(X), self.threat
        _check_ties(adversary, X, search.space)
        if isinstance(space := search.space, TableSpace) and isinstance(self.threat, FeatureCosts):
            self.threat_ = self.threat.within(space.positions, space.domains)
        if has_trees:
            trainer = TreeTrainer(
                adversary, X, np.asarray(y), malicious, reward, goal, self.rounds, seed
            )
            booster, self.held_out_utility_ = trainer.tune(make_folds(X, malicious, cv, seed))
            self.estimator_, self.classes_ = _ending_in(model, booster), classes
            self.strength_: float | None = None
            return self
        if isinstance(space, TableSpace):
            problem = column_problem(search.target, space, search.target.fold(X), reward)
        elif isinstance(search, NormalisedSearch):
            problem = tfidf_problem(search, X, reward)
        elif isinstance(search, FragmentSearch):
            problem = fragment_problem(search, X, malicious, reward)
        else:
            problem = word_problem(search, X, reward)
        fit, self.strength_, self.held_out_utility_ = tune(
            problem,
            malicious,
            reward,
            goal,
            np.ravel(self.strength).tolist(),
            make_folds(problem.features, malicious, cv, seed),
        )
        weights = np.zeros(len(problem.position))
        weights[problem.position] = fit.weights / problem.unit
        set_weights(target, weights)
        # Centred features shift every score alike, so one row tells by how much.
        shift = problem.features[:1] @ fit.weights - target(take(X, slice(1)))
        set_weights(target, weights, fit.bias + shift[0])
        self.estimator_, self.classes_ = model, classes
        return self

    def predict(self, X: Any) -> Values:
        """The class of each row, of shape (n,)."""
        check_is_fitted(self)
        return np.asarray(self.estimator_.predict(X))

    @_estimator_has("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Floats:
        """The score of `classes_[1]`, of shape (n,)."""
        check_is_fitted(self)
        return np.asarray(self.estimator_.decision_function(X))

    @_estimator_has("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Floats:
        """The scores on the scale of chances, of shape (n, 2). They are not calibrated."""
        check_is_fitted(self)
        return np.asarray(self.estimator_.predict_proba(X))

    @property
    def n_features_in_(self) -> int:
        return int(self.estimator_.n_features_in_)

    @property
    def feature_names_in_(self) -> Values:
        return np.asarray(self.estimator_.feature_names_in_)

    def _check_parameters(self) -> None:
        strengths = np.ravel(self.strength).tolist()
        if not strengths or not all(
            isinstance(s, Real) and 0 < float(s) < np.inf for s in strengths
        ):
            raise ValueError(
                f"strength must be one or more positive numbers, not {self.strength!r}"
            )
        count = len(self.cv) if isinstance(self.cv, list | tuple) else self.cv
        if not isinstance(count, Integral) or count < 2:
            raise ValueError(f"cv must be a number of folds, at least 2, not {self.cv!r}")
        if not isinstance(self.rounds, Integral) or self.rounds < 1:
            raise ValueError(f"rounds must be a whole number from 1, not {self.rounds!r}")
        rate = self.false_positive_rate
        if rate is not None and not (isinstance(rate, Real) and 0 <= float(rate) < 1):
            raise ValueError(f"the false-positive rate must be from 0 to under 1, not {rate!r}")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True
        tags.input_tags = deepcopy(get_tags(self.estimator).input_tags)
        tags.input_tags.positive_only |= isinstance(self.threat, TextThreat)
        return tags
