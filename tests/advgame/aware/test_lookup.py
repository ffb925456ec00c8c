"""Scores and origins from values that were tried once, against the model's own."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder

from advgame import AdversaryAwareClassifier, FeatureCosts, NaiveBayes
from advgame.aware.lookup import ScoreLookup
from advgame.aware.places import Cells, Places


def orders(seed, dtype=np.float64):
    random, y = np.random.default_rng(seed), np.arange(300) % 2
    table = {
        "shop": np.array(list("abc"))[random.binomial(2, 0.3 + 0.4 * y)],
        "amount": random.normal(y, 1).astype(dtype),
        "items": random.poisson(3 + 3 * y),
    }
    return pd.DataFrame(table), y


def fitted(threat, dtype=np.float64):
    bins = make_pipeline(SimpleImputer(), KBinsDiscretizer(4, strategy="uniform"))
    steps = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["shop"]), (bins, ["amount", "items"])
    )
    model = make_pipeline(steps, NaiveBayes())
    return AdversaryAwareClassifier(model, threat, 2.5).fit(*orders(0, dtype))


@pytest.mark.parametrize("given", [np.float64, np.float32])
@pytest.mark.parametrize("trained", [np.float64, np.float32])
def test_the_score_is_the_models_own_at_edges_blanks_and_new_categories(trained, given):
    aware, table = fitted(FeatureCosts({"shop": 1}), trained), orders(1)[0]
    edges = aware.estimator_[0].transformers_[1][1][-1].bin_edges_[0].astype(np.float64)
    odd = np.concatenate([edges, edges - 1e-9, edges + 1e-9, [np.nan, -1e9, 1e9]])
    table.loc[: len(odd) - 1, "amount"] = odd
    table.loc[100:101, "shop"] = ["new", None]
    table, target = table.astype({"amount": given}), aware.adversary_.target
    score, error = ScoreLookup.build(target, list(table), table).measure(Cells(table))
    assert np.all(np.abs(score - target(table)) <= error)
    assert error.max() < 1e-9


@pytest.mark.parametrize("count", [4, 100])
def test_a_number_takes_the_place_of_the_end_below_only_if_both_ends_agree(count):
    values = np.append(np.arange(count), [1.25, np.nan])
    places = Places(values, np.arange(count), np.arange(count) // 2)
    numbers = np.array([-5, 0, 0.5, 1, 1.25, 1.5, 2.5, 3, count + 5, np.nan, np.inf])
    assert places.of(numbers).tolist() == [0, 0, 0, 1, count, -1, 2, 3, count - 2, count + 1, -1]


def test_new_numbers_need_no_call_to_the_model(monkeypatch):
    threat = FeatureCosts({"shop": 1, "amount": 1})
    aware, table = fitted(threat), orders(1)[0]
    expected = fitted(threat).bounds(table, "mass")
    aware.predict(orders(2)[0])
    monkeypatch.setattr(aware.estimator_[0], "transform", None)
    pd.testing.assert_frame_equal(aware.bounds(table, "mass"), expected)
    assert expected.origins.any()


def test_a_price_by_the_unit_still_tells_the_numbers_of_a_bin_apart():
    threat = FeatureCosts({"amount": {"per_unit": 2}})
    aware, table = fitted(threat), orders(1)[0]
    aware.predict(orders(2)[0])
    pd.testing.assert_frame_equal(aware.bounds(table, "mass"), fitted(threat).bounds(table, "mass"))


def test_the_model_still_refuses_what_it_would():
    aware, table = fitted(FeatureCosts({"shop": 1})), orders(1)[0]
    aware.predict(table)
    with pytest.raises(ValueError, match="infinity"):
        aware.predict(table.assign(amount=np.inf))
    with pytest.raises(ValueError, match="items"):
        aware.predict(table.rename(columns={"items": "parts"}))
