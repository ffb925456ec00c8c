"""Which numbers of a range to offer as moves, so that no other could do better."""

from typing import Literal

import numpy as np

from advgame.core.arrays import Floats
from advgame.threats.moves import MAX_MOVES_PER_FEATURE, MAX_SEEN_VALUES, ColumnMoves, Domain
from advgame.threats.ranges import FARTHEST, NumberRange, Price, as_numbers

_SAMPLES = 101

# What the rules make of a column: nothing, whether it changes, or its value.
type Ties = Literal["none", "change", "value"]


def number_moves(
    span: NumberRange, price: Price, domain: Domain, ties: Ties, is_bare: bool, has_step: bool
) -> ColumnMoves:
    """The moves to the numbers of `span`, without their costs."""
    seen = as_numbers(domain.values)
    seen = seen[np.isfinite(seen)]
    is_stated = domain.complete and not domain.closed and len(seen) > 0
    window = _plausible(
        span, seen, outward=(domain.effect == "steps" and not is_stated) or _lists_all(domain)
    )
    span = window if is_stated else span
    ends = {"min": (span.low, -1), "max": (span.high, 1)}
    bounds = [end for end, _ in ends.values() if abs(end) < FARTHEST / 2]
    open_ends = tuple(
        name for name, (end, way) in ends.items() if end not in bounds and way in price.directions
    )
    tied = ties == "value" or (ties == "change" and not price.is_flat)
    in_steps = domain.effect == "steps" and domain.edges is not None
    # Otherwise the best value is at an end of the range or beside a jump.
    any_may_be_best = tied or domain.effect == "any" or (price.per_unit > 0 and not in_steps)
    most = MAX_MOVES_PER_FEATURE if domain.edges is None else MAX_SEEN_VALUES
    if span.size <= most and (any_may_be_best or (has_step and not in_steps)):
        return ColumnMoves(span.sample(most))

    values = np.union1d(span.at_most(seen), [*bounds, window.low, window.high])
    if any_may_be_best or (has_step and not in_steps):
        values = np.union1d(values, window.sample(most if window.size <= most else _SAMPLES))
    values = values[span.holds(values)]
    # A reference keeps all its values, over which hardening spreads the replies to trees.
    if domain.edges is not None and not (any_may_be_best or is_stated) and len(values):
        if in_steps:  # one for each step
            values = values[np.unique(np.searchsorted(domain.edges, values), return_index=True)[1]]
            values = np.union1d(values, bounds)
        elif domain.effect == "straight" and not len(domain.edges):
            values = np.unique(values[[0, -1]])
    beside = span.around([] if domain.edges is None else domain.edges)
    if ties == "change":  # a row that holds the best value needs the second best
        beside = span.around(np.append(beside, values[[0, -1]] if len(values) else []))
    # Plausible values come first, and so win ties.
    values = np.append(values, np.setdiff1d(beside, values))
    if in_steps and not tied:
        skips_a_step = is_bare and not is_stated and _has_step_off_grid(span, domain)
        return ColumnMoves(values, complete=not skips_a_step)
    if not (len(values) and (tied or price.per_unit)):
        return ColumnMoves(values, complete=domain.effect != "any", open_ends=open_ends)
    reach = span if price.per_unit else span.within(values.min(), values.max())
    return ColumnMoves(values, open_ends=open_ends, between=(reach, price))


def _lists_all(domain: Domain) -> bool:
    return domain.effect == "steps" and domain.edges is None


def _plausible(span: NumberRange, seen: Floats, outward: bool) -> NumberRange:
    """`span`, ending with the `seen` values where it has no bound, or just `outward` of them."""
    bounds = [end for end in (span.low, span.high) if abs(end) < FARTHEST / 2]
    known = np.append(seen, bounds) if len(seen) or bounds else np.zeros(1)
    low, high = known.min(), known.max()
    if outward:
        low, high = span.at_most(low), span.at_least(high)
    return span.within(low, high)


def _has_step_off_grid(span: NumberRange, domain: Domain) -> bool:
    """Whether some step of the score lies wholly between two points of the grid."""
    edges = np.unique(() if domain.edges is None else domain.edges)
    return bool(np.any(span.at_most(edges[1:]) <= edges[:-1]))
