"""The answer to a selection game, with how far it can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from advgame.core.arrays import Floats
from advgame.selection.payoffs import Payoffs
from advgame.selection.strategies import Mix, Strategy, support
from solvers.zero_sum import solve_opponent_types


@dataclass(frozen=True, eq=False)
class Solution:
    """The learner's `mix` and the attacker's `attack`: each maps a `Strategy` to its chance.

    `mix` earns at least `lower` against any attack, and nothing earns more than `upper` against
    `attack`. If `proven` is false, that holds only among the strategies that were tried.
    `dominant` says that the one strategy in `mix` is best whatever the attacker does.
    `best_fixed` is the single choice with the best worst case.
    """

    mix: Mix
    attack: Mix
    value: float
    lower: float
    upper: float
    proven: bool
    dominant: bool
    best_fixed: Strategy
    method: str

    def __str__(self) -> str:
        if self.dominant:
            return (
                f"One choice is dominant: best whatever the attacker does. Value {self.value:.4g}."
            )
        found = (
            f"Value {self.value:.4g} by {self.method}, from {self.lower:.4g} to {self.upper:.4g}."
        )
        if self.proven:
            return found
        return f"{found} Best responses were heuristic, so these bounds are not a proof."


class MatrixGame:
    """The game on the listed choices and, for each attacker type, the listed tamperings."""

    def __init__(
        self,
        payoffs: Payoffs,
        choices: Sequence[Strategy],
        tamperings: Sequence[Strategy],
        prior: Sequence[float],
    ) -> None:
        self.choices, self.prior = list(choices), prior
        self.tamperings = sorted(tamperings, key=lambda tampering: tampering.kind)
        self.matrix = payoffs.matrix(self.choices, self.tamperings)
        self._type_starts = np.searchsorted([t.kind for t in self.tamperings], range(len(prior)))

    def floor(self, mix: Mix) -> float:
        """What `mix` earns against every type's best listed reply."""
        chances = np.array([mix.get(choice, 0) for choice in self.choices])
        return float(self._worst_case(chances @ self.matrix))

    def ceiling(self, attack: Mix) -> float:
        """What the best listed choice earns against `attack`."""
        return float((self.matrix @ [attack.get(t, 0) for t in self.tamperings]).max())

    def solve(self) -> Solution:
        games = np.hsplit(self.matrix, self._type_starts[1:])
        equilibrium = solve_opponent_types(games, self.prior)
        mix = support(self.choices, equilibrium.row)
        attack = support(self.tamperings, equilibrium.column)
        best_fixed = self.choices[self._worst_case(self.matrix).argmax()]
        dominant = dominant_row(self.matrix)
        if dominant is not None:
            best_fixed = self.choices[dominant]
            mix = {best_fixed: 1.0}
        return Solution(
            mix,
            attack,
            equilibrium.value,
            self.floor(mix),
            self.ceiling(attack),
            proven=True,
            dominant=dominant is not None,
            best_fixed=best_fixed,
            method="enumeration",
        )

    def _worst_case(self, earnings: Floats) -> Floats:
        return np.asarray(np.minimum.reduceat(earnings, self._type_starts, axis=-1) @ self.prior)


def dominant_row(matrix: Floats) -> int | None:
    """A row that is at least as good as every other in every column, if there is one."""
    rows = np.flatnonzero((matrix == matrix.max(axis=0)).all(axis=1))
    return int(rows[0]) if len(rows) else None
