"""Solve a batch of evasions of a tree ensemble."""

from itertools import pairwise
from typing import Any

import numpy as np

from formulations import total_cost
from formulations.costs import cost_unit
from formulations.trees import TreeBatch
from formulations.validation import Floats, Integers
from solvers.solution import BatchSolution
from solvers.status import Status
from solvers.trees.gains import new_point
from solvers.trees.nodes import lay_out
from solvers.trees.search import HULL, Row, solve_rows

MAX_WORK = 100_000_000
_ROWS_AT_ONCE = 64  # few enough that an interrupt is heard


def solve_trees(batch: TreeBatch, method: str = "dp", **options: Any) -> BatchSolution:
    """Find each row's cheapest evasion. `chosen` holds the numbers of the batch's moves.

    Parameters
    ----------
    method : "highs" (option `time_limit`) solves the 0-1 program. Any other is the branch and
        bound (`max_work`, in visits to a tree's nodes for each row). Past the limit, a row has
        the best evasion that was found and a true lower bound. It adds gains in floating point.
    """
    if method != "highs" and not _weighs_states(batch):
        method, options = "highs", {}
    if method == "highs":
        from solvers.trees.highs import solve_trees_by_highs  # it loads PuLP, which is slow

        return solve_trees_by_highs(batch, **options)
    return _branch_and_bound(batch, **options)


def deepest_evasions(
    batch: TreeBatch, step: float, enough: Floats | float = np.inf, max_work: float = MAX_WORK
) -> tuple[Integers, Integers]:
    """The rows and moves of the affordable evasions that lower each score most, to within `step`.

    A row has no moves if it cannot close its gap. Its search ends early once its score has fallen
    by `enough`, or after `max_work`, with the deepest evasion found.
    """
    if not _weighs_states(batch):
        raise ValueError("moves to one state must weigh the same under each rule")
    chosen, _ = _search(batch, max_work, step, enough)
    return np.nonzero(chosen >= 0)[0], chosen[chosen >= 0]


def _search(
    batch: TreeBatch, max_work: float, step: float = 0.0, enough: Floats | float = 0.0
) -> tuple[Integers, Floats]:
    """The results of `solve_rows`, with each row's moves in order."""
    nodes = lay_out(batch.forest)
    point, (rows, columns), rules = new_point(nodes), batch.state.shape, len(batch.weight)
    places = len(point.cost)
    row = Row(
        origin=np.zeros(columns, np.int64),
        move=np.zeros(places, np.int64),
        weight=np.zeros((rules, places)),
        limit=np.zeros(rules),
        price=np.zeros(places),
        found=np.zeros(columns, np.int64),
        hull=np.zeros(columns, HULL),
        corners=np.zeros(places, np.int64),
        branches=np.zeros((places, 5), np.int64),
    )
    place = nodes.starts[batch.move_column] + batch.move_state
    chosen, bound = np.empty((rows, columns), np.int64), np.empty(rows)
    enough = np.broadcast_to(enough, rows)
    for start in range(0, rows, _ROWS_AT_ONCE):
        block = slice(start, start + _ROWS_AT_ONCE)
        part = batch.take(block)
        state = np.array(part.state, np.int64, order="C")
        cost, weight, limit = (
            np.require(each, np.float64, ["C", "W"])
            for each in (part.cost, part.weight, part.limit)
        )
        goals = np.column_stack(
            np.broadcast_arrays(part.gap, part.budget, cost_unit(cost), step, enough[block])
        )
        solve_rows(
            nodes, point, row, state, place, cost, weight, limit, goals, float(max_work),
            chosen[block], bound[block],
        )  # fmt: skip
    chosen.sort(axis=1)
    return chosen, bound


def _branch_and_bound(batch: TreeBatch, *, max_work: float = MAX_WORK) -> BatchSolution:
    chosen, bound = _search(batch, max_work)
    made, offsets = chosen[chosen >= 0], np.append(0, np.cumsum((chosen >= 0).sum(axis=1)))
    paid = batch.cost[np.nonzero(chosen >= 0)[0], made].tolist()
    total = np.array([total_cost(paid[a:b]) for a, b in pairwise(offsets)])
    found, finished = (np.diff(offsets) > 0) | (batch.gap <= 0), np.isinf(bound)
    total[~found] = np.inf
    bound = np.minimum(bound, total)
    status = np.select(
        [found & (bound >= total), found, finished],
        [Status.OPTIMAL, Status.FEASIBLE, Status.INFEASIBLE],
        Status.UNKNOWN,
    )
    return BatchSolution(status, total, bound, made, offsets)


def _weighs_states(batch: TreeBatch) -> bool:
    """Whether moves to one state weigh the same under each rule, as the search assumes."""
    if not len(batch.weight):
        return True
    key = batch.move_column * batch.forest.states.max(initial=0) + batch.move_state
    _, first, same = np.unique(key, return_index=True, return_inverse=True)
    return bool(np.array_equal(batch.weight, batch.weight[:, :, first[same]]))
