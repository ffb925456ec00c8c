"""Boosting on the scores that the attacker leaves. docs/theory/hardening.md has the method."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.pipeline import Pipeline

from advgame.adversary import Adversary
from advgame.core.arrays import Flags, Floats, Indices, Values
from advgame.core.instances import Instances, take
from advgame.hardened.boosting import count_trees, grow, shift_score, without_early_stopping
from advgame.hardened.pool import Pool
from advgame.hardened.replies import TreeAttacker
from advgame.hardened.threshold import Goal, reachable_gain
from advgame.hardened.tuning import Folds
from advgame.scores import Model, UnsupportedModelError
from advgame.scores.model import read_structure

# docs/figures.md says how these were chosen. Scores are in log odds.
_SOFTNESS, _RESIGNATION, _IMPORTANCE_POWER = 0.3, 0.5, 0.5
_LEAST_IMPROVEMENT, _NEGLIGIBLE_SHARE = 0.02, 0.03
# Later searches take longer and find less, so round k searches a share `_FULL_ROUNDS / k` of rows.
_FULL_ROUNDS, _FEWEST_SEARCHED, _MOST_ATTACKED = 3, 50, 3000
_FEW_ROWS = 1000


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
            every = adversary.target(self.table)
            scores[test] = every[test]
            if len(attacked := test[malicious[test]]):
                gain[attacked] = reachable_gain(
                    adversary, take(self.table, attacked), every[~malicious]
                )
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
        malicious, (weight, attacked) = self.malicious[rows], self._weights(rows)
        # Libraries count a leaf's rows, not their weight, so a few merged rows must count as many.
        given = self.goal.weights(self.malicious)[rows]
        copies = np.ceil(given * min(1, _FEW_ROWS / given.sum())).astype(np.int64)
        copies = copies if len(rows) < _FEW_ROWS else np.ones_like(copies)
        pool, sign = Pool(take(features, rows)), self.adversary.target.sign
        share, neglect, had = np.ones(len(rows)), np.zeros(len(attacked)), 0
        sizes = np.linspace(0, 1, self.rounds + 1)[1:] * count_trees(booster)
        for number, size in enumerate(np.unique(np.append(1, np.ceil(sizes))).astype(int).tolist()):
            if had:
                pool.rescore(bare := self._bare(booster))
                if len(attacked):
                    lowest = pool.lowest()
                    neglect += np.sqrt(weight * _hope(lowest))[attacked]
                    count = max(len(attacked) * _FULL_ROUNDS // number, _FEWEST_SEARCHED)
                    turn = np.argsort(-neglect, kind="stable")[:count]
                    neglect[turn], own = 0, attacked[turn]
                    found, replies = attacker.reply(
                        bare,
                        take(self.table, rows[own]),
                        take(features, rows[own]),
                        lowest[own] - _LEAST_IMPROVEMENT,
                        self.reward[rows[own]],
                    )
                    pool.add(own[found], replies, bare)
                share = _shares(pool, malicious)
            used = np.flatnonzero(share * weight[pool.owner] > 0)
            used = np.repeat(used, copies[pool.owner[used]])
            owner = pool.owner[used]
            labels, part = self.labels[rows[owner]], share[used] * (weight / copies)[owner]
            grow(
                booster, had, size, take(pool.features, used), labels, part, sign * pool.score[used]
            )
            had = size
        return booster

    def _weights(self, rows: Indices) -> tuple[Floats, Indices]:
        """The weight of each of `rows` in the loss, and the places of those to attack."""
        given, label = self.goal.weights(self.malicious)[rows], self.malicious[rows].astype(int)
        # New rows are not copies of old ones, so a much copied row must not dominate the trees.
        weight = np.sqrt(given)
        weight *= np.bincount(label, given)[label] / np.bincount(label, weight)[label]
        weight *= np.exp(-_IMPORTANCE_POWER * self.goal.utilities.log_threshold * label)
        attacked = np.flatnonzero(self.reward[rows] > 0)
        # Only attacked rows may teach, or the rest would reward what the attacker can change.
        if len(attacked) > _MOST_ATTACKED:
            shuffled = np.random.default_rng(self.random_state).permutation(attacked)
            attacked, total = np.sort(shuffled[:_MOST_ATTACKED]), weight[attacked].sum()
            weight[shuffled[_MOST_ATTACKED:]] = 0
            weight[attacked] *= total / weight[attacked].sum()
        return weight, attacked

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


def _hope(lowest: Floats) -> Floats:
    """Near 0 for a malicious row that the attacker wins easily, and 1 for one that is caught."""
    return np.asarray(expit(lowest) ** _RESIGNATION)


def _shares(pool: Pool, malicious: Flags) -> Floats:
    """Each reply's share of its row's weight. Rows that the attacker wins anyway count for less."""
    lowest, owner = pool.lowest(), pool.owner
    share = np.exp((lowest[owner] - pool.score) / _SOFTNESS)
    share[share < _NEGLIGIBLE_SHARE] = 0
    hope = np.where(malicious, _hope(lowest), 1)
    return np.asarray(share * (hope / np.bincount(owner, share))[owner])
