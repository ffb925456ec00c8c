"""The origins of table rows, against brute force."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, OrdinalEncoder

from advgame import FeatureCosts, NaiveBayes
from advgame.threats import Linear, MaxChanges, Requires
from tests.advgame.aware.enumeration import (
    aware_of,
    bags,
    brute_force_mass,
    check_mass,
    log_multinomial,
)

SIZES = {"a": 3, "b": 4, "c": 3, "d": 2}
EVERY_ROW = pd.DataFrame(itertools.product(*map(range, SIZES.values())), columns=list(SIZES))


def training_table(seed):
    rng, y = np.random.default_rng(seed), np.arange(1000) % 2
    table = pd.DataFrame()
    for name, size in SIZES.items():
        chances = rng.dirichlet(np.full(size, 2), 2)
        table[name] = np.where(y, *(rng.choice(size, len(y), p=chance) for chance in chances))
    return pd.concat([table, EVERY_ROW]), np.append(y, np.arange(len(EVERY_ROW)) % 2)


def random_pairs(seed):
    """Costs with no triangle inequality, and some moves barred."""
    rng = np.random.default_rng(seed)
    return {
        name: {
            pair: float(rng.choice([0.5, 1, 1, 3, np.inf]))
            for pair in itertools.permutations(range(size), 2)
        }
        for name, size in SIZES.items()
    }


THREATS = {
    "flat": lambda seed: FeatureCosts({"a": 1, "b": 1, "c": 1.5}),
    "free": lambda seed: FeatureCosts({"a": 0, "b": 1}, default=2),
    "per unit": lambda seed: FeatureCosts(
        {"b": {"per_unit": 1, "increase_only": True}}, {"per_unit": 0.7}
    ),
    "pairs": lambda seed: FeatureCosts(random_pairs(seed)),
}
MODELS = [
    lambda: NaiveBayes("categorical"),
    lambda: make_pipeline(OrdinalEncoder(), CategoricalNB()),
    lambda: make_pipeline(OneHotEncoder(), BernoulliNB()),
    lambda: make_pipeline(OneHotEncoder(), NaiveBayes("multinomial")),
]


def joint(model, table):
    if hasattr(model, "steps"):
        model, table = model[-1], model[:-1].transform(table)
    return model.predict_joint_log_proba(table)[:, 1]


def check_table(model, threat, reward, table, log_chance):
    aware = aware_of(model, threat, reward, table)
    sent = aware.adversary_.attack(table).instances
    expected = brute_force_mass(np.asarray(table), np.asarray(sent), log_chance)
    assert (expected > 0).any()
    return check_mass(aware, table, expected)


@pytest.mark.parametrize("name", THREATS)
def test_categorical_mass_equals_brute_force(name):
    needed_the_search = 0
    for seed in range(len(MODELS)):
        model = MODELS[seed]().fit(*training_table(seed))
        threat = THREATS[name](seed)
        needed_the_search += check_table(model, threat, 3.2, EVERY_ROW, joint(model, EVERY_ROW))
    assert needed_the_search


@pytest.mark.parametrize("rule", [MaxChanges(1), Requires("a", "c"), Linear({"a": 1, "c": 1}, 2)])
def test_mass_under_a_rule_equals_brute_force(rule):
    table, y = training_table(1)
    every_row = EVERY_ROW[["a", "c"]].drop_duplicates()
    model = NaiveBayes("categorical").fit(table[["a", "c"]], y)
    threat = FeatureCosts({"a": 1, "c": 1.5}, rules=[rule])
    check_table(model, threat, 3, every_row, joint(model, every_row))


def test_on_off_columns_equal_brute_force():
    rng, y, every_row = np.random.default_rng(0), np.arange(500) % 2, bags(6, 1)
    model = NaiveBayes().fit(rng.random((500, 6)) < rng.random((2, 6))[y], y)
    threat = FeatureCosts({0: 1, 1: 2, 2: 0.5, 3: {"cost": 1, "increase_only": True}, 4: 1})
    assert check_table(model, threat, 4, every_row, joint(model, every_row))


@pytest.mark.parametrize("seed", range(3))
def test_columns_of_counts_equal_brute_force(seed):
    rng, y, every_row = np.random.default_rng(seed), np.arange(500) % 2, bags(3, 3)
    model = MultinomialNB().fit(rng.poisson(rng.uniform(0.2, 2, (2, 3))[y]), y)
    threat = FeatureCosts({0: {"per_unit": 1}, 1: {"per_unit": 0.7}, 2: 1.5})
    log_chance = log_multinomial(every_row, model.feature_log_prob_[1])
    check_table(model, threat, 3.3, every_row, log_chance)


def test_the_numbers_in_a_bin_are_one_case():
    table, y = training_table(0)
    rng = np.random.default_rng(0)
    table = table.assign(
        a=table.a.map("kind {}".format), b=10 * table.b + rng.uniform(0, 9, len(y))
    )
    bins = KBinsDiscretizer(4, encode="ordinal", strategy="uniform")
    encoder = make_column_transformer((bins, ["b"]), remainder=OrdinalEncoder())
    model = make_pipeline(encoder, CategoricalNB()).fit(table, y)
    every_row = EVERY_ROW.assign(a=EVERY_ROW.a.map("kind {}".format), b=10 * EVERY_ROW.b + 4.321)
    aware = aware_of(model, FeatureCosts({"a": 1, "b": 1, "c": 1}), 3, table)
    sent = aware.adversary_.attack(every_row).instances
    codes = (encoder.transform(rows) for rows in (every_row, sent))
    assert check_mass(aware, every_row, brute_force_mass(*codes, joint(model, every_row)))


def test_missing_unseen_and_locked_values():
    table, y = training_table(0)
    table = table.assign(a=table.a.map({0: "x", 1: "y", 2: None}))
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), BernoulliNB()).fit(table, y)
    rows = table.tail(len(EVERY_ROW))
    aware = aware_of(model, FeatureCosts({"a": 1, "b": 1}), 3, table)
    known = aware.bounds(rows.dropna(), "mass")
    mixed = aware.bounds(pd.concat([rows.dropna(), rows, rows.assign(a="new")]), "mass")
    pd.testing.assert_frame_equal(mixed.head(len(known)), known)
    locked = aware_of(model, FeatureCosts({}), 3, table)
    np.testing.assert_allclose(locked.predict_proba(rows), model.predict_proba(rows))


@pytest.mark.parametrize("seed", [8, 9, 23])
def test_ties_between_columns_do_not_depend_on_the_batch(seed):
    y, every_row = np.arange(10 + seed % 2) % 2, bags(4, 2)
    X = np.random.default_rng(seed).integers(3, size=(len(y), 4))
    model = NaiveBayes("categorical", min_categories=3).fit(X, y)
    check_table(model, FeatureCosts({}, default=1), 3, every_row, joint(model, every_row))
