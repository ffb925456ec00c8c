"""Put one question at a time to HiGHS about a 0-1 program, and check what it says."""

import math
import time
from collections.abc import Sequence
from fractions import Fraction

import pulp

from formulations.camouflage import BUDGET_ROW, GAP_ROW
from formulations.costs import exact_cost
from formulations.exact_rows import (
    TRUSTED_BITS,
    AtLeast,
    Variables,
    add_exact_rows,
    add_rounded_row,
    exclude,
    require_precedence,
    weighted,
)
from formulations.problem import Moves
from solvers.equilibration import Row, add_scaled_rows
from solvers.highs import run_highs


class Undecided(Exception):
    """HiGHS ran out of time, or gave an answer that could be neither confirmed nor cut off."""


class Questioner:
    """Finds sets of moves that satisfy a program's rows and further requirements, exactly.

    The rows on the gap and the budget are left out: the caller states them as requirements.
    """

    def __init__(self, program: pulp.LpProblem, moves: Variables, time_limit: float) -> None:
        self._n_moves = len(moves)
        self._deadline = time.monotonic() + time_limit
        self._skeleton, self._tolerances, self._row_requirements = _split(program, moves)
        self.latest: list[int] | None = None
        """The last answer that passed every check, even if HiGHS then ran out of time."""
        self.bound = -math.inf
        """HiGHS's bound on the last objective; minus infinity if that had to be rounded."""

    def minimise(
        self,
        objective: dict[int, int],
        requirements: Sequence[AtLeast],
        other_than: list[int] | None = None,
        before: tuple[Moves, list[int]] | None = None,
    ) -> list[int] | None:
        """Moves that meet `requirements` with about the least `objective`; None if there are none.

        They differ from `other_than`, and come `before` those moves in the order of ties.
        """
        self.bound = -math.inf
        requirements = [*self._row_requirements, *requirements]
        if any(needed.extremes()[1] < needed.bound for needed in requirements):
            return None
        rounded = [need.clipped() for need in requirements if need.extremes()[0] < need.bound]
        self._remaining()
        program = self._skeleton.copy()
        moves = program.variables()[: self._n_moves]
        largest = max(map(abs, objective.values()), default=0)
        shift = max(largest.bit_length() - TRUSTED_BITS, 0)
        program += weighted(moves, {move: weight >> shift for move, weight in objective.items()})
        for requirement in rounded:
            add_rounded_row(program, moves, requirement)
        if other_than is not None:
            exclude(program, moves, other_than)
        if before is not None:
            require_precedence(program, moves, *before)

        while True:
            stats = self._run(program)
            if stats.status == pulp.LpSolveStatus.Infeasible:
                return None
            if shift == 0 and stats.best_bound is not None:
                self.bound = stats.best_bound
            if not stats.has_solution:
                raise Undecided
            chosen = self._read(program, moves)
            if all(requirement.holds(chosen) for requirement in requirements):
                self.latest = chosen
                if stats.status != pulp.LpSolveStatus.Optimal:
                    raise Undecided
                return chosen
            exclude(program, moves, chosen)
            most_moves = min(needed.most_moves(self._n_moves) for needed in requirements)
            for requirement in [needed for needed in rounded if not needed.holds(chosen)]:
                add_exact_rows(program, moves, requirement, most_moves)
                rounded.remove(requirement)

    def _remaining(self) -> float:
        remaining = self._deadline - time.monotonic()
        if remaining <= 0:
            raise Undecided
        return remaining

    def _run(self, program: pulp.LpProblem) -> pulp.LpSolveStats:
        return run_highs(program, time_limit=self._remaining(), mip_feasibility_tolerance=1e-8)

    def _read(self, program: pulp.LpProblem, moves: Variables) -> list[int]:
        """The chosen moves, once the rows with the user's own variables survive rounding."""
        for variable in program.variables():
            if variable.cat == pulp.LpInteger:
                variable.varValue = round(variable.varValue or 0)
        users_rows = zip(program.constraints(), self._tolerances, strict=False)
        if not all(row.valid(tolerance) for row, tolerance in users_rows):
            raise Undecided
        return [index for index, move in enumerate(moves) if move.varValue]


def descend(
    questioner: Questioner,
    objective: dict[int, int],
    requirements: list[AtLeast],
    chosen: list[int],
    is_bounded: bool = True,
) -> list[int]:
    """Ask for strictly less `objective` than `chosen` has, until HiGHS proves that there is none.

    `is_bounded` says that the questioner's last bound was on this objective.
    """
    while not (is_bounded and questioner.bound + 0.5 > total(objective, chosen)):
        less = at_most(objective, total(objective, chosen) - 1)
        better = questioner.minimise(objective, [*requirements, less], other_than=chosen)
        if better is None:
            break
        chosen, is_bounded = better, True
    return chosen


def total(weights: dict[int, int], chosen: list[int]) -> int:
    return sum(weights.get(move, 0) for move in chosen)


def at_most(weights: dict[int, int], bound: int) -> AtLeast:
    return AtLeast({move: -weight for move, weight in weights.items()}, -bound)


def _split(
    program: pulp.LpProblem, moves: Variables
) -> tuple[pulp.LpProblem, list[float], list[AtLeast]]:
    """A copy of the rows that use the user's variables, their tolerances, and the rest, exact."""
    skeleton = pulp.LpProblem("question")
    index_of = {move.id: index for index, move in enumerate(moves)}
    others = [variable for variable in program.variables() if variable.id not in index_of]
    copy_of = {}
    for variable in (*moves, *others):
        copy = copy_of[variable.id] = skeleton.add_variable(f"x{variable.id}")
        copy.cat, copy.lowBound, copy.upBound = variable.cat, variable.lowBound, variable.upBound
    skeleton.add_variable("spare", 0, 0, "Integer")  # HiGHS will not solve an empty program

    requirements, rows = [], []
    for row in program.constraints():
        if row.name in (GAP_ROW, BUDGET_ROW):
            continue
        terms = {variable.id: weight for variable, weight in row.items() if weight}
        for sign, bound in ((1, row.getLb()), (-1, row.getUb())):
            if bound is None or math.isinf(bound):
                continue
            if terms.keys() <= index_of.keys():
                weights: dict[int, Fraction] = {
                    index_of[key]: sign * exact_cost(weight) for key, weight in terms.items()
                }
                requirements.append(AtLeast.of(weights, sign * exact_cost(bound)))
            else:
                signed = {key: sign * weight for key, weight in terms.items()}
                rows.append(Row(row.name or str(row), signed, sign * bound))
    return skeleton, add_scaled_rows(skeleton, copy_of, rows), requirements
