"""The mixed program for a normalised score. A text passes when A - goal * N <= 0."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import pulp

from formulations.normalised import NormalisedBatch

MAX_COPIES = 200


class NormalisedProgram(pulp.LpProblem):
    """`made[e]` is how often edit e is made, and `ends[word, count]` is 1 if it ends so."""

    def __init__(self) -> None:
        super().__init__("normalised_evasion", pulp.LpMinimize)
        self.made: dict[int, pulp.LpVariable] = {}
        self.ends: dict[tuple[int, int], pulp.LpVariable] = {}


def normalised_program(
    batch: NormalisedBatch,
    row: int = 0,
    points: Sequence[float] = (),
    edits: Iterable[int] | None = None,
) -> NormalisedProgram:
    """State one row in PuLP, over these `edits`; by default, all that it can make.

    Under the 2-norm, N is the root of Q. The program relaxes that, and is exact where Q is one of
    `points` or the row's own.
    """
    program, before, rewrites = NormalisedProgram(), batch.words(row), batch.rewrites
    budget = float(batch.budget[row])
    taken: defaultdict[int, list[tuple[pulp.LpVariable, float]]] = defaultdict(list)
    added: defaultdict[int, list[tuple[pulp.LpVariable, float]]] = defaultdict(list)
    for edit in range(len(rewrites.old)) if edits is None else edits:
        old, written = int(rewrites.old[edit]), rewrites.writes(edit)
        most = before.get(old, 0) if old >= 0 else MAX_COPIES
        if rewrites.every[edit] or (old < 0 and not rewrites.repeat[edit]):
            most = min(most, 1) * (old >= 0 or len(written) > 1 or not before.keys() & written)
        if most := math.floor(min(most, budget / rewrites.cost[edit])):
            times = program.made[edit] = program.add_variable(f"edit_{edit}", 0, most, "Integer")
            if old >= 0:
                taken[old].append((times, float(before[old] if rewrites.every[edit] else 1)))
            for word in written:
                added[word].append((times, 1.0))
    cost = pulp.lpSum_vars_coefs(
        (made, float(rewrites.cost[e])) for e, made in program.made.items()
    )
    program.setObjective(cost)
    if budget < math.inf:
        program.add(cost <= budget * (1 - 1e-7), "under_budget")
    every = [made for edit, made in program.made.items() if rewrites.every[edit]]
    if every:
        program.add(pulp.lpSum_vars(every) <= int(batch.most_every[row]), "share_of_words")

    changed = sorted(taken.keys() | added.keys())
    fixed_total, fixed_size = batch.sums({w: n for w, n in before.items() if w not in changed})
    totals: list[tuple[pulp.LpVariable, float]] = []
    sizes, largest = totals.copy(), fixed_size
    cheapest = float(rewrites.cost.min(initial=math.inf))
    for word in changed:
        now, lost, won = before.get(word, 0), taken[word], added[word]
        rise = min(sum(times.upBound or 0 for times, _ in won), budget / cheapest * len(won))
        counts = np.arange(0 if lost else now, now + int(rise) + 1)
        ends = [program.add_variable(f"count_{word}_{n}", cat="Binary") for n in counts]
        program.ends.update(zip(((word, int(n)) for n in counts), ends, strict=True))
        loss, gain = pulp.lpSum_vars_coefs(lost), pulp.lpSum_vars_coefs(won)
        count = pulp.lpSum_vars_coefs(zip(ends, map(float, counts), strict=True))
        program.add(pulp.lpSum_vars(ends) == 1, f"one_count_{word}")
        program.add(count == now - loss + gain, f"count_of_{word}")
        if lost:
            program.add(loss <= now, f"occurrences_of_{word}")
        total, size = batch.weighting.terms(word, counts)
        totals += zip(ends, total.tolist(), strict=True)
        sizes += zip(ends, size.tolist(), strict=True)
        largest += float(size.max())
    whole = pulp.lpSum_vars_coefs(sizes) + fixed_size
    goal, power = float(batch.goal[row]), batch.weighting.power
    if goal < 0 and power and not fixed_size:  # an empty text scores 0
        program.add(pulp.lpSum_vars(end for end, size in sizes if size) >= 1, "some_word_stays")
    knots = sorted({fixed_size, batch.sums(before)[1], largest, *points})
    norm = _root(program, whole, knots, goal > 0) if power == 2 else whole if power else 1.0
    program.add(pulp.lpSum_vars_coefs(totals) + fixed_total - goal * norm <= 0, "pass")
    return program


def _root(
    program: pulp.LpProblem, size: pulp.LpAffineExpression, knots: list[float], helps: bool
) -> pulp.LpVariable:
    """A variable that errs from the root of `size` only to the adversary's good."""
    norm = program.add_variable("norm", 0, math.sqrt(knots[-1]))
    if helps:  # a root is the least of its tangents, (Q / t + t) / 2
        for number, t in enumerate(math.sqrt(knot) for knot in knots if knot):
            program.add(norm <= (size * (1 / t) + t) * 0.5, f"tangent_{number}")
        return norm
    # And it lies above its chords. The pieces between knots fill in order.
    pieces = [program.add_variable(f"piece_{k}", 0, 1) for k in range(len(knots) - 1)]
    for k in range(1, len(pieces)):
        is_full = program.add_variable(f"full_{k}", cat="Binary")
        program.add(pieces[k] <= is_full, f"after_{k}")
        program.add(is_full <= pieces[k - 1], f"before_{k}")
    for name, value, ends in (("size", size, np.array(knots)), ("chord", norm, np.sqrt(knots))):
        rise = pulp.lpSum_vars_coefs(zip(pieces, np.diff(ends).tolist(), strict=True))
        program.add(value == rise + float(ends[0]), name)
    return norm
