"""Payoffs measured by training on tampered data and scoring on clean, held-out rows."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched, chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy import sparse
from scipy.special import stdtrit
from sklearn import config_context
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from advgame.core.arrays import Indices, Values
from advgame.core.instances import column, take
from advgame.selection.payoffs import Payoffs, finite
from advgame.selection.poisoning import Attack
from advgame.selection.rewards import Outcome, Reward
from advgame.selection.scoring import Scorer
from advgame.selection.strategies import Mix, Strategy, hits

_TRIALS_PER_JOB = 32


def take_columns(X: Any, positions: Sequence[int]) -> Any:
    """Columns of an array, a sparse matrix or a DataFrame."""
    return X[:, list(positions)].tocsr() if sparse.issparse(X) else X.take(list(positions), axis=1)


def answer_rows(
    models: Sequence[Any], choices: Sequence[Strategy], drawn: Indices, X: Any, method: str
) -> Values:
    """Each row's answer from `method` of the model that was `drawn` for it."""
    answers = []
    for i in np.unique(drawn):
        rows = take_columns(take(X, np.flatnonzero(drawn == i)), choices[i].features)
        answers.append(getattr(models[i], method)(rows))
    return np.concatenate(answers)[np.argsort(np.argsort(drawn, kind="stable"))]


class Trial(NamedTuple):
    """All that a learner's quality depends on: its choice, and which type hit which features."""

    choice: Strategy
    hits: tuple[int, ...] = ()
    attacker: int = 0

    @classmethod
    def of(cls, choice: Strategy, tampering: Strategy) -> "Trial":
        hit = hits(choice, tampering)
        return cls(choice, hit, tampering.kind if hit else 0)


class Quality(NamedTuple):
    """The mean score over the folds, and half the width of its 95% interval."""

    mean: float
    margin: float

    @classmethod
    def of(cls, scores: Sequence[float]) -> "Quality":
        n = len(scores)
        margin = stdtrit(n - 1, 0.975) * np.std(scores, ddof=1) / np.sqrt(n) if n > 1 else 0
        return cls(float(np.mean(scores)), float(margin))


@dataclass(frozen=True, eq=False)
class Fold:
    """Training rows, whose clean columns are followed by each attacker's copy, and test rows."""

    X_train: Any
    y_train: Values
    X_test: Any
    y_test: Values

    @classmethod
    def tampered(
        cls,
        train: tuple[Any, Values],
        test: tuple[Any, Values],
        attacks: Sequence[tuple[Attack, set[int]]],
        seed: Sequence[int],
    ) -> "Fold":
        """Apply each attack to the training columns in its reach."""
        X, y = train
        copies = (
            _tamper(values, y, attack, np.random.default_rng([*seed, i])) if i in reach else values
            for attack, reach in attacks
            for i, values in enumerate(_columns(X))
        )
        if sparse.issparse(X):
            packed = [sparse.csc_array(values.to_numpy()[:, None]) for values in copies]
            return cls(sparse.hstack([X.tocsc(), *packed], format="csc"), y, *test)
        joined = pd.concat([*_columns(X), *copies], axis=1).copy()  # the copy gathers the columns
        return cls(joined if isinstance(X, pd.DataFrame) else joined.to_numpy(), y, *test)

    def columns(self, trial: Trial) -> list[int]:
        """The positions in `X_train` that the trial learns from."""
        shift, hit = self.X_test.shape[1] * (1 + trial.attacker), set(trial.hits)
        return [feature + shift * (feature in hit) for feature in trial.choice.features]

    def train(self, learners: Sequence[Any], trial: Trial) -> Any:
        X = take_columns(self.X_train, self.columns(trial))
        return clone(learners[trial.choice.kind]).fit(X, self.y_train)

    def test_rows(self, trial: Trial) -> Any:
        return take_columns(self.X_test, trial.choice.features)


def _columns(X: Any) -> Iterator[pd.Series]:
    """The columns, of which a sparse matrix has only one dense at a time."""
    if sparse.issparse(X):
        X = X.tocsc()
        return (pd.Series(column(X, i), name=i) for i in range(X.shape[1]))
    return (values for _, values in pd.DataFrame(X).reset_index(drop=True).items())


def _tamper(clean: pd.Series, y: Values, attack: Attack, rng: np.random.Generator) -> pd.Series:
    try:
        values = np.asarray(attack(clean.to_numpy(copy=True), y.copy(), rng))
    except (TypeError, ValueError) as error:
        form = "; an attack must be a function of (values, y, rng)" * isinstance(error, TypeError)
        raise ValueError(f"cannot tamper with column {clean.name!r}: {error}{form}") from error
    if values.shape != clean.shape:
        raise ValueError(f"an attack must return one value a row, not shape {values.shape}")
    dtype = None if pd.api.types.is_numeric_dtype(clean) else clean.dtype
    return pd.Series(values, name=clean.name, dtype=dtype)


def _run(
    trials: Sequence[Trial], learners: Sequence[Any], folds: Sequence[Fold], scorer: Scorer
) -> list[Quality]:
    def measure(trial: Trial) -> Quality:
        return Quality.of(
            [scorer(f.train(learners, trial), f.test_rows(trial), f.y_test) for f in folds]
        )

    first = measure(trials[0])
    # The first trial has vetted the parameters, and repeating that is much of a small fit.
    with config_context(skip_parameter_validation=True):
        return [first, *map(measure, trials[1:])]


class MeasuredPayoffs(Payoffs):
    """An evaluation is one `Trial`, which costs one fit a fold."""

    def __init__(
        self,
        learners: Sequence[Any],
        folds: Sequence[Callable[[], Fold]],
        scorer: Scorer,
        reward: Reward,
        n_jobs: int | None,
    ) -> None:
        super().__init__()
        self.learners, self.scorer, self.n_folds = learners, scorer, len(folds)
        self._folds, self._reward, self._n_jobs = folds, reward, n_jobs
        self.corrections: dict[Trial | Strategy, float] = {}

    @cached_property
    def folds(self) -> list[Fold]:
        """Built on first use, so that a game that is refused or needs no fits costs nothing."""
        return [build() for build in self._folds]

    def observe(
        self, choice: Strategy, quality: float, attack: Mix, certain: bool, weight: float
    ) -> None:
        """Move the quality expected of `choice` by `weight` of the way to the `quality` seen.

        If the one tampering in `attack` is `certain`, only that payoff moves; else the whole row.
        """
        self.matrix([choice], list(attack))
        trials = [Trial.of(choice, tampering) for tampering in attack]
        expected = np.dot([self._quality(trial) for trial in trials], list(attack.values()))
        key = trials[0] if certain else choice
        self.corrections[key] = self.corrections.get(key, 0) + weight * (quality - expected)

    def _needs(self, choice: Strategy, tampering: Strategy) -> Iterable[Hashable]:
        return Trial(choice), Trial.of(choice, tampering)

    def _evaluate(self, keys: list[Any]) -> Iterable[Quality]:
        if not keys:
            return []
        size = min(_TRIALS_PER_JOB, -(-len(keys) // effective_n_jobs(self._n_jobs)))
        jobs = (
            delayed(_run)(trials, self.learners, self.folds, self.scorer)
            for trials in batched(keys, size)
        )
        return chain.from_iterable(Parallel(self._n_jobs, return_as="generator")(jobs))

    def _payoff(self, choice: Strategy, tampering: Strategy) -> float:
        clean, trial = self.known[Trial(choice)], Trial.of(choice, tampering)
        outcome = Outcome(clean.mean, self._quality(trial), clean.margin, len(trial.hits))
        return finite(self._reward(outcome), choice, tampering)

    def _quality(self, trial: Trial) -> float:
        correction = self.corrections.get(trial, 0) + self.corrections.get(trial.choice, 0)
        return float(self.known[trial].mean + correction)


class QualityPayoffs(MeasuredPayoffs):
    """Quality under attack, which needs no fit on clean data beside it."""

    def _needs(self, choice: Strategy, tampering: Strategy) -> Iterable[Hashable]:
        return [Trial.of(choice, tampering)]

    def _payoff(self, choice: Strategy, tampering: Strategy) -> float:
        return finite(self._quality(Trial.of(choice, tampering)), choice, tampering)
