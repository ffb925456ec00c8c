"""Which values a column is offered, and what is claimed when the best one is not among them."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    Binarizer,
    KBinsDiscretizer,
    OneHotEncoder,
    SplineTransformer,
    StandardScaler,
)
from sklearn.svm import SVC

from advgame import Adversary, FeatureCosts
from advgame.threats import Linear, MaxChanges

NUMBERS = np.arange(101)[:, None]
OFF_CENTRE = np.abs(NUMBERS.ravel() - 50) > 15


def fitted(*steps, X=NUMBERS, y=OFF_CENTRE):
    return make_pipeline(*steps).fit(X, y)


def linear():
    return LogisticRegression(alpha=0.01)


def bins(count):
    return KBinsDiscretizer(count, strategy="uniform")


def attack(model, spec, rows, **options):
    return Adversary(model, FeatureCosts({0: spec}, **options)).attack(np.array(rows))


@pytest.mark.parametrize(
    "model",
    [
        fitted(GaussianNB()),
        fitted(SplineTransformer(), linear()),
        fitted(StandardScaler(), bins(5), linear()),
        fitted(make_column_transformer(("passthrough", [0])), GaussianNB()),
    ],
)
@pytest.mark.parametrize("value", [90, 90.5])
def test_the_best_value_can_lie_between_the_bounds(model, value):
    result = attack(model, {"cost": 1, "min": 0, "max": 100}, [[value]])
    assert (result.status[0], result.cost[0]) == ("optimal", 1)
    assert result.instances.dtype == np.array(value).dtype


def test_only_a_monotone_score_or_whole_numbers_make_a_range_a_proof():
    spec = {"cost": 1, "min": 80, "max": 100}
    curved = fitted(GaussianNB())
    straight = fitted(StandardScaler(), linear(), y=NUMBERS.ravel() > 50)
    assert attack(curved, spec, [[90]]).status[0] == "infeasible"
    assert attack(curved, spec, [[90.5]]).status[0] == "unknown"
    assert attack(straight, spec, [[90.5]]).status[0] == "infeasible"


def test_a_linear_rule_can_call_for_a_value_between_the_bounds():
    model = fitted(linear(), y=NUMBERS.ravel() < 50)
    spec, rules = {"cost": 1, "min": 0, "max": 100}, [Linear({0: 1}, at_most=60)]
    assert attack(model, spec, [[10]], rules=rules).instances.tolist() == [[60]]
    binned = fitted(bins(2), linear(), y=NUMBERS.ravel() < 50)
    assert attack(binned, 1, [[10]], rules=rules).status[0] != "infeasible"


@pytest.mark.parametrize(("value", "flags_zero", "sent"), [(0, True, 5), (7, False, 0)])
def test_a_grid_reaches_both_sides_of_a_threshold(value, flags_zero, sent):
    X = np.array([[0], [9]] * 5)
    model = fitted(Binarizer(threshold=2), linear(), X=X, y=(X.ravel() == 0) == flags_zero)
    assert attack(model, {"per_unit": 1, "step": 5}, [[value]]).instances.tolist() == [[sent]]


@pytest.mark.parametrize("spec", [1, {"per_unit": 1}])
def test_integers_stay_whole_where_bins_are_narrow(spec):
    X = np.arange(40)[:, None] % 4
    model = fitted(bins(5), linear(), X=X, y=X.ravel() != 2)
    result = attack(model, spec, [[3]])
    assert result.instances.tolist() == [[2]]
    assert result.instances.dtype == X.dtype


def test_a_step_also_binds_an_encoded_column():
    X = np.arange(40)[:, None] % 5
    model = fitted(OneHotEncoder(), linear(), X=X, y=X.ravel() == 4)
    assert attack(model, {"per_unit": 1, "step": 2}, [[4]]).cost[0] == 2


@pytest.mark.parametrize("spec", [{(70.3, 10): 0.3}, {"per_unit": 1, "values": [70]}])
def test_single_precision_values_are_read_as_written(spec):
    model = fitted(linear(), y=NUMBERS.ravel() > 50)
    model[-1].coef_[:], model[-1].intercept_[:] = 1, -70.1
    assert attack(model, spec, np.float32([[70.3]])).cost[0] == 0.3


def test_a_score_drowned_in_rounding_proves_nothing_false():
    X = np.column_stack([NUMBERS, np.zeros(101)])
    model = GaussianNB().fit(X, NUMBERS.ravel() > 50)
    rows = np.array([[52.0, 0], [100, 0]])
    assert not model.predict(rows + np.array([0, 1e9])).any()
    threat = FeatureCosts({1: {"cost": 1, "values": [1e9]}})
    assert set(Adversary(model, threat).attack(rows).status) <= {"feasible", "unknown"}


@pytest.mark.parametrize("missing", [[None, None], [None, np.nan], [np.nan, np.nan]])
def test_missing_categories_keep_their_kind(missing):
    table = pd.DataFrame({"job": pd.Series(["clerk", "nurse", *missing] * 5, dtype=object)})
    model = fitted(OneHotEncoder(), linear(), X=table, y=table.job != "nurse")
    result = Adversary(model, FeatureCosts({"job": 1})).attack(table)
    assert result.cost.tolist() == [1, 0, 1, 1] * 5
    assert result.instances.job.dtype == object


def test_a_column_that_the_model_ignores_takes_no_proof_away():
    table = pd.DataFrame({"id": [7, 8] * 5, "job": pd.Categorical([1, 2] * 5)})
    encoder = make_column_transformer((OneHotEncoder(), ["job"]))
    model = fitted(encoder, linear(), X=table, y=table.job == 1)
    threat = FeatureCosts({"job": {"cost": 2, "values": [1, 2]}}, default=1)
    result = Adversary(model, threat).attack(table)
    assert set(result.status) == {"optimal"}
    pd.testing.assert_series_equal(result.instances.dtypes, table.dtypes)


def test_a_sparse_array_keeps_the_indices_that_libsvm_needs():
    X = sparse.csr_array(NUMBERS.astype(float))
    model = SVC(kernel="linear").fit(X, NUMBERS.ravel() > 50)
    assert Adversary(model, FeatureCosts({0: 1})).attack(X).evaded.sum() == 50


@pytest.mark.parametrize(
    "last",
    [[make_column_transformer((OneHotEncoder(), [1])), linear()], [CategoricalNB()]],
)
def test_categories_are_found_behind_an_earlier_column_transformer(last):
    X = np.column_stack([np.arange(30) % 3, np.full(30, 4)])
    imputer = make_column_transformer((SimpleImputer(), [1]), remainder="passthrough")
    result = attack(fitted(imputer, *last, X=X, y=X[:, 0] > 0), 1, [[2, 4]])
    assert result.instances.tolist() == [[0, 4]]


def test_a_wide_sparse_matrix_is_attacked_a_few_rows_at_a_time(monkeypatch):
    X = sparse.eye_array(12, format="csr")
    model = fitted(linear(), X=X, y=np.arange(12) % 2)
    adversary = Adversary(model, FeatureCosts({}, default=1))
    whole = adversary.attack(X)
    monkeypatch.setattr("advgame.adversary.adversary.CHUNK_CELLS", 60)
    assert [len(part) for part in adversary.attack_chunks(X)] == [5, 5, 2]
    pd.testing.assert_frame_equal(adversary.attack(X).to_frame(), whole.to_frame())


@pytest.mark.parametrize("seed", range(6))
def test_rules_on_long_grids_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    model = fitted(linear(), X=np.eye(2), y=[0, 1])
    model[-1].coef_[:], model[-1].intercept_[:] = rng.normal(size=2), 3
    grid, factor, limit = np.arange(-40, 41), rng.integers(-3, 4, 2), int(rng.integers(-9, 9))
    spec = {"per_unit": 1, "min": -40, "max": 40}
    rules = [Linear(dict(enumerate(factor)), limit), *[MaxChanges(1)] * (seed % 2)]
    result = Adversary(model, FeatureCosts({}, spec, 50, rules)).attack(np.zeros((1, 2), int))
    reach = np.array(np.meshgrid(grid, grid)).reshape(2, -1).T
    valid = (reach @ factor <= limit) & (np.count_nonzero(reach, axis=1) <= 2 - seed % 2)
    costs = np.abs(reach[valid & (model.predict(reach) == 0)]).sum(axis=1).astype(float)
    assert result.cost[0] == costs[costs < 50].min(initial=np.inf)
    assert result.status[0] in ("optimal", "infeasible")


@pytest.mark.parametrize("dtype", ["boolean", "category"])
def test_a_nullable_switch_can_be_left_blank(dtype):
    table = pd.DataFrame({"vpn": pd.Series([True, False, None] * 20, dtype=dtype)})
    first = SimpleImputer(add_indicator=True) if dtype == "boolean" else OneHotEncoder()
    model = fitted(first, LogisticRegression(), X=table, y=table.vpn.notna())
    attack = Adversary(model, FeatureCosts({"vpn": 1})).attack(table.head(2))
    assert attack.evaded.all()
    assert attack.instances.vpn.isna().all()


def test_a_column_in_a_linear_rule_is_not_left_blank():
    X = np.where(NUMBERS < 30, np.nan, NUMBERS)
    model = fitted(SimpleImputer(add_indicator=True), LogisticRegression(), X=X, y=X[:, 0] > 60)
    threat = FeatureCosts({0: 1}, rules=[Linear({0: -1}, at_most=-40)])
    attack = Adversary(model, threat, reference=X).attack(X[-3:])
    assert attack.evaded.all()
    assert (attack.instances >= 40).all()


def flags_known_codes():
    X = np.repeat([2, 4, 6, 8], 10)[:, None]
    model = fitted(OneHotEncoder(handle_unknown="ignore"), LogisticRegression(), X=X, y=X[:, 0] > 4)
    model[-1].coef_[:], model[-1].intercept_[:] = 2, -1
    return model


def test_a_rule_that_bars_one_new_code_does_not_bar_them_all():
    threat = FeatureCosts({0: 1}, rules=[Linear({0: 1}, at_most=6)])
    attack = Adversary(flags_known_codes(), threat).attack(np.array([[4]]))
    assert attack.evaded.all()
    assert attack.instances[0, 0] <= 6


def test_a_range_of_codes_can_be_closed_to_new_ones():
    threat = FeatureCosts({0: {"cost": 1, "min": 2, "max": 8, "unseen": False}})
    attack = Adversary(flags_known_codes(), threat).attack(np.array([[4]]))
    assert attack.status.tolist() == ["infeasible"]
