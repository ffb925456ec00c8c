"""The data of one camouflage problem."""

import math
from fractions import Fraction
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from formulations.costs import exact_cost
from formulations.validation import (
    Floats,
    Integers,
    checked_budgets,
    checked_costs,
    checked_indices,
    checked_scores,
)


class Moves:
    """Priced edits: move j changes `feature[j]`, costs `cost[j]` and lowers the score by `gain[j]`.

    The three arrays have shape (n_moves,). They are read-only copies, so a solver may keep what
    it derives from them.

    >>> Moves(feature=[0, 0, 1], cost=[1, 3, 2], gain=[0.5, 2.0, 1.0])
    Moves(3 moves)
    """

    def __init__(self, feature: ArrayLike, cost: ArrayLike, gain: ArrayLike) -> None:
        self.feature = checked_indices("feature", feature)
        self.cost = checked_costs("cost", cost)
        self.gain = checked_scores("gain", gain)
        if not len(self.feature) == len(self.cost) == len(self.gain):
            raise ValueError(
                "feature, cost and gain must have the same length, one entry per move, but have "
                f"lengths {len(self.feature)}, {len(self.cost)} and {len(self.gain)}"
            )

    def __len__(self) -> int:
        return len(self.feature)

    def __repr__(self) -> str:
        return f"Moves({len(self)} moves)"

    def __reduce__(self) -> tuple[Any, ...]:
        # Unpickled arrays would be writable.
        return Moves, (self.feature, self.cost, self.gain)


class CamouflageProblem(Moves):
    """Find the cheapest moves, at most one per feature, with total gain >= gap and cost < budget.

    Gains and the gap are compared exactly, as the floats they are. Costs and the budget are read
    as decimals of 15 significant digits.

    >>> problem = CamouflageProblem(feature=[0, 0, 1], cost=[1, 3, 2], gain=[0.5, 2, 1], gap=1.5)
    >>> problem.accepts([1]), problem.accepts([2])
    (True, False)
    """

    def __init__(
        self,
        feature: ArrayLike,
        cost: ArrayLike,
        gain: ArrayLike,
        gap: float,
        budget: float = math.inf,
    ) -> None:
        super().__init__(feature, cost, gain)
        self.gap = checked_scores("gap", [gap]).item()
        self.budget = budget if budget is math.inf else checked_budgets("budget", [budget]).item()

    @classmethod
    def unchecked(
        cls, feature: Integers, cost: Floats, gain: Floats, gap: float, budget: float = math.inf
    ) -> Self:
        """For a solver's own valid arrays, which take longer to check than to solve."""
        problem = cls.__new__(cls)
        for array in (feature, cost, gain):
            array.setflags(write=False)
        problem.feature, problem.cost, problem.gain = feature, cost, gain
        problem.gap, problem.budget = gap, budget
        return problem

    def accepts(self, chosen: ArrayLike) -> bool:
        """Whether the moves with the indices `chosen` are a camouflage, in exact arithmetic."""
        moves = checked_indices("chosen", chosen)
        return (
            len(np.unique(self.feature[moves])) == len(moves)
            and sum(map(Fraction, self.gain[moves].tolist())) >= Fraction(self.gap)
            and (
                len(moves) == 0
                or self.budget == math.inf
                or sum(map(exact_cost, self.cost[moves].tolist())) < exact_cost(self.budget)
            )
        )

    def restricted_to(self, moves: Integers) -> "CamouflageProblem":
        """The same problem with only the moves that have these indices."""
        return CamouflageProblem(
            self.feature[moves], self.cost[moves], self.gain[moves], self.gap, self.budget
        )

    def __repr__(self) -> str:
        return f"CamouflageProblem({len(self)} moves, gap={self.gap}, budget={self.budget})"

    def __reduce__(self) -> tuple[Any, ...]:
        return CamouflageProblem, (self.feature, self.cost, self.gain, self.gap, self.budget)
