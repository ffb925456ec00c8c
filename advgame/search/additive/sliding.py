"""The additive search where columns can move to any number of a range.

Each row's range is cut into stretches. Where the score is a straight line, a stretch is a slide
for the solver. Where it curves, a stretch is solved at its best gain for a lower bound and at
its worst for an evasion, and is cut again until the two costs meet.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from advgame.core.arrays import CURVES, Effect, Flags, Floats, Indices
from advgame.search.additive.columns import ColumnOptions, priced_moves
from advgame.search.additive.stretches import STRETCH, Stretches, solve_stretches
from advgame.search.base import TOLERANCE
from advgame.spaces.plan import Plan
from advgame.spaces.tables import TableBatch
from advgame.threats.ranges import NumberRange, Price, as_numbers
from solvers import Status

_STRETCHES_AT_ONCE = 500_000
_CUTS, _ROUNDS, _MOST_STRETCHES = 12, 40, 8000
# Under rules HiGHS takes seconds for more, which is not worth it where no proof can come of it.
_MOST_UNDER_RULES = 200
# One curve is settled to this share in a few rounds; several that trade off, only to TOLERANCE.
_FINE, _FINE_ROUNDS = 1e-7, 10


@dataclass(frozen=True)
class SlidingColumn:
    """The `index`-th column that can change. `probe` gives its term of the score at any numbers."""

    index: int
    options: ColumnOptions
    effect: Effect
    knots: Floats
    probe: Callable[[Floats], Floats]
    rounding_error: Floats

    @property
    def between(self) -> tuple[NumberRange, Price]:
        assert self.options.moves.between is not None
        return self.options.moves.between

    @cached_property
    def current(self) -> Floats:
        return as_numbers(self.options.current)

    @cached_property
    def _knot_terms(self) -> Floats:
        return self.probe(self.knots)

    def stretches(self, rows: Indices, budget: Floats) -> Stretches:
        """From each row's value outwards, the numbers after one knot and up to the next."""
        span, price = self.between
        parts = []
        for way in price.directions:
            knots = self.knots[::way]
            # A blank that can be filled is behind every number.
            now = np.nan_to_num(self.current[rows], nan=-np.inf if price.is_flat else way * np.inf)
            row, knot = np.nonzero(way * (knots - now[:, None]) > 0)
            behind = way * np.maximum(way * now[row], way * knots[knot - 1])
            near = np.where(knot > 0, span.after(behind, way), knots[0])
            kept = price(self.current[rows[row]], near) <= budget[row]
            parts.append(self._measured(rows, row[kept], near[kept], knots[knot[kept]]))
        return np.concatenate(parts)

    def cut(self, rows: Indices, whole: Stretches) -> Stretches:
        """Each of the stretches `whole` in parts."""
        span, (near, far) = self.between[0], (whole["near"][:, None], whole["far"][:, None])
        ends = span.at_most(near + (far - near) * np.linspace(0, 1, _CUTS + 1))
        ends[:, :1], ends[:, -1:] = near, far
        way = np.sign(far - near)
        starts = np.hstack([near, span.after(ends[:, :-1], way)])
        kept = way * (ends - starts) >= 0
        return self._measured(rows, whole["row"][np.nonzero(kept)[0]], starts[kept], ends[kept])

    def _measured(self, rows: Indices, row: Indices, near: Floats, far: Floats) -> Stretches:
        span, price = self.between
        made, at = np.zeros(len(row), STRETCH), rows[row]
        curved = self.effect in CURVES
        both = np.append(near, far)
        terms = self.probe(both) if curved else np.interp(both, self.knots, self._knot_terms)
        near_gain, far_gain = self.options.current_term[at] - terms.reshape(2, -1)
        # Or the least of changes would seem to gain, for nothing.
        near_gain[np.abs(near_gain) <= self.rounding_error[at]] = 0
        made["row"], made["column"], made["near"], made["far"] = row, self.index, near, far
        made["cost"], made["rate"] = price(self.current[at], near), price.per_unit
        made["near_gain"], made["far_gain"] = near_gain, np.where(near == far, near_gain, far_gain)
        made["step"], made["curved"] = span.step, curved & (near != far)
        made["bulge"] = np.nan
        if self.effect == "arc":
            # An arc is never more than twice as far from its chord as it is at the middle.
            middle = self.probe(near / 2 + far / 2)
            made["bulge"] = 2 * (terms.reshape(2, -1).mean(axis=0) - middle)
        return made


def solve_sliding(
    batch: TableBatch,
    options: Sequence[ColumnOptions],
    sliding: Sequence[SlidingColumn],
    rows: Indices,
    gap: Floats,
    budget: Floats,
    method: str,
) -> Plan:
    """The cheapest changes that lower the score of each of `rows` by `gap`."""
    listed = [each.outside_range() for each in options]
    width = sum(len(each.knots) for each in sliding) + sum(each.width for each in listed)
    size, plan = max(1, _STRETCHES_AT_ONCE // width), Plan.idle(len(rows))
    blocks = (slice(start, start + size) for start in range(0, len(rows), size))
    solved = [_solve(batch, listed, sliding, rows[b], gap[b], budget[b], method) for b in blocks]
    plan.update(np.arange(len(rows)), solved)
    return plan


def _solve(
    batch: TableBatch,
    listed: Sequence[ColumnOptions],
    sliding: Sequence[SlidingColumn],
    rows: Indices,
    gap: Floats,
    budget: Floats,
    method: str,
) -> Plan:
    tied = np.array([each.name in batch.space.tied for each in listed])
    row, column, edit, cost, gain = priced_moves(listed, rows, budget, helpful=not tied.any())
    points = np.zeros(len(row), STRETCH)
    points["row"], points["column"], points["edit"], points["cost"] = row, column, edit, cost
    points["near_gain"], points["far_gain"], points["near"], points["far"] = (
        gain,
        gain,
        np.nan,
        np.nan,
    )
    every = np.concatenate([points, *(each.stretches(rows, budget) for each in sliding)])
    # Where the score can turn, the ends of a stretch say nothing of its inside.
    turns = np.isin(every["column"], [each.index for each in sliding if each.effect == "any"])
    floor = np.full(len(rows), np.inf)
    np.minimum.at(
        floor, every["row"][turns & every["curved"]], every["cost"][turns & every["curved"]]
    )

    plan, live = Plan.idle(len(rows), Status.UNKNOWN, np.inf), np.arange(len(rows))
    bound = np.zeros(len(rows))
    has_reals = any(not each.between[0].step for each in sliding)
    for done in range(_ROUNDS):
        every = every[
            (np.maximum(every["near_gain"], every["far_gain"]) > 0) | tied[every["column"]]
        ]
        lower, chosen = solve_stretches(
            batch, rows, live, _at(every, np.maximum), gap, budget, method
        )
        upper = lower
        if every["curved"].any():
            ends = _far_ends(every[every["curved"]])
            sure = np.concatenate([_at(every, np.minimum), ends])
            upper = solve_stretches(batch, rows, live, sure, gap, budget, method)[0]
        # A draft that is too hard gives a loose answer, so the best of all rounds is kept.
        bound[live] = np.maximum(bound[live], lower.lower_bound)
        plan.improve(live, upper)
        share = (_FINE if done < _FINE_ROUNDS else TOLERANCE / 2) * has_reals
        is_open = np.minimum(plan.cost, budget) > bound * (1 + share)
        is_open &= np.isin(np.arange(len(rows)), live)
        is_unprovable = bool(batch.space.rules) & (floor < bound)
        shapeless = np.bincount(every["row"][np.isnan(every["bulge"])], minlength=len(rows))
        is_open &= shapeless < np.where(is_unprovable, _MOST_UNDER_RULES, _MOST_STRETCHES)
        reach = np.minimum(plan.cost, budget)[every["row"]]
        kept = is_open[every["row"]] & (every["cost"] <= reach)
        coarse = (_extent(every) > reach / 4) | _near(every, chosen, len(rows), len(listed))
        coarse[chosen] = True
        to_cut: Flags = kept & every["curved"] & coarse
        if not to_cut.any():
            break
        parts = [
            each.cut(rows, every[to_cut & (every["column"] == each.index)]) for each in sliding
        ]
        every, live = np.concatenate([every[kept & ~to_cut], *parts]), np.flatnonzero(is_open)
    plan.status[:] = np.where(np.isinf(plan.cost), Status.INFEASIBLE, Status.OPTIMAL)
    plan.lower_bound, bound = plan.cost.copy(), np.minimum(bound, floor)
    plan.withdraw_proof(np.minimum(plan.cost, budget) > bound * (1 + 1e-12), bound)
    return plan


def _near(every: Stretches, chosen: Indices, rows: int, columns: int) -> Flags:
    """The stretches of unknown shape that lie close to a `chosen` one, and are about as long."""
    cost, extent = np.full((2, rows, columns), np.nan)
    place, picked = (every["row"], every["column"]), every[chosen]
    cost[picked["row"], picked["column"]] = picked["cost"]
    extent[picked["row"], picked["column"]] = _extent(picked)
    is_close = np.abs(every["cost"] - cost[place]) <= _CUTS * extent[place]
    return np.asarray(is_close & np.isnan(every["bulge"]) & (_extent(every) >= extent[place] / 2))


def _extent(stretches: Stretches) -> Floats:
    """What it costs to go from one end of each stretch to the other."""
    distance: Floats = np.abs(stretches["far"] - stretches["near"])
    return np.asarray(np.nan_to_num(stretches["rate"] * distance))


def _at(stretches: Stretches, pick: Any) -> Stretches:
    """With a line that the gain of each curved stretch stays under (`np.maximum`), or over."""
    lines, curved = stretches.copy(), stretches[stretches["curved"]]
    level, bulge = pick(curved["near_gain"], curved["far_gain"]), pick(curved["bulge"], 0)
    for end in ("near_gain", "far_gain"):
        lines[end][stretches["curved"]] = np.where(np.isnan(bulge), level, curved[end] + bulge)
    return lines


def _far_ends(stretches: Stretches) -> Stretches:
    ends = stretches.copy()
    ends["cost"] += _extent(stretches)
    ends["near"], ends["near_gain"] = ends["far"], ends["far_gain"]
    return ends
