"""Dense zero-sum games against Nashpy, from the matrix to both strategies."""

import argparse
import time

import nashpy
import numpy as np
import pandas as pd

from advgame.core.progress import track
from solvers import solve_zero_sum


def ours(payoffs):
    equilibrium = solve_zero_sum(payoffs)
    return equilibrium.row, equilibrium.column


def theirs(payoffs):
    return nashpy.Game(payoffs).linear_program()


def race(size, seed):
    # Positive payoffs, of which no solver can drop any as zeros.
    payoffs = np.random.default_rng([size, seed]).random((size, size))
    result = {"size": size}
    for name, solve in ("advgame", ours), ("Nashpy", theirs):
        start = time.perf_counter()
        row, column = solve(payoffs)
        result[f"{name} s"] = time.perf_counter() - start
        result[f"{name} exploitability"] = (payoffs @ column).max() - (row @ payoffs).min()
        if result[f"{name} exploitability"] > 1e-6:
            raise SystemExit(f"{name} is wrong on game {seed} of size {size}")
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10, 30, 100, 300, 1000])
    sizes = parser.parse_args().sizes
    race(5, 0)  # loads both libraries' solvers
    games = [(size, seed) for size in sizes for seed in range(5 if size <= 300 else 1)]
    results = pd.DataFrame([race(*game) for game in track(games, "Solving")])
    table = results.groupby("size").median()
    table["speed-up"] = table["Nashpy s"] / table["advgame s"]
    print(table.to_string(float_format="{:.3g}".format))


if __name__ == "__main__":
    main()
