"""Cutting a column's range of numbers into stretches on which the score has no jump."""

from dataclasses import replace

import numpy as np

from advgame.core.arrays import CURVES, Flags, Floats
from advgame.threats import ColumnMoves
from advgame.threats.moves import Domain

# Near enough to each other that a straight line between two loses no precision.
_SCALES = np.concatenate([-(1e3 ** np.arange(6)), [0], 1e3 ** np.arange(6)])


def knots(moves: ColumnMoves, domain: Domain) -> Floats:
    """Members of the range `moves.between`: its ends, those beside each jump, and a few more."""
    assert moves.between is not None
    span = moves.between[0]
    parts = [
        np.array([span.low, span.high]),
        span.at_most(_SCALES),
        span.around([] if domain.edges is None else domain.edges),
    ]
    if domain.effect in CURVES:
        parts.append(span.around([-1, 0]))  # where logarithms and roots end
    if domain.effect == "any":
        parts.append(np.asarray(moves.values, np.float64))
    points = np.unique(np.concatenate(parts))
    return points[span.holds(points)]


def narrowed(moves: ColumnMoves, points: Floats, taken: Flags) -> ColumnMoves:
    """`moves` with its range cut back to the longest run of `points` that the model has `taken`."""
    assert moves.between is not None
    if taken.all():
        return moves
    if not (taken.any() and np.size(moves.values)):
        return replace(moves, between=None, complete=False)
    span, price = moves.between
    runs = np.flatnonzero(np.diff(taken, prepend=False, append=False)).reshape(-1, 2)
    first, last = runs[np.argmax(runs[:, 1] - runs[:, 0])] - [0, 1]
    open_ends = []
    for name, end, way in (("min", first, -1), ("max", last, 1)):
        if 0 <= end + way < len(points):
            is_open = len(runs) > 1 or span.after(points[end], way) != points[end + way]
        else:
            is_open = name in moves.open_ends
        open_ends += [name] * bool(is_open)
    span = span.within(points[first], points[last])
    return replace(moves, between=(span, price), open_ends=tuple(open_ends))
