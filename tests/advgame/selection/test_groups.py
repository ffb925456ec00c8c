import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from advgame.selection import correlated_groups
from advgame.selection.groups import Columns
from tests.advgame.selection.tables import correlated_table


def test_finds_the_planted_groups_whatever_their_sign_and_scale():
    X, _ = correlated_table(300, 3, 2)
    X[:, 1], X[:, 3] = -X[:, 1], np.exp(3 * X[:, 3])
    assert correlated_groups(X) == [[0, 1], [2, 3], [4, 5]]
    assert len(correlated_groups(X, n_groups=4)) == 4
    assert len(correlated_groups(X, min_correlation=0.999)) == 6


def test_sparse_columns_are_grouped_as_dense_ones_are():
    X = correlated_table(300, 3, 3)[0].round()
    X[:, 0], X[:, 1], X[:, 2] = 0, 7, np.abs(X[:, 3])
    X[:40, 4] = np.nan
    for threshold in 0.1, *np.linspace(0.7, 0.9, 9):
        assert correlated_groups(sparse.csr_array(X), threshold) == correlated_groups(X, threshold)


def test_mixed_columns_with_gaps_constants_and_identifiers():
    rng = np.random.default_rng(0)
    income, town = rng.normal(size=300), rng.integers(0, 4, 300)
    table = pd.DataFrame(
        {
            "income": np.where(rng.random(300) < 0.1, np.nan, income),
            "band": np.where(income > 0, "high", "low"),
            "town": pd.Categorical.from_codes(town, list("abcd")),
            "postcode": np.array(["x", "z", "y", "w"])[town],
            "constant": 1.0,
            "same": "yes",
            "empty": np.nan,
            "name": [f"n{i}" for i in range(300)],
        }
    )
    assert correlated_groups(table) == [[0, 1], [2, 3], [4], [5], [6], [7]]


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        ([["age", "rent"], ["rent", "income"]], r"overlap.*'rent'"),
        ([["age"], ["rent"]], r"incomplete.*'income'"),
        ([["age", "rent", "incom"]], "did you mean 'income'"),
        ([[0, 1, 3]], "unknown column 3"),
        ([[0, 1, -1]], "unknown column -1"),
        ([[0, 1, 2], []], "non-empty"),
        (["age", "rent", "income"], "list of columns"),
        (3, "list of"),
    ],
)
def test_bad_groups_are_refused(groups, cause):
    with pytest.raises(ValueError, match=cause):
        Columns(["age", "rent", "income"]).partition(groups)
