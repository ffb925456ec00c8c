import numpy as np
import pytest

from advgame.selection import StrategicSelector, compare_selections, mirroring_attack
from tests.advgame.selection.tables import LeastSquares, correlated_table


@pytest.mark.parametrize(("groups", "size", "exact"), [(2, 3, True), (8, 3, False)])
def test_on_fresh_data_the_equilibrium_beats_the_best_fixed_choice(groups, size, exact):
    train, test = (correlated_table(800, groups, size, seed) for seed in (0, 1))
    selector = StrategicSelector(LeastSquares(), max_fits=900, random_state=0).fit(*train)
    table = compare_selections(selector, *train, *test, budget=200)
    mixed, fixed = table.loc["equilibrium"], table.loc["best fixed choice"]
    assert mixed.worst_case - 3 * mixed.error > fixed.worst_case + 3 * fixed.error
    assert table.worst_case.idxmax() == "all features"
    assert table.exact.tolist() == [exact] * 4


def test_worst_cases_and_errors_equal_a_direct_computation():
    (X, y), (X_test, y_test) = (correlated_table(2000, 2, 2, seed) for seed in (0, 1))
    selector = StrategicSelector(LeastSquares(), attack=mirroring_attack, random_state=0).fit(X, y)
    table = compare_selections(selector, X, y, X_test, y_test)

    def correct(features, tampered):
        poisoned = X.copy()
        poisoned[:, tampered] = 2 * X[:, tampered].mean(axis=0) - X[:, tampered]
        return LeastSquares().fit(poisoned[:, features], y).predict(X_test[:, features]) == y_test

    pairs = [(0, 2), (0, 3), (1, 2), (1, 3)]
    for name, mix in {
        "equilibrium": {choice.features: p for choice, p in selector.solution_.mix.items()},
        "uniform play": dict.fromkeys(pairs, 0.25),
        "best fixed choice": {selector.solution_.best_fixed.features: 1},
        "all features": {(0, 1, 2, 3): 1},
    }.items():
        by_row = [sum(p * correct(f, tampered) for f, p in mix.items()) for tampered in pairs]
        worst = min(by_row, key=np.mean)
        assert table.worst_case[name] == pytest.approx(worst.mean())
        assert table.error[name] == pytest.approx(worst.std() / np.sqrt(len(worst)), rel=0.4)


def test_a_deployed_best_response_is_not_called_the_equilibrium():
    rows = correlated_table(200, 2, 2)
    selector = StrategicSelector(LeastSquares(), random_state=0).fit(*rows)
    selector.respond(*rows, {(0, 2): 1})
    assert compare_selections(selector, *rows, *rows).index[0] == "best response"
