"""Run the kernels over a batch, with more memory for the rows that ask for it."""

from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from formulations import CamouflageBatch, CamouflageProblem, Moves
from formulations.validation import Integers
from solvers.dp.counting import solve_by_counting
from solvers.dp.menu import Menu, empty_menu
from solvers.dp.rows import OPTIMAL, STATUS_NAMES, Answers, Rows, solve_rows, write_shared_menu
from solvers.dp.sorting import SORTER_ROWS
from solvers.dp.workspace import DONE, NEEDS_CHOICES, NEEDS_COLUMNS, NEEDS_STATES, new_workspace
from solvers.interrupt import run_interruptibly
from solvers.solution import BatchSolution, Solution

MAX_STATES = 100_000_000

_FIRST_ALLOWANCE = 2**19
_FIRST_SHARED_MOVES = 2**12
_GROWTH = 16
# A row that may examine more states than this could keep Ctrl-C waiting.
_LONG_ALLOWANCE = 2**24

_shared_menus: WeakKeyDictionary[Moves, Menu] = WeakKeyDictionary()


def solve_by_dp(batch: CamouflageBatch, *, max_states: int = MAX_STATES) -> BatchSolution:
    """Each row's canonical camouflage, or its bounds if that takes more than `max_states`."""
    if not 1 <= max_states < 2**62:
        raise ValueError(f"max_states must be a positive, finite number, not {max_states}")
    return _solve(batch, int(max_states), is_greedy=False)


def solve_greedily(batch: CamouflageBatch) -> BatchSolution:
    """Take moves by falling gain per cost until each row's gap is closed."""
    return _solve(batch, 1, is_greedy=True)


def _solve(
    batch: CamouflageBatch, max_states: int, is_greedy: bool, may_count: bool = True
) -> BatchSolution:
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
    most_own = int((rows.offsets[1:] - rows.offsets[:-1]).max(initial=0))
    shared, own = _menu_of(batch.shared), empty_menu(most_own)
    own_moves = (batch.own.feature, batch.own.cost, batch.own.gain)
    options = len(batch.shared) + most_own

    allowance = usual = min(_FIRST_ALLOWANCE + 16 * most_own, max_states)
    shared_room, columns, pieces = _FIRST_SHARED_MOVES, 0, [np.zeros(0, np.int64)]
    row, need, sized_for = 0, NEEDS_CHOICES, 0
    while row < count:
        if need != DONE or allowance != sized_for:
            room, sized_for = min(most_own + shared_room, options), allowance
            space = new_workspace(room, options, allowance, max_states, columns)
        chosen = np.empty(len(space.choices) + min(32 * count, 2**20), np.int64)
        # A hard row runs alone, so that no answer depends on the rows before it.
        some = rows if allowance == usual else rows._replace(gap=rows.gap[: row + 1])
        is_last_try = allowance == max_states
        call = partial(
            solve_rows,
            *(space, shared, own, own_moves, some, row, is_greedy, is_last_try, answers, chosen),
        )
        start = row
        if allowance > _LONG_ALLOWANCE:
            row, need = run_interruptibly(call, partial(space.frame["allowance"].fill, 0))
        else:
            row, need = call()
        pieces.append(chosen[: answers.offsets[row] - answers.offsets[start]].copy())
        if need == DONE:
            allowance = usual
        elif need == NEEDS_CHOICES:
            shared_room *= _GROWTH
        elif need == NEEDS_COLUMNS:
            columns = int(space.frame["gain_end"][0])
        elif need == NEEDS_STATES:
            more = min(allowance * _GROWTH, max_states)
            if may_count and allowance == usual and _count(batch, row, more, answers, pieces):
                row += 1
            else:
                allowance = more
    status, chosen = STATUS_NAMES[answers.status], np.concatenate(pieces)
    if len(batch.shared) and len(batch.own):
        _check_one_move_per_feature(batch, chosen, answers.offsets)
    return BatchSolution(status, answers.cost, answers.lower_bound, chosen, answers.offsets)


def _count(
    batch: CamouflageBatch, row: int, max_states: int, answers: Answers, pieces: list[Integers]
) -> bool:
    """Answer `row` by `counting`, if that settles it."""

    def solve(relaxed: CamouflageProblem) -> Solution:
        return _solve(CamouflageBatch.of(relaxed), max_states, is_greedy=False, may_count=False)[0]

    problem, numbers = batch.problem(row)
    if found := solve_by_counting(problem, solve):
        pieces.append(numbers[found.chosen])
        answers.status[row] = OPTIMAL
        answers.cost[row] = answers.lower_bound[row] = found.cost
        answers.offsets[row + 1] = answers.offsets[row] + len(found.chosen)
    return found is not None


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
