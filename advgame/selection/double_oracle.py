"""Solve a game too large to write down, by growing a small one with best replies."""

from dataclasses import replace
from math import isqrt
from typing import TYPE_CHECKING

import numpy as np

from advgame.selection.replies import Effort, Reply, ReplySearch
from advgame.selection.solution import MatrixGame, Solution
from advgame.selection.strategies import Strategy

if TYPE_CHECKING:
    from advgame.selection.game import SelectionGame

_MAX_STARTS = 24
_TOLERANCE = 1e-9


def double_oracle(game: "SelectionGame", budget: int, rng: np.random.Generator) -> Solution:
    """Add replies until none is better, or until `budget` new evaluations are spent."""
    search = ReplySearch(game, budget, rng)
    starts = min(_MAX_STARTS, isqrt(budget // len(game.prior)) // 2, isqrt(game.choices.size))
    choices: list[Strategy] = []
    tamperings: list[Strategy] = []
    new_choices, new_tamperings = game.choices.sample(max(starts, 1), rng), list[Strategy]()
    tested: list[tuple[Solution, float, float]] = []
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
        choice, *attacks = replies
        lower = float(np.dot(game.prior, [attack.payoff for attack in attacks]))
        tested.append((solution, lower, choice.payoff))
        new_choices, new_tamperings = _improvements(small, solution, replies)
        if not (new_choices or new_tamperings) and all(reply.proven for reply in replies):
            whole = len(choices) == game.choices.size == 1
            return replace(
                solution, lower=lower, upper=choice.payoff, dominant=whole, method="double oracle"
            )
    if not tested:
        raise ValueError(f"a budget of {budget} payoffs is too small for one round; raise it")
    return _best_tested(small, tested)


def _replies(
    game: "SelectionGame", search: ReplySearch, small: MatrixGame, solution: Solution
) -> list[Reply]:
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


def _best_tested(small: MatrixGame, tested: list[tuple[Solution, float, float]]) -> Solution:
    """Each player's mix that did best against its own reply and against all found since."""
    lowers = [min(lower, small.floor(solution.mix)) for solution, lower, _ in tested]
    uppers = [max(upper, small.ceiling(solution.attack)) for solution, _, upper in tested]
    return replace(
        small.solve(),
        mix=tested[np.argmax(lowers)][0].mix,
        attack=tested[np.argmin(uppers)][0].attack,
        lower=max(lowers),
        upper=min(uppers),
        proven=False,
        dominant=False,
        method="double oracle",
    )
