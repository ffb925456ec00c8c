"""One row of interacting word edits, solved exactly by HiGHS."""

import numpy as np
import pandas as pd

from advgame.core.arrays import Floats, Indices
from advgame.spaces.edits import WordEdits
from advgame.spaces.plan import Plan
from formulations.presence import Edit, presence_program
from solvers import solve_program


def settle(
    edits: WordEdits, weight: Floats, occurrences: dict[int, int], gap: float, budget: float
) -> Plan:
    """The optimal plan for a text with `occurrences[word]` occurrences of each word."""
    present = np.fromiter(occurrences, np.int64)
    swaps = np.flatnonzero(np.isin(edits.old, present))
    numbers = np.append(swaps, _appendable(edits, weight, present, swaps, gap, budget))
    written = edits.written[numbers]
    words = np.split(written.indices, written.indptr[1:-1])
    listed = [
        Edit(None if old < 0 else int(old), tuple(new.tolist()), float(cost))
        for old, new, cost in zip(edits.old[numbers], words, edits.cost[numbers], strict=False)
    ]
    program, made = presence_program(occurrences, listed, weight, gap, budget)
    solution = solve_program(program, canonical=False)
    chosen = np.array([made[move] for move in solution.chosen if move in made], int)
    place, times = chosen.reshape(-1, 2).T
    return Plan.of(solution, np.zeros_like(place), numbers[place], times)


def _appendable(
    edits: WordEdits,
    weight: Floats,
    present: Indices,
    swaps: Indices,
    gap: float,
    budget: float,
) -> Indices:
    """The appended words that an optimum may need."""
    helps = -(edits.written @ np.minimum(weight, 0))
    appends = np.flatnonzero((edits.old < 0) & (helps > 0) & ~np.isin(edits.new, present))
    is_phrase = edits.writes_phrase[appends]
    interacting = np.union1d(edits.written[np.append(swaps, appends[is_phrase])].indices, present)
    is_alone = ~is_phrase & ~np.isin(edits.new[appends], interacting)
    # Among words that no other edit touches, those of one cost are taken best first.
    edit = appends[is_alone]
    alone = pd.DataFrame(
        {"edit": edit, "word": edits.new[edit], "cost": edits.cost[edit], "gain": helps[edit]}
    )
    alone = alone.sort_values(["cost", "edit"]).drop_duplicates("word")
    alone = alone.sort_values("gain", ascending=False, kind="stable")
    before = alone.groupby("cost")["gain"].cumsum() - alone.gain
    needed = before < gap + np.abs(weight[interacting]).sum()
    affordable = alone.groupby("cost").cumcount() * alone.cost < budget
    return np.append(appends[~is_alone], alone.edit[needed & affordable])
