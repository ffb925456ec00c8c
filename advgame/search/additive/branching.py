"""Branch and bound for word edits that interact, with the batch solver giving the bounds.

A relaxed plan that does not deliver its promise has misjudged some word. The two ways in which
that word can really turn out are each a few `Tweak`s to the relaxation.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from advgame.core.arrays import Flags, Floats, Indices
from advgame.search.additive.presence import ANY, GONE, Tweak
from advgame.spaces.edits import WordEdits
from advgame.spaces.plan import Plan
from solvers import Status

# Past either limit HiGHS is quicker. The tree can double with each misjudged word.
MAX_NODES = 1000
MAX_MISJUDGED = 10

# From rows, extra gap and tweaks to the relaxed plan, its promised gain and its real gain.
type Relax = Callable[[Indices, Floats, list[tuple[Tweak, ...]]], tuple[Plan, Floats, Floats]]


@dataclass(order=True)
class _Node:
    cost: float
    loss: float
    broken: bool
    number: int
    extra_gap: float = field(compare=False)
    tweaks: tuple[Tweak, ...] = field(compare=False)
    made: list[tuple[int, int]] = field(compare=False)


def delivers(plan: Plan, promised: Floats, gained: Floats, edits: WordEdits) -> Flags:
    """Whether each row's edits gain what was promised, at the cost that was promised."""
    paid = np.bincount(plan.row, plan.times * edits.cost[plan.edit], len(promised))
    return np.asarray(
        (gained >= promised * (1 - 1e-12) - 1e-12) & (paid <= plan.cost * (1 + 1e-12))
    )


def branch_and_bound(
    relax: Relax, row_counts: Sequence[dict[int, int]], edits: WordEdits, weight: Floats
) -> list[Plan | None]:
    """The optimal plan for each row's counts of words; None where branching cannot find it."""
    heaps: list[list[_Node]] = [[] for _ in row_counts]
    plans: list[Plan | None] = [None] * len(row_counts)
    spent, numbers = [0] * len(row_counts), count()
    todo: list[tuple[int, float, tuple[Tweak, ...]]] = [
        (r, 0.0, ()) for r in range(len(row_counts))
    ]
    while todo:
        rows, extra_gaps, tweaks = zip(*todo, strict=True)
        extra_gap = np.array(extra_gaps)
        plan, promised, gained = relax(np.array(rows), extra_gap, list(tweaks))
        broken = ~delivers(plan, promised - extra_gap, gained, edits)
        bounds = np.searchsorted(plan.row, np.arange(len(rows) + 1)).tolist()
        made = list(zip(plan.edit.tolist(), plan.times.tolist(), strict=True))
        losses = np.round(extra_gap - promised, 10)
        for i, row in enumerate(rows):
            spent[row] += 1
            if plan.status[i] == Status.OPTIMAL:
                key = float(plan.cost[i]), float(losses[i]), bool(broken[i]), next(numbers)
                node = _Node(*key, extra_gaps[i], tweaks[i], made[bounds[i] : bounds[i + 1]])
                heapq.heappush(heaps[row], node)
            elif plan.status[i] != Status.INFEASIBLE:
                spent[row] = MAX_NODES
        todo = []
        for row in dict.fromkeys(rows):
            heap = heaps[row]
            if spent[row] >= MAX_NODES:
                continue
            if not heap or not heap[0].broken:
                plans[row] = _plan(heap[0] if heap else None)
                continue
            # Opening more nodes at once as the tree grows keeps the number of batches small.
            opened: list[_Node] = []
            while heap and heap[0].broken and len(opened) <= spent[row] // 8:
                opened.append(heapq.heappop(heap))
            splits = [list(_split(node, row_counts[row], edits, weight)) for node in opened]
            if all(splits):
                todo += [(row, *child) for children in splits for child in children]
    return plans


def _plan(node: _Node | None) -> Plan:
    if node is None:
        plan = Plan.idle(1, Status.INFEASIBLE, np.inf)
    else:
        edit, times = np.array(node.made).T
        plan = Plan.of(Plan.idle(1, cost=node.cost), np.zeros_like(edit), edit, times)
    plan.lower_bound[:] = plan.cost
    return plan


def _split(
    node: _Node, occurrences: dict[int, int], edits: WordEdits, weight: Floats
) -> Iterator[tuple[float, tuple[Tweak, ...]]]:
    """The extra_gap and tweaks of the two children; nothing if branching is not the way."""
    tweaked = {(tweak.old, tweak.new): tweak.gain for tweak in node.tweaks}
    writers: defaultdict[int, list[int]] = defaultdict(list)
    taken: defaultdict[int, int] = defaultdict(int)
    for edit, times in node.made:
        old, new = int(edits.old[edit]), int(edits.new[edit])
        taken[old] += times
        if new >= 0:
            writers[new].append(old)
    spent = {word for word, times in taken.items() if times == occurrences.get(word)}

    sure: list[tuple[float, float, list[Tweak], list[Tweak]]] = []
    possible: list[tuple[float, float, list[Tweak], list[Tweak]]] = []
    for word in sorted({*writers, *spent}):
        size, sources = abs(float(weight[word])), writers[word]
        unused = Tweak(ANY, word, -np.inf)
        if weight[word] < 0:
            default = tweaked.get((ANY, word), 0.0 if word in occurrences else size)
            paid = [old for old in sources if tweaked.get((old, word), default) > 0]
            if len(paid) > 1:  # it counts for this writer alone, or not for this writer
                alone = [Tweak(ANY, word, 0.0), Tweak(max(paid), word, size)]
                sure.append((size, 0.0, [Tweak(max(paid), word, 0.0)], alone))
            elif word in spent and not sources and (word, GONE) not in tweaked:
                lost = [Tweak(word, GONE, 0.0), Tweak(ANY, word, size)]  # it stays, or is lost
                possible.append((size, size, [Tweak(word, GONE, -np.inf)], lost))
        elif weight[word] > 0 and sources:
            if word in spent and (word, GONE) not in tweaked:  # no edit writes it, or it stays
                sure.append((size, 0.0, [unused], [Tweak(word, GONE, 0.0)]))
            elif (
                word not in occurrences and (ANY, word) not in tweaked
            ):  # or it is paid for in full
                possible.append((size, size, [unused], [Tweak(ANY, word, 0.0)]))
    if (sure or possible) and len(sure) <= MAX_MISJUDGED:
        _, extra_gap, first, second = max(sure or possible)
        yield node.extra_gap, (*node.tweaks, *first)
        yield node.extra_gap + extra_gap, (*node.tweaks, *second)
