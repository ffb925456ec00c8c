import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from advgame import Adversary, FeatureCosts
from advgame.scores.steps import traced_effect

TABLE = pd.DataFrame(np.random.default_rng(0).integers(0, 30, (80, 2)), columns=["a", "b"])


def one_column(table):
    table = table.copy()
    table["a"] = np.sqrt(table["a"])
    return table


def mixes_frames_only(table):
    return table - table.mean() if isinstance(table, pd.DataFrame) else table


def hides_the_mixing(table):
    try:
        return table - table.mean()
    except Exception:
        return table


class Shrink(TransformerMixin, BaseEstimator):
    def fit(self, table, labels=None):
        self.scale_ = np.asarray(table).max(axis=0)
        return self

    def transform(self, table):
        return np.log1p(table / self.scale_)


@pytest.mark.parametrize(
    ("function", "effect"),
    [
        (lambda x: 2 * x / 3 - 1, "straight"),
        (lambda x: np.log(x + 1), "arc"),
        (one_column, "arc"),
        (lambda x: np.clip(x.to_numpy()[:, [1]], 0, 9), "monotone"),
        (lambda x: (x - 3) ** 2, "any"),
        (lambda x: 1 / (x + 0.5), "any"),
        (lambda x: x.iloc[:, [0, 0]], "any"),
        (lambda x: x["a"] * x["b"], None),
        (lambda x: x.to_numpy() * x.to_numpy()[:, ::-1], None),
        (lambda x: x / len(x), None),
        (lambda x: x[::-1], None),
        (lambda x: x @ np.ones((2, 2)), None),
        (mixes_frames_only, None),
        (hides_the_mixing, None),
    ],
)
def test_a_function_is_read_or_refused(function, effect):
    assert traced_effect(FunctionTransformer(function).fit(TABLE)) == effect


@pytest.mark.parametrize("classifier", [LogisticRegression(), DecisionTreeClassifier(max_depth=3)])
@pytest.mark.parametrize(
    "step", [Shrink(), FunctionTransformer(one_column), FunctionTransformer(lambda x: (x - 9) ** 2)]
)
def test_costs_equal_brute_force(step, classifier):
    model = make_pipeline(step, classifier).fit(TABLE, TABLE.a + TABLE.b / 2 > 22)
    threat = FeatureCosts({"a": {"per_unit": 1, "min": 0, "max": 29}})
    attack = Adversary(model, threat, 12).attack(TABLE)
    costs = [
        np.where(model.predict(TABLE.assign(a=a)), np.inf, abs(TABLE.a - a)) for a in range(30)
    ]
    best = np.min(costs, axis=0)
    np.testing.assert_array_equal(attack.cost, np.where(best < 12, best, np.inf))
    assert set(attack.status) <= {"optimal", "infeasible"}
