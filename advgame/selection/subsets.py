"""The game in which the learner takes any members of each group, from none to all."""

from collections.abc import Iterable
from itertools import combinations, islice

import numpy as np

from advgame.selection.game import SelectionGame
from advgame.selection.replies import MAX_ENUMERATED
from advgame.selection.solution import MatrixGame, Solution
from advgame.selection.strategies import Mix, Strategy

CONSTANT = Strategy(())

_ROUNDS = 10
_LISTED_COLUMNS = 6


def every_subset(game: SelectionGame) -> list[Strategy] | None:
    """All of the learner's strategies, if they are few."""
    columns = range(len(game.columns.names))
    if len(columns) > _LISTED_COLUMNS:
        return None
    subsets = [subset for size in columns for subset in combinations(columns, size + 1)]
    return [CONSTANT, *(Strategy(s, kind) for s in subsets for kind in game.choices.kinds)]


def every_attack(game: SelectionGame, choices: list[Strategy], budget: int) -> list[Strategy]:
    """All of the attacker's strategies, or none if `budget` cannot play them against `choices`."""
    if len(choices) * sum(space.size for space in game.tamperings) > MAX_ENUMERATED:
        return []
    attacks = [attack for space in game.tamperings for attack in space]
    return attacks if game.payoffs.cost(choices, attacks, budget) <= budget else []


def attacks_on(
    game: SelectionGame, mix: Mix, budget: int, suspects: Iterable[Strategy] = ()
) -> list[Strategy]:
    """The worst attack on `mix` that is found for each type of attacker."""
    enough = max(budget, 2 * len(mix) * len(game.prior))
    return [reply.strategy for reply in game.worst_case(mix, enough, suspects=list(suspects))]


def search_subsets(game: SelectionGame, budget: int) -> Solution:
    """A double oracle from all features and the constant, in about `budget` evaluations."""
    share, rng = budget // _ROUNDS // 2, np.random.default_rng(0)
    everything = Strategy(tuple(range(len(game.columns.names))))
    reached = set().union(*(space.features for space in game.tamperings))
    untouched = Strategy(tuple(f for f in everything.features if f not in reached))
    choices = list(dict.fromkeys([everything, untouched, CONSTANT]))
    attacks = attacks_on(game, {everything: 1.0}, share)
    solution = MatrixGame(game.payoffs, choices, attacks, game.prior).solve()
    for _ in range(_ROUNDS):
        start = next(choice for choice in [*solution.mix, everything] if choice.features)
        reply = _climb(game, start, solution.attack, share, rng)
        choices = list(dict.fromkeys([*choices, reply]))
        # Without the attack aimed at it, a new choice would look safer than it is.
        found = attacks_on(game, {reply: 1.0}, share // 3, attacks)
        found += attacks_on(game, solution.mix, share - share // 3, solution.attack)
        attacks = list(dict.fromkeys(attacks + found))
        solution = MatrixGame(game.payoffs, choices, attacks, game.prior).solve()
    return solution


def _climb(
    game: SelectionGame, best: Strategy, attack: Mix, budget: int, rng: np.random.Generator
) -> Strategy:
    """Add or drop one column at a time while that does better against `attack`."""

    def earns(choice: Strategy) -> float:
        return float(game.payoffs.matrix([choice], list(attack))[0] @ list(attack.values()))

    passes = (f for _ in range(3) for f in rng.permutation(len(game.columns.names)).tolist())
    most = earns(best)
    for feature in islice(passes, budget // len(attack)):
        choice = Strategy(tuple(sorted(set(best.features) ^ {feature})))
        if (earned := earns(choice)) > most:
            best, most = choice, earned
    return best
