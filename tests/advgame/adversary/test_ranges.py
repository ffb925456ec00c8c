"""Prices per unit along ranges that are not listed, against a fine grid through `predict`."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    PowerTransformer,
    QuantileTransformer,
    StandardScaler,
)

from advgame import Adversary, FeatureCosts, HardenedClassifier, audit
from advgame.threats import Linear, MaxChanges, Requires

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(RNG.uniform(0, 10, (400, 2)).round(2), columns=["a", "b"])
TABLE.loc[:20, "a"] = 0
FRAUD = TABLE.a - 0.7 * TABLE.b + RNG.normal(size=400) > 1
ROWS = TABLE[FRAUD].head(8)
COSTS = {"a": {"per_unit": 1, "min": 0, "max": 10}, "b": {"per_unit": 0.6, "min": 0, "max": 10}}
STEPS = {
    "straight": StandardScaler(),
    "logarithm": FunctionTransformer(np.log1p),
    "power": PowerTransformer(),
    "quantile": QuantileTransformer(n_quantiles=20),
    "bins": KBinsDiscretizer(4, strategy="uniform"),
    "sentinel": SimpleImputer(missing_values=0),
}


def fitted(step, table=TABLE):
    return make_pipeline(STEPS[step], LogisticRegression()).fit(table, FRAUD)


def on_a_grid(model, row, allowed=lambda a, b, row: True, points=201):
    axes = [np.append(np.linspace(0, 10, points), value) for value in row]
    grid = pd.DataFrame(product(*axes), columns=["a", "b"])
    cost = (grid.a - row.a).abs() + 0.6 * (grid.b - row.b).abs()
    return np.min(
        cost[~model.predict(grid) & allowed(grid.a, grid.b, row)].to_numpy(), initial=np.inf
    )


def check(model, threat, allowed=lambda a, b, row: True, method="dp"):
    rows = ROWS[model.predict(ROWS)]
    attack = Adversary(model, threat, 3, method).attack(rows)
    best = np.array([on_a_grid(model, row, allowed) for _, row in rows.iterrows()])
    assert set(attack.status) <= {"optimal", "infeasible"}
    assert attack.evaded.any()
    assert (np.minimum(attack.cost, 3) <= np.minimum(best, 3) * (1 + 1e-4)).all()
    moved = (attack.instances - rows).abs() @ [1, 0.6]
    assert moved[attack.evaded].tolist() == pytest.approx(attack.cost[attack.evaded], abs=1e-9)
    for (_, sent), (_, row) in zip(attack.instances.iterrows(), rows.iterrows(), strict=True):
        assert allowed(sent.a, sent.b, row)


@pytest.mark.parametrize("step", STEPS)
def test_no_point_of_a_grid_is_cheaper(step):
    check(fitted(step), FeatureCosts(COSTS))


def test_highs_agrees():
    check(fitted("straight"), FeatureCosts(COSTS), method="highs")


RULES = {
    "one change": (MaxChanges(1), lambda a, b, row: (a == row.a) | (b == row.b)),
    "requires": (Requires("a", "b"), lambda a, b, row: (a == row.a) | (b != row.b)),
    "linear": (
        Linear({"a": -1, "b": -1}, at_most=-9),
        lambda a, b, row: a + b >= min(9, row.a + row.b) - 1e-12,
    ),
}


@pytest.mark.parametrize("step", ["straight", "bins"])
@pytest.mark.parametrize("rule", RULES)
def test_under_rules(step, rule):
    check(fitted(step), FeatureCosts(COSTS, rules=[RULES[rule][0]]), RULES[rule][1])


def test_a_score_that_turns_proves_nothing_between_real_numbers():
    model = GaussianNB().fit(TABLE, FRAUD)
    attack = Adversary(model, FeatureCosts(COSTS), 3).attack(ROWS[model.predict(ROWS)])
    assert set(attack.status) == {"feasible", "unknown"}


def test_a_score_that_turns_is_proved_on_whole_numbers_without_bounds():
    table = (10 * TABLE).astype(int)
    model = GaussianNB().fit(table, FRAUD)
    rows = table[model.predict(table) & table.a.between(40, 80)].head(20)
    attack = Adversary(model, FeatureCosts({"a": {"per_unit": 1}}), 15).among(table).attack(rows)
    passes = [~model.predict(rows.assign(a=rows.a - k)) for k in range(15)]
    best = np.where(np.any(passes, axis=0), np.argmax(passes, axis=0), np.inf)
    assert attack.cost.tolist() == best.tolist()
    assert set(attack.status) == {"optimal", "infeasible"}


def test_a_range_ends_where_the_model_refuses_numbers():
    model = fitted("logarithm")
    attack = Adversary(model, FeatureCosts({"a": {"per_unit": 1}}), np.inf).attack(ROWS)
    assert set(attack.status) == {"optimal"}
    assert attack.instances.a.min() > -1


def test_one_bound_settles_a_flat_cost_if_the_score_falls_that_way():
    model, costs = fitted("straight"), {"a": {"cost": 1, "min": 8}}
    row = pd.DataFrame({"a": [9.0], "b": [0.0]})
    assert Adversary(model, FeatureCosts(costs)).attack(row).status.tolist() == ["infeasible"]


def test_the_audit_names_the_bound_that_would_settle_a_row():
    rows = pd.DataFrame({"a": [10.0, 10.0], "b": [0.0, 1.0]})
    report = audit(fitted("straight"), rows, [True, True], FeatureCosts({"b": 1}))
    assert (report.outcomes["unknown"], report.missing_bounds) == (2, {"b": ["max"]})


def test_hardening_writes_its_ranges_into_the_threat():
    threat = FeatureCosts({"a": {"per_unit": 1}}, default=2, reward=3)
    hardened = HardenedClassifier(LogisticRegression(), threat).fit(TABLE, FRAUD)
    costs = hardened.threat_.costs
    assert (costs["a"]["min"], costs["a"]["max"]) == (0, TABLE.a.max())
    assert (costs["b"]["max"], costs["b"]["blank"]) == (TABLE.b.max(), True)
    kept = Adversary(hardened, hardened.threat_).attack(ROWS)
    stated = Adversary(hardened, threat, reference=TABLE).attack(ROWS)
    assert kept.cost.tolist() == stated.cost.tolist()


def test_drafts_that_run_out_of_states_still_give_true_bounds(monkeypatch):
    table = pd.DataFrame(np.random.default_rng(0).normal(0, 2, (200, 3)), columns=list("abc"))
    is_fraud = np.arcsinh(table).sum(axis=1) > 0
    model = make_pipeline(FunctionTransformer(np.arcsinh), LogisticRegression())
    costs = FeatureCosts({name: {"per_unit": 1} for name in table}, reward=5)
    adversary, rows = Adversary(model.fit(table, is_fraud), costs), table[is_fraud][:3]
    full = adversary.attack(rows)
    monkeypatch.setattr("solvers.sliding.QUICK_STATES", 100)
    short = adversary.attack(rows)
    assert "feasible" in short.status
    assert (short.lower_bound <= full.cost).all()
    assert (full.lower_bound <= short.cost * (1 + 1e-4)).all()
    assert not model.predict(short.instances)[short.evaded].any()
