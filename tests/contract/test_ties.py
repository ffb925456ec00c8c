"""Tied columns and rewards that follow a column, against brute force over every possible row."""

from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from advgame import Adversary, FeatureCosts, HardenedClassifier, audit
from advgame.threats import Linear, MaxChanges

VALUES = {"home": ["a", "b", "c"], "job": ["x", "y", "z"], "amount": range(1, 9), "pay": [2, 3, 4]}
ONE_HOT = {
    "home": ["home_a", "home_b", "home_c"],
    "job": {"columns": ["job_y", "job_z"], "dropped": True},
}
PRICES = {
    "home": 2,
    "job": 1.5,
    "amount": {"per_unit": 0.75, "min": 1, "max": 8, "step": 1},
    "pay": {"cost": 1.25, "values": [2, 3, 4]},
}
MODELS = {
    "linear": lambda: make_pipeline(StandardScaler(), LogisticRegression()),
    "trees": lambda: GradientBoostingClassifier(n_estimators=12, random_state=0),
    "asked": KNeighborsClassifier,
}
DERIVED = {"ratio": "amount / pay"}
# The changeable columns, the formulas, the reward, and a rule with the same rule for brute force.
CASES = {
    "one-hot": (["home", "job"], None, 4, None),
    "one-input": (["home", "job", "amount"], DERIVED, 3, None),
    "two-inputs": (list(VALUES), DERIVED, 3, None),
    "reward": (["home", "job", "amount"], None, "amount", None),
    "reward-and-inputs": (list(VALUES), DERIVED, "amount", None),
    "two-changes": (list(VALUES), DERIVED, "amount", MaxChanges(2)),
    "linear-rule": (list(VALUES), DERIVED, 4, Linear({"pay": 1, "amount": -1}, at_most=-2)),
}
EVERY = pd.DataFrame(product(*VALUES.values()), columns=list(VALUES))
ROWS = EVERY.sample(40, random_state=0)


def encoded(rows, derived):
    table = rows[["amount", "pay"]].assign(**{f"home_{v}": rows.home == v for v in "abc"})
    table = table.assign(**{f"job_{v}": (rows.job == v).astype(int) for v in "yz"})
    return table.assign(ratio=rows.amount / rows.pay) if derived else table


def labels(rows):
    return (rows.amount / rows.pay + (rows.home == "a") + 0.7 * (rows.job == "y") > 1.6).astype(int)


@cache
def fitted(model, derived):
    return MODELS[model]().fit(encoded(EVERY, derived), labels(EVERY))


def prices(row, free, reward, rule):
    """What each possible row costs from this one: inf if it is forbidden or does not pay."""
    changed = row != EVERY
    cost = changed @ np.array([2, 1.5, 0, 1.25]) + 0.75 * abs(EVERY.amount - row.amount)
    allowed = ~changed.drop(columns=free).any(axis=1)
    if isinstance(rule, MaxChanges):
        allowed &= changed.sum(axis=1) <= 2
    elif rule:
        allowed &= EVERY.pay - EVERY.amount <= max(-2, row.pay - row.amount)
    return cost.where(allowed & (cost < EVERY.get(reward, reward)), np.inf).to_numpy(float)


def game(model, case, locked=None):
    free, derived, reward, rule = CASES[case]
    costs = {name: PRICES[name] for name in free}
    threat = FeatureCosts(costs, None, reward, [rule] if rule else [], ONE_HOT, derived)
    model, every = fitted(model, bool(derived)), encoded(EVERY, derived)
    free = [name for name in free if name != locked]
    cost = np.array([prices(row, free, reward, rule) for _, row in ROWS.iterrows()])
    cost[:, model.predict(every) == 1] = np.inf
    return model, threat, every, cost


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("kind", MODELS)
def test_evasions_are_possible_rows_and_proofs_are_true(kind, case):
    model, threat, every, cost = game(kind, case)
    rows, best = every.loc[ROWS.index], cost.min(axis=1)
    attack = Adversary(model, threat, max_queries=200).attack(rows)
    assert attack.evaded.any()
    assert attack.instances.dtypes.equals(rows.dtypes)
    assert attack.instances.index.equals(rows.index)
    proved = np.isin(attack.status, ["optimal", "infeasible"])
    assert proved.all() or kind == "asked" or case == "linear-rule"
    assert np.array_equal(attack.cost[proved], best[proved])
    assert np.all(attack.lower_bound <= best)
    for at in np.flatnonzero(attack.evaded):
        sent, edits = attack.instances.iloc[at], attack.edits[attack.edits.row == at]
        [place] = np.flatnonzero((every == sent).all(axis=1))
        assert attack.cost[at] == cost[at, place] == edits.cost.sum()
        assert dict(zip(edits.feature, edits.new, strict=True)) == dict(sent[sent != rows.iloc[at]])


@pytest.mark.parametrize(("feature", "locked"), [("home_b", "home"), ("ratio", "amount")])
def test_a_lock_holds_whatever_moves_the_column(feature, locked):
    model, threat, every, cost = game("linear", "one-input", locked)
    attack = Adversary(model, threat).without([feature]).attack(every.loc[ROWS.index])
    assert np.array_equal(attack.cost, cost.min(axis=1))


@pytest.mark.parametrize("case", ["reward", "reward-and-inputs"])
def test_the_audit_agrees(case):
    model, threat, every, cost = game("linear", case)
    results = audit(model, every.loc[ROWS.index], labels(ROWS), threat, locks=1).results
    best, malicious = cost.min(axis=1), labels(ROWS).to_numpy() == 1
    expected = np.select([best == 0, np.isinf(best)], ["missed", "caught"], "evaded")
    assert {"caught", "evaded"} <= set(expected[malicious])
    assert results.outcome[malicious].tolist() == expected[malicious].tolist()


@pytest.mark.parametrize("kind", ["linear", "trees"])
def test_hardening_counts_a_change_of_category_as_one_move(kind):
    # Untied, either dummy alone could be flipped for less than the reward.
    threat = FeatureCosts({"home": 1}, reward=1.5, one_hot=ONE_HOT)
    table, fraud = encoded(EVERY, None), (EVERY.home == "a") | (EVERY.amount > 6)
    model = HardenedClassifier(MODELS[kind](), threat, rounds=3, strength=1.0).fit(table, fraud)
    attack = Adversary(model, model.threat_).attack(table[EVERY.amount > 6])
    assert attack.flagged_after.all()
    assert model.held_out_utility_ < 0.8


def test_a_dense_array_is_folded_too():
    _, threat, every, cost = game("trees", "one-hot")
    bare = MODELS["trees"]().fit(every.to_numpy(float), labels(EVERY))
    rows = every.loc[ROWS.index].to_numpy(float)
    attack = Adversary(bare, threat, feature_names=list(every)).attack(rows)
    assert np.array_equal(attack.cost, cost.min(axis=1))
    assert not bare.predict(attack.instances[attack.evaded]).any()


@pytest.mark.parametrize("per_unit", [0.25, 0.75, 2.9])
@pytest.mark.parametrize("case", ["one-input", "reward"])
@pytest.mark.parametrize("kind", ["linear", "trees"])
def test_a_real_range_is_solved_as_a_fine_grid_is(kind, case, per_unit):
    _, derived, reward, _ = CASES[case]
    model, rows = fitted(kind, bool(derived)), ROWS[:12].astype({"amount": float})
    costs = {"home": 2, "amount": {"per_unit": per_unit, "min": 1, "max": 8}}
    threat = FeatureCosts(costs, reward=reward, one_hot=ONE_HOT, derived=derived)
    attack = Adversary(model, threat).attack(encoded(rows, derived))
    grid = pd.DataFrame(product("abc", np.arange(1000, 8001) / 1000), columns=["home", "amount"])
    for at, (_, row) in enumerate(rows.iterrows()):
        every = grid.assign(job=row.job, pay=row.pay)
        cost = 2 * (every.home != row.home) + per_unit * abs(every.amount - row.amount)
        pays = (cost < every.get(reward, reward)) & (model.predict(encoded(every, derived)) == 0)
        best = cost.where(pays, np.inf).min()
        assert attack.lower_bound[at] <= best + 1e-9
        assert attack.status[at] in ("optimal", "infeasible")
        assert attack.cost[at] == pytest.approx(best, abs=0.004)
