import math
from collections import Counter

import numpy as np
import pytest

from benchmarks.combo import families
from formulations import CamouflageBatch, CamouflageProblem, Moves
from solvers import Solution, Status, solve_batch, solve_camouflage
from solvers.dp.methods import Limits, _attempt
from solvers.dp.reduction import rounds
from solvers.dp.reduction.lattice import lattices_of
from solvers.dp.reduction.prices import Row, lp_prices
from solvers.dp.reduction.targets import best_points
from tests.solvers.reference import reference

FAMILIES = list(families(np.random.default_rng(0), 1, 10))


def knapsack(family, seed, items, top):
    rng = np.random.default_rng(seed)
    cost, gain = families(rng, items, top)[family]
    return CamouflageProblem(range(items), cost, gain, rng.uniform(0.05, 0.95) * gain.sum())


def reduced(problem, core_moves, solve=solve_camouflage):
    def attempt(core, is_patient):
        return _attempt(core, is_patient, Limits(10**8, math.inf))

    return rounds.solve_reduced(problem, attempt, solve, core_moves)


def test_every_reduction_gives_the_canonical_camouflage(monkeypatch):
    answered = Counter()
    for name in ("_by_diving", "_by_counting"):
        way = getattr(rounds._Reduction, name)

        def spy(*arguments, name=name, way=way):
            pick = way(*arguments)
            answered[name] += pick is not None
            return pick

        monkeypatch.setattr(rounds._Reduction, name, spy)
    for seed in range(600):
        problem = knapsack(FAMILIES[seed % 10], seed, items=8 + seed % 23, top=10 * 2 ** (seed % 7))
        if found := reduced(problem, core_moves=[1, 2, 3, 8][seed // 10 % 4]):
            assert (found.cost, found.chosen.tolist()) == reference(problem), seed
            assert (found.status, found.lower_bound) == (Status.OPTIMAL, found.cost)
            answered["any"] += 1
    assert answered["_by_diving"] > 100
    assert answered["_by_counting"] > 40
    assert answered["any"] > answered["_by_diving"] + answered["_by_counting"] + 40


@pytest.mark.parametrize("family", FAMILIES)
def test_a_long_row_has_the_same_answer_reduced_or_not(family):
    for seed in range(3):
        problem = knapsack(family, seed, items=300, top=200)
        # A move that gains nothing keeps the row from being reduced.
        whole = CamouflageProblem(range(301), [*problem.cost, 1], [*problem.gain, 0], problem.gap)
        assert reduced(whole, 48) is None
        assert solve_camouflage(problem).chosen.tolist() == solve_camouflage(whole).chosen.tolist()


@pytest.mark.parametrize("family", sorted(set(FAMILIES) - {"circle"}))
def test_large_knapsacks_are_proved_in_few_states(family):
    problem = knapsack(family, seed=0, items=10_000, top=10**6)
    solution = solve_camouflage(problem, max_states=2**19)
    assert solution.status == Status.OPTIMAL
    assert problem.accepts(solution.chosen)


def test_the_lattice_skips_no_totals_that_moves_can_have():
    strays_seen = 0
    for seed in range(200):
        rng = np.random.default_rng(seed)
        points = rng.integers(1, 5, (6, 2)) @ rng.integers(1, 7, (2, 2)) * 1.0
        row = Row(*points.T.copy(), float(rng.integers(1, points[:, 1].sum())))
        totals = {(0, 0)}
        for cost, gain in points:
            totals |= {(spent + cost, gained + gain) for spent, gained in totals}
        cost, loss = min((cost, -gain) for cost, gain in totals if gain >= row.gap)
        lattices = lattices_of(row, np.arange(1 + seed % 6))
        strays_seen += lattices.is_stray.any()
        points = best_points(row, lp_prices(row), lattices)
        assert next(p for p in points if (p[0], -p[1]) >= (cost, loss)) == (cost, -loss), seed
    assert strays_seen > 30


def with_strays(seed, items):
    """Each move costs its gain plus two fees, or now and then three."""
    rng = np.random.default_rng(seed)
    gain, fee = rng.integers(1, 10 + seed % 40, items), rng.integers(2, 9)
    cost = gain + fee * np.where(rng.random(items) < 0.25, 3, 2)
    return CamouflageProblem(range(items), cost, gain, rng.uniform(0.05, 0.95) * gain.sum())


def test_a_dive_that_keeps_room_for_a_stray_is_canonical(monkeypatch):
    first, dived = rounds.Diver.first, Counter()

    def spy(diver, targets):
        pick = first(diver, targets)
        dived[diver.lattices.is_stray.any()] += pick is not None
        return pick

    monkeypatch.setattr(rounds.Diver, "first", spy)
    for seed in range(500):
        problem = with_strays(seed, items=12 + seed % 23)
        found = reduced(problem, core_moves=2 + seed % 3)
        assert (found.cost, found.chosen.tolist()) == reference(problem), seed
    assert dived[True] > 60


@pytest.mark.parametrize("seed", [107, 125])
def test_the_cost_is_proved_where_the_first_of_its_ties_is_out_of_reach(seed):
    rng = np.random.default_rng([seed, 1000, 10**6])
    cost, gain = families(rng, 1000, 10**6)["multiple strongly correlated"]
    gap = gain.sum() - int(rng.uniform(0.1, 0.9) * gain.sum())
    problem = CamouflageProblem(range(1000), cost, gain, gap)
    solution = solve_camouflage(problem, max_states=2**23)
    assert solution.status == Status.OPTIMAL
    assert problem.accepts(solution.chosen)


def test_the_last_resort_proves_only_the_least_cost(monkeypatch):
    monkeypatch.setattr(rounds._Reduction, "_by_core", lambda _: None)
    monkeypatch.setattr(rounds._Reduction, "_by_diving", lambda _: None)
    monkeypatch.setattr(rounds._Reduction, "_by_counting", lambda _: None)
    proved = 0
    for seed in range(200):
        problem = with_strays(seed, items=25)
        found = reduced(problem, core_moves=12, solve=lambda _: Solution(Status.UNKNOWN))
        if found.status == Status.OPTIMAL:
            assert found.cost == reference(problem)[0], seed
            assert problem.accepts(found.chosen), seed
            proved += 1
    assert proved > 20


def test_a_reduced_row_must_cost_less_than_its_budget():
    problem = knapsack("weakly correlated", seed=0, items=400, top=1000)
    least = solve_camouflage(problem).cost
    for budget, cost in [(0, math.inf), (least, math.inf), (least + 0.5, least)]:
        tight = CamouflageProblem(problem.feature, problem.cost, problem.gain, problem.gap, budget)
        solution = solve_camouflage(tight)
        assert solution.cost == solution.lower_bound == cost


@pytest.mark.parametrize(
    "change",
    [
        lambda feature, cost, gain: (feature, cost, gain + 0.1),
        lambda feature, cost, gain: (feature, cost + 0.1, gain),
        lambda feature, cost, gain: (feature, cost, gain * 2.0**40),
        lambda feature, cost, gain: (feature, cost * (feature > 0), gain),
        lambda feature, cost, gain: (feature // 2, cost, gain),
    ],
)
def test_rows_of_another_kind_are_left_alone(change):
    problem = knapsack("uncorrelated", seed=0, items=50, top=1000)
    assert reduced(problem, 8) is not None
    changed = change(problem.feature, problem.cost, problem.gain)
    assert reduced(CamouflageProblem(*changed, problem.gap), 8) is None


def test_hard_rows_of_a_batch_are_reduced_too():
    problem = knapsack("almost strongly correlated", seed=0, items=3000, top=10**6)
    gaps = [1, problem.gap, 1, problem.gap]
    batch = CamouflageBatch(gaps, shared=Moves(problem.feature, problem.cost, problem.gain))
    solution = solve_batch(batch, max_states=2_000_000)
    assert (solution.status == Status.OPTIMAL).all()
    assert problem.accepts(solution[1].chosen)
    assert solution[3].chosen.tolist() == solve_camouflage(problem).chosen.tolist()
    assert len(solution[0].chosen) == len(solution[2].chosen) == 1
