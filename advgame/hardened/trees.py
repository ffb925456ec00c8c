"""Boosting on the scores that the attacker leaves. docs/theory/hardening.md has the method."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from advgame.adversary import Adversary
from advgame.core.arrays import Flags, Floats, Indices, Values
from advgame.core.instances import Instances, concatenate, take
from advgame.core.splits import duplicate_groups
from advgame.hardened.boosting import count_trees, grow, shift_score, without_early_stopping
from advgame.hardened.replies import TreeAttacker
from advgame.hardened.threshold import Goal, reachable_gain
from advgame.hardened.tuning import Folds
from advgame.scores import Model, UnsupportedModelError
from advgame.scores.model import read_structure

# docs/figures.md says how these were chosen. Scores are in log odds.
_SOFTNESS, _RESIGNATION, _IMPORTANCE_POWER = 0.3, 0.5, 0.5
_LEAST_IMPROVEMENT, _MOST_IMPROVEMENT = 0.02, 0.6
_NEGLIGIBLE_SHARE = 0.03
_MOST_ATTACKED = 2000


@dataclass(frozen=True)
class TreeTrainer:
    """Trains trees like the plain ones of `adversary`, behind their fitted steps."""

    adversary: Adversary
    table: Instances
    labels: Values
    malicious: Flags
    reward: Floats
    goal: Goal
    rounds: int
    random_state: int | None

    def tune(self, folds: Folds) -> tuple[Any, float]:
        """The booster, with the threshold in its score, and its held-out utility under attack."""
        target, malicious = self.adversary.target, self.malicious
        attacker, features = TreeAttacker(self.adversary, self.table), target.transform(self.table)
        scores, gain = np.zeros((2, len(malicious)))
        for train, test in folds:
            adversary = self._adversary(self.fit(attacker, features, train))
            scores[test] = adversary.target(take(self.table, test))
            attacked, copies = self._distinct(test[malicious[test]])
            gain[test[malicious[test]]] = reachable_gain(
                adversary, take(self.table, attacked), scores[test][~malicious[test]]
            )[copies]
        threshold, _ = self.goal.threshold(scores, gain, malicious)
        booster = self.fit(attacker, features, np.arange(len(malicious)))
        utility = self.goal.utility(malicious, scores - gain > threshold)
        before = self._bare(booster)(features)
        threshold = self.goal.after_refit(threshold, scores, before, malicious)
        shift_score(booster, -target.sign * threshold)
        if not np.allclose(self._bare(booster)(features), before - threshold, atol=1e-3):
            raise UnsupportedModelError(
                f"cannot harden this {type(booster).__name__}: its score is no plain sum of trees"
            )
        return booster, utility

    def fit(self, attacker: TreeAttacker, features: Instances, rows: Indices) -> Any:
        """Boost on `rows`. Each malicious one is spread over the lowest of its replies so far."""
        booster = without_early_stopping(self.adversary.target.classifier)
        random = np.random.default_rng(self.random_state)
        distinct, copies = self._distinct(rows)
        weight = np.bincount(copies, self.goal.weights(self.malicious)[rows])
        malicious = self.malicious[distinct]
        balance = np.exp(-_IMPORTANCE_POWER * self.goal.utilities.log_threshold)
        weight[malicious] *= balance
        attacked = np.flatnonzero(self.reward[distinct] > 0)
        # Only attacked rows may teach, or the rest would reward what the attacker can change.
        if len(attacked) > _MOST_ATTACKED:
            dropped = random.permutation(attacked)[_MOST_ATTACKED:]
            attacked, total = np.setdiff1d(attacked, dropped), weight[attacked].sum()
            weight[dropped] = 0
            weight[attacked] *= total / (weight[attacked].sum() or 1)
        table, start = take(self.table, distinct[attacked]), take(features, distinct[attacked])
        pool, owner = take(features, distinct), np.arange(len(distinct))
        share, had = np.ones(len(owner)), 0
        sizes = np.linspace(0, 1, self.rounds + 1)[1:] * count_trees(booster)
        for size in np.unique(np.append(1, np.ceil(sizes))).astype(int).tolist():
            if had:
                bare = self._bare(booster)
                score = bare(pool)
                if len(attacked):
                    # The search returns the cheapest edit that is enough, so ask for varied depths.
                    depth = np.geomspace(_LEAST_IMPROVEMENT, _MOST_IMPROVEMENT, len(attacked))
                    goal = _lowest(score, owner)[attacked] - random.permutation(depth)
                    reward = self.reward[distinct[attacked]]
                    found, replies = attacker.reply(bare, table, start, goal, reward)
                    if len(found):
                        pool, owner = (
                            concatenate([pool, replies]),
                            np.append(owner, attacked[found]),
                        )
                        score = np.append(score, bare(replies))
                share = _shares(score, owner, malicious)
            used = np.flatnonzero(share * weight[owner] > 0)
            labels = self.labels[distinct[owner[used]]]
            grow(booster, had, size, take(pool, used), labels, (share * weight[owner])[used])
            had = size
        return booster

    def _distinct(self, rows: Indices) -> tuple[Indices, Indices]:
        """One of each set of copies among `rows`, and each row's set."""
        keys = 2 * duplicate_groups(take(self.table, rows)) + self.malicious[rows]
        _, first, copies = np.unique(keys, return_index=True, return_inverse=True)
        return rows[first], copies

    def _bare(self, booster: Any) -> Model:
        return read_structure(booster, self.adversary.target.malicious)

    def _adversary(self, booster: Any) -> Adversary:
        plain = self.adversary
        steps = [*(step for _, step in plain.target.steps), booster]
        return Adversary(
            Pipeline([(str(k), step) for k, step in enumerate(steps)]),
            plain.threat,
            plain.reward,
            pos_label=plain.target.malicious,
            feature_names=plain.options.feature_names,
            reference=self.table,
        )


def _lowest(score: Floats, owner: Indices) -> Floats:
    return np.asarray(pd.Series(score).groupby(owner).min())


def _shares(score: Floats, owner: Indices, malicious: Flags) -> Floats:
    """Each reply's share of its row's weight. Rows that the attacker wins anyway count for less."""
    lowest = _lowest(score, owner)
    share = np.exp((lowest[owner] - score) / _SOFTNESS)
    share[share < _NEGLIGIBLE_SHARE] = 0
    hope = np.where(malicious, np.exp(-_RESIGNATION * np.logaddexp(0, -lowest)), 1)
    return np.asarray(share * (hope / np.bincount(owner, share))[owner])
