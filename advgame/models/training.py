"""Training the default model, and measuring it on rows that it has not seen."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from advgame.adversary import Adversary
from advgame.aware import AdversaryAwareClassifier
from advgame.core.arrays import Flags, Floats, Indices
from advgame.core.instances import take
from advgame.core.splits import split_rows
from advgame.hardened import HardenedClassifier
from advgame.hardened.threshold import Goal
from advgame.models.recipes import Scenario, default_model
from advgame.models.tree_recipe import WaryTrees, default_trees

HELD_OUT = 0.25
# Limits on the work: rows for the trial and for trees, and the widest table that gets trees.
MOST_ROWS, MOST_ATTACKED, MOST_TREE_COLUMNS = 20_000, 1000, 100
_FEWEST_TREE_ROWS, _MOST_ROUNDS = 200, 50


@dataclass(frozen=True)
class Measured:
    """A model on held-out rows. Unless `exact`, a better attack may exist."""

    detection: float
    attacked_detection: float
    false_positives: float
    utility: float
    attacked_utility: float
    exact: bool


@dataclass(frozen=True)
class Trial:
    """Models fitted without the `rows` held out, by name; `chosen` is the one to train.

    `constant` is the utility of flagging all of those rows or none, whichever is higher.
    """

    rows: int
    models: dict[str, Measured]
    chosen: str
    constant: float


@dataclass(frozen=True)
class Training:
    """Labelled instances, and what a model of them is trained for."""

    instances: Any
    malicious: Flags
    scenario: Scenario
    defence: str
    goal: Goal
    random_state: int = 0

    def trial(self) -> Trial | None:
        """Try each model beside the plain one; None if there are too few rows to hold any out."""
        sample = self._sample(MOST_ROWS)
        try:
            parts = split_rows(sample.instances, sample.malicious, HELD_OUT, self.random_state)
        except ValueError:
            return None
        train, test = map(sample._take, parts)
        if not all(part._has_both_classes for part in (train, test)):
            return None
        if isinstance(table := train.instances, pd.DataFrame) and not table.count().all():
            return None
        # The fit on all rows will give any warning that holds for the saved model.
        with warnings.catch_warnings(action="ignore"):
            models = {name: train.fit(name) for name in self.candidates}
        # Choosing on the training rows' folds keeps the held-out figures unbiased.
        chosen = max(models, key=lambda name: getattr(models[name], "held_out_utility_", 0))
        if "plain" not in models:
            models["plain"] = train.fit("plain")
        measured = {name: test._measure(model) for name, model in models.items()}
        answers = (np.full(len(test.malicious), flag) for flag in (False, True))
        constant = max(test.goal.utility(test.malicious, flags) for flags in answers)
        return Trial(len(test.malicious), measured, chosen, constant)

    @property
    def candidates(self) -> list[str]:
        if self.defence != "hardened":
            return ["aware" if self.defence == "aware" else "plain"]
        table = self.instances
        suits_trees = isinstance(table, pd.DataFrame) and table.shape[1] <= MOST_TREE_COLUMNS
        return ["hardened linear"] + ["hardened trees"] * (
            suits_trees and len(table) >= _FEWEST_TREE_ROWS
        )

    def fit(self, name: str) -> Any:
        """One of the `candidates`, or "plain", fitted on these rows."""
        scenario, goal, rows = self.scenario, self.goal, self
        if name == "hardened trees":
            rows = self._sample(MOST_ROWS)
            trees = default_trees(rows.instances, self.random_state)
            model: Any = WaryTrees(
                trees,
                scenario.threat,
                scenario.reward,
                utilities=goal.utilities,
                rounds=min(trees[-1].max_iter // 2, _MOST_ROUNDS),
                random_state=self.random_state,
            )
        else:
            defence = {"plain": "none", "aware": "aware"}.get(name, "hardened")
            model = default_model(
                rows.instances, scenario, defence, goal.utilities, self.random_state
            )
        if not isinstance(model, HardenedClassifier):
            return model.fit(rows.instances, rows.malicious)
        model.set_params(false_positive_rate=goal.false_positive_rate)
        return model.fit(rows.instances, rows.malicious, rows.goal.sample_weight)

    def _measure(self, model: Any) -> Measured:
        malicious, weight = self.malicious, self.goal.weights(self.malicious)
        flagged = np.asarray(model.predict(self.instances), np.bool_)
        caught = np.flatnonzero(flagged & (weight > 0) & malicious)
        random = np.random.default_rng(self.random_state)
        caught = np.sort(random.permutation(caught)[:MOST_ATTACKED])
        after, exact = flagged.astype(np.float64), True
        if len(caught):
            held, exact = self._attack(model, take(self.instances, caught))
            after[flagged & malicious] = np.average(held, weights=weight[caught])

        def rate(flags: Flags | Floats, among: Flags) -> float:
            return float(np.average(flags[among], weights=weight[among]))

        return Measured(
            rate(flagged, malicious),
            rate(after, malicious),
            rate(flagged, ~malicious),
            self.goal.utility(malicious, flagged),
            self.goal.utility(malicious, after),
            exact,
        )

    def _attack(self, model: Any, instances: Any) -> tuple[Flags, bool]:
        """Which instances stay flagged, and whether that is proved."""
        # A hardened model is saved with its training rows' ranges, so `audit` will assume them.
        threat = getattr(model, "threat_", self.scenario.threat)
        if isinstance(model, AdversaryAwareClassifier):
            sent = Adversary(model.estimator_, threat, self.scenario.reward).attack(instances)
            return np.asarray(model.predict(sent.instances), np.bool_), False
        attack = Adversary(model, threat, self.scenario.reward).attack(instances)
        return attack.flagged_after, not (attack.status == "unknown").any()

    @property
    def _has_both_classes(self) -> bool:
        return len(np.unique(self.malicious[self.goal.weights(self.malicious) > 0])) == 2

    def _sample(self, most: int) -> "Training":
        """At most about so many rows. A rare class is kept whole, and weighed down to match."""
        if len(self.malicious) <= most:
            return self
        random, weight = np.random.default_rng(self.random_state), self.goal.weights(self.malicious)
        weight, kept = weight.copy(), []
        for rows in map(np.flatnonzero, (self.malicious, ~self.malicious)):
            size = max(most * len(rows) // len(weight), min(len(rows), most // 10))
            kept.append(random.choice(rows, size, replace=False))
            weight[rows] *= len(rows) / size
        weighted = replace(self, goal=replace(self.goal, sample_weight=weight))
        return weighted._take(np.sort(np.concatenate(kept)))

    def _take(self, rows: Indices) -> "Training":
        weight = self.goal.sample_weight
        return replace(
            self,
            instances=take(self.instances, rows),
            malicious=self.malicious[rows],
            goal=replace(self.goal, sample_weight=None if weight is None else weight[rows]),
        )
