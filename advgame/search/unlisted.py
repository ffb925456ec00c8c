"""What a search of a table's moves leaves open: the values that the threat allows beyond them."""

from collections.abc import Mapping

import numpy as np

from advgame.core.arrays import Floats, Indices
from advgame.spaces.tables import TableBatch, TableSpace
from advgame.threats.column_cost import is_numeric
from advgame.threats.ranges import as_numbers

type OpenEnds = Mapping[str, tuple[str, ...]]


def unlisted_cost(batch: TableBatch, rows: Indices, open_ends: OpenEnds) -> Floats:
    """The least that each row pays for a value that was not searched. No proof goes past it."""
    floor = np.full(len(rows), np.inf)
    for name, moves in batch.space.moves.items():
        if not moves.complete or (open_ends[name] and not moves.between):
            floor = np.minimum(floor, moves.least_cost)
        elif moves.between:
            span, price = moves.between
            current = as_numbers(batch.cells[name][rows])
            for end in open_ends[name]:
                edge = np.fmin(span.low, current) if end == "min" else np.fmax(span.high, current)
                floor = np.minimum(floor, price(current, edge))
    return floor


def missing_keys(space: TableSpace, open_ends: OpenEnds) -> dict[str, list[str]]:
    """By column, the keys of a threat that would close what is left open."""
    missing = {}
    for name, moves in space.moves.items():
        domain = space.domains[name]
        # A price per unit runs out long before an open end, unless the score can turn.
        slides = moves.between and moves.between[1].per_unit and domain.effect != "any"
        keys = [] if slides else list(open_ends[name])
        if not moves.complete or (moves.between and domain.effect == "any" and not domain.whole):
            keys.append("step" if is_numeric(domain.values) else "values")
        if keys:
            missing[name] = keys
    return missing
