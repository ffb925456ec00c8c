"""The short cuts that hardening takes on a table, against the long way round."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from advgame import Adversary, FeatureCosts, HardenedClassifier, Utilities
from advgame.hardened.anchors import anchored
from advgame.hardened.bfgs import minimise
from advgame.hardened.columns import column_problem
from advgame.hardened.table_training import TableTrainer, inverse_curvature
from advgame.hardened.threshold import largest_gain
from advgame.hardened.training import Setting, Trainer

REWARD = 2.5
FLAT = dict.fromkeys(["a", "b", "whole", "few"], 1)
BY_THE_UNIT = {"a": {"per_unit": 1}, "b": {"per_unit": 0.7}, "c": {"per_unit": 2}}
THREATS = {
    "flat": FLAT,
    "by the unit": BY_THE_UNIT,
    "unequal": {"a": 2, "b": 0, "c": 0.75, "whole": 1.25, "few": 2.5},
    "mixed": {
        "a": {"per_unit": 1, "blank": 0.4},
        "b": {"cost": 1.5, "decrease_only": True},
        "c": {"per_unit": 1, "min": -0.5, "max": 0.5},
        "whole": {"per_unit": 0.001},
        "few": {"per_unit": 0.8},
    },
    "coarse": {"a": {"per_unit": 0.5, "increase_only": True}, "whole": {"per_unit": 0.9}, "c": 1},
}
STEPS = {
    "straight": [],
    "blanks": [SimpleImputer(add_indicator=True)],
    "sentinel": [SimpleImputer(missing_values=0, strategy="constant", fill_value=3)],
    "curved": [FunctionTransformer(np.arcsinh)],
}


def game(seed, threat, steps="straight", rows=150):
    """The problem, its malicious rows, a model's weights, and the audit's search on that model."""
    random = np.random.default_rng(seed)
    malicious = np.arange(rows) % 2 == 0
    numbers = random.normal(size=(rows, 5)) + np.outer(malicious, random.normal(size=5))
    table = pd.DataFrame(numbers, columns=["a", "b", "c", "whole", "few"])
    table = table.assign(whole=(900 * table.whole).astype(int), few=table.few.astype(int))
    if steps in ("blanks", "sentinel"):
        table.loc[::7, ["a", "b"]] = np.nan if steps == "blanks" else 0
    model = make_pipeline(*STEPS[steps], StandardScaler(), LogisticRegression())
    adversary = Adversary(model.fit(table, malicious), FeatureCosts(threat), reference=table)
    search = adversary.search(table)
    problem = column_problem(search.target, search.space, table, REWARD * malicious)
    return problem, malicious, model[-1].coef_[0] * problem.unit, search.read(table)


def is_closed(solve, rows, gap):
    return np.isfinite(solve(rows, gap, np.full(len(rows), REWARD)).cost)


@pytest.mark.parametrize("size", [0, 1, 12, 3000])
def test_anchors_are_few_and_give_the_numbers_back(size):
    numbers = np.random.default_rng(size).lognormal(0, 3, size)
    mix = anchored(every := np.append(numbers, [np.nan, -np.inf, np.inf, np.nan]))
    anchors = every[mix.examples()]
    assert len(anchors) <= 23
    assert np.all((mix.share >= 0) & (mix.share <= 1))
    assert mix.take(slice(size)).interpolate(anchors) == pytest.approx(numbers, rel=1e-12)
    np.testing.assert_array_equal(anchors[mix.second[size:]], every[size:])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("steps", ["straight", "blanks", "sentinel"])
@pytest.mark.parametrize("threat", THREATS)
def test_the_best_attack_lies_within_the_quick_bounds(threat, steps, seed):
    problem, malicious, weights, scored = game(seed, THREATS[threat], steps)
    low, high = problem.reach(weights, rows := np.flatnonzero(malicious))
    assert low.any()
    assert is_closed(scored.solve, rows[low > 0], low[low > 0] * (1 - 1e-6)).all()
    assert not is_closed(scored.solve, rows, high + 1e-6).any()
    gain = largest_gain(problem.oracle(weights), rows, np.full(len(rows), REWARD), high, low)
    moved = gain > 0.004 * high
    assert is_closed(scored.solve, rows[moved], (gain - 0.004 * high)[moved]).all()
    assert not is_closed(scored.solve, rows, gain + 1e-6).any()


@pytest.mark.parametrize("threat", [FLAT, BY_THE_UNIT])
def test_equal_costs_and_costs_by_the_unit_need_no_search(threat):
    problem, malicious, weights, _ = game(0, threat)
    low, high = problem.reach(weights, np.flatnonzero(malicious))
    assert low == pytest.approx(high, rel=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("threat", "steps"),
    [*((FLAT, steps) for steps in STEPS), (BY_THE_UNIT, "straight"), (BY_THE_UNIT, "blanks")],
)
def test_training_sees_nearly_the_best_attack_through_the_anchors(threat, steps, seed):
    problem, malicious, weights, _ = game(seed, threat, steps, rows=600)
    _, best = problem.reach(weights, np.flatnonzero(malicious))
    seen = problem.exposure.gain(weights, 0.0, 1e-6)[0][malicious]
    assert seen == pytest.approx(best, abs=0.1 * best.mean())
    assert seen.mean() == pytest.approx(best.mean(), rel=0.04)


@pytest.mark.parametrize("steps", ["straight", "blanks"])
def test_more_rows_of_numbers_bring_no_more_moves(steps):
    problem, *_ = game(0, {"a": 1}, steps, rows=5000)
    assert len(problem.exposure.replacements.cost) <= 3 * 21


def test_descent_finds_the_minimum_and_then_a_near_one_sooner():
    rows, calls = np.random.default_rng(0).normal(size=(40, 6)) * [1, 1, 3, 10, 30, 100], []

    def objective(point, centre):
        calls.append(point)
        distance = np.hypot(1, residual := rows @ point - centre)
        return distance.sum(), rows.T @ (residual / distance)

    inverse, counts = np.eye(6), []
    for centre in (np.linspace(0, 1, 40), np.linspace(0.1, 0.8, 40)):
        expected = minimize(objective, np.zeros(6), (centre,), jac=True, tol=1e-10).x
        calls.clear()
        found = minimise(partial(objective, centre=centre), np.zeros(6), inverse, 100, 1e-12)
        counts.append(len(calls))
        assert found == pytest.approx(expected, abs=1e-4)
    assert counts[1] < counts[0] / 2


@pytest.mark.parametrize("threat", ["flat", "by the unit", "mixed"])
def test_a_narrow_table_is_fitted_as_well_as_a_wide_one_would_be(threat):
    problem, malicious, weights, _ = game(1, THREATS[threat], rows=400)
    given = problem, malicious, np.arange(400), Utilities()
    trainers = TableTrainer(*given, inverse=inverse_curvature(problem, 1.0)), Trainer(*given)
    narrow, wide = (t.loss(t.fit(Setting(1.0)), np.ones_like(weights), 0.0)[0] for t in trainers)
    assert narrow < 1.005 * wide


def test_a_table_too_wide_for_shared_curvature_is_hardened_too():
    random = np.random.default_rng(0)
    malicious, table = np.arange(600) % 2 == 0, random.normal(size=(600, 310)) / 20
    table[:, :2] += np.outer(malicious, [3, 1])
    hardened = HardenedClassifier(LogisticRegression(), FeatureCosts({0: 1}))
    attack = Adversary(hardened.fit(table, malicious), hardened.threat_).attack(table[malicious])
    assert attack.flagged_after.mean() > 0.9 > 0.1 > hardened.predict(table[~malicious]).mean()
