"""Each flagged row's problem, with the way back from a solution to an instance."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from advgame.adversary.loop import positive_gap
from advgame.core.arrays import Floats, Indices
from advgame.core.instances import Instances, take
from advgame.search.base import Search
from advgame.search.statement import Statement, States, inexact
from advgame.spaces.plan import Plan
from formulations.kinds import Problem
from solvers import Solution

MOVE_COLUMNS = ["move", "feature", "old", "new", "count", "cost"]


class RowProblem:
    """The cheapest evasion of one row, as a problem for `solvers.solve` and `solvers.compare`.

    Attributes
    ----------
    row : the row's position among the instances.
    problem : a `CamouflageProblem`, or a `NormalisedBatch` or `TreeBatch` of one row.
    moves : a DataFrame with a line per edit of each move: its number `move`, then `feature`,
        `old`, `new`, `count` and `cost`, as in `Attack.edits`.
    """

    def __init__(self, row: int, problem: Problem, source: "pd.DataFrame | _Origin") -> None:
        self.row, self.problem, self._source = row, problem, source

    @cached_property
    def moves(self) -> pd.DataFrame:
        return self._source.moves() if isinstance(self._source, _Origin) else self._source

    def edits(self, solution: Solution) -> pd.DataFrame:
        """The lines of `moves` that the solution chose, once for each time."""
        return pd.DataFrame({"move": solution.chosen}).merge(self.moves, on="move")

    def edited(self, solution: Solution) -> Instances:
        """The row after the solution's moves, in the form given: a list of one text, a table of
        one row. It is unchanged if there is no evasion, and else the model must let it pass."""
        if not isinstance(self._source, _Origin):
            raise ValueError(
                "a file holds no instance: use edits(solution), or give the solution to the same "
                "row of Adversary.problems"
            )
        return self._source.edited(solution)

    def __repr__(self) -> str:
        return f"<RowProblem of row {self.row}: {type(self.problem).__name__}>"


@dataclass(frozen=True)
class _Origin:
    search: Search[Any]
    instance: Instances
    statement: Statement

    def moves(self) -> pd.DataFrame:
        _, move, edit, times = self.statement
        distinct, place = np.unique(edit, return_inverse=True)
        once = self.search.space.read(self.instance).describe(_plan(distinct, 1)).iloc[place]
        lines = once.assign(move=move, count=times, cost=once["cost"].to_numpy() * times)
        return lines[MOVE_COLUMNS].sort_values("move", kind="stable", ignore_index=True)

    def edited(self, solution: Solution) -> Instances:
        _, move, edit, times = self.statement
        if not np.isin(solution.chosen, move).all():
            raise ValueError("the solution has moves that this problem lacks")
        times = times * np.bincount(solution.chosen, minlength=move.max(initial=0) + 1)[move]
        plan = _plan(edit[times > 0], times[times > 0])
        sent = self.search.space.read(self.instance).apply(plan)
        if len(solution.chosen) and self.search.target.flags(sent)[0]:
            raise ValueError(
                "the model still flags the edited row: the solution is another problem's, or "
                "lands within rounding of the threshold, where attack plans again"
            )
        return sent


def _plan(edit: Indices, times: Indices | int) -> Plan:
    return Plan.of(Plan.idle(1), np.zeros_like(edit), edit, times)


def row_problems(
    search: Search[Any], instances: Instances, reward: Floats, first: int
) -> Iterator[RowProblem]:
    """The problems of the flagged rows of a chunk that starts at row `first`."""
    scored, target = search.read(instances), search.target
    if not isinstance(scored, States):
        raise inexact(f"it needs the search {search.name!r}, since {search.reason}")
    if not target.is_known:
        raise inexact("the model's own predict may draw the line anywhere")
    error = scored.rounding_error + target.threshold_error
    gap = positive_gap(scored.score - error, error)
    for row in np.flatnonzero(target.flags(instances)).tolist():
        statement = scored.statement(row, gap[row], reward[row])
        origin = _Origin(search, take(instances, np.array([row])), statement)
        yield RowProblem(first + row, statement.problem, origin)
