"""Table attacks against brute force, with the pipeline's own predict as the only judge."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    KBinsDiscretizer,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    SplineTransformer,
    StandardScaler,
)
from sklearn.svm import SVC

from advgame import Adversary, FeatureCosts, NaiveBayes, Utilities
from advgame.threats import ColumnMoves, Linear, MaxChanges, NeverTogether, Requires

HOMES, JOBS, AGES = ["free", "own", "rent"], ["clerk", "none", "nurse"], range(20, 61, 5)
JOB_COSTS = {("none", "clerk"): 1.5, ("none", "nurse"): 4, ("clerk", "none"): 0.5}
THREAT = {
    "home": 2,
    "job": JOB_COSTS,
    "age": {"per_unit": 0.1, "min": 20, "max": 60, "step": 5, "increase_only": True},
    "loans": {"cost": 1, "values": [0, 1, 2, 3]},
}


def applicants():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "home": rng.choice(HOMES, 400),
            "age": rng.integers(20, 61, 400),
            "job": pd.Categorical(rng.choice(JOBS, 400)),
            "loans": rng.integers(0, 4, 400),
            "amount": np.where(rng.random(400) < 0.1, np.nan, rng.random(400) * 5),
        },
        index=np.arange(400)[::-1],
    )
    risk = (table.home == "rent") + (table.job == "none") * 1.5 - table.age / 20 + table.loans / 3
    risk += table.amount.fillna(2) * 0.6 + rng.normal(0, 0.6, 400)
    return table, np.where(risk > 0.5, "bad", "good")


TABLE, LABELS = applicants()
ROWS = TABLE[LABELS == "bad"][:14]


def encode(categories, *numbers):
    return ColumnTransformer(
        [
            ("text", categories, ["home", "job"]),
            (
                "numbers",
                make_pipeline(SimpleImputer(), *numbers),
                make_column_selector(dtype_include="number"),
            ),
        ],
        sparse_threshold=0,
    )


def pipelines():
    scaled = encode(OneHotEncoder(drop="first"), StandardScaler())
    binned = encode(OneHotEncoder(), KBinsDiscretizer(4, strategy="uniform"))
    ordinal = encode(OrdinalEncoder(), KBinsDiscretizer(4, encode="ordinal", strategy="uniform"))
    logistic = make_pipeline(scaled, LogisticRegression())
    cautious = NaiveBayes("categorical", utilities=Utilities(false_positive=-2), pos_label="bad")
    huber = SGDClassifier(loss="modified_huber", alpha=0.1, random_state=0)
    return {
        "logistic": logistic,
        "ridge": make_pipeline(encode(OneHotEncoder(), SplineTransformer()), RidgeClassifier()),
        "svc": make_pipeline(scaled, SelectKBest(k=5), SVC(kernel="linear")),
        "lda": make_pipeline(scaled, LinearDiscriminantAnalysis()),
        "gaussian": make_pipeline(scaled, GaussianNB()),
        "bernoulli": make_pipeline(binned, BernoulliNB()),
        "multinomial": make_pipeline(encode(OneHotEncoder(), MinMaxScaler()), MultinomialNB()),
        "complement": make_pipeline(binned, ComplementNB()),
        "categorical": make_pipeline(ordinal, CategoricalNB()),
        "ours": make_pipeline(ordinal, cautious),
        "fixed": FixedThresholdClassifier(logistic, threshold=0.3, pos_label="bad"),
        "fixed decision": make_pipeline(
            ordinal,
            FixedThresholdClassifier(cautious, threshold=0.4, response_method="decision_function"),
        ),
        "huber": FixedThresholdClassifier(make_pipeline(scaled, huber), threshold=0.6),
        "tuned": TunedThresholdClassifierCV(logistic, cv=2),
        "tuned on bad": TunedThresholdClassifierCV(
            logistic, scoring=make_scorer(f1_score, pos_label="bad"), cv=2
        ),
    }


def cheapest(model, row, reward, allowed=lambda old, new: True):
    options = [
        [(row.home, 0)] + [(home, 2) for home in HOMES],
        [(row.age, 0)] + [(age, (age - row.age) / 10) for age in AGES if age > row.age],
        [(row.job, 0)] + [(new, cost) for (old, new), cost in JOB_COSTS.items() if old == row.job],
        [(row.loans, 0)] + [(loans, 1) for loans in range(4)],
        [(row.amount, 0)],
    ]
    choices = list(product(*options))
    reach = pd.DataFrame([[value for value, _ in choice] for choice in choices], columns=row.index)
    costs = np.array([round(sum(cost for _, cost in choice), 9) for choice in choices])
    valid = np.array([allowed(row, new) for new in reach.itertuples()]) | (costs == 0)
    return min(costs[valid & (costs < reward) & (model.predict(reach) == "good")], default=np.inf)


@pytest.mark.parametrize("kind", pipelines())
def test_costs_equal_brute_force(kind):
    model = pipelines()[kind].fit(TABLE, LABELS)
    attack = Adversary(model, FeatureCosts(THREAT), 4, pos_label="bad").attack(ROWS)
    assert attack.cost.tolist() == [cheapest(model, row, 4) for _, row in ROWS.iterrows()]
    assert attack.evaded.any()
    assert set(attack.status) <= {"optimal", "infeasible"}
    np.testing.assert_array_equal(model.predict(attack.instances) == "bad", attack.flagged_after)
    pd.testing.assert_series_equal(attack.instances.dtypes, ROWS.dtypes)
    pd.testing.assert_frame_equal(attack.instances[~attack.evaded], ROWS[~attack.evaded])
    np.testing.assert_allclose(attack.edits.groupby("row").cost.sum(), attack.cost[attack.evaded])


@pytest.fixture(scope="module")
def model():
    return pipelines()["logistic"].fit(TABLE, LABELS)


def changed(old, new):
    return {name for name in THREAT if old[name] != getattr(new, name)}


@pytest.mark.parametrize(
    ("rule", "allowed"),
    [
        (MaxChanges(1), lambda old, new: len(changed(old, new)) <= 1),
        (NeverTogether("age", "loans"), lambda old, new: not {"age", "loans"} <= changed(old, new)),
        (
            Requires("loans", "home"),
            lambda old, new: new.loans == old.loans or new.home != old.home,
        ),
        (
            Linear({"age": 0.1, "loans": -1}, 3),
            lambda old, new: new.age - 10 * new.loans <= max(30, old.age - 10 * old.loans),
        ),
    ],
)
def test_rules_across_columns(model, rule, allowed):
    threat = FeatureCosts(THREAT, rules=[rule])
    costs = Adversary(model, threat, 6, pos_label="bad").attack(ROWS).cost.tolist()
    assert costs == [cheapest(model, row, 6, allowed) for _, row in ROWS.iterrows()]
    assert costs != [cheapest(model, row, 6) for _, row in ROWS.iterrows()]


def test_a_reward_for_each_row(model):
    rows = ROWS.dropna()
    attack = Adversary(model, FeatureCosts(THREAT, reward="amount"), pos_label="bad").attack(rows)
    assert attack.cost.tolist() == [cheapest(model, row, row.amount) for _, row in rows.iterrows()]


def test_a_locked_column_is_as_if_unlisted(model):
    locked = Adversary(model, FeatureCosts(THREAT), pos_label="bad").without(["loans"])
    unlisted = Adversary(model, FeatureCosts(THREAT | {"loans": "immutable"}), pos_label="bad")
    pd.testing.assert_frame_equal(locked.attack(ROWS).to_frame(), unlisted.attack(ROWS).to_frame())
    assert "loans" not in locked.attack(ROWS).edits.feature.tolist()


def test_the_encoder_supplies_categories_that_the_rows_lack(model):
    renters = TABLE[TABLE.home == "rent"][list(TABLE)[::-1]]
    attack = Adversary(model, FeatureCosts({"home": 1}), pos_label="bad").attack(renters)
    assert set(attack.status) == {"optimal", "infeasible"}
    assert attack.to_frame().edits[attack.evaded].str.fullmatch("home: rent -> (own|free)").all()


def test_values_guessed_from_the_attacked_rows_prove_no_impossibility(model):
    row = TABLE[(model.predict(TABLE) == "bad") & (model.predict(TABLE.assign(age=60)) == "good")][
        :1
    ]
    threat = FeatureCosts({"age": {"cost": 1, "blank": False}})
    assert Adversary(model, threat, pos_label="bad").attack(row).status[0] == "unknown"
    assert Adversary(model, threat, pos_label="bad", reference=TABLE).attack(row).cost[0] == 1


def test_a_users_own_threat_can_fill_in_missing_values(model):
    class SmallAmount:
        def column_moves(self, domains):
            return {"amount": ColumnMoves([0.25], cost=3)}

    rows = TABLE[TABLE.amount.isna() & (model.predict(TABLE) == "bad")]
    attack = Adversary(model, SmallAmount(), pos_label="bad").attack(rows)
    expected = model.predict(rows.assign(amount=0.25)) == "good"
    assert expected.any()
    np.testing.assert_array_equal(attack.cost, np.where(expected, 3, np.inf))


def test_a_column_of_whole_numbers_widens_for_a_fraction(model):
    threat = FeatureCosts({"loans": {"per_unit": 1, "min": 0, "step": 0.1, "max": 3}})
    attack = Adversary(model, threat, pos_label="bad").attack(ROWS)
    moved = (ROWS.loans - attack.instances.loans).round(9)
    assert (moved % 1).any()
    np.testing.assert_array_equal(moved[attack.evaded], attack.cost[attack.evaded])
