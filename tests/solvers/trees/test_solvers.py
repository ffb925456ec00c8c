"""Every exact solver for trees agrees with brute force."""

import itertools
import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from formulations.trees import TreeBatch
from solvers import solve_trees
from solvers.trees.driver import deepest_evasions
from solvers.trees.highs import solve_trees_by_highs
from tests.solvers.trees.forests import COSTS, brute_force, forest_of, price, random_batch, score

SOLVERS = {"highs": solve_trees_by_highs, "dp": solve_trees}
KINDS = {"plain": {}, "rules": {"rules": 2}, "wide": {"wide": True, "rules": 1, "rows": 3}}
SEEDS = range(5)


@pytest.fixture(params=SOLVERS)
def solve(request):
    return SOLVERS[request.param]


@cache
def solved(seed, costs, kind):
    batch = random_batch(seed, costs, **KINDS[kind])
    return batch, [brute_force(batch, row) for row in range(len(batch))]


def assert_optimal(batch, solutions, optima):
    assert len(solutions) == len(batch)
    for row, optimum in enumerate(optima):
        solution = solutions[row]
        assert solution.cost == optimum
        if optimum == math.inf:
            assert solution.status == "infeasible"
            assert solution.lower_bound >= batch.budget[row]
            assert len(solution.chosen) == 0
        else:
            assert solution.status == "optimal"
            assert price(batch, row, solution.chosen) == solution.lower_bound == optimum


def stumps(gains, costs, gap, budget=np.inf) -> TreeBatch:
    """One row, in which move j gains `gains[j]` in a tree of its own."""
    n = len(gains)
    forest = forest_of([2] * n, [(j, [1], gain, 0.0) for j, gain in enumerate(gains)])
    numbers = (np.array([each], float) for each in (costs, gap, budget))
    return TreeBatch(
        forest, np.zeros((1, n), np.int64), np.arange(n), np.ones(n, np.int64), *numbers
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("costs", COSTS)
def test_random_forests(solve, costs, kind):
    for seed in SEEDS:
        batch, optima = solved(seed, costs, kind)
        assert_optimal(batch, solve(batch), optima)


@pytest.mark.parametrize("kind", KINDS)
def test_the_random_rows_are_varied(kind):
    optima = np.concatenate([solved(seed, "flat", kind)[1] for seed in SEEDS])
    assert {1, 2, math.inf} <= set(optima)


@pytest.mark.parametrize(
    ("batch", "optimum"),
    [
        (stumps([1, 1], [0.1, 0.7], 2, budget=0.8), math.inf),
        (stumps([1, 1], [0.1, 0.2], 2, budget=0.30001), 0.3),
        (stumps([0.5, 0.5 - 1e-12, 1], [1, 1, 3], 1), 3),
        (stumps([2e-10, 2e-10, 3e-10], [1, 1, 3], 3e-10), 2),
        (stumps([1, 1, 2], [1e-8, 1e-8, 2.1e-8], 2), 2e-8),
        (stumps([1, 1, 2], [1e5, 1e5, 2e5 + 0.01], 2), 2e5),
        (stumps([1], [1], 0, budget=0), 0),
        (stumps([1], [0], 1, budget=0), math.inf),
        (stumps([1], [np.inf], 1), math.inf),
    ],
)
def test_numbers_that_tolerances_get_wrong(solve, batch, optimum):
    assert_optimal(batch, solve(batch), [optimum])


def test_a_useless_move_can_make_room_under_a_rule(solve):
    batch = stumps([1, 0], [1, 2], 1)
    batch = replace(batch, weight=np.array([[[1.0, -1.0]]]), limit=np.zeros((1, 1)))
    assert_optimal(batch, solve(batch), [3])


def test_no_rows(solve):
    assert len(solve(random_batch(0).take(slice(0)))) == 0


def weighing_states(batch):
    """Moves to one state get one weight, so that the search keeps the batch from HiGHS."""
    key = batch.move_column * 1000 + batch.move_state
    _, first, same = np.unique(key, return_index=True, return_inverse=True)
    return replace(batch, weight=batch.weight[:, :, first[same]]) if len(batch.weight) else batch


@pytest.mark.parametrize("costs", COSTS)
@pytest.mark.parametrize("kind", KINDS)
def test_the_search_on_many_more_forests(costs, kind):
    for seed in range(100, 104 if kind == "wide" else 120):
        batch = weighing_states(random_batch(seed, costs, **KINDS[kind]))
        optima = [brute_force(batch, row) for row in range(len(batch))]
        assert_optimal(batch, solve_trees(batch), optima)


@pytest.mark.parametrize("max_work", [1, 100, 400])
def test_past_its_limit_the_search_keeps_true_bounds(max_work):
    statuses = set()
    for seed, costs in enumerate(list(COSTS) * 4):
        batch = random_batch(seed, costs)
        solution = solve_trees(batch, max_work=max_work)
        optima = np.array([float(brute_force(batch, row)) for row in range(len(batch))])
        assert np.all((solution.lower_bound <= optima) & (optima <= solution.cost))
        statuses |= set(solution.status)
    assert statuses & {"feasible", "unknown"}


def gain_of(batch, row, moves):
    after = batch.state[row].copy()
    after[batch.move_column[moves]] = batch.move_state[moves]
    return score(batch.forest, batch.state[row]) - score(batch.forest, after)


def checked_deepest_moves(seed, costs, rules):
    batch = random_batch(seed, costs, rules=rules)
    by_column = np.broadcast_to(batch.move_column % 2 + 0.5, batch.weight.shape)
    batch = replace(batch, gap=np.full(len(batch), 1 / 8), weight=by_column)
    rows, moves = deepest_evasions(batch, step=1 / 8)
    choices = [[-1, *np.flatnonzero(batch.move_column == j)] for j in set(batch.move_column)]
    edits = [[move for move in each if move >= 0] for each in itertools.product(*choices)]
    for row in range(len(batch)):
        allowed = [edit for edit in edits if price(batch, row, edit) < math.inf]
        assert sorted(moves[rows == row]) in (allowed or [[]])
        best = max((gain_of(batch, row, edit) for edit in allowed), default=0)
        assert gain_of(batch, row, moves[rows == row]) == best
    return len(rows)


@pytest.mark.parametrize("rules", [0, 1])
@pytest.mark.parametrize("costs", COSTS)
def test_the_deepest_evasion_is_that_of_brute_force(costs, rules):
    assert sum(checked_deepest_moves(seed, costs, rules) for seed in range(2))


def test_the_deepest_search_stops_at_enough():
    batch = stumps([1.0] * 6, [1] * 6, gap=0.5, budget=5)
    assert [len(deepest_evasions(batch, 0.1, enough)[1]) for enough in (2, np.inf)] == [2, 4]
