"""Race one `solve_camouflage` call against HiGHS and OR-Tools, checking every answer."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from advgame.core.progress import track
from advgame.files import escape_terminal, write_csv
from benchmarks.camouflage.families import FAMILIES, generate
from benchmarks.camouflage.files import read_problem
from benchmarks.camouflage.peers import installed_peers
from benchmarks.camouflage.plots import error_against_time, performance_profile
from benchmarks.camouflage.race import race

PROBLEM = ["family", "moves", "instance"]


def parse_arguments(arguments):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.camouflage", description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="your problems, in place of families")
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=FAMILIES)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1_000, 10_000, 100_000])
    parser.add_argument("--instances", type=int, default=3, help="per family and size")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--time-limit", type=float, default=1.0, help="a peer's seconds")
    parser.add_argument("--out", type=Path, default=Path("results"))
    options = parser.parse_args(arguments)
    if min(*options.sizes, options.instances, options.time_limit) <= 0 or options.seed < 0:
        parser.error("sizes, instances and the time limit must be positive, the seed not negative")
    return options


def problems(options):
    """(family, instance, problem), by rising size within a family. Gaps spread evenly."""
    if options.files:
        return [(str(path), 0, read_problem(path)) for path in options.files]
    count = options.instances
    return [
        (family, index, generate(family, size, (index + 1) / (count + 1), options.seed + index))
        for family in options.families
        for size in sorted(set(options.sizes))
        for index in range(count)
    ]


def run(options, peers):
    list(race(generate(FAMILIES[0], 10, 0.5, 0), peers, 1.0))  # loads every solver
    records = []
    for family, instance, problem in track(problems(options), "Solving"):
        # HiGHS overruns its limit many times over on problems far too large for it.
        smaller = [r for r in records if r["family"] == family and r["moves"] < len(problem)]
        last = [r for r in smaller if r["moves"] == smaller[-1]["moves"]]
        hopeful = {r["solver"] for r in last if r["solved"]} if last else set(peers)
        entrants = {name: peer for name, peer in peers.items() if name in hopeful}
        names = dict(zip(PROBLEM, (family, len(problem), instance), strict=True))
        records += [names | record for record in race(problem, entrants, options.time_limit)]
    return pd.DataFrame(records)


def geometric_mean(values):
    return np.exp(np.log(values).mean(skipna=False))


def summary(seconds, time_limit):
    """dp against the fastest peer on each problem; where none finished, against the time limit."""
    peers = seconds.drop(columns="dp")
    fastest = peers.min(axis=1).fillna(time_limit)
    winner = peers.assign(none=np.inf).idxmin(axis=1)
    speedup = fastest / seconds["dp"]
    groups = {"level": PROBLEM[:2], "sort": False}
    return pd.DataFrame(
        {
            "dp ms": 1e3 * seconds["dp"].groupby(**groups).agg(geometric_mean),
            "peer ms": 1e3 * fastest.groupby(**groups).agg(geometric_mean),
            "speed-up": speedup.groupby(**groups).agg(geometric_mean),
            "least": speedup.groupby(**groups).min(),
            "fastest peer": winner.groupby(**groups).agg(lambda names: ", ".join(names.unique())),
        }
    )


def main(arguments=None):
    options = parse_arguments(arguments)
    peers = installed_peers()
    results = run(options, peers)
    times = results.assign(seconds=results["seconds"].where(results["solved"]))
    seconds = times.groupby([*PROBLEM, "solver"], sort=False)["seconds"].min().unstack(sort=False)
    seconds = seconds.reindex(columns=["dp", *peers])

    options.out.mkdir(parents=True, exist_ok=True)
    write_csv(results, options.out / "camouflage.csv")
    performance_profile(seconds).savefig(options.out / "camouflage-profile.png")
    ours = results[~results["solver"].isin(list(peers))]
    error_against_time(ours).savefig(options.out / "camouflage-error.png")

    table = summary(seconds, options.time_limit).rename(index=escape_terminal, level="family")
    print(table.to_string(float_format="{:.2f}".format, na_rep="unsolved"))
    print(f"\nGeometric mean speed-up: {geometric_mean(table['speed-up']):.1f}")
    print(f"Peers: {', '.join(peers)}. 'none' counts as the limit, {options.time_limit:g} s.")
    print(f"Every answer was checked. The CSV and the plots are in {options.out}.")


if __name__ == "__main__":
    main()
