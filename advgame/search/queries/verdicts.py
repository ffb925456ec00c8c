"""With verdicts alone: find the shortest run of a ranking that passes, and shrink it."""

import numpy as np

from advgame.search.queries.menu import Moves, total
from advgame.search.queries.row import Row, Steps
from advgame.search.queries.surrogate import LONGEST, Surrogate, by_value

# An evasion is shrunk if it is within this factor of the best.
_PROMISING = 1.5
_PATIENCE = 12


def try_rankings(row: Row, surrogate: Surrogate) -> Steps[None]:
    """Rankings are drawn around the surrogate's, so every answer also teaches it something."""
    menu, idle, noise = row.menu, 0, 0.0
    gains, doubt = surrogate.gains(menu), surrogate.doubt(menu)
    while idle < _PATIENCE and not row.is_settled:
        asked = row.queries
        drawn = gains + noise * doubt * surrogate.draw(menu, row.rng)
        order = by_value(drawn, menu.cost)[:LONGEST]
        repeats = row.rng.choice([1, 1, 4, LONGEST])
        limit = 3 * row.cost if row.best else np.inf
        ladder: list[Moves] = [()]
        found: Moves = ()
        checked = 0
        for option in np.repeat(order, repeats if menu.can_repeat else 1)[: 2 * LONGEST]:
            if len(ladder) > LONGEST or total(ladder[-1]) > limit:
                break
            if menu.fits(ladder[-1], menu[option]) and (
                longer := menu.extended(ladder[-1], menu[option])
            ):
                ladder.append(longer)
                if len(ladder) > max(2 * checked + 1, len(row.best)):
                    if (yield from row.passes(longer)):
                        break
                    checked = len(ladder) - 1
        if (yield from row.passes(ladder[-1])):
            found = yield from row.first_passing(ladder[checked + 1 :])
        if found and (menu.can_shrink or total(found) <= _PROMISING * row.cost):
            weakest_first = sorted(found, key=surrogate.value)
            yield from row.shrink(found, weakest_first[: None if len(found) < 16 else 8])
        idle, noise = (idle + 1) * (row.queries == asked), row.rng.uniform(0.3, 1.5)
