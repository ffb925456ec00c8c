"""Solve a game too large to write down, by growing a small one with best replies."""

from dataclasses import replace
from math import isqrt
from operator import itemgetter

import numpy as np

from advgame.selection.replies import Effort, Game, Reply, ReplySearch
from advgame.selection.solution import MatrixGame, Solution
from advgame.selection.strategies import Mix, Strategy

_AUDITS = 3
_MAX_STARTS = 24
_TOLERANCE = 1e-9


def double_oracle(game: Game, budget: int, rng: np.random.Generator) -> Solution:
    """Add replies until none is better, or until `budget` new evaluations are spent."""
    share = budget // 8 // len(game.prior)
    search = ReplySearch(game, budget - _AUDITS * share * len(game.prior), rng)
    starts = min(_MAX_STARTS, isqrt(share * 3 // 2), isqrt(game.choices.size))
    choices: list[Strategy] = []
    tamperings: list[Strategy] = []
    new_choices, new_tamperings = game.choices.sample(max(starts, 1), rng), list[Strategy]()
    for space in game.tamperings:
        search.explore(space, new_choices, share)
    ceilings: list[tuple[float, Mix]] = []
    while new_choices or new_tamperings:
        # Without the attack aimed at it, a new choice would look safer than it is.
        aimed = [search.aimed_at(c, space) for c in new_choices for space in game.tamperings]
        choices = list(dict.fromkeys(choices + new_choices))
        tamperings = list(dict.fromkeys(tamperings + new_tamperings + aimed))
        if search.measure(choices, tamperings) is None:
            break
        small = MatrixGame(game.payoffs, choices, tamperings, game.prior)
        solution = small.solve()
        replies = _replies(game, search, small, solution)
        if not replies:
            break
        ceilings.append((replies[0].payoff, solution.attack))
        new_choices, new_tamperings = _improvements(small, solution, replies)
        if not (new_choices or new_tamperings) and all(reply.proven for reply in replies):
            return replace(
                solution,
                lower=game.expected(replies[1:]),
                upper=replies[0].payoff,
                dominant=game.choices.size == 1,
                method="double oracle",
            )
    if not ceilings:
        raise ValueError(f"a budget of {budget} payoffs is too small for one round; raise it")

    small, floors = _audit(game, search, small, share)
    # Each mix is also held to the replies that were found after its own.
    lower, mix = max(((min(x, small.floor(m)), m) for x, m in floors), key=itemgetter(0))
    upper, attack = min(((max(x, small.ceiling(m)), m) for x, m in ceilings), key=itemgetter(0))
    return replace(
        small.solve(),
        mix=mix,
        attack=attack,
        lower=lower,
        upper=upper,
        proven=False,
        dominant=False,
        method="double oracle",
    )


def _audit(
    game: Game, search: ReplySearch, small: MatrixGame, share: int
) -> tuple[MatrixGame, list[tuple[float, Mix]]]:
    """Search hard for attacks on the mix, and mend it. Returns each mix with its worst case.

    Users rely on the lower bound, so the end of the budget goes to the attacker alone.
    """
    floors = []
    for _ in range(_AUDITS):
        mix, replies = small.solve().mix, []
        column = min(len(small.choices), share)
        for space in game.tamperings:
            search.extend(share - column)
            replies.append(search.best(space, mix, small.tamperings))
        floors.append((game.expected(replies), mix))
        search.extend(column * len(replies))
        tamperings = list(dict.fromkeys(small.tamperings + [reply.strategy for reply in replies]))
        if search.measure(small.choices, tamperings) is None:
            break
        small = MatrixGame(game.payoffs, small.choices, tamperings, game.prior)
    return small, floors


def _replies(game: Game, search: ReplySearch, small: MatrixGame, solution: Solution) -> list[Reply]:
    """The learner's reply, then each type's, with no more effort than it takes to improve."""
    players = [(game.choices, solution.attack, small.choices)] + [
        (space, solution.mix, [t for t in small.tamperings if t.kind == kind])
        for kind, space in enumerate(game.tamperings)
    ]
    replies: dict[int, Reply] = {}
    for effort in Effort:
        for player, (space, mix, known) in enumerate(players):
            if reply := search.improve(space, mix, known, effort):
                replies[player] = reply
        if len(replies) < len(players):
            return []
        if any(_improvements(small, solution, list(replies.values()))):
            break
    return list(replies.values())


def _improvements(
    small: MatrixGame, solution: Solution, replies: list[Reply]
) -> tuple[list[Strategy], list[Strategy]]:
    """The replies outside the small game, for each player who gains by them."""
    choice, *attacks = replies
    slack = _TOLERANCE * np.ptp(small.matrix)
    learner_gains = choice.payoff > solution.upper + slack
    attacker_gains = np.dot(small.prior, [a.payoff for a in attacks]) < solution.lower - slack
    return (
        [choice.strategy] if learner_gains and choice.strategy not in small.choices else [],
        [a.strategy for a in attacks if attacker_gains and a.strategy not in small.tamperings],
    )
