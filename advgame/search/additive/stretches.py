"""From stretches of numbers to the solver's slides, and from its answer to numbers again."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from advgame.core.arrays import Floats, Indices
from advgame.spaces.plan import Plan
from advgame.spaces.tables import TableBatch
from advgame.threats.ranges import as_numbers
from advgame.threats.rules import obeys
from formulations import total_cost
from formulations.sliding import Slides
from solvers import Status
from solvers.sliding import LONGEST_WHOLE, solve_slides, solve_slides_by_highs

# Column `column` of row `row` can go to `near` for `cost`, and on towards `far` at `rate` a unit,
# in multiples of `step` unless that is 0. With no `near`, it is the listed move `edit`.
# If `curved`, the gain strays from a straight line by at most `bulge`, or NaN if that is unknown.
STRETCH = np.dtype(
    [(name, np.int64) for name in ("row", "column", "edit")]
    + [(name, np.float64) for name in ("near", "far", "step", "cost", "rate")]
    + [(name, np.float64) for name in ("near_gain", "far_gain", "bulge")]
    + [("curved", np.bool_)]
)
_DIGITS = 9
# HiGHS meets its rows only so closely. Its answer is tried again with this much to spare.
_MARGIN = 1e-6
_FURTHEST_RISE = 1e6

type Stretches = NDArray[np.void]


def solve_stretches(
    batch: TableBatch,
    rows: Indices,
    live: Indices,
    stretches: Stretches,
    gap: Floats,
    budget: Floats,
    method: str,
) -> tuple[Plan, Indices]:
    """The plan for the `live` places in `rows`, and the stretches that it takes."""
    order = np.lexsort((stretches["cost"], stretches["column"], stretches["row"]))
    stretches, rows, gap, budget = stretches[order], rows[live], gap[live], budget[live]
    stretches["row"] = np.searchsorted(live, stretches["row"])
    offsets = np.searchsorted(stretches["row"], np.arange(len(live) + 1))
    is_draft = bool(stretches["curved"].any())
    amount, bound = solve_slides(_slides(stretches), offsets, gap, budget, method, quick=is_draft)
    number = _numbers(batch, stretches, amount, np.ceil)
    if batch.space.rules:
        for r in np.unique(stretches["row"][amount >= 0]).tolist():
            own = slice(offsets[r], offsets[r + 1])
            changes = list(_changes(batch, rows[r], stretches[own], amount[own], number[own]))
            if not obeys(batch.space.rules, batch.row(rows[r]), changes):
                limit = min(budget[r], _FURTHEST_RISE * max(bound[r], 1))
                amount[own], bound[r] = _under_rules(batch, rows[r], stretches[own], gap[r], limit)
                bound[r] = min(bound[r], limit) if limit < budget[r] else bound[r]
                number[own] = _numbers(batch, stretches[own], amount[own], np.rint)
    chosen = np.flatnonzero(amount >= 0)
    return _plan(batch, rows, stretches[chosen], number[chosen], bound, budget), order[chosen]


def _slides(stretches: Stretches) -> Slides:
    unit = np.where(stretches["step"] > 0, stretches["step"], 1)
    length = np.nan_to_num(np.abs(stretches["far"] - stretches["near"]) / unit)
    length = np.where(stretches["step"] > 0, np.rint(length), length)
    rise = stretches["far_gain"] - stretches["near_gain"]
    return Slides(
        feature=stretches["column"].copy(),
        cost=stretches["cost"].copy(),
        gain=stretches["near_gain"].copy(),
        unit_cost=stretches["rate"] * unit,
        unit_gain=np.divide(rise, length, np.zeros(len(rise)), where=length > 0),
        length=length,
        whole=stretches["step"] > 0,
    )


def _numbers(batch: TableBatch, stretches: Stretches, amount: Floats, rounding: Any) -> Floats:
    """Where each slide ends. A real number is rounded, as `rounding` does a distance."""
    numbers, moves = stretches["near"].copy(), list(batch.space.moves.values())
    for column in np.unique(stretches["column"][amount > 0]):
        at = np.flatnonzero((amount > 0) & (stretches["column"] == column))
        near, far, span = stretches["near"][at], stretches["far"][at], moves[column].between
        way = np.sign(far - near)
        if span and span[0].step:
            ends = span[0].at_most(near + way * span[0].step * (amount[at] + way / 2))
        else:
            ends = near + way * amount[at]
            size = np.maximum(amount[at], np.abs(ends) * 10.0 ** (_DIGITS - 14))
            scale = 10.0 ** np.clip(_DIGITS - np.floor(np.log10(size)), 0, 100)
            ends = way * rounding(way * ends * scale) / scale
        numbers[at] = np.clip(ends, np.minimum(near, far), np.maximum(near, far))
    return numbers


def _changes(
    batch: TableBatch, row: int, stretches: Stretches, amount: Floats, number: Floats
) -> Iterator[tuple[str, Any, Any]]:
    space, names = batch.space, list(batch.space.moves)
    for made, new in zip(stretches[amount >= 0], number[amount >= 0], strict=True):
        name, place = names[made["column"]], made["edit"] - space.firsts[made["column"]]
        new = np.asarray(space.moves[name].values)[place] if np.isnan(new) else new
        yield name, batch.cells[name][row], new


def _under_rules(
    batch: TableBatch, row: int, stretches: Stretches, gap: float, budget: float
) -> tuple[Floats, float]:
    """One row's amounts and lower bound under the rules, by HiGHS, rechecked exactly."""
    rules, cells, slides = batch.space.rules, batch.row(row), _slides(stretches)
    each = np.zeros(len(stretches))
    at_near, at_far = (
        np.array([[float(rule.weight(*change)) for change in changes] for rule in rules])
        for end in ("near", "far")
        for changes in [list(_changes(batch, row, stretches, each, stretches[end]))]
    )
    per_unit = (at_far - at_near) / np.where(slides.length > 0, slides.length, 1)
    limits = np.array([float(rule.limit(cells)) for rule in rules])
    is_real = ~slides.whole | (slides.length > LONGEST_WHOLE)
    spare = _MARGIN * (1 + np.abs(limits)) * (per_unit != 0)[:, is_real].any(axis=1)
    bound = None
    for more_gain, less_room in ((0, 0), (1, 0), (1, 1)):
        constraints = list(zip(at_near, per_unit, limits - less_room * spare, strict=True))
        goal = gap + more_gain * _MARGIN * gap
        amount, found = solve_slides_by_highs(slides, goal, budget, constraints)
        bound = found if bound is None else bound
        number = _numbers(batch, stretches, amount, np.rint)
        changes = list(_changes(batch, row, stretches, amount, number))
        went = np.nan_to_num(np.abs(number - stretches["near"]))
        went /= np.where(slides.whole, stretches["step"], 1)
        gain = (slides.gain + slides.unit_gain * went)[amount >= 0].sum()
        inside = ~slides.whole & (amount > 0)
        if not changes or (
            gain >= gap * (1 + 1e-9 * inside.any()) and obeys(rules, cells, changes)
        ):
            return amount, bound
    return each - 1, bound or 0.0


def _plan(
    batch: TableBatch, rows: Indices, made: Stretches, number: Floats, bound: Floats, budget: Floats
) -> Plan:
    costs, edit = made["cost"].copy(), made["edit"].copy()
    for column, (name, moves) in enumerate(batch.space.moves.items()):
        if moves.between and (slid := (made["column"] == column) & ~np.isnan(number)).any():
            old = as_numbers(batch.cells[name][rows[made["row"][slid]]])
            costs[slid], edit[slid] = (
                moves.between[1](old, number[slid]),
                batch.space.firsts[column],
            )
    plan = Plan.idle(len(rows), Status.INFEASIBLE, np.inf)
    paying, starts = np.unique(made["row"], return_index=True)
    plan.cost[paying] = [total_cost(each) for each in np.split(costs, starts)[1:]]
    plan.cost[plan.cost >= budget] = np.inf
    plan.status[np.isfinite(plan.cost)], plan.lower_bound = Status.OPTIMAL, plan.cost.copy()
    plan.withdraw_proof(bound < np.minimum(plan.cost, budget) * (1 - 1e-12), bound)
    kept = np.isfinite(plan.cost)[made["row"]]
    return Plan.of(plan, made["row"][kept], edit[kept], number=number[kept])
