"""Many camouflage problems that store the moves they share once."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from formulations.problem import CamouflageProblem, Moves
from formulations.validation import Integers, checked_budgets, checked_indices, checked_scores

_NO_MOVES = Moves([], [], [])


class CamouflageBatch:
    """One camouflage problem per row.

    Row r may use the `shared` moves whose feature is not a stored column of row r of `blocked`,
    and the `own` moves `offsets[r]:offsets[r + 1]`. Its own moves must be on other features than
    the shared moves that it may use. Moves are numbered shared first, then own.

    Parameters
    ----------
    gap : shape (n_rows,)
    budget : a number, or shape (n_rows,)
    shared, own : Moves
        Solvers sort `shared` once per object, so reuse it from batch to batch.
    blocked : scipy sparse matrix with n_rows rows
    offsets : shape (n_rows + 1,)

    >>> words = Moves(feature=[0, 1, 2], cost=[1, 1, 1], gain=[3.0, 2.0, 1.0])
    >>> CamouflageBatch(gap=[2.5, 4.0], shared=words).problem(1)[0]
    CamouflageProblem(3 moves, gap=4.0, budget=inf)
    """

    def __init__(
        self,
        gap: ArrayLike,
        budget: ArrayLike = math.inf,
        shared: Moves | None = None,
        blocked: Any = None,
        own: Moves | None = None,
        offsets: ArrayLike | None = None,
    ) -> None:
        self.gap = checked_scores("gap", gap)
        rows = len(self.gap)
        self.budget = checked_budgets(
            "budget", np.full(rows, budget) if np.ndim(budget) == 0 else budget
        )
        if len(self.budget) != rows:
            raise ValueError(f"budget has {len(self.budget)} entries for {rows} gaps")
        self.shared = _NO_MOVES if shared is None else shared
        self.own = _NO_MOVES if own is None else own
        self.offsets = _checked_offsets(offsets, rows, len(self.own))
        self.blocked_features, self.blocked_offsets = _sorted_columns(blocked, rows)

    @classmethod
    def of(cls, problem: CamouflageProblem) -> Self:
        """A batch whose one row is `problem`."""
        # The problem is valid already, and checking it again would take longer than solving it.
        batch = cls.__new__(cls)
        batch.gap, batch.budget = np.array([problem.gap]), np.array([problem.budget])
        batch.shared, batch.own, batch.offsets = _NO_MOVES, problem, np.array([0, len(problem)])
        batch.blocked_features, batch.blocked_offsets = _sorted_columns(None, 1)
        return batch

    def __len__(self) -> int:
        return len(self.gap)

    def __repr__(self) -> str:
        return (
            f"CamouflageBatch({len(self)} rows, {len(self.shared)} shared moves, "
            f"{len(self.own)} own moves)"
        )

    def row(self, row: int) -> tuple["CamouflageBatch", Integers]:
        """Row `row` as a batch of its own, and this batch's number for each of its moves."""
        row = range(len(self))[row]
        own = np.arange(self.offsets[row], self.offsets[row + 1])
        moves = Moves(self.own.feature[own], self.own.cost[own], self.own.gain[own])
        gap, budget = self.gap[[row]], self.budget[[row]]
        alone = CamouflageBatch(gap, budget, self.shared, own=moves, offsets=[0, len(own)])
        alone.blocked_features = self._blocked(row)
        alone.blocked_offsets = np.array([0, len(alone.blocked_features)])
        return alone, np.append(np.arange(len(self.shared)), len(self.shared) + own)

    def problem(self, row: int) -> tuple[CamouflageProblem, Integers]:
        """Row `row` as a problem of its own, and the batch's number for each of its moves."""
        row = range(len(self))[row]
        shared = np.flatnonzero(~np.isin(self.shared.feature, self._blocked(row)))
        own = np.arange(self.offsets[row], self.offsets[row + 1])
        problem = CamouflageProblem(
            np.concatenate([self.shared.feature[shared], self.own.feature[own]]),
            np.concatenate([self.shared.cost[shared], self.own.cost[own]]),
            np.concatenate([self.shared.gain[shared], self.own.gain[own]]),
            self.gap[row],
            self.budget[row],
        )
        return problem, np.concatenate([shared, len(self.shared) + own])

    def _blocked(self, row: int) -> Integers:
        return self.blocked_features[self.blocked_offsets[row] : self.blocked_offsets[row + 1]]


def _checked_offsets(offsets: ArrayLike | None, rows: int, moves: int) -> Integers:
    array = checked_indices("offsets", np.zeros(rows + 1, np.int64) if offsets is None else offsets)
    if len(array) != rows + 1:
        raise ValueError(f"offsets needs {rows + 1} entries for {rows} gaps, but has {len(array)}")
    if array[0] != 0 or array[-1] != moves or (array[1:] < array[:-1]).any():
        raise ValueError(f"offsets must rise from 0 to the number of own moves, {moves}")
    return array


def _sorted_columns(blocked: Any, rows: int) -> tuple[Integers, Integers]:
    if blocked is None:
        return np.zeros(0, np.int64), np.zeros(rows + 1, np.int64)
    if not hasattr(blocked, "tocsr"):
        raise ValueError(f"blocked must be a scipy sparse matrix, not {type(blocked).__name__}")
    if blocked.ndim != 2 or blocked.shape[0] != rows:
        raise ValueError(f"blocked must have {rows} rows, but has shape {blocked.shape}")
    matrix = blocked.tocsr()
    if not matrix.has_sorted_indices:
        matrix = matrix.sorted_indices()
    return matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
