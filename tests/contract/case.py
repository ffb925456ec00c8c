"""A case states a model, data and a threat. A game is that case fitted on one form of input."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd

from advgame import Adversary
from tests.contract.forms import FRAME, Form

TRAINING_ROWS = 300
ATTACKED_ROWS = 24


class Optimum(NamedTuple):
    """Per row, the cheapest evasion: 0 if it passes, and `inf` if none is under the reward."""

    cost: np.ndarray
    edits: np.ndarray


class Edits(Protocol):
    """The suite's own account of a threat. Only `threat` may call the product."""

    def threat(self):
        """The same threat as the product takes it."""

    def document(self) -> dict | None:
        """The same threat as the keys of a threat file, if it can be one."""

    def optimum(self, game: "Game") -> Optimum:
        """Brute force, which knows the model only through `game.flags`."""

    def price(self, game: "Game", before: dict, after: dict) -> float:
        """The cost of turning one row into the other, and `inf` if the threat forbids it."""

    def needs_range(self, game: "Game") -> bool:
        """Whether passing `reference=` would change what the threat allows."""


@dataclass(frozen=True, eq=False)
class Case:
    """
    Parameters
    ----------
    name : unique; it is the test id.
    model : gives an unfitted model, or anything else whose `fit` returns the fitted one.
    data : given a number of rows, gives a seeded DataFrame and a mask of its malicious rows.
    edits : what the adversary may do.
    reward : a number, a column's name, or numbers that the rows take in turn.
    forms : `Adversary` gets every one, and the other entry points the first.
    exact : every row must be proved. Otherwise the answers need only be sound.
    methods : the values of `method=` to try.
    reference : pass the training rows as `reference=`.
    classes : the legitimate label, then the malicious one.
    options : further keywords of `Adversary`.
    tolerance : the share by which an optimal cost may exceed the optimum.
    predict : given the fitted model and instances, gives their labels.
    """

    name: str
    model: Callable
    data: Callable
    edits: Edits
    reward: float | str | tuple[float, ...]
    forms: tuple[Form, ...] = (FRAME,)
    exact: bool = True
    methods: tuple[str, ...] = ("dp", "highs")
    reference: bool = False
    classes: tuple = (0, 1)
    options: Mapping = field(default_factory=dict)
    tolerance: float = 1e-9
    predict: Callable = lambda model, instances: model.predict(instances)

    def game(self, form: Form | None = None) -> "Game":
        return _game(self, form or self.forms[0])


class Game:
    def __init__(self, case: Case, form: Form):
        self.case, self.form = case, form
        rows, malicious = case.data(TRAINING_ROWS + ATTACKED_ROWS)
        labels = np.array(case.classes)[malicious.astype(int)]
        self.training, self.training_labels = rows[:TRAINING_ROWS], labels[:TRAINING_ROWS]
        self.rows = rows[TRAINING_ROWS:].reset_index(drop=True)
        self.labels, self.malicious = labels[TRAINING_ROWS:], malicious[TRAINING_ROWS:]
        self.model = case.model().fit(form.write(self.training), self.training_labels)
        self.flagged = self.flags(self.rows)
        self.rewards = self.rewards_of(self.rows)

    def flags(self, rows: pd.DataFrame) -> np.ndarray:
        return self.case.predict(self.model, self.form.write(rows)) == self.case.classes[1]

    def rewards_of(self, rows: pd.DataFrame) -> np.ndarray:
        reward = self.case.reward
        values = rows[reward] if isinstance(reward, str) else reward
        return np.resize(np.asarray(values, float), len(rows))

    def reward_argument(self, rewards: np.ndarray):
        return rewards.copy() if isinstance(self.case.reward, tuple) else self.case.reward

    def options(self) -> dict:
        options = dict(self.case.options)
        if self.case.reference:
            options["reference"] = self.form.write(self.training)
        if self.form.name in ("dense", "sparse"):
            options["feature_names"] = list(self.rows)
        return options

    def attack(self, rows: pd.DataFrame, rewards: np.ndarray, **options):
        adversary = Adversary(self.model, self.case.edits.threat(), **self.options(), **options)
        return adversary.attack(self.form.write(rows), self.reward_argument(rewards))

    @cached_property
    def optimum(self) -> Optimum:
        return self.case.edits.optimum(self)


_game = cache(Game)
