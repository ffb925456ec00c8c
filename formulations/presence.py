"""The camouflage program for word edits against a model that sees only which words are present."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pulp

from formulations.camouflage import CamouflageProgram, camouflage_program
from formulations.problem import CamouflageProblem
from formulations.validation import Floats


class Edit(NamedTuple):
    """Turns one occurrence of the word `old` (None to append) into the words `new`.

    With `every`, it takes all occurrences for one cost.
    """

    old: int | None
    new: tuple[int, ...]
    cost: float
    every: bool = False


def presence_program(
    count: Mapping[int, int],
    edits: Sequence[Edit],
    weight: Floats,
    gap: float,
    budget: float,
) -> tuple[CamouflageProgram, dict[int, tuple[int, int]]]:
    """The program for a text with `count[word]` occurrences of each word.

    Edits carry the costs. The gains belong to free moves, one for each word that can enter or
    leave the text, which the rows tie to the edits. Also returns, for each move that is an edit,
    its place in `edits` and how many times it is made.
    """
    made = dict(enumerate(_worth_making(count, edits, weight, budget)))
    takers: defaultdict[int, list[int]] = defaultdict(list)
    writers: defaultdict[int, list[int]] = defaultdict(list)
    for move, (place, _) in made.items():
        if (old := edits[place].old) is not None:
            takers[old].append(move)
        for word in edits[place].new:
            writers[word].append(move)
    flips = [w for w in {*takers, *writers} if weight[w] and (w in takers or w not in count)]
    problem = CamouflageProblem(
        feature=[place for place, _ in made.values()] + [len(edits) + word for word in flips],
        cost=[edits[place].cost * times for place, times in made.values()] + [0] * len(flips),
        gain=[0] * len(made) + [weight[w] if w in count else -weight[w] for w in flips],
        gap=gap,
        budget=budget,
    )
    program = camouflage_program(problem)
    chosen = program.moves
    takes = {
        move: count[old] if edits[made[move][0]].every else made[move][1]
        for old, moves in takers.items()
        for move in moves
    }
    taken = {
        word: pulp.lpSum_vars_coefs((chosen[move], takes[move]) for move in moves)
        for word, moves in takers.items()
    }
    for word, total in taken.items():
        program.addConstraint(total <= count[word], f"count_{word}")
    for flip, word in zip(chosen[len(made) :], flips, strict=True):
        written = pulp.lpSum_vars(chosen[move] for move in writers[word])
        if word in count and weight[word] > 0:
            program.addConstraint(count[word] * flip <= taken[word], f"leaves_{word}")
            for move in writers[word]:
                program.addConstraint(flip + chosen[move] <= 1, f"stays_{word}_{move}")
        elif word in count:
            program.addConstraint(flip >= taken[word] - written - count[word] + 1, f"lost_{word}")
        elif weight[word] < 0:
            program.addConstraint(flip <= written, f"enters_{word}")
        else:
            for move in writers[word]:
                program.addConstraint(flip >= chosen[move], f"written_{word}_{move}")
    return program, made


def _worth_making(
    count: Mapping[int, int], edits: Sequence[Edit], weight: Floats, budget: float
) -> list[tuple[int, int]]:
    """The (edit, times) pairs that an optimum may need."""
    losable = {edit.old for edit in edits if any(weight[word] < 0 for word in edit.new)}
    harmless: dict[int | None, tuple[float, int]] = {}
    for place, edit in enumerate(edits):
        if not edit.every and all(weight[word] <= 0 for word in edit.new):
            harmless[edit.old] = min(harmless.get(edit.old, (np.inf, 0)), (edit.cost, place))
    pairs = []
    for place, edit in enumerate(edits):
        helps = any(weight[w] < 0 and (w not in count or w in losable) for w in edit.new)
        most = 0
        # To be rid of a word, its cheapest harmless edit does as well as any that is no cheaper.
        if edit.old is not None and weight[edit.old] > 0:
            cost, best = harmless.get(edit.old, (np.inf, -1))
            if edit.every:
                most = 1
            elif place == best or edit.cost < cost:
                most = int(min(count[edit.old], budget / edit.cost + 1))
        pairs += [(place, times) for times in range(1, max(most, int(helps)) + 1)]
    return pairs
