"""Rows that keep their meaning inside a solver that works to tolerances.

Each takes a program and its binary `moves`, and uses small whole coefficients only.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, count
from math import ceil
from typing import Self

import pulp

from formulations.costs import as_multiples
from formulations.problem import Moves

type Variables = Sequence[pulp.LpVariable]

TRUSTED_BITS = 20
_DIGIT_BITS = 10
_HELPERS = count()


@dataclass(frozen=True)
class AtLeast:
    """The requirement that the `weights` of the chosen moves add up to `bound` or more."""

    weights: dict[int, int]
    bound: int

    @classmethod
    def of(cls, weights: dict[int, Fraction], bound: Fraction) -> Self:
        """The same requirement in whole numbers."""
        whole, unit = as_multiples(weights.values())
        return cls(dict(zip(weights, whole, strict=True)), ceil(bound / unit))

    def holds(self, chosen: Iterable[int]) -> bool:
        return sum(self.weights.get(move, 0) for move in chosen) >= self.bound

    def extremes(self) -> tuple[int, int]:
        """The least and the most that the weights can add up to."""
        weights = self.weights.values()
        return sum(min(weight, 0) for weight in weights), sum(max(weight, 0) for weight in weights)

    def clipped(self) -> "AtLeast":
        """The same requirement, with no weight larger than it takes to decide the matter alone."""
        least, most = self.extremes()
        top, bottom = max(self.bound - least, 0), min(self.bound - most - 1, 0)
        weights = {move: max(min(weight, top), bottom) for move, weight in self.weights.items()}
        return AtLeast(weights, self.bound)

    def most_moves(self, moves: int) -> int:
        """How many of the program's `moves` can be chosen, at most."""
        falling = sorted((self.weights.get(move, 0) for move in range(moves)), reverse=True)
        totals = enumerate(accumulate(falling), 1)
        return max((taken for taken, total in totals if total >= self.bound), default=0)

    def bits(self) -> int:
        return max(map(abs, self.weights.values()), default=0).bit_length()


def weighted(moves: Variables, weights: dict[int, int]) -> pulp.LpAffineExpression:
    """The sum of weight * move."""
    return pulp.lpSum_vars_coefs((moves[move], float(weight)) for move, weight in weights.items())


def add_rounded_row(program: pulp.LpProblem, moves: Variables, requirement: AtLeast) -> None:
    """One row that every answer satisfies. A near miss may satisfy it too."""
    shift = max(requirement.bits() - TRUSTED_BITS, 0)
    rounded_up = {move: -(-weight >> shift) for move, weight in requirement.weights.items()}
    program += weighted(moves, rounded_up) >= float(requirement.bound >> shift)


def add_exact_rows(
    program: pulp.LpProblem, moves: Variables, requirement: AtLeast, most_moves: int
) -> None:
    """Long addition: one row per digit, each passing a whole-number carry to the next.

    No carry exceeds the number of moves chosen. HiGHS spends minutes on carries of a wide range.
    """
    base, top = 1 << _DIGIT_BITS, requirement.bits() // _DIGIT_BITS * _DIGIT_BITS
    weights = requirement.weights
    most_carry = min(most_moves, len(weights))
    carry: pulp.LpVariable | int = 0
    for shift in range(0, top, _DIGIT_BITS):
        digits = {move: (weight >> shift) % base for move, weight in weights.items()}
        onward = program.add_variable(_new_name(), -1, most_carry, "Integer")
        program += (
            weighted(moves, digits) + carry - base * onward >= (requirement.bound >> shift) % base
        )
        carry = onward
    leading = {move: weight >> top for move, weight in weights.items()}
    program += weighted(moves, leading) + carry >= requirement.bound >> top


def exclude(program: pulp.LpProblem, moves: Variables, chosen: Sequence[int]) -> None:
    """Forbid exactly this set of moves."""
    differences = dict.fromkeys(range(len(moves)), 1) | dict.fromkeys(chosen, -1)
    program += weighted(moves, differences) >= 1 - len(chosen)


def require_precedence(
    program: pulp.LpProblem, moves: Variables, priced: Moves, chosen: Sequence[int]
) -> None:
    """Allow only the sets of moves that come before `chosen` in the canonical order of ties."""
    ranks_of = defaultdict(list)
    for move, feature in enumerate(priced.feature.tolist()):
        ranks_of[feature].append((-priced.gain[move], move))
    no_move = (0.0, -1)
    present = {priced.feature[move]: (-priced.gain[move], move) for move in chosen}

    # It stays 1, and no feature may do worse than in `chosen`, until some feature does better.
    level = program.add_variable(_new_name(), 1, 1)
    for feature, ranks in sorted(ranks_of.items()):
        current = present.get(feature, no_move)
        unmoved = 1 - pulp.lpSum_vars(moves[move] for _, move in ranks)
        taken = [(no_move, unmoved), *((rank, 1 * moves[rank[1]]) for rank in ranks)]
        onward = program.add_variable(_new_name(), 0, 1)
        program += level + pulp.lpSum(term for rank, term in taken if rank > current) <= 1
        program += onward + pulp.lpSum(term for rank, term in taken if rank < current) >= level
        level = onward
    program += level <= 0


def _new_name() -> str:
    # Counting a program's variables would list them all each time.
    return f"helper_{next(_HELPERS)}"
