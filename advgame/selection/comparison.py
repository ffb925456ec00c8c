"""The worst case of a fitted selector and of its alternatives, on data that none has seen."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from advgame.core.arrays import Floats, Indices
from advgame.selection.game import SelectionGame
from advgame.selection.groups import Table
from advgame.selection.measurement import MeasuredPayoffs, Trial
from advgame.selection.scoring import score_parts
from advgame.selection.selector import StrategicSelector
from advgame.selection.strategies import Mix, Strategy
from advgame.selection.tables import checked_rows

_BLOCKS = 20
_LISTED_CHOICES = 64
_SAMPLED_CHOICES = 32


def compare_selections(
    selector: StrategicSelector,
    X_train: Table,
    y_train: ArrayLike,
    X_test: Table,
    y_test: ArrayLike,
    budget: int = 600,
) -> pd.DataFrame:
    """Quality on the test rows when an attacker who knows the defence poisons the training rows.

    Parameters
    ----------
    selector : fitted on `X_train` and `y_train`.
    budget : the fits to spend on attacking each defence.

    Returns
    -------
    A row for the selector's equilibrium, uniform play, the best fixed choice and a model on all
    features, with `clean`, `worst_case`, its standard `error`, and `exact` (every attack tried).

    >>> from sklearn.linear_model import LogisticRegression
    >>> signal = np.random.default_rng(0).normal(size=600)
    >>> X, y = np.column_stack([signal, 2 * signal]), signal > 0
    >>> selector = StrategicSelector(LogisticRegression(), random_state=0).fit(X[:400], y[:400])
    >>> compare_selections(selector, X[:400], y[:400], X[400:], y[400:]).worst_case.idxmax()
    'all features'
    """
    split = *checked_rows(selector, X_train, y_train), *checked_rows(selector, X_test, y_test)
    if len(split[3]) < 3:
        raise ValueError("at least 3 test rows are needed")
    game, payoffs = selector.measured_game([split], "quality")
    rng = np.random.default_rng(0)
    fixed = selector.solution_.best_fixed
    responding = selector.solution_.method == "best response"
    defences: dict[str, Mix] = {
        "best response" if responding else "equilibrium": selector.solution_.mix,
        "uniform play": uniform_play(game, rng),
        "best fixed choice": {fixed: 1.0},
        "all features": {Strategy(tuple(range(selector.n_features_in_)), fixed.kind): 1.0},
    }
    block = rng.permutation(len(split[3])) % _BLOCKS

    rows = {}
    suspects: list[Strategy] = []
    with payoffs.progress(budget * len(defences), selector.progress):
        # Single models are the cheapest to attack, and what hurts them is tried on the mixes.
        for name, mix in reversed(defences.items()):
            enough = max(budget, 12 * len(mix) * len(game.prior))
            replies = game.worst_case(mix, enough, suspects=suspects)
            suspects += [reply.strategy for reply in replies]
            attack = {r.strategy: chance for r, chance in zip(replies, game.prior, strict=True)}
            sampled = name == "uniform play" and game.choices.size > _LISTED_CHOICES
            if sampled:  # the attacker knows the rule, not the sample that stands in for it
                mix = uniform_play(game, rng)
            chances = list(mix.values())
            quality = payoffs.matrix(list(mix), list(attack)) @ game.prior
            variance = np.sum(jackknife(payoffs, mix, attack, [block]) ** 2)
            rows[name] = {
                "clean": payoffs.matrix(list(mix), [Strategy(())])[:, 0] @ chances,
                "worst_case": quality @ chances,
                "error": np.sqrt(variance + sampled * quality.var() / _SAMPLED_CHOICES),
                "exact": not sampled and all(reply.proven for reply in replies),
            }
    return pd.DataFrame.from_dict(rows, orient="index")[::-1].rename_axis("defence")


def uniform_play(
    game: SelectionGame,
    rng: np.random.Generator,
    listed: int = _LISTED_CHOICES,
    sampled: int = _SAMPLED_CHOICES,
) -> Mix:
    """One column of each group at random; beyond `listed` choices, `sampled` stand in for all."""
    if game.choices.size <= listed:
        return dict.fromkeys(game.choices, 1 / game.choices.size)
    counts = Counter(game.choices.sample(sampled, rng))
    return {choice: count / sampled for choice, count in counts.items()}


def jackknife(payoffs: MeasuredPayoffs, mix: Mix, attack: Mix, blocks: list[Indices]) -> Floats:
    """How leaving out each block of each fold's test rows moves the quality; it suits any score.

    The squares add up to the variance over test sets. Two defences' differences are paired.
    """
    weights: dict[Trial, float] = defaultdict(float)
    for choice, chance in mix.items():
        for tampering, prior in attack.items():
            weights[Trial.of(choice, tampering)] += chance * prior
    deviations = []
    for fold, block in zip(payoffs.folds, blocks, strict=True):
        kept = [np.flatnonzero(block != b) for b in np.unique(block)]
        if len(kept) == 1:  # nothing can be left out
            kept = [np.arange(len(block))]
        estimates = np.zeros(len(kept))
        for trial, weight in weights.items():
            model, X = fold.train(payoffs.learners, trial), fold.test_rows(trial)
            estimates += weight * score_parts(payoffs.scorer, model, X, fold.y_test, kept)
        deviations.append((estimates - estimates.mean()) * np.sqrt(1 - 1 / len(kept)))
    return np.asarray(np.concatenate(deviations) / len(blocks))
