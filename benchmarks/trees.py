"""The search for trees against exact peers, on large models, on hard rows, and in a whole audit.

python -m benchmarks.trees [--only speed large hard audit]
"""

import argparse
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from statistics import geometric_mean
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from advgame.core.progress import track
from benchmarks.attack_speed import best_time
from benchmarks.scale import measure
from benchmarks.tree_cases import COSTS, TABLES, Case, boosted, random_forest, split
from benchmarks.tree_peers import PEERS

PROVED = ("optimal", "infeasible")
DEEP_ROWS = 60
AUDIT_REWARD = 3


def race(
    label: str, case: Case, rows: pd.DataFrame, options: Namespace
) -> Iterator[dict[str, Any]]:
    """A line for `attack` on all the rows, and one for each peer on as many as it has time for."""
    start = perf_counter()
    adversary = case.adversary().among(rows)
    setup = perf_counter() - start
    attack = partial(adversary.attack, threshold=case.threshold)
    seconds, ours = best_time(partial(attack, rows), repeats=3, patience=0.5)
    is_proved, per_row = np.isin(ours.status, PROVED), seconds / len(rows)
    yield {
        "case": label,
        "side": "attack",
        "set-up ms": 1000 * setup,
        "rows": len(rows),
        "proved": is_proved.sum(),
        "ms a row": 1000 * per_row,
    }
    for name, set_up in PEERS.items():
        start = perf_counter()
        peer = set_up(case, rows, options.time_limit)
        ready = perf_counter()
        answers = [peer(0)]
        while len(answers) < len(rows) and perf_counter() < ready + options.peer_seconds:
            answers.append(peer(len(answers)))
        (cost, times), n = np.array(answers).T, len(answers)
        same_rows, _ = best_time(partial(attack, rows[:n]), repeats=3, patience=0.2)
        differs = ~np.isclose(cost, ours.cost[:n], rtol=1e-4, atol=1e-5)
        yield {
            "case": label,
            "side": name,
            "set-up ms": 1000 * (ready - start),
            "rows": n,
            "proved": (~np.isnan(cost)).sum(),
            "ms a row": 1000 * times.mean(),
            "speed-up": times.mean() / per_row,
            "on its rows": times.sum() / same_rows,
            "costs differ": (differs & is_proved[:n] & ~np.isnan(cost)).sum(),
        }


def races(entries: dict[str, tuple[Case, pd.DataFrame]], options: Namespace) -> pd.DataFrame:
    print(
        f"A peer takes rows for {options.peer_seconds:g} s and has {options.time_limit:g} s a row; "
        "an unproved row counts the time that it used.\n"
        "'speed-up' compares times a row; 'on its rows' gives `attack` only the peer's rows."
    )
    case, rows = next(iter(entries.values()))
    case.adversary().attack(rows[:1])  # loads compiled kernels
    lines = pd.DataFrame(
        line for label in track(entries, "Racing") for line in race(label, *entries[label], options)
    )
    show(lines)
    least = lines.groupby("case")[["speed-up", "on its rows"]].min()
    for name, ratios in least.items():
        print(
            f"Against each case's fastest peer, {name}: at least {ratios.min():.1f}x, "
            f"geometric mean {geometric_mean(ratios):.1f}x"
        )
    return lines


def speed(options: Namespace) -> pd.DataFrame:
    """100 boosted trees of depth 6. Target: 10x on every case, 50x in the geometric mean."""
    cases = [
        Case(table, boosted(table, 100, 6), costs)
        for table, costs in product(options.tables, COSTS)
    ]
    return races({f"{c.table}, {c.costs}": (c, c.flagged(options.rows)) for c in cases}, options)


def large(options: Namespace) -> pd.DataFrame:
    """Large models at the default limits. Target: 95% of rows proved."""
    models = {
        "500 of depth 8": partial(boosted, trees=500, depth=8),
        "random forest": random_forest,
    }
    lines = []
    for table, name, costs in track(list(product(options.tables, models, COSTS)), "Attacking"):
        case = Case(table, models[name](table), costs)
        rows = case.flagged(options.large_rows)
        adversary = case.adversary().among(rows)
        adversary.attack(rows[:1], 1e-9)  # loads compiled kernels
        start = perf_counter()
        status = adversary.attack(rows).status
        lines.append(
            {
                "case": f"{table}, {costs}",
                "model": name,
                "rows": len(rows),
                "ms a row": 1000 * (perf_counter() - start) / len(rows),
                "% proved": 100 * np.isin(status, PROVED).mean(),
            }
        )
    return show(pd.DataFrame(lines))


def hard(options: Namespace) -> pd.DataFrame:
    """Rows that need 4 to 6 changes, and rows that have no evasion. Target: 2x."""
    entries = {}
    for table in options.tables:
        case = Case(table, boosted(table, 100, 6), "flat")
        rows = case.flagged(min(options.rows, DEEP_ROWS))
        for threshold in np.arange(0, -8, -0.5).tolist():
            cost = case.adversary().attack(rows, 6.5, threshold=threshold).cost
            if len(found := rows[(cost >= 4) & (cost <= 6)]) >= len(rows) / 4:
                label = f"{table}, 4 to 6 changes to a margin of {threshold:g}"
                entries[label] = replace(case, threshold=threshold), found
                break
        else:
            print(f"{table}: too few rows need 4 to 6 changes")
        # Freezing as few columns as will do leaves the proofs as hard as they can be.
        rows = case.flagged(options.rows)
        leading = rows.columns[np.argsort(-case.model.feature_importances_)]
        for count in range(2, len(leading), 2):
            locked = replace(case, frozen=tuple(leading[:count]))
            if len(found := rows[~locked.adversary().attack(rows).evaded]) >= len(rows) / 4:
                label = f"{table}, no evasion in {len(leading) - count} columns"
                entries[label] = locked, found
                break
        else:
            print(f"{table}: too few rows have no evasion")
    return races(entries, options)


def spambase(rows: int) -> tuple[Any, ...]:
    """Held-out rows, drawn again with noise so that they differ, and 300 trees of depth 6."""
    random, (_, held_out, _, labels) = np.random.default_rng(0), split("Spambase")
    drawn = random.integers(len(held_out), size=rows)
    instances = held_out.iloc[drawn].reset_index(drop=True)
    for name in instances.select_dtypes("floating"):
        instances[name] *= random.uniform(0.8, 1.2, rows)
    case = Case("Spambase", boosted("Spambase", 300, 6), "flat")
    return case.model, instances, labels[drawn], case.threat(), AUDIT_REWARD


def audit(options: Namespace) -> pd.DataFrame:
    """A whole audit on 300 trees. Target: linear in rows, under 2 GB."""
    sizes = options.audit_rows // 10, options.audit_rows
    lines = pd.DataFrame(measure(spambase, rows, 1) for rows in track(sizes, "Auditing"))
    lines["ms a row"] = 1000 * lines.seconds / lines.rows
    return show(lines[["rows", "seconds", "ms a row", "peak MB", "evaded", "exact"]])


def show(lines: pd.DataFrame) -> pd.DataFrame:
    print(lines.to_string(index=False, na_rep="", float_format=_plain), flush=True)
    return lines


def _plain(number: float) -> str:
    return f"{number:.0f}" if number >= 100 else f"{number:.3g}"


def main() -> None:
    sections = {section.__name__: section for section in (speed, large, hard, audit)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=sections, default=list(sections))
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--rows", type=int, default=200, help="the most to attack in a case")
    parser.add_argument("--large-rows", type=int, default=40, help="the same, on large models")
    parser.add_argument("--audit-rows", type=int, default=100_000)
    parser.add_argument("--peer-seconds", type=float, default=1.5, help="for each peer and case")
    parser.add_argument("--time-limit", type=float, default=2.0, help="a peer's seconds a row")
    options = parser.parse_args()
    differing = 0
    for name in options.only:
        print(f"\n{sections[name].__doc__}")
        differing += np.nansum(sections[name](options).get("costs differ", 0))
    if differing:
        raise SystemExit(f"{differing:.0f} proved costs differ from a peer's")


if __name__ == "__main__":
    main()
