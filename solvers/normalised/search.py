"""Branch and bound over a row's options, under a cap on cost that doubles until it is met."""

import numpy as np

from formulations.validation import Floats, Integers
from solvers.jit import kernel, subkernel
from solvers.normalised.bounds import bound_node, thin
from solvers.normalised.options import (
    HAS_SWAPS,
    IS_CUT,
    OPTIONS,
    WORDS,
    Text,
    list_options,
    terms,
)
from solvers.normalised.relaxation import (
    BIAS,
    CAP,
    DONE,
    FOUND,
    MOST_EVERY,
    ROOT,
    SIZE,
    TOTAL,
    UNIT,
    Work,
    confine,
    most_to_spend,
    open_all,
)
from solvers.normalised.words import Shortlist


@kernel
def solve_rows(
    text: Text,
    work: Work,
    with_size: Shortlist,
    against_size: Shortlist,
    offsets: Integers,
    words: Integers,
    goals: Floats,
    max_work: float,
) -> tuple[Floats, Integers, Floats]:
    """Each row's lower bound (infinite if settled) and whether it has swaps; and the edits.

    A line of `words` is a word with its count, how many are left to edit, and how many it had.
    One of `goals` is a row's goal, budget, most edits of every occurrence, and unit of cost.
    An edit is a row, its number and its times, with the change to A and Q that it promised.
    """
    outcome, made, promised = (
        np.zeros((len(goals), 2)),
        [(0, np.int64(0), np.int64(0))],
        [(0.0, 0.0)],
    )
    numbers, cheapest = work.numbers, text.rewrites.cost.min()
    for row in range(len(goals)):
        numbers[:] = 0.0
        text.tally[WORDS] = offsets[row + 1] - offsets[row]
        for k in range(text.tally[WORDS]):
            line = words[offsets[row] + k]
            state, text.listed[k] = text.state[line[0]], line[0]
            state.count, state.left, state.original, state.is_listed = line[1], line[2], line[3], 1
            total, size = terms(text, line[0], line[1])
            numbers[TOTAL], numbers[SIZE] = numbers[TOTAL] + total, numbers[SIZE] + size
        numbers[BIAS], budget, numbers[MOST_EVERY], numbers[UNIT] = (
            -goals[row, 0],
            goals[row, 1],
            goals[row, 2],
            goals[row, 3],
        )
        extra = with_size if numbers[BIAS] < 0 else against_size
        proved, cap = 0.0, min(budget, 6 * cheapest)
        while True:
            numbers[CAP] = cap
            list_options(
                text, extra, numbers[BIAS], most_to_spend(numbers), numbers[MOST_EVERY] > 0
            )
            outcome[row, 1] = text.tally[HAS_SWAPS]
            numbers[DONE] += text.tally[OPTIONS]
            finished = _branch(text, work, max_work) and text.tally[IS_CUT] < 2
            if numbers[CAP] < cap:
                for option in work.found[: int(numbers[FOUND])]:
                    for edit, times in ((option.also, np.int32(1)), (option.edit, option.times)):
                        if edit >= 0 and times:
                            made.append((row, np.int64(edit), np.int64(times)))
                            promised.append((option.total, option.size))
            if not finished or numbers[CAP] < cap or cap >= budget:
                outcome[row, 0] = np.inf if finished else proved
                break
            proved, cap = cap, min(budget, 2 * cap if text.tally[IS_CUT] else np.inf)
        for k in range(text.tally[WORDS]):
            state = text.state[text.listed[k]]
            state.count = state.left = state.original = state.is_listed = 0
    return outcome, np.array(made)[1:], np.array(promised)[1:]


@subkernel
def _branch(text: Text, work: Work, max_work: float) -> bool:
    """Lower the cap to the cheapest evasion. Returns whether the search finished.

    A line of `branches` is a group, its bounds before, and those of the side still to do.
    """
    depth, branches, numbers = 0, work.branches, work.numbers
    numbers[ROOT], cap = np.sqrt(max(numbers[SIZE], 1e-6)), -1.0
    while numbers[DONE] < max_work and depth < len(branches):
        is_root = numbers[CAP] != cap
        if is_root:  # a new cap rules out more options, which is worth starting again for
            open_all(text, work)
            depth, cap = 0, numbers[CAP]
        g, first, second = bound_node(text, work)
        if g >= 0 and is_root and numbers[CAP] == cap:
            thin(text, work)
            g, first, second = bound_node(text, work)
        if g >= 0 and numbers[CAP] < cap:
            continue
        if g >= 0:
            group, line, middle = work.groups[g], branches[depth], (first + second + 1) // 2
            line[0], line[1], line[2], depth = g, group.low, group.high, depth + 1
            if second > first:
                line[3], line[4] = group.low, middle
                confine(text, work, g, middle, group.high)
            else:
                line[3], line[4] = middle, group.high
                confine(text, work, g, group.low, middle)
            continue
        while depth and branches[depth - 1, 3] < 0:
            depth -= 1
            confine(text, work, branches[depth, 0], branches[depth, 1], branches[depth, 2])
        if not depth:
            return True
        line = branches[depth - 1]
        confine(text, work, line[0], line[3], line[4])
        line[3] = -1
    return False
