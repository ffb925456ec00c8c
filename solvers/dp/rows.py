"""The compiled entry points: one row after another, from moves to answers."""

import math
from typing import NamedTuple

import numpy as np

from formulations.validation import LARGEST, SMALLEST_COST, Floats, Integers
from solvers.dp.bounds import lower_bound
from solvers.dp.decimals import common_unit, from_decimal, to_decimal
from solvers.dp.menu import Menu, MoveArrays, write_menu
from solvers.dp.scaling import best_is_under, layout_of, scale_window
from solvers.dp.search import pick_best, relax, search
from solvers.dp.sorting import ITEM, KEY, sort_items
from solvers.dp.ties import break_ties
from solvers.dp.wide import COST, clear, cost_as_float
from solvers.dp.window import SAFELY_ABOVE, gather_window
from solvers.dp.workspace import BEST, DONE, NEEDS_STATES, NO_CAMOUFLAGE, WIDEN, Workspace
from solvers.jit import kernel, subkernel
from solvers.status import Status

STATUS_NAMES = np.array([status.value for status in Status])
_OPTIMAL, _FEASIBLE, _INFEASIBLE, _UNKNOWN = range(len(Status))
_ABOVE_ANY_COST = 2**61
# Python sees Ctrl-C between calls, so a call returns after about this many states and moves.
_WORK_PER_CALL = 2**22


class Rows(NamedTuple):
    gap: Floats
    budget: Floats
    offsets: Integers
    blocked_features: Integers
    blocked_offsets: Integers


class Answers(NamedTuple):
    status: Integers
    cost: Floats
    lower_bound: Floats
    offsets: Integers


@kernel
def write_shared_menu(menu: Menu, moves: MoveArrays, sorter: Integers) -> None:
    write_menu(menu, moves, np.int64(0), len(moves[0]), math.inf, sorter)


@kernel
def solve_rows(
    space: Workspace,
    shared: Menu,
    own: Menu,
    own_moves: MoveArrays,
    rows: Rows,
    start: int,
    is_greedy: bool,
    is_last_try: bool,
    answers: Answers,
    chosen: Integers,
) -> tuple[int, int]:
    """Answer some rows from `start` on, writing their moves from the beginning of `chosen`.

    Returns the first row not answered, and what it needs more of, or DONE. On the last try a row
    that runs out of states is answered with what is known.
    """
    return _solve_rows(
        space, shared, own, own_moves, rows, start, is_greedy, is_last_try, answers, chosen
    )


@subkernel
def _solve_rows(
    space: Workspace,
    shared: Menu,
    own: Menu,
    own_moves: MoveArrays,
    rows: Rows,
    start: int,
    is_greedy: bool,
    is_last_try: bool,
    answers: Answers,
    chosen: Integers,
) -> tuple[int, int]:
    frame = space.frame[0]
    work = 0
    for row in range(start, len(rows.gap)):
        written = answers.offsets[row] - answers.offsets[start]
        if work > _WORK_PER_CALL or written + len(space.choices) > len(chosen):
            return row, DONE
        answers.offsets[row + 1] = answers.offsets[row]
        if rows.gap[row] <= 0:
            answers.status[row], answers.cost[row], answers.lower_bound[row] = _OPTIMAL, 0.0, 0.0
            continue

        budget = _nearest_decimal(rows.budget[row])
        first, stop = rows.offsets[row], rows.offsets[row + 1]
        write_menu(own, own_moves, first, stop, budget * SAFELY_ABOVE, space.sorter)
        unit = common_unit(
            (shared.totals[0].unit_digits, shared.totals[0].unit_exponent),
            (own.totals[0].unit_digits, own.totals[0].unit_exponent),
        )
        blocked = rows.blocked_features[rows.blocked_offsets[row] : rows.blocked_offsets[row + 1]]
        frame.work, breadth, outcome = 0, np.int64(not is_greedy), WIDEN
        while outcome == WIDEN:
            outcome = gather_window(space, shared, own, blocked, rows.gap[row], budget, breadth)
            if outcome == DONE:
                outcome = scale_window(space, rows.gap[row], unit)
            if outcome == DONE:
                outcome = _optimise(space, is_greedy)
            breadth *= 4
        work += frame.work + frame.choices_end + stop - first

        status, cost, bound = _INFEASIBLE, math.inf, math.inf
        if outcome == DONE or (outcome == NEEDS_STATES and is_last_try):
            is_proved = outcome == DONE and not is_greedy
            status, cost, bound = _verdict(space, budget, unit, is_proved)
            if status == _OPTIMAL and frame.tied and break_ties(space) != DONE and not is_last_try:
                return row, NEEDS_STATES
            if cost < math.inf:
                answers.offsets[row + 1] += _write_moves(space, chosen[written:])
        elif outcome != NO_CAMOUFLAGE:
            return row, outcome
        answers.status[row], answers.cost[row], answers.lower_bound[row] = status, cost, bound
    return len(rows.gap), DONE


@subkernel
def _nearest_decimal(budget: float) -> float:
    """The budget as it is read, moved into the range where it can differ from a total of costs."""
    if budget == 0 or budget > LARGEST * 1e20:
        return math.inf if budget else 0.0
    digits, exponent = to_decimal(max(budget, SMALLEST_COST))
    return from_decimal(digits, exponent)


@subkernel
def _optimise(space: Workspace, is_greedy: bool) -> int:
    clear(space.table, BEST, layout_of(space.frame[0]))
    space.table[BEST, COST] = _ABOVE_ANY_COST
    if not relax(space):
        return NO_CAMOUFLAGE
    outcome = DONE if is_greedy else search(space, np.bool_(False))
    pick_best(space)
    return outcome


@subkernel
def _verdict(
    space: Workspace, budget: float, unit: tuple[int, int], is_proved: bool
) -> tuple[int, float, float]:
    """The status, cost and lower bound that BEST amounts to under `budget`."""
    frame, table = space.frame[0], space.table
    if best_is_under(table, frame, budget):
        cost = cost_as_float(table, BEST, frame.cost_exponent, layout_of(frame))
        if is_proved:
            return _OPTIMAL, cost, cost
        return _FEASIBLE, cost, lower_bound(table, frame, unit)
    bound = math.inf if is_proved else lower_bound(table, frame, unit)
    return (_UNKNOWN, math.inf, bound) if bound < budget else (_INFEASIBLE, math.inf, math.inf)


@subkernel
def _write_moves(space: Workspace, chosen: Integers) -> int:
    """Write the picked moves in ascending order, and return how many there are."""
    sorter = space.sorter
    count = 0
    for index in range(space.frame[0].groups):
        group = space.groups[index]
        first = group.none + 1 if group.is_run else max(group.pick, group.none + 1)
        for choice in range(first, group.pick + 1):
            sorter[KEY, count] = sorter[ITEM, count] = space.choices[choice].move
            count += 1
    sort_items(sorter, np.int64(0), count)
    for index in range(count):
        chosen[index] = sorter[KEY, index]
    return count
