"""The scikit-learn estimator: from a table to a randomised defence."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone, is_classifier
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from advgame.core.arrays import Floats, Indices, Values
from advgame.selection.additive import partition_game
from advgame.selection.draws import draw_rows, seed_from, seeded
from advgame.selection.game import SelectionGame
from advgame.selection.groups import Columns, Table, correlated_groups
from advgame.selection.measurement import Fold, MeasuredPayoffs, answer_rows, take_columns
from advgame.selection.payoffs import check_budget
from advgame.selection.poisoning import Attack, OneFeatureAttack
from advgame.selection.rewards import Reward, named_reward
from advgame.selection.scoring import Scorer, read_scoring
from advgame.selection.solution import Solution
from advgame.selection.strategies import Attacker, Strategy, attacker_types
from advgame.selection.tables import checked_rows, checked_table, held_out_splits


class Observation(NamedTuple):
    """The `quality` that a `choice` showed in service, and what was `tampered` with, if known."""

    choice: Strategy
    quality: float
    tampered: Strategy | Sequence[Hashable] | Hashable | None = None


def _all_have(method: str) -> Callable[["StrategicSelector"], bool]:
    return lambda self: all(hasattr(learner, method) for learner in self._learners())


class StrategicSelector(MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Learn from one column of each correlated group, chosen so that tampering hurts least.

    Parameters
    ----------
    estimator : a classifier or a regressor, or a list of them to mix between.
    groups : a partition of the columns, by name or position.
    min_correlation : for `correlated_groups`, which finds the groups if none are given.
    attack : how a training column is tampered with; by default `OneFeatureAttack()`.
    attackers : the attacker's types; by default one, who reaches every column.
    reward, scoring, cv : a payoff is the `reward` of `scoring` on the `cv` folds.
    method : as for `SelectionGame.solve`.
    max_fits : the most fits to spend on payoffs.
    n_jobs, progress : fits to run at once, and whether a terminal shows their progress.
    random_state : with one, a given row always meets the same learner; without, every call draws
        afresh from the operating system's entropy.

    Attributes
    ----------
    groups_, solution_, n_fits_ : the partition, the game's `Solution`, and the fits that it took.
    choices_, probabilities_, estimators_ : an entry for each learner that is played.

    >>> from sklearn.linear_model import LogisticRegression
    >>> signal = np.random.default_rng(0).normal(size=300)
    >>> X, y = np.column_stack([signal, 2 * signal]), signal > 0
    >>> selector = StrategicSelector(LogisticRegression(), random_state=0).fit(X, y)
    >>> selector.groups_, len(selector.estimators_), selector.predict([[1.0, 2.0]])
    ([[0, 1]], 2, array([ True]))
    """

    def __init__(
        self,
        estimator: BaseEstimator | Sequence[BaseEstimator],
        groups: Sequence[Sequence[Hashable]] | None = None,
        *,
        min_correlation: float = 0.6,
        attack: Attack | None = None,
        attackers: Sequence[Attacker] | None = None,
        reward: str | Reward = "quality",
        scoring: str | Scorer | None = None,
        cv: int | BaseCrossValidator | Iterable[tuple[Indices, Indices]] = 3,
        method: str = "auto",
        max_fits: int = 4000,
        n_jobs: int | None = None,
        progress: bool = True,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimator = estimator
        self.groups = groups
        self.min_correlation = min_correlation
        self.attack = attack
        self.attackers = attackers
        self.reward = reward
        self.scoring = scoring
        self.cv = cv
        self.method = method
        self.max_fits = max_fits
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: Table, y: ArrayLike) -> Self:
        """Measure and solve the game on `X` (rows, columns), and train the learners it plays."""
        X, y = checked_rows(self, X, y, reset=True)
        if self.groups is None:
            self.groups_ = correlated_groups(X, self.min_correlation)
        else:
            self.groups_ = Columns(self._names()).partition(self.groups)
        if is_classifier(self):
            self.classes_ = np.unique(y)
        self._seed = seed_from(self.random_state)
        self._measured: tuple[dict[Any, Any], dict[Any, float]] = {}, {}
        self.n_fits_ = 0
        return self._solve(*self._training_game(X, y), X, y)

    def update(
        self, X: Table, y: ArrayLike, observations: Iterable[Observation], weight: float = 0.5
    ) -> Self:
        """Move payoffs `weight` of the way to the quality seen in service, and solve again.

        `X` and `y` are the training data, for new payoffs and new learners.
        """
        X, y = checked_rows(self, X, y)
        if self.reward == "hits":
            raise ValueError("reward='hits' ignores quality, so feedback cannot move it")
        if not 0 < weight <= 1:
            raise ValueError(f"weight must be above 0 and at most 1, not {weight}")
        game, payoffs = self._training_game(X, y)
        for choice, quality, tampered in observations:
            if choice not in game.choices:
                raise ValueError(f"{choice!r} is not a choice of this selector; see choices_")
            if not np.isfinite(quality):
                raise ValueError(f"an observed quality must be finite, not {quality}")
            attack = self.solution_.attack
            if tampered is not None:
                attack = {game.tampering(tampered): 1.0}
            payoffs.observe(choice, quality, attack, tampered is not None, weight)
        return self._solve(game, payoffs, X, y)

    def respond(self, X: Table, y: ArrayLike, frequencies: Mapping[Any, float]) -> Self:
        """Deploy the best single choice against the attacks seen: {tampered columns: count}.

        This gives up the equilibrium's guarantee; `solution_.lower` is what is left of it.
        """
        X, y = checked_rows(self, X, y)
        game, payoffs = self._training_game(X, y)
        budget = self.max_fits // payoffs.n_folds // 2
        reply = game.best_response(frequencies, budget, self._seed)
        worst = game.worst_case({reply.strategy: 1.0}, budget, self._seed)
        solution = replace(
            self.solution_,
            mix={reply.strategy: 1.0},
            attack=game.observed_attack(frequencies),
            value=reply.payoff,
            lower=game.expected(worst),
            upper=reply.payoff,
            proven=all(found.proven for found in [reply, *worst]),
            dominant=False,
            method="best response",
        )
        return self._deploy(solution, payoffs, X, y)

    def draw(self, X: Table) -> Indices:
        """For each row, the index in `estimators_` of a learner drawn to answer it."""
        return self._draw(checked_table(self, X))

    def predict(self, X: Table) -> Values:
        """Each row's prediction by a learner drawn for that row."""
        return self._answer("predict", X)

    @available_if(_all_have("predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Table) -> Floats:
        return self._answer("predict_proba", X)

    @available_if(_all_have("decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Table) -> Floats:
        return self._answer("decision_function", X)

    def score(self, X: Table, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy, or R² for a regressor, of `predict`."""
        metric = accuracy_score if is_classifier(self) else r2_score
        return float(metric(y, self.predict(X), sample_weight=sample_weight))

    def to_frame(self) -> pd.DataFrame:
        """The mixed strategy: each learner's probability, algorithm and columns."""
        check_is_fitted(self)
        names = self._names()
        return pd.DataFrame(
            {
                "probability": self.probabilities_,
                "learner": [choice.kind for choice in self.choices_],
                "features": [[names[f] for f in choice.features] for choice in self.choices_],
            }
        )

    def measured_game(
        self, splits: Iterable[tuple[Any, Any, Any, Any]], reward: str | Reward
    ) -> tuple[SelectionGame, MeasuredPayoffs]:
        """This selector's game on each (X_train, y_train, X_test, y_test), and its payoffs."""
        learners = [seeded(learner, self._seed) for learner in self._learners()]
        attackers = attacker_types(self.attackers)
        columns = Columns(self._names())
        attacks = [
            (
                attacker.attack or self.attack or OneFeatureAttack(),
                attacker.space(self.groups_, columns, i).features,
            )
            for i, attacker in enumerate(attackers)
        ]
        folds = [
            partial(Fold.tampered, split[:2], split[2:], attacks, [self._seed, i])
            for i, split in enumerate(splits)
        ]
        if not folds:
            raise ValueError("cv gives no folds; a generator is used up by one call, so list it")
        scorer = read_scoring(learners, self.scoring)
        payoffs = MeasuredPayoffs(learners, folds, scorer, named_reward(reward), self.n_jobs)
        game = SelectionGame(self.groups_, payoffs, attackers, len(learners), columns.names)
        return game, payoffs

    def _training_game(self, X: Table, y: Values) -> tuple[SelectionGame, MeasuredPayoffs]:
        check_budget(self.max_fits, "max_fits")
        splits = held_out_splits(X, y, self.cv, is_classifier(self), self._seed)
        game, payoffs = self.measured_game(splits, self.reward)
        payoffs.known, payoffs.corrections = map(dict, self._measured)
        return game, payoffs

    def _solve(self, game: SelectionGame, payoffs: MeasuredPayoffs, X: Table, y: ArrayLike) -> Self:
        budget = self.max_fits // payoffs.n_folds
        if budget < 2:
            raise ValueError(f"max_fits={self.max_fits} is too few to measure a single payoff")
        if self.reward == "hits":
            game = partition_game(self.groups_, self.attackers, self._names())
        solution = game.solve(self.method, budget, self._seed, self.progress)
        return self._deploy(solution, payoffs, X, y)

    def _deploy(self, solution: Solution, payoffs: MeasuredPayoffs, X: Table, y: ArrayLike) -> Self:
        self.estimators_ = [
            clone(payoffs.learners[kind]).fit(take_columns(X, features), y)
            for features, kind in solution.mix
        ]
        self.solution_, self.choices_ = solution, list(solution.mix)
        self.probabilities_ = np.array(list(solution.mix.values()))
        self.n_fits_ += (len(payoffs.known) - len(self._measured[0])) * payoffs.n_folds
        self._measured = payoffs.known, payoffs.corrections
        return self

    def _draw(self, X: Table) -> Indices:
        return draw_rows(X, self.probabilities_, None if self.random_state is None else self._seed)

    def _answer(self, method: str, X: Table) -> Values:
        X = checked_table(self, X)
        return answer_rows(self.estimators_, self.choices_, self._draw(X), X, method)

    def _names(self) -> list[Hashable]:
        return list(getattr(self, "feature_names_in_", range(self.n_features_in_)))

    def _learners(self) -> list[Any]:
        many = isinstance(self.estimator, list | tuple)
        learners = list(self.estimator) if many else [self.estimator]
        if len({get_tags(learner).estimator_type for learner in learners}) != 1:
            raise ValueError("give at least one estimator, and only classifiers or only regressors")
        return learners

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "solution_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = [get_tags(learner) for learner in self._learners()]
        tags.estimator_type = inner[0].estimator_type
        tags.classifier_tags = deepcopy(inner[0].classifier_tags)
        tags.regressor_tags = deepcopy(inner[0].regressor_tags)
        if tags.classifier_tags:
            tags.classifier_tags.multi_label = False
        tags.target_tags.required = True
        tags.input_tags.allow_nan = all(each.input_tags.allow_nan for each in inner)
        tags.input_tags.sparse = all(each.input_tags.sparse for each in inner)
        tags.input_tags.positive_only = any(each.input_tags.positive_only for each in inner)
        tags.non_deterministic = self.random_state is None
        return tags
