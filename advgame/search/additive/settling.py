"""One row of interacting word edits, solved exactly by HiGHS."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pulp

from advgame.core.arrays import Floats, Indices
from advgame.search.additive.swaps import Offer
from advgame.spaces.edits import WordEdits
from advgame.spaces.plan import Plan
from formulations import CamouflageProblem, Moves, camouflage_program
from formulations.presence import Edit, presence_program
from solvers import Solution, solve_program


def settle(
    edits: WordEdits,
    weight: Floats,
    occurrences: dict[int, int],
    gap: float,
    budget: float,
    most: int,
) -> Plan:
    """The optimal plan under presence, for a text with `occurrences[word]` occurrences of each
    word. It misspells at `most` so many."""
    present = np.fromiter(occurrences, np.int64)
    swaps = np.flatnonzero(np.isin(edits.old, present))
    numbers = np.append(swaps, _appendable(edits, weight, present, swaps, gap, budget))
    written = edits.written[numbers]
    words = np.split(written.indices, written.indptr[1:-1])
    listed = [
        Edit(None if old < 0 else int(old), tuple(new.tolist()), float(cost), bool(every))
        for old, new, cost, every in zip(
            edits.old[numbers], words, edits.cost[numbers], edits.every[numbers], strict=False
        )
    ]
    program, made = presence_program(occurrences, listed, weight, gap, budget)
    misspelt = [program.moves[move] for move, (place, _) in made.items() if listed[place].every]
    if misspelt:
        program.add(pulp.lpSum_vars(misspelt) <= most, "most_misspelt")
    solution = solve_program(program, canonical=False)
    chosen = np.array([made[move] for move in solution.chosen if move in made], int)
    place, times = chosen.reshape(-1, 2).T
    return Plan.of(solution, np.zeros_like(place), numbers[place], times)


def settle_counts(
    edits: WordEdits,
    appends: Moves,
    offer: Offer,
    occurrences: dict[int, int],
    gap: float,
    budget: float,
    most: int,
) -> Solution:
    """As `settle`, under counts. The moves are numbered through `appends` and then `offer`."""
    listed = pd.DataFrame({"word": appends.feature, "cost": appends.cost, "gain": appends.gain})
    listed = listed[~listed.word.isin(occurrences)].drop_duplicates(["word", "cost"])
    # A plan has only so many edits, so it never has to look further down the words of one cost.
    rank = listed.groupby("cost")["gain"].rank(method="first", ascending=False)
    listed = listed[rank <= budget / listed.cost.min() + 1]
    problem = CamouflageProblem(
        np.append(listed.word, appends.feature.max(initial=0) + 1 + offer.feature),
        np.append(listed.cost, offer.cost),
        np.append(listed.gain, offer.gain),
        gap,
        budget,
    )
    program, edit = camouflage_program(problem), offer.edits[offer.first]
    own, word, every = program.moves[len(listed) :], edits.old[edit], edits.every[edit]
    program.add(pulp.lpSum_vars(own[m] for m in np.flatnonzero(every)) <= most, "most_misspelt")
    for misspelt in word[every].tolist():
        count, moves = occurrences[misspelt], np.flatnonzero(word == misspelt)
        taken = ((own[m], float(count if every[m] else offer.total[m])) for m in moves)
        program.add(pulp.lpSum_vars_coefs(taken) <= count, f"count_{misspelt}")
    solution = solve_program(program, canonical=False)
    numbers = np.append(listed.index, len(appends.cost) + np.arange(len(edit)))
    return replace(solution, chosen=numbers[solution.chosen])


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
