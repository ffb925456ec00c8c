"""Run the kernels over a batch, and give them the memory that they ask for."""

import math
import threading
import time
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from formulations import CamouflageBatch, Moves
from formulations.validation import Integers
from solvers.dp.menu import Menu, empty_menu
from solvers.dp.rows import STATUS_NAMES, Answers, Rows, solve_rows, write_shared_menu
from solvers.dp.sorting import SORTER_ROWS
from solvers.dp.workspace import (
    DONE,
    NEEDS_CHOICES,
    NEEDS_COLUMNS,
    Workspace,
    most_cells,
    new_workspace,
)
from solvers.interrupt import run_interruptibly
from solvers.solution import BatchSolution

FEW_STATES = 2**19

_FIRST_SHARED_MOVES = 2**12
_GROWTH = 16
# A row that may examine more states than this could keep Ctrl-C or a deadline waiting.
_MANY_STATES = 2**24
# Allocating memory for a row this short would take longer than solving it, so a thread keeps it.
_KEPT_MOVES = 2**10

_shared_menus: WeakKeyDictionary[Moves, Menu] = WeakKeyDictionary()
_kept = threading.local()


def run_rows(
    batch: CamouflageBatch,
    states: int,
    max_states: int,
    *,
    is_thorough: bool = False,
    is_last_try: bool = False,
    is_greedy: bool = False,
    deadline: float = math.inf,
) -> BatchSolution:
    """Solve each row in at most `states`.

    `max_states` is the caller's own limit, which sizes the largest table over cost worth a try.
    A row that needs more is `unknown`, or on the last try is answered with what is known.
    """
    count = len(batch)
    # Copies, because numba would compile again for arrays that differ in being writable.
    rows = Rows(
        batch.gap.copy(),
        batch.budget.copy(),
        batch.offsets.copy(),
        batch.blocked_features.copy(),
        batch.blocked_offsets.copy(),
    )
    answers = Answers(
        np.empty(count, np.int64), np.empty(count), np.empty(count), np.zeros(count + 1, np.int64)
    )
    own_room = max(most_own_moves(batch), _KEPT_MOVES)
    shared, own_moves = _menu_of(batch.shared), (batch.own.feature, batch.own.cost, batch.own.gain)
    options = len(batch.shared) + own_room

    shared_room, columns, pieces = _FIRST_SHARED_MOVES, 0, []
    row, need = 0, NEEDS_CHOICES
    while row < count:
        if need != DONE:
            room = min(own_room + shared_room, options)
            own, space = _memory(own_room, room, options, states, columns)
            space.frame["most_cells"][0] = most_cells(max_states)
        chosen = np.empty(len(space.choices) + min(32 * count, 2**20), np.int64)
        call = partial(
            solve_rows,
            *(space, shared, own, own_moves, rows, row),
            *(is_greedy, is_last_try, is_thorough or None, answers, chosen),
        )
        start = row
        if states > _MANY_STATES:
            cancel = partial(space.frame["allowance"].fill, 0)
            row, need = run_interruptibly(call, cancel, deadline - time.monotonic())
        else:
            row, need = call()
        pieces.append(chosen[: answers.offsets[row] - answers.offsets[start]].copy())
        if need == NEEDS_CHOICES:
            shared_room *= _GROWTH
        elif need == NEEDS_COLUMNS:
            columns = int(space.frame["gain_end"][0])
    chosen = pieces[0] if len(pieces) == 1 else np.concatenate([np.zeros(0, np.int64), *pieces])
    if len(batch.shared) and len(batch.own):
        _check_one_move_per_feature(batch, chosen, answers.offsets)
    status = STATUS_NAMES.take(answers.status)
    return BatchSolution(status, answers.cost, answers.lower_bound, chosen, answers.offsets)


def most_own_moves(batch: CamouflageBatch) -> int:
    return len(batch.own) if len(batch) < 2 else int(np.diff(batch.offsets).max())


def _memory(
    own_room: int, room: int, options: int, states: int, columns: int
) -> tuple[Menu, Workspace]:
    """A menu for a row's own moves, and a workspace."""
    if (options, states, columns) != (_KEPT_MOVES, FEW_STATES, 0):
        return empty_menu(own_room), new_workspace(room, options, states, columns)
    if not hasattr(_kept, "space"):
        _kept.menu, _kept.space = empty_menu(own_room), new_workspace(room, options, states, 0)
    return _kept.menu, _kept.space


def _check_one_move_per_feature(
    batch: CamouflageBatch, chosen: Integers, offsets: Integers
) -> None:
    """The kernels trust own and shared features to differ. If they do not, it shows here."""
    row = np.repeat(np.arange(len(batch)), np.diff(offsets))
    is_own = chosen >= len(batch.shared)
    feature = batch.shared.feature[np.where(is_own, 0, chosen)]
    feature[is_own] = batch.own.feature[chosen[is_own] - len(batch.shared)]
    feature = feature[np.lexsort((feature, row))]
    for index in np.flatnonzero((np.diff(feature) == 0) & (np.diff(row) == 0)):
        raise ValueError(
            f"row {row[index]} has own and shared moves on feature {feature[index]}; "
            "list that feature in the row of `blocked`"
        )


def _menu_of(moves: Moves) -> Menu:
    menu = _shared_menus.get(moves)
    if menu is None:
        menu = empty_menu(len(moves))
        sorter = np.empty((SORTER_ROWS, len(moves) + 1), np.int64)
        scratch = np.zeros((2, len(moves) + 1), np.int64)
        write_shared_menu(menu, (moves.feature, moves.cost, moves.gain), sorter, scratch)
        _shared_menus[moves] = menu
    return menu
