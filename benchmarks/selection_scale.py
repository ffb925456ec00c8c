"""Selection games too large to write down: time, and how good the heuristic answers are."""

import time

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from advgame.selection import AdditiveGame, SelectionGame, StrategicSelector, compare_selections


def correlated_rows(n_rows, n_groups, size, seed):
    """Copies of hidden factors, some noisier than others, labelled by the factors' sum."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(n_rows, n_groups))
    noise = np.tile(np.linspace(0.1, 0.5, size), n_groups) * rng.normal(
        size=(n_rows, n_groups * size)
    )
    return np.repeat(factors, size, axis=1) + noise, factors.sum(axis=1) > 0


def split_game():
    start = time.perf_counter()
    blocks = np.random.default_rng(0).random((1000, 10, 10))
    solution = AdditiveGame(np.arange(10_000).reshape(1000, 10).tolist(), blocks).solve()
    print(f"1000 additive groups of 10: {time.perf_counter() - start:.1f} s,", end=" ")
    print(f"bounds {solution.upper - solution.lower:.1e} apart")


def default_selector():
    for n_groups, size in (3, 3), (12, 4):
        train, test = (
            correlated_rows(1000, n_groups, size, 0),
            correlated_rows(5000, n_groups, size, 1),
        )
        start = time.perf_counter()
        selector = StrategicSelector(LogisticRegression(), random_state=0).fit(*train)
        print(
            f"\n{n_groups} groups of {size}, 1000 rows: {time.perf_counter() - start:.1f} s,",
            end=" ",
        )
        print(f"{selector.n_fits_} fits, {len(selector.estimators_)} learners")
        print(selector.solution_, compare_selections(selector, *train, *test).round(3), sep="\n")


def heuristic_against_exact():
    groups = np.arange(18).reshape(6, 3).tolist()
    rows = []
    for seed in range(3):
        worth = np.random.default_rng(seed).uniform(0.5, 1, 18)

        def payoff(choice, tampering, worth=worth):
            intact = [f for f in choice.features if f not in tampering.features]
            return 0.5 + 0.5 * np.sqrt(worth[intact].sum() / 6)

        whole = SelectionGame(groups, payoff)
        exact = whole.solve("enumerate", budget=10**6).value
        for budget in 300, 1300, 10_000:
            found = SelectionGame(groups, payoff).solve("double_oracle", budget)
            guaranteed = whole.worst_case(found.mix)[0].payoff
            rows.append((budget, exact, found.lower, found.upper, guaranteed))
    columns = ["budget", "exact value", "lower", "upper", "truly guaranteed"]
    print("\nThe double oracle on 6 groups of 3 (531,441 payoffs), mean of 3 games")
    print(pd.DataFrame(rows, columns=columns).groupby("budget").mean().round(4))


if __name__ == "__main__":
    split_game()
    default_selector()
    heuristic_against_exact()
