"""The compiled entry points: one row after another, from moves to answers."""

import math
from typing import Any, NamedTuple

import numpy as np

from formulations.validation import LARGEST, SMALLEST_COST, Floats, Integers
from solvers.dp.bounds import lower_bound
from solvers.dp.decimals import common_unit, from_decimal, to_decimal
from solvers.dp.dominance import count_betters
from solvers.dp.lineage import pick_best
from solvers.dp.menu import Menu, MoveArrays, order_menu, write_menu
from solvers.dp.scaling import best_is_under, limb_ends, scale_window
from solvers.dp.search import relax, search
from solvers.dp.sorting import ITEM, KEY, sort_items
from solvers.dp.tabulation import tabulate
from solvers.dp.ties import break_ties
from solvers.dp.wide import COST, clear, cost_as_float
from solvers.dp.window import SAFELY_ABOVE, gather_window
from solvers.dp.workspace import (
    BEST,
    DONE,
    NEEDS_STATES,
    NO_CAMOUFLAGE,
    TABULATE,
    WIDEN,
    Thorough,
    Workspace,
)
from solvers.jit import kernel, subkernel
from solvers.status import Status

STATUS_NAMES = np.array([status.value for status in Status])
OPTIMAL, FEASIBLE, INFEASIBLE, UNKNOWN = range(len(Status))
_ABOVE_ANY_COST = 2**61
_RELIABLE_UNIT = 2**32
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
def write_shared_menu(menu: Menu, moves: MoveArrays, sorter: Integers, scratch: Integers) -> None:
    write_menu(menu, moves, 0, len(moves[0]), math.inf, sorter)
    order_menu(menu, sorter, copies_together=True)
    count_betters(menu, sorter, scratch)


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
    thorough: Thorough,
    answers: Answers,
    chosen: Integers,
) -> tuple[int, int]:
    """Answer some rows from `start` on, writing their moves from the beginning of `chosen`.

    Returns the first row not answered, and what it needs more of, or DONE. A row that runs out of
    states is UNKNOWN, or on the last try is answered with what is known.
    """
    frame = space.frame[0]
    work = 0
    for row in range(start, len(rows.gap)):
        written = answers.offsets[row] - answers.offsets[start]
        if work > _WORK_PER_CALL or written + len(space.choices) > len(chosen):
            return row, DONE
        answers.offsets[row + 1] = answers.offsets[row]
        if rows.gap[row] <= 0:
            answers.status[row], answers.cost[row], answers.lower_bound[row] = OPTIMAL, 0.0, 0.0
            continue

        budget = _nearest_decimal(rows.budget[row])
        first, stop = rows.offsets[row], rows.offsets[row + 1]
        ceiling = min(budget, _cheapest_alone(own_moves, first, stop, rows.gap[row]))
        write_menu(own, own_moves, first, stop, ceiling * SAFELY_ABOVE, space.sorter)
        order_menu(own, space.sorter, copies_together=False)
        unit = common_unit(
            (shared.totals[0].unit_digits, shared.totals[0].unit_exponent),
            (own.totals[0].unit_digits, own.totals[0].unit_exponent),
        )
        blocked = rows.blocked_features[rows.blocked_offsets[row] : rows.blocked_offsets[row + 1]]
        outcome = _optimise(
            space, shared, own, blocked, rows.gap[row], budget, unit, is_greedy, thorough
        )
        work += frame.work + frame.choices_end + stop - first

        status, cost, bound = INFEASIBLE, math.inf, math.inf
        if outcome == DONE or (outcome == NEEDS_STATES and is_last_try):
            status, cost, bound = _verdict(space, budget, unit)
            if cost < math.inf:
                answers.offsets[row + 1] += _write_moves(space, chosen[written:])
        elif outcome == NEEDS_STATES:
            status, bound = UNKNOWN, 0.0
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
def _cheapest_alone(moves: MoveArrays, start: int, stop: int, gap: float) -> float:
    """The least cost of a move that closes the gap by itself."""
    _, cost, gain = moves
    least = math.inf
    for move in range(start, stop):
        least = min(least, cost[move] if gain[move] >= gap else math.inf)
    return least


@subkernel
def _optimise(
    space: Workspace,
    shared: Menu,
    own: Menu,
    blocked: Integers,
    gap: float,
    budget: float,
    unit: tuple[int, int],
    is_greedy: bool,
    thorough: Thorough,
) -> int:
    """Pick a row's camouflage, starting again whenever a wider window or a table is called for."""
    frame, table = space.frame[0], space.table
    frame.work = 0
    every_step = shared.totals[0].steps + own.totals[0].steps
    breadth, outcome = int(not is_greedy), WIDEN
    while outcome in (WIDEN, TABULATE):
        ready = gather_window(space, shared, own, blocked, gap, budget, breadth)
        if ready == DONE:
            ready = scale_window(space, gap, budget, unit)
        if ready != DONE:
            return ready
        clear(table, BEST, limb_ends(frame))
        table[BEST, COST] = _ABOVE_ANY_COST
        if not relax(space):
            return NO_CAMOUFLAGE
        frame.is_proved = False
        pick_best(space)
        if is_greedy:
            return DONE

        if outcome == TABULATE:
            outcome = tabulate(space)
            frame.is_proved = outcome == DONE
        else:
            _plan(table, frame, every_step)
            outcome = search(space, first_will_do=False, thorough=thorough)
            frame.is_proved = outcome == DONE
            pick_best(space)
            if thorough is not None and frame.is_proved and frame.tied:
                outcome = break_ties(space) if best_is_under(table, frame, budget) else DONE
        if outcome == WIDEN:
            breadth = every_step if frame.work > frame.widen_at else 4 * breadth
    return outcome


@subkernel
def _plan(table: Integers, frame: Any, every_step: int) -> None:
    """Let the search run about as long as each alternative to it would take."""
    levels = table[BEST, COST] / max(frame.cost_unit, 1) + 2
    cells = levels * frame.choices_end
    frame.cost_levels = int(levels)
    can_tabulate = cells < frame.most_cells and frame.cost_unit > _RELIABLE_UNIT
    frame.tabulate_at = frame.work + cells / 16 + 256 if can_tabulate else math.inf
    frame.widen_at = frame.work + 2 * every_step + 256 if frame.cost_beyond < math.inf else math.inf


@subkernel
def _verdict(space: Workspace, budget: float, unit: tuple[int, int]) -> tuple[int, float, float]:
    """The status, cost and lower bound that BEST amounts to under `budget`."""
    frame, table = space.frame[0], space.table
    if best_is_under(table, frame, budget):
        cost = cost_as_float(table, BEST, frame.cost_exponent, limb_ends(frame))
        if frame.is_proved:
            return OPTIMAL, cost, cost
        return FEASIBLE, cost, lower_bound(table, frame, unit)
    bound = math.inf if frame.is_proved else lower_bound(table, frame, unit)
    return (UNKNOWN, math.inf, bound) if bound < budget else (INFEASIBLE, math.inf, math.inf)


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
    sort_items(sorter, 0, count)
    for index in range(count):
        chosen[index] = sorter[KEY, index]
    return count
