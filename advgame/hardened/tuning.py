"""Choosing the strength and the threshold on held-out folds of the training rows."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from advgame.core.arrays import Flags, Floats, Indices
from advgame.core.splits import fold_rows
from advgame.hardened.fragment_training import FragmentTrainer
from advgame.hardened.problem import FragmentProblem, Problem
from advgame.hardened.table_training import MOST_FEATURES, TableTrainer, inverse_curvature
from advgame.hardened.threshold import Goal, largest_gain
from advgame.hardened.training import Fit, Setting, Trainer

type Folds = list[tuple[Indices, Indices]]

_RESIGNATION = 0.5
# Bounding the misspellings of more held-out rows than this would take longer than the training.
_MOST_CERTIFIED = 100
_SHARP = 1e-6


class Tuned(NamedTuple):
    """The weights, with the threshold in their bias, and their held-out utility under attack."""

    fit: Fit
    strength: float
    utility: float


class _Trial(NamedTuple):
    """A fit per fold, and for each row its held-out score and the bound on the attacker's gain."""

    utility: float
    setting: Setting
    fits: list[Fit]
    scores: Floats
    bounds: Floats


def read_cv(cv: Any, rows: int) -> int | Indices:
    """The number of folds or, if `cv` lists the splits, the fold that holds out each row."""
    if isinstance(cv, Integral):
        return int(cv)
    fold, every = np.full(rows, -1), np.arange(rows)
    for number, (_, test) in enumerate(cv):
        fold[np.isin(every, test)] = number
    if (fold < 0).any() or not all(
        np.array_equal(np.sort(train), every[fold != number])
        for number, (train, _) in enumerate(cv)
    ):
        raise ValueError("the splits of cv must hold out each row once, and train on all the rest")
    return fold


def make_folds(features: Any, malicious: Flags, cv: int | Indices, seed: int | None) -> Folds:
    """So many folds, or those that `cv` gives the rows."""
    if not isinstance(cv, int):
        folds = [(np.flatnonzero(cv != k), np.flatnonzero(cv == k)) for k in np.unique(cv)]
        if any(len(np.unique(malicious[train])) < 2 for train, _ in folds):
            raise ValueError("each split of cv must train on both classes")
        return folds
    try:
        return fold_rows(features, malicious, cv, seed)
    except ValueError as error:
        warnings.warn(f"the threshold is chosen on the training rows: {error}", stacklevel=3)
        return [(np.arange(len(malicious)),) * 2]


# The products are small, and numpy's and scipy's idle BLAS threads would fight for the cores.
@threadpool_limits.wrap(limits=1, user_api="blas")  # type: ignore[untyped-decorator]
def tune(
    problem: Problem,
    malicious: Flags,
    reward: Floats,
    goal: Goal,
    strengths: Sequence[float],
    folds: Folds,
) -> Tuned:
    """Compare the strengths under the attacker's bound; place the threshold by the exact oracle."""
    utilities, weight = goal.utilities, goal.sample_weight
    over_fragments = isinstance(problem, FragmentProblem)
    kind: type[Trainer] = FragmentTrainer if over_fragments else Trainer
    build: Callable[..., Trainer] = kind
    if not problem.words and problem.features.shape[1] <= MOST_FEATURES:
        build = partial(TableTrainer, inverse=inverse_curvature(problem, max(strengths)))
    trainers = [build(problem, malicious, train, utilities, weight) for train, _ in folds]
    tests = [(rows, problem.features[rows], problem.exposure.take(rows)) for _, rows in folds]

    def attempt(setting: Setting, starts: Sequence[Fit | None]) -> _Trial:
        fits = [t.fit(setting, start) for t, start in zip(trainers, starts, strict=True)]
        scores, bounds = np.empty((2, len(malicious)))
        for fit, (rows, features, exposure) in zip(fits, tests, strict=True):
            scores[rows] = features @ fit.weights + fit.bias
            bounds[rows] = exposure.gain(fit.weights, fit.price, _SHARP)[0]
        _, utility = goal.threshold(scores, bounds, malicious)
        return _Trial(utility, setting, fits, scores, bounds)

    trials: list[_Trial] = []
    for strength in sorted(strengths, reverse=True):
        starts = trials[-1].fits if trials else [None] * len(folds)
        trials.append(attempt(Setting(strength, kind.trusts[0]), starts))
    best = max(trials, key=attrgetter("utility"))
    variants = [best.setting._replace(trust=trust) for trust in kind.trusts[1:]]
    if not problem.words:
        variants = [best.setting._replace(resignation=_RESIGNATION)]
    best = max([best, *(attempt(v, best.fits) for v in variants)], key=attrgetter("utility"))

    place = _against_added_words if over_fragments else _against_all_edits
    threshold, flagged = place(problem, best, folds, malicious, reward, goal)
    utility = goal.utility(malicious, flagged)

    start = Fit._make(np.mean(part, axis=0) for part in zip(*best.fits, strict=True))
    trainer = build(problem, malicious, np.arange(len(malicious)), utilities, weight)
    fit = trainer.fit(best.setting, start)
    refitted = problem.features @ fit.weights + fit.bias
    threshold = goal.after_refit(threshold, best.scores, refitted, malicious)
    return Tuned(fit._replace(bias=fit.bias - threshold), best.setting.strength, utility)


def _against_all_edits(
    problem: Problem, trial: _Trial, folds: Folds, malicious: Flags, reward: Floats, goal: Goal
) -> tuple[float, Flags]:
    """The threshold, and the held-out rows that stay flagged under attack."""
    gain = trial.bounds
    for fit, (_, rows) in zip(trial.fits, folds, strict=True):
        if problem.only_appends:  # other edits may take all that counts against a row
            gain[rows] += problem.features[rows] @ np.maximum(fit.weights, 0)
        floor = None
        if problem.reach:
            rows = rows[reward[rows] > 0]
            floor, gain[rows] = problem.reach(fit.weights, rows)
        oracle = problem.oracle(fit.weights)
        gain[rows] = largest_gain(oracle, rows, reward[rows], gain[rows], floor)
    threshold, _ = goal.threshold(trial.scores, gain, malicious)
    return threshold, trial.scores - gain > threshold


def _against_added_words(
    problem: Problem, trial: _Trial, folds: Folds, malicious: Flags, reward: Floats, goal: Goal
) -> tuple[float, Floats]:
    """The same, but only each row's chance of staying flagged takes misspelling into account.

    Against the bound on an informed misspeller, the best threshold may be to flag nothing, which
    would let every lesser evader through.
    """
    threshold, _ = goal.threshold(trial.scores, trial.bounds, malicious)
    gap = trial.scores - threshold
    flagged = (gap > trial.bounds).astype(np.float64)
    attacked = np.flatnonzero((flagged > 0) & (reward > 0) & (goal.weights(malicious) > 0))
    sample, others = np.split(np.random.default_rng(0).permutation(attacked), [_MOST_CERTIFIED])
    for fit, (_, rows) in zip(trial.fits, folds, strict=True):
        rows = np.intersect1d(rows, sample)
        flagged[rows] = np.isinf(problem.oracle(fit.weights)(rows, gap[rows], reward[rows]).cost)
    if len(others):
        flagged[others] = np.average(flagged[sample], weights=goal.weights(malicious)[sample])
    return threshold, flagged
