"""The cheapest evasion of a tree ensemble, on columns that take finitely many states."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from formulations.validation import Floats, Integers, refuse_nan


class Forest(NamedTuple):
    """Trees whose score is the sum of the `value` of the leaves that a row reaches.

    Column j takes the states 0 to `states[j] - 1`. Tree t has the nodes `roots[t]:roots[t + 1]`,
    the first of which is its root. A node with `left[n]` of -1 is a leaf. Any other splits on
    `column[n]` at its ascending `cuts[cut_offsets[n]:cut_offsets[n + 1]]`: a state goes left if
    an even number of them are at or below it. So one cut is a threshold, and several are a set.
    """

    states: Integers
    roots: Integers
    left: Integers
    right: Integers
    column: Integers
    cut_offsets: Integers
    cuts: Integers
    value: Floats


@dataclass(frozen=True, eq=False)
class TreeBatch:
    """For each row: the cheapest moves, one a column at most, that lower its score by `gap`.

    Attributes
    ----------
    forest : the trees.
    state : shape (rows, columns); each row's state in each column.
    move_column, move_state : shape (moves,); move m puts that column into that state.
    cost : shape (rows, moves); infinite where a row cannot make a move. A move to the state that
        the row is in already is never made.
    gap, budget : shape (rows,). The total cost must be strictly under the budget.
    weight, limit : shapes (rules, rows, moves) and (rules, rows). Under each rule, the weights of
        a row's moves add up to at most its limit, which is not negative.
    """

    forest: Forest
    state: Integers
    move_column: Integers
    move_state: Integers
    cost: Floats
    gap: Floats
    budget: Floats
    weight: Floats = field(default_factory=lambda: np.zeros((0, 0, 0)))
    limit: Floats = field(default_factory=lambda: np.zeros((0, 0)))

    def __post_init__(self) -> None:
        refuse_nan(value=self.forest.value, cost=self.cost, gap=self.gap, budget=self.budget)

    def __len__(self) -> int:
        return len(self.gap)

    def take(self, rows: Integers | slice) -> Self:
        """The batch of only these rows."""
        per_row = {name: getattr(self, name)[rows] for name in ("state", "cost", "gap", "budget")}
        rules: dict[str, Any] = {"weight": self.weight[:, rows], "limit": self.limit[:, rows]}
        return replace(self, **per_row, **(rules if len(self.weight) else {}))
