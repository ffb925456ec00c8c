"""With scores: take the best move for its cost, then start again from parts of the evasion."""

from itertools import islice

import numpy as np

from advgame.core.arrays import Floats
from advgame.search.queries.menu import Moves, total
from advgame.search.queries.row import Row, Steps, without
from advgame.search.queries.surrogate import LONGEST, Surrogate, by_value

_PATIENCE = 25
# A descent goes this far past the budget, since what it finds may shrink to fit.
_REACH = 2


def survey(row: Row, surrogate: Surrogate, share: int, shares: int, count: int) -> Steps[None]:
    """Try this row's share of the likeliest moves, each alone, for all rows to learn from."""
    menu = row.menu
    order = by_value(surrogate.gains(menu), menu.cost)
    sets = [menu.extended((), menu[option]) for option in order[share::shares][:count]]
    yield [moves for moves in sets if moves]


def descend_repeatedly(row: Row, surrogate: Surrogate) -> Steps[None]:
    gains, idle = surrogate.gains(row.menu), 0
    left = row.allowance - row.queries
    yield from _descend(row, (), gains, max(left // 4, 2), max(left // 80, 2), 0.0)
    while idle < _PATIENCE and not row.is_settled:
        before = row.cost
        start = tuple(move for move in row.best if row.rng.random() < 0.6)
        start = start if row.menu.obeys(start) and start != row.best else ()
        yield from row.passes(start)
        width = max(left // 30, 2)
        yield from _descend(row, start, gains, width, width, 0.5)
        idle = 0 if row.cost < 0.99 * before else idle + 1


def _descend(
    row: Row, moves: Moves, gains: Floats, first_width: int, width: int, noise: float
) -> Steps[None]:
    """Each step measures the `width` likeliest options afresh, and corrects `gains` in place."""
    menu, answers = row.menu, row.answers
    taste = np.exp(noise * row.rng.standard_normal(len(gains)))
    for step in range(LONGEST):
        spent, score = total(moves), answers[moves].score
        limit = min(row.cost, _REACH * row.budget)
        order = by_value(gains * taste, menu.cost)
        order = order[(spent + menu.cost[order] < limit) | menu.can_shrink]
        offers = ((option, menu.extended(moves, menu[option])) for option in order)
        fresh = ((option, longer) for option, longer in offers if longer and longer != moves)
        tried = dict(islice(fresh, width if step else first_width))
        yield list(tried.values())
        options = np.fromiter(tried, np.int64)
        gains[options] = [score - answers[longer].score for longer in tried.values()]
        extra = np.array([total(longer) - spent for longer in tried.values()])
        ranked = [tried[o] for o in options[by_value((gains * taste)[options], extra)]]
        if passing := [longer for longer in ranked if answers[longer].passes]:
            for found in dict.fromkeys([passing[0], min(passing, key=total)]):
                yield from row.shrink(found, sorted(found, key=lambda move: -move.cost))
        limit = min(row.cost, limit)
        going = (m for m in ranked if not answers[m].passes and answers[m].score <= score)
        # On a plateau, only a move to something new leads anywhere.
        going = (m for m in going if answers[m].score < score or len(m) > len(moves))
        chosen = next((m for m in going if total(m) < limit or menu.can_shrink), ())
        if chosen and menu.can_shrink:
            chosen = yield from _trim(row, moves, chosen)
        if not chosen or total(chosen) >= limit:
            return
        moves = chosen


def _trim(row: Row, before: Moves, moves: Moves) -> Steps[Moves]:
    """`moves` with the new one cut back as far as the score stays level, as that of trees does."""
    move = next(move for move in moves if move not in before)
    ladder = [tuple(sorted((*without(moves, move), less))) for less in row.menu.cheaper(move)]
    ladder = [*filter(row.menu.obeys, ladder), moves]
    low, high = -1, len(ladder) - 1
    while high - low > 1:
        middle = (low + high) // 2
        yield [ladder[middle]]
        is_level = row.answers[ladder[middle]].score <= row.answers[moves].score
        low, high = (low, middle) if is_level else (middle, high)
    return ladder[high]
