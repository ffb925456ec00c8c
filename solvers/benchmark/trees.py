"""The branch and bound against HiGHS, on seeded tree ensembles."""

from collections.abc import Iterator

import numpy as np

from formulations.trees import Forest, TreeBatch
from solvers.benchmark.race import Record
from solvers.camouflage import EXACT_METHODS
from solvers.comparison import compare
from solvers.status import Status
from solvers.trees.nodes import forest_scores

_DEPTH, _COLUMNS, _STATES, _SAMPLE = 3, 12, 8, 100


def generate_trees(trees: int, share: float, seed: int) -> TreeBatch:
    """One row under random trees, priced by distance. It is the highest scored of a sample, and
    must fall `share` of the way to the lowest."""
    rng, size = np.random.default_rng([seed, trees]), 2 ** (_DEPTH + 1) - 1
    node = np.arange(trees * size)
    is_split = node % size < size // 2
    left = np.where(is_split, node + node % size + 1, -1)
    forest = Forest(
        states=np.full(_COLUMNS, _STATES),
        roots=np.arange(trees + 1) * size,
        left=left,
        right=left + is_split,
        column=rng.integers(_COLUMNS, size=len(node)),
        cut_offsets=np.append(0, np.cumsum(is_split)),
        cuts=rng.integers(1, _STATES, int(is_split.sum())),
        # In 1,024ths, floats add the leaves exactly.
        value=np.rint(1024 * rng.normal(size=len(node))) / 1024 * ~is_split,
    )
    sample = rng.integers(_STATES, size=(_SAMPLE, _COLUMNS))
    scores = forest_scores(forest, sample)
    state = sample[[scores.argmax()]]
    column, to = np.divmod(np.arange(_COLUMNS * _STATES), _STATES)
    cost = np.abs(to - state[:, column]) * rng.uniform(1, 5, _COLUMNS).round()[column]
    gap = np.array([share * np.ptp(scores)])
    return TreeBatch(forest, state, column, to, cost, gap, np.array([np.inf]))


def race_trees(problem: TreeBatch, with_highs: bool, time_limit: float) -> Iterator[Record]:
    """Records like those of `race`. HiGHS's time includes building its program."""
    options = {"highs": {"time_limit": time_limit}} if with_highs else {}
    table = compare(problem, EXACT_METHODS if with_highs else "dp", options)
    if table["disagrees"].any():
        raise RuntimeError(f"an answer on trees failed its check:\n{table}")
    for row in table.itertuples():
        yield {
            "solver": "HiGHS" if row.method == "highs" else row.method,
            "seconds": row.time,
            "cost": row.cost,
            "error": row.excess / (table["cost"].min() or 1.0),
            "solved": row.status in (Status.OPTIMAL, Status.INFEASIBLE),
        }
