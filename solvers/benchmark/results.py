"""Race the solvers on many problems, and sum up the times."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from formulations import CamouflageProblem
from formulations.kinds import Problem
from formulations.trees import TreeBatch
from solvers.benchmark.families import FAMILIES, generate
from solvers.benchmark.peers import Peer
from solvers.benchmark.race import Record, race
from solvers.benchmark.trees import generate_trees, race_trees

TREES = "trees"
_PROBLEM = ["family", "size", "instance"]


class Entry(NamedTuple):
    """`size` counts the problem's moves, or its trees."""

    family: str
    size: int
    instance: int
    problem: CamouflageProblem | TreeBatch

    @classmethod
    def of(cls, family: str, instance: int, problem: Problem) -> "Entry":
        if isinstance(problem, TreeBatch):
            return cls(family, len(problem.forest.roots) - 1, instance, problem)
        if isinstance(problem, CamouflageProblem):
            return cls(family, len(problem), instance, problem)
        raise ValueError(
            f"{family} holds TF-IDF problems, which are not raced; solve compares them"
        )


def seeded(
    families: Sequence[str], sizes: Sequence[int], trees: Sequence[int], count: int, seed: int
) -> list[Entry]:
    """`count` problems per family and size, by rising size. Gaps spread evenly."""
    entries = []
    for family in families:
        for size in sorted(set(trees if family == TREES else sizes)):
            for index in range(count):
                given = size, (index + 1) / (count + 1), seed + index
                problem = generate_trees(*given) if family == TREES else generate(family, *given)
                entries.append(Entry(family, size, index, problem))
    return entries


def run(entries: Iterable[Entry], peers: dict[str, Peer], time_limit: float) -> pd.DataFrame:
    """A line per problem and solver."""
    list(race(generate(FAMILIES[0], 10, 0.5, 0), peers, 1.0))  # loads every solver
    records: list[Record] = []
    for family, size, instance, problem in entries:
        # HiGHS overruns its limit many times over on problems far too large for it.
        smaller = [r for r in records if r["family"] == family and r["size"] < size]
        last = [r for r in smaller if r["size"] == smaller[-1]["size"]]
        hopeful = {r["solver"] for r in last if r["solved"]} if last else set(peers)
        if isinstance(problem, TreeBatch):
            raced = race_trees(problem, "HiGHS" in hopeful, time_limit)
        else:
            raced = race(problem, {n: p for n, p in peers.items() if n in hopeful}, time_limit)
        names = dict(zip(_PROBLEM, (family, size, instance), strict=True))
        records += [names | record for record in raced]
    return pd.DataFrame(records)


def solved_in(results: pd.DataFrame, peers: Iterable[str]) -> pd.DataFrame:
    """The seconds of each exact solver on each problem; NaN where it did not finish."""
    times = results.assign(seconds=results["seconds"].where(results["solved"]))
    seconds = times.groupby([*_PROBLEM, "solver"], sort=False)["seconds"].min().unstack(sort=False)
    return seconds.reindex(columns=["dp", *peers])


def geometric_mean(values: Any) -> float:
    return float(np.exp(np.log(values).mean(skipna=False)))


def summary(seconds: pd.DataFrame, time_limit: float) -> pd.DataFrame:
    """dp against the fastest peer on each problem; where none finished, against the time limit."""
    peers = seconds.drop(columns="dp")
    fastest = peers.min(axis=1).fillna(time_limit)
    winner = peers.assign(none=np.inf).idxmin(axis=1)
    speedup = fastest / seconds["dp"]
    groups = {"level": _PROBLEM[:2], "sort": False}
    return pd.DataFrame(
        {
            "dp ms": 1e3 * seconds["dp"].groupby(**groups).agg(geometric_mean),
            "peer ms": 1e3 * fastest.groupby(**groups).agg(geometric_mean),
            "speed-up": speedup.groupby(**groups).agg(geometric_mean),
            "least": speedup.groupby(**groups).min(),
            "fastest peer": winner.groupby(**groups).agg(lambda names: ", ".join(names.unique())),
        }
    )
