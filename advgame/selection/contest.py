"""Defences against a common pool of attacks, on one set of folds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from advgame.core.arrays import Floats
from advgame.selection.comparison import jackknife
from advgame.selection.draws import draw_rows
from advgame.selection.game import SelectionGame
from advgame.selection.measurement import MeasuredPayoffs
from advgame.selection.solution import MatrixGame, Solution
from advgame.selection.strategies import Mix, Strategy
from advgame.selection.subsets import (
    CONSTANT,
    attacks_on,
    every_attack,
    every_subset,
    search_subsets,
)

_BLOCKS = 20
_PROPOSED = 5
_ROUNDS = 6


@dataclass(frozen=True, eq=False)
class Standing:
    """A defence's `worst_case`, its jackknife `deviations`, and its variance as a sample."""

    worst_case: float
    deviations: Floats
    sampling: float

    def error(self, other: "Standing | None" = None) -> float:
        """The standard error of the worst case, or of its difference from `other`'s."""
        if other is None:
            return float(np.sqrt(np.sum(self.deviations**2) + self.sampling))
        paired = np.sum((self.deviations - other.deviations) ** 2)
        return float(np.sqrt(paired + self.sampling + other.sampling))


class Contest:
    """The real `game` and its `payoffs`, with a `sketch` that has `effort` evaluations a search."""

    def __init__(
        self, game: SelectionGame, payoffs: MeasuredPayoffs, sketch: SelectionGame, effort: int
    ) -> None:
        self.game, self.payoffs, self._sketch, self._effort = game, payoffs, sketch, effort
        self.attacks: list[Strategy] = []
        self._exhausted: set[Strategy] = set()
        # Copies of a row are one observation, so they share a block.
        even = np.full(_BLOCKS, 1 / _BLOCKS)
        self._blocks = [draw_rows(fold.X_test, even, seed=0) for fold in payoffs.folds]

    def solve(self, baselines: Sequence[Mix], budget: int) -> Solution:
        """The equilibrium over subsets that include the `baselines`, in about `budget` trials."""
        game, subsets = self.game, every_subset(self.game)
        if subsets and self._exhaust(subsets, budget):
            return self._equilibrium(subsets)
        proposal = search_subsets(self._sketch, 20 * self._effort)
        proposed = [proposal.best_fixed, *islice(proposal.mix, _PROPOSED)]
        choices = [choice for mix in baselines for choice in mix]
        choices += [Strategy(c.features, k) for c in proposed for k in game.choices.kinds]
        choices = list(dict.fromkeys(c if c.features else CONSTANT for c in choices))
        if not self._exhaust(choices, budget):
            for mix in baselines:
                self.aim(mix)
            # The sketch misses some of what hurts the real learner. One model is cheap to probe,
            # and what hurts it is then tried on the mixes.
            self.aim(baselines[0], budget // 2)
            self.aim(proposal.mix)
            self._add(islice(proposal.attack, 2))
        solution = self._equilibrium(choices)
        for _ in range(_ROUNDS):
            if len(self.payoffs.known) + len(choices) * len(game.prior) > budget:
                break
            self.aim(solution.mix)
            self.aim({solution.best_fixed: 1.0})
            solution = self._equilibrium(choices)
        return replace(solution, proven=False, dominant=False, method="double oracle")

    def aim(self, mix: Mix, budget: int = 0) -> None:
        """Pool the sketch's worst attack on `mix`, and the worst that `budget` trials find."""
        if list(mix) == [CONSTANT] and self.attacks:
            return
        self._add(attacks_on(self._sketch, mix, self._effort, self.attacks))
        if budget and not self.exact(mix):
            self._add(attacks_on(self.game, mix, budget, self.attacks[::-1]))

    def attack(self, defences: Sequence[Mix], budget: int) -> None:
        """Try every attack if `budget` allows; else aim at each defence."""
        if not self._exhaust(list(dict.fromkeys(c for mix in defences for c in mix)), budget):
            for mix in defences:
                self.aim(mix, budget // 2 // len(defences))

    def exact(self, mix: Mix) -> bool:
        """Whether every attack on `mix` is in the pool."""
        return self._exhausted.union([CONSTANT]).issuperset(mix)

    def clean(self, mix: Mix) -> float:
        return float(self.payoffs.matrix(list(mix), [Strategy(())])[:, 0] @ list(mix.values()))

    def standings(self, defences: Mapping[str, Mix], sampled: str | None) -> dict[str, Standing]:
        """Each defence under its worst pooled attack. One may be a `sampled` rule."""
        return {name: self._standing(mix, name == sampled) for name, mix in defences.items()}

    def _standing(self, mix: Mix, sampled: bool) -> Standing:
        chances, attack = list(mix.values()), {}
        for kind, prior in enumerate(self.game.prior):
            pool = [tampering for tampering in self.attacks if tampering.kind == kind]
            attack[pool[np.argmin(chances @ self.payoffs.matrix(list(mix), pool))]] = prior
        quality = self.payoffs.matrix(list(mix), list(attack)) @ self.game.prior
        deviations = jackknife(self.payoffs, mix, attack, self._blocks)
        return Standing(float(quality @ chances), deviations, sampled * quality.var() / len(mix))

    def _exhaust(self, choices: list[Strategy], budget: int) -> bool:
        if attacks := every_attack(self.game, choices, budget):
            self._add(attacks)
            self._exhausted.update(choices)
        return bool(attacks)

    def _add(self, attacks: Iterable[Strategy]) -> None:
        self.attacks = list(dict.fromkeys([*self.attacks, *attacks]))

    def _equilibrium(self, choices: list[Strategy]) -> Solution:
        return MatrixGame(self.payoffs, choices, self.attacks, self.game.prior).solve()
