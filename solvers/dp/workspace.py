"""The memory of the search. Python allocates it, and the kernels reuse it from row to row."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formulations.validation import Integers
from solvers.dp.menu import Records
from solvers.dp.sorting import SORTER_ROWS

# The first rows of the table of exact numbers. Choices follow them, and then four state lists.
GOAL, BEST, FLOOR, BASE, ANCHOR, CHANGE, TRIAL, FIRST_CHOICE = range(8)

# How a stage ends.
DONE, NO_CAMOUFLAGE, WIDEN, TABULATE, NEEDS_STATES, NEEDS_CHOICES, NEEDS_COLUMNS = range(7)

type Thorough = Literal[True] | None
"""Whether to use the bounds that stop a search early, and two lists. Only hard rows gain by them.

None rather than False, so that numba leaves their code out: a quarter of the time to compile.
"""

# A group is a set of choices, of which a camouflage makes exactly one. It is either one feature
# (no move, or one of its options) or a run of identical one-move features (the first k of them).
GROUP = np.dtype(
    [
        ("source", "i8"),  # where its options are in the menus
        ("none", "i8"),  # the choice of no move; the others follow by rising cost
        ("low", "i8"),  # the choices still allowed are low to high
        ("high", "i8"),
        ("base", "i8"),  # the choice of the LP relaxation
        ("anchor", "i8"),  # the same before any tie was broken
        ("pick", "i8"),  # the choice of the best camouflage found
        ("is_run", "?"),
        ("is_open", "?"),  # whether the search has yet to vary it
    ],
    align=True,
)
CHOICE = np.dtype(
    [
        ("move", "i8"),
        ("feature", "i8"),
        ("cost_digits", "i8"),
        ("gain_digits", "i8"),
        ("cost_exponent", "i8"),
        ("gain_exponent", "i8"),
        ("cost_level", "i8"),  # the cost in units, when tabulating
        ("group", "i8"),
    ]
)
GROUP_STEP = np.dtype([("slope", "f8"), ("group", "i8"), ("choice", "i8")])
FRAME = np.dtype(
    [
        # The window
        ("groups", "i8"),
        ("choices_end", "i8"),
        ("steps", "i8"),
        ("total_cost", "f8"),
        ("total_gain", "f8"),
        ("finest_gain", "i8"),  # the exponent of the lowest bit in any gain
        ("slope_beyond", "f8"),  # no feature outside the window has a steeper step
        ("cost_beyond", "f8"),  # nor a cheaper move; infinite if there is no such feature
        ("gain_beyond", "f8"),  # nor a larger gain
        # Its exact numbers
        ("cost_end", "i8"),  # where the limbs end
        ("gain_end", "i8"),
        ("cost_exponent", "i8"),  # leading cost limbs count in this power of ten
        ("cost_unit", "i8"),  # two costs that differ do so by at least this many
        ("budget", "i8"),  # in leading limbs, rounded up
        # The search
        ("split", "i8"),  # the step at which the LP relaxation reaches the goal
        ("slope", "f8"),  # that step's
        ("found", "?"),
        ("is_proved", "?"),
        ("tied", "?"),  # whether an earlier camouflage may have the best one's cost and gain
        ("best_link", "i8"),  # the best camouflage is this state
        ("best_partner", "i8"),  # with this one of the other list
        ("best_extra", "i8"),  # and this further choice, if not negative
        ("nodes", "i8"),
        ("work", "i8"),  # states examined for this row
        ("allowance", "i8"),  # the most that may be; Ctrl-C sets it to zero
        ("list_size", "i8"),
        ("halve_at", "i8"),  # the length of a doubling list at which a second one starts
        ("most_cells", "i8"),  # of a table over cost
        ("cost_levels", "i8"),  # the totals that a table over cost would need
        ("tabulate_at", "f8"),  # the work at which that table becomes the quicker way
        ("widen_at", "f8"),  # and at which a window of every move does
        # The cardinality bound: cost >= cut_slope * gain + cut_intercept
        ("cut_slope", "f8"),
        ("cut_intercept", "f8"),
        ("gain_unit", "i8"),
    ],
    align=True,
)

HALVE_AT = 128
_STATES_PER_LIST_ENTRY = 64
_STATES_PER_NODE = 4
_SPARE_NODES = 2**18
_USUAL_COLUMNS = 5
_MOST_CELLS = 2**24


class Workspace(NamedTuple):
    table: Integers
    choices: Records
    groups: Records
    steps: Records
    nodes: NDArray[np.int32]
    """The `lineage` of every state ever kept."""
    group_of: NDArray[np.int32]
    """Per option of the menus, a guess at its group, to be checked against `source`."""
    sorter: Integers
    frame: Records


def most_cells(max_states: int) -> int:
    """The size of the largest table over cost that such a limit leaves nodes for."""
    return min(max_states // _STATES_PER_NODE, _MOST_CELLS)


def new_workspace(moves: int, options: int, allowance: int, columns: int) -> Workspace:
    """Room for windows of `moves` moves, out of `options`, and for `allowance` states."""
    columns = max(columns, _USUAL_COLUMNS)
    choices = FIRST_CHOICE + 2 * moves + 2
    list_size = 4 + allowance // _STATES_PER_LIST_ENTRY * _USUAL_COLUMNS // columns
    nodes = max(allowance // _STATES_PER_NODE, min(allowance // 2, _SPARE_NODES))
    frame = np.zeros(1, FRAME)
    limits = frame[0]
    limits["allowance"], limits["list_size"] = allowance, list_size
    limits["halve_at"] = HALVE_AT
    return Workspace(
        np.empty((choices + 4 * list_size, columns), np.int64),
        np.empty(choices, CHOICE),
        np.empty(moves + 1, GROUP),
        np.empty(choices, GROUP_STEP),
        np.empty((min(4 + nodes, 2**30), 3), np.int32),
        np.empty(options, np.int32),
        np.empty((SORTER_ROWS, choices), np.int64),
        frame,
    )
