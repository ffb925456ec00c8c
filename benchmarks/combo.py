"""The exact solver against COMBO, on the families of Pisinger's "Where are the hard knapsack
problems?" (2005), from the arrays to the answer.

COMBO (Martello, Pisinger and Toth, 1999) is for academic or non-commercial use, so it is not
included. Give the path of `combo.c` to time it. Without one, `dp` runs alone.
"""

import argparse
import ctypes
import itertools
import multiprocessing
import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

from advgame.core.progress import track
from formulations import CamouflageProblem
from solvers import solve_camouflage
from solvers.benchmark.race import fastest

ITEM = np.dtype([("profit", "i8"), ("weight", "i8"), ("packed", "i4"), ("index", "i8")], align=True)
MOST_STATES = 30_000_000  # COMBO ends the process when it needs more
MOST_SECONDS = 3


def families(rng, items, top):
    """Each family's profits and weights."""
    weight = rng.integers(1, top + 1, items)

    def noise(reach):
        return rng.integers(-reach, reach + 1, items)

    return {
        "uncorrelated": (rng.integers(1, top + 1, items), weight),
        "weakly correlated": (np.maximum(weight + noise(top // 10), 1), weight),
        "strongly correlated": (weight + top // 10, weight),
        "inverse strongly correlated": (weight, weight + top // 10),
        "almost strongly correlated": (weight + top // 10 + noise(top // 500), weight),
        "subset-sum": (weight, weight),
        "similar weights": (rng.integers(1, 1001, items), rng.integers(100_000, 100_101, items)),
        "multiple strongly correlated": (weight + np.where(weight % 6, 2, 3) * top // 10, weight),
        "profit ceiling": (-(-weight // 3) * 3, weight),
        "circle": (np.int64(2 / 3 * np.sqrt(4 * top**2 - (weight - 2 * top) ** 2)), weight),
    }


def by_dp(profit, weight, capacity):
    """A move leaves one item out."""
    problem = CamouflageProblem(np.arange(len(profit)), profit, weight, weight.sum() - capacity)
    return solve_camouflage(problem)


def checked_profit(solution, profit, weight, capacity):
    """What the packed items are worth, or NaN if that is not proved the most."""
    if np.delete(weight, solution.chosen).sum() > capacity:
        raise RuntimeError("dp overfills the knapsack")
    return np.delete(profit, solution.chosen).sum() if solution.status == "optimal" else np.nan


def by_combo(combo, profit, weight, capacity):
    items = np.zeros(len(profit), ITEM)
    items["profit"], items["weight"] = profit, weight
    return combo(items.ctypes.data, items[-1:].ctypes.data, capacity, 0, 0, 1, 0)


def compiled(source, folder):
    text = re.sub(r"(#define MAXSTATES) +\d+", rf"\1 {MOST_STATES}", source.read_text("latin-1"))
    copy, library = folder / "combo.c", folder / "combo.so"
    copy.write_text(text, "latin-1")
    flags = ["-O3", "-shared", "-fPIC", "-w", "-DNDEBUG", f"-I{source.parent}"]
    subprocess.run(["cc", *flags, copy, "-lm", "-o", library], check=True)
    return library


def time_combo(library, knapsack):
    combo = ctypes.CDLL(library).combo
    combo.restype = ctypes.c_long
    combo.argtypes = [ctypes.c_void_p] * 2 + [ctypes.c_long] * 3 + [ctypes.c_int] * 2
    return fastest(partial(by_combo, combo, *knapsack))


def time_combo_apart(library, knapsack):
    """In a process of its own, because COMBO has no time limit. NaN if it does not finish."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(time_combo, (library, knapsack)).get(MOST_SECONDS)
        except multiprocessing.TimeoutError:
            return np.nan, np.nan


def measure(combo, seed, draws):
    rng = np.random.default_rng(seed)
    cases = list(itertools.product([1000, 10_000], [10**3, 10**6], range(draws)))
    for items, top, _ in track(cases, "Cases"):
        for family, (profit, weight) in families(rng, items, top).items():
            knapsack = profit, weight, int(rng.uniform(0.1, 0.9) * weight.sum())
            solution, seconds = fastest(partial(by_dp, *knapsack))
            ours = checked_profit(solution, *knapsack)
            row = {"family": family, "items": items, "range": top, "dp": seconds}
            if combo:
                theirs, row["combo"] = time_combo_apart(combo, knapsack)
                row["combo_short"] = theirs < ours
                if ours < theirs:
                    raise RuntimeError(f"dp finds {ours} and COMBO {theirs} for {row}")
            yield row | {"unsolved": np.isnan(ours)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("combo", nargs="?", type=Path, help="the path of combo.c")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--draws", type=int, default=2, help="knapsacks of each kind")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        combo = arguments.combo and compiled(arguments.combo, Path(folder))
        rows = pd.DataFrame(measure(combo, arguments.seed, arguments.draws))
    columns = {"index": "family", "columns": ["items", "range"], "aggfunc": gmean}
    print("Milliseconds for dp", (1000 * rows.pivot_table("dp", **columns)).round(2), sep="\n")
    if combo:
        rows["speed"] = rows["combo"] / rows["dp"]
        both = rows[~rows["unsolved"]].dropna()
        print("Its speed over COMBO's", both.pivot_table("speed", **columns).round(3), sep="\n")
        print(f"Geometric mean, on the {len(both)} that both solve: {gmean(both['speed']):.2f}")
        print(f"COMBO leaves {rows['combo'].isna().sum()} unsolved")
        print(f"It returns less than dp's checked packing on {rows['combo_short'].sum()}")
    print(f"Unsolved: {rows['unsolved'].sum()} of {len(rows)}")
    print(rows[rows["unsolved"]].to_string(index=False) if rows["unsolved"].any() else "", end="")


if __name__ == "__main__":
    main()
