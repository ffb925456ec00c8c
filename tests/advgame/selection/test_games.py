from itertools import product

import numpy as np
import pytest

from advgame.selection import (
    AdditiveGame,
    Attacker,
    Outcome,
    SelectionGame,
    Strategy,
    expected_hits,
    partition_game,
)
from advgame.selection.rewards import interval_reward, paper_reward, quality_under_attack
from advgame.selection.strategies import Space, feature_chances, hits
from benchmarks.selection_examples import span_errors
from solvers import solve_zero_sum

GROUPS = [[0, 3], [1, 2, 5], [4], [6, 7]]
ATTACKERS = {
    "one": [Attacker()],
    "some features": [Attacker(features=[0, 1, 2])],
    "some groups": [Attacker(groups=[1, 3])],
    "one group at a time": [Attacker(max_groups=1)],
    "no reach": [Attacker(features=[])],
    "two types": [Attacker(groups=[0, 1], prior=3), Attacker(features=[2, 6, 7])],
}


def random_payoff(seed):
    def payoff(choice, tampering):
        key = [seed, choice.kind, *choice.features, 99, tampering.kind, *tampering.features]
        return np.random.default_rng(key).random()

    return payoff


def full_matrix(game):
    """The game against every combination of the types' tamperings."""
    choices = list(game.choices)
    by_type = [game.payoffs.matrix(choices, list(space)).T for space in game.tamperings]
    return choices, np.array([np.dot(game.prior, columns) for columns in product(*by_type)]).T


def guarantee(game, mix):
    choices, matrix = full_matrix(game)
    return ([mix.get(choice, 0) for choice in choices] @ matrix).min()


def assert_solves(game, solution):
    value = solve_zero_sum(full_matrix(game)[1]).value
    assert solution.proven
    assert (solution.lower, solution.value, solution.upper) == pytest.approx([value] * 3, abs=1e-8)
    assert guarantee(game, solution.mix) == pytest.approx(value, abs=1e-8)
    conceded = game.payoffs.matrix(list(game.choices), list(solution.attack))
    assert (conceded @ list(solution.attack.values())).max() == pytest.approx(value, abs=1e-8)


@pytest.mark.parametrize("picks", range(5))
def test_a_space_counts_lists_and_samples_the_same_strategies(picks):
    space = Space(GROUPS, picks, [0, 1])
    expected = {
        Strategy(tuple(sorted(f for f in features if f is not None)), kind)
        for kind, *features in product([0, 1], *([*group, None] for group in GROUPS))
        if features.count(None) == len(GROUPS) - picks
    }
    assert sorted(space) == sorted(expected)
    assert space.size == len(expected)
    for drawn in space.sample(5, np.random.default_rng(0)):
        assert drawn in space
        assert set(space.neighbours(drawn)) <= expected
    assert Strategy((0, 3)) not in space


@pytest.mark.parametrize("method", ["auto", "enumerate", "double_oracle"])
def test_partition_game_has_the_closed_form(method):
    solution = partition_game(GROUPS).solve(method)
    assert -solution.value == pytest.approx(expected_hits(GROUPS))
    assert expected_hits(GROUPS) == pytest.approx(1 / 2 + 1 / 3 + 1 + 1 / 2)
    uniform = {feature: 1 / len(group) for group in GROUPS for feature in group}
    assert feature_chances(solution.mix) == pytest.approx(uniform)


@pytest.mark.parametrize("attackers", ATTACKERS)
@pytest.mark.parametrize("seed", range(3))
def test_split_equals_the_full_program(attackers, seed):
    rng = np.random.default_rng(seed)
    blocks = [rng.normal(size=(len(group), len(group))) for group in GROUPS]
    untouched = [rng.normal(size=len(group)) for group in GROUPS]
    game = AdditiveGame(GROUPS, blocks, ATTACKERS[attackers], untouched)
    solution = game.solve()
    assert (solution.method == "splitting") == (attackers != "one group at a time")
    assert_solves(game, solution)
    best_fixed = full_matrix(game)[1].min(axis=1).max()
    assert guarantee(game, {solution.best_fixed: 1}) == pytest.approx(best_fixed)


def test_a_split_game_needs_no_more_strategies_than_features():
    groups = np.arange(600).reshape(200, 3).tolist()
    solution = AdditiveGame(groups, np.random.default_rng(0).random((200, 3, 3))).solve()
    assert len(solution.mix) <= 401
    assert feature_chances(solution.mix) == pytest.approx(
        {feature: chance for feature, chance in solution.mix.chances.items() if chance > 1e-12}
    )


@pytest.mark.parametrize("attackers", ATTACKERS)
@pytest.mark.parametrize("method", ["enumerate", "double_oracle"])
@pytest.mark.parametrize("seed", range(2))
def test_general_payoffs_equal_the_full_program(attackers, method, seed):
    game = SelectionGame(GROUPS, random_payoff(seed), ATTACKERS[attackers], n_learners=1 + seed)
    assert_solves(game, game.solve(method))


def test_a_dominant_choice_is_announced():
    def payoff(choice, tampering):
        return sum(choice.features) - 0.5 * len(hits(choice, tampering))

    solution = SelectionGame(GROUPS, payoff).solve()
    assert solution.dominant
    assert solution.mix == {Strategy((3, 4, 5, 7)): 1}
    assert "dominant" in str(solution)
    assert AdditiveGame([[0, 1]], [[[1, 2], [1, 1]]]).solve().dominant


def test_a_saddle_point_is_not_called_dominant():
    solution = AdditiveGame([[0, 1]], [[[1, 2], [0, 3]]]).solve()
    assert len(solution.mix) == 1
    assert not solution.dominant


def test_a_huge_game_keeps_its_budget_and_admits_to_heuristics():
    calls = []

    def payoff(choice, tampering):
        calls.append((choice, tampering))
        return -len(hits(choice, tampering))

    game = SelectionGame(np.arange(48).reshape(12, 4).tolist(), payoff)
    with pytest.raises(ValueError, match="too large to enumerate"):
        game.solve("enumerate")
    assert not calls
    solution = game.solve(budget=1000)
    assert len(set(calls)) == len(calls) <= 1000
    assert not solution.proven
    assert "not a proof" in str(solution)
    assert solution.lower - 1e-9 <= solution.value <= solution.upper + 1e-9
    assert solution.value == pytest.approx(-3, abs=0.25)


def test_best_response_equals_brute_force():
    payoff = random_payoff(0)
    game = SelectionGame(GROUPS, payoff, names="abcdefgh")
    reply = game.best_response({("a", "b"): 3, (7, 3): 1})
    earned = {
        choice: 0.75 * payoff(choice, Strategy((0, 1))) + 0.25 * payoff(choice, Strategy((3, 7)))
        for choice in game.choices
    }
    assert reply == (max(earned, key=earned.get), pytest.approx(max(earned.values())), True)


def test_groups_of_names_need_no_list_of_the_names():
    solution = partition_game([["rent", "age"], ["pay"]], [Attacker(features=["rent"])]).solve()
    assert solution.mix == {Strategy((1, 2)): 1}
    assert "{0: 0.0, 1: 1.0, 2: 1.0}" in repr(solution)


def test_an_observed_column_goes_to_the_type_that_reaches_it():
    game = partition_game([["a", "b"], ["c", "d"]], [Attacker(["a"]), Attacker(["c", "d"])])
    seen = game.observed_attack({"a": 2, ("c",): 1, 2: 1})
    assert seen == {Strategy((0,), 0): 0.5, Strategy((2,), 1): 0.5}


def test_search_finds_replies_in_a_huge_game():
    game = partition_game(np.arange(40).reshape(20, 2).tolist())
    evens = tuple(range(0, 40, 2))
    assert game.best_response({evens: 1}, budget=500)[1:] == (0, False)
    assert game.worst_case({Strategy(evens): 1}, budget=500)[0].payoff == -20


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: SelectionGame(GROUPS, lambda *_: np.nan).solve(), "finite"),
        (lambda: AdditiveGame([[0]], [[[np.inf]]]), "finite"),
        (lambda: AdditiveGame([[0, 1]], [[[1]]]), "every pair"),
        (lambda: partition_game([[0, 1], [1, 2]]), "overlap"),
        (lambda: partition_game([[0, 1]], names="abc"), "incomplete"),
        (lambda: partition_game(GROUPS, [Attacker(groups=[4])]), "unknown group"),
        (lambda: partition_game(GROUPS, [Attacker(features=[8])]), "unknown column"),
        (lambda: partition_game(GROUPS, [Attacker(prior=0)]), "prior"),
        (lambda: partition_game(GROUPS, [Attacker(max_groups=0)]), "max_groups"),
        (lambda: partition_game(GROUPS, []), "one Attacker"),
        (lambda: partition_game(GROUPS, Attacker()), "a list of"),
        (lambda: partition_game([["a", "b"], ["b"]]), "overlap"),
        (lambda: expected_hits([[0, 1], [1, 2]]), "overlap"),
        (lambda: partition_game(GROUPS).solve("enumerate", budget=1e4), "whole number"),
        (lambda: partition_game(GROUPS).solve("simplex"), "unknown method"),
        (lambda: partition_game(GROUPS).solve("double_oracle", budget=0), "too small"),
        (lambda: partition_game(GROUPS).best_response({(0,): -1}), "frequencies"),
        (lambda: partition_game(GROUPS, [Attacker([1])]).best_response({(0,): 1}), "reach"),
    ],
)
def test_bad_games_are_refused(attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()


def test_the_papers_reward_prefers_a_coin_flip_and_the_default_does_not():
    coin, good = Outcome(0.5, 0.5, 0, 0), Outcome(0.9, 0.9, 0, 0)
    assert paper_reward(coin) > paper_reward(good)
    assert quality_under_attack(coin) < quality_under_attack(good)


def test_subtracting_clean_quality_changes_the_papers_game():
    clean, attacked = np.array([[0.9], [0.6]]), np.array([[0.5, 0.9], [0.6, 0.3]])
    as_written = solve_zero_sum(-(2 * clean - attacked)).row
    assert as_written != pytest.approx(solve_zero_sum(-(clean - attacked)).row, abs=0.1)


@pytest.mark.parametrize(("attacked", "worth"), [(0.99, 0.8), (0.76, 0.8), (0.7, 0.7)])
def test_only_a_drop_beyond_the_interval_is_an_attack(attacked, worth):
    assert interval_reward(Outcome(0.8, attacked, margin=0.05, hits=1)) == worth


def test_spans_are_mixed_only_against_a_middling_attack():
    def spans_played(height):
        errors = span_errors(height, np.random.default_rng(0))
        return np.count_nonzero(solve_zero_sum(-errors).row)

    assert [spans_played(height) > 1 for height in (0.1, 1, 3)] == [False, True, False]
