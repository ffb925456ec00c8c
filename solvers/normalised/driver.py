"""Solve a batch of evasions under a normalised score."""

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from formulations import total_cost
from formulations.costs import cost_unit
from formulations.normalised import NormalisedBatch, Rewrites, Weighting
from formulations.validation import Floats, Integers
from solvers.normalised.options import OPTION, WORD, Text
from solvers.normalised.relaxation import GROUP, Work
from solvers.normalised.search import solve_rows
from solvers.normalised.words import Shortlist, WordTable, shortlist, word_table
from solvers.solution import BatchSolution, Solution, bounded

MAX_WORK, MAX_NODES = 30_000_000, 150
_MOST_OPTIONS, _MOST_GROUPS, _ROWS_AT_ONCE = 1_000_000, 100_000, 256


class _Relaxed(NamedTuple):
    """The kernel's answer. `promised` is what each edit was to add to A and to Q."""

    made: dict[int, int]
    promised: dict[int, Sequence[float]]
    bound: float
    has_swaps: bool


@dataclass(frozen=True, eq=False)
class NormalisedSolver:
    """Solves batches that share a weighting and edits. What depends on those alone is kept."""

    weighting: Weighting
    rewrites: Rewrites

    def solve(self, batch: NormalisedBatch, method: str = "dp") -> BatchSolution:
        """`chosen` has an edit's number once for each time that it is made.

        "highs" solves the program, and any other method branches and bounds. Past its limits, a
        row has the best evasion that was found and a true lower bound.
        """
        rewrites = self.rewrites
        if not len(rewrites.old):
            return BatchSolution.of([bounded(np.inf, [], np.inf)] * len(batch))
        if method == "highs" or np.any((rewrites.old < 0) & (np.diff(rewrites.offsets) > 1)):
            from solvers.normalised.highs import solve_by_highs  # it loads PuLP, which is slow

            return BatchSolution.of([solve_by_highs(batch, row) for row in range(len(batch))])
        counts, room = batch.counts, self._room()
        words = np.column_stack([counts.indices, *[counts.data] * 3]).astype(np.int64)
        goals = np.column_stack([batch.goal, batch.budget, batch.most_every])
        relaxed = []
        for start in range(0, len(batch), _ROWS_AT_ONCE):
            stop = start + _ROWS_AT_ONCE
            relaxed += self._relax(room, counts.indptr[start : stop + 1], words, goals[start:stop])
        return BatchSolution.of(
            [
                self._settle(room, batch, row, each)
                if each.has_swaps
                else self._solution(each.made, each.bound)
                for row, each in enumerate(relaxed)
            ]
        )

    @cached_property
    def _table(self) -> WordTable:
        return word_table(self.rewrites, len(self.weighting.weight))

    @cached_property
    def _shortlists(self) -> dict[bool, Shortlist]:
        return {}

    @cached_property
    def _unit(self) -> float:
        return cost_unit(self.rewrites.cost)

    def _shortlist(self, size_helps: bool) -> Shortlist:
        if size_helps not in self._shortlists:
            found = shortlist(self.weighting, self.rewrites.cost, self._table, size_helps)
            self._shortlists[size_helps] = found
        return self._shortlists[size_helps]

    def _room(self) -> tuple[Text, Work]:
        width, unit = (
            len(self.weighting.weight),
            self.weighting._replace(weight=np.ones(1), idf=np.ones(1)),
        )
        text = Text(
            self.weighting,
            self.rewrites,
            self._table,
            tf=np.asarray(unit.terms(0, np.arange(256))[0], np.float64),
            banned=np.zeros(len(self.rewrites.old), np.bool_),
            state=np.zeros(width, WORD),
            listed=np.zeros(width, np.int64),
            options=np.zeros(_MOST_OPTIONS, OPTION),
            starts=np.zeros(_MOST_GROUPS, np.int64),
            tally=np.zeros(5, np.int64),
        )
        groups, branches = np.zeros(_MOST_GROUPS, GROUP), np.zeros((_MOST_GROUPS, 5), np.int64)
        found, slope = np.zeros(_MOST_GROUPS, OPTION), np.zeros(_MOST_GROUPS)
        return text, Work(
            groups, found, slope, np.zeros(12), np.zeros((32, 2)), np.zeros((6, 5)), branches
        )

    def _relax(
        self,
        room: tuple[Text, Work],
        offsets: Integers,
        words: Integers,
        goals: Floats,
        work: float = MAX_WORK,
    ) -> list[_Relaxed]:
        helps = goals[:, 0] > 0
        lists = self._shortlist(bool(helps.any())), self._shortlist(bool(helps.all()))
        goals = np.column_stack([goals, np.full(len(goals), self._unit)])
        outcome, made, promised = solve_rows(
            *room, *lists, offsets.astype(np.int64), words, goals, float(work)
        )
        answers = [_Relaxed({}, {}, bound, bool(swaps)) for bound, swaps in outcome.tolist()]
        for (row, edit, times), sums in zip(made.tolist(), promised.tolist(), strict=True):
            answers[row].made[edit] = answers[row].made.get(edit, 0) + times
            answers[row].promised[edit] = sums
        return answers

    def _cost(self, made: dict[int, int]) -> float:
        return total_cost(self.rewrites.cost[edit] * times for edit, times in made.items())

    def _solution(self, made: dict[int, int], bound: float) -> Solution:
        return bounded(self._cost(made) if made else np.inf, list(Counter(made).elements()), bound)

    def _settle(
        self, room: tuple[Text, Work], batch: NormalisedBatch, row: int, root: _Relaxed
    ) -> Solution:
        """Branch on an edit that promised too much: it is made once more, or never again."""
        best: dict[int, int] = {}
        cap, bound, numbers = float(batch.budget[row]), np.inf, count(1)
        heap: list[tuple[float, int, Counter[int], tuple[int, ...], _Relaxed | None]]
        heap = [(0.0, 0, Counter(), (), root)]
        for _ in range(MAX_NODES):
            while heap and heap[0][0] >= cap:
                heapq.heappop(heap)
            if not heap:
                break
            floor, _, fixed, banned, known = heapq.heappop(heap)
            while True:
                paid = self._cost(fixed)
                if fixed and paid < cap and batch.passes(row, fixed):
                    best, cap = fixed, paid
                if paid >= cap:
                    break
                found = known or self._relax_node(room, batch, row, fixed, banned, cap - paid)
                known, whole = None, fixed + Counter(found.made)
                bound = min(bound, max(floor, paid + found.bound))
                if not found.made or (cost := self._cost(whole)) >= cap:
                    break
                if self._is_legal(batch, row, whole) and batch.passes(row, whole):
                    best, cap = whole, cost
                    break
                floor = max(floor, min(cost, paid + found.bound))
                edit = self._most_misjudged(batch, row, fixed, found)
                heapq.heappush(heap, (floor, -next(numbers), fixed, (*banned, edit), None))
                fixed = fixed + Counter([edit])
        return self._solution(best, min([bound, *(node[0] for node in heap if node[0] < cap)]))

    def _relax_node(
        self, room: tuple[Text, Work], batch: NormalisedBatch, row: int,
        fixed: Counter[int], banned: tuple[int, ...], budget: float,
    ) -> _Relaxed:  # fmt: skip
        rewrites, before = self.rewrites, batch.words(row)
        left, after = dict(before), batch.edited(row, fixed)
        for edit, times in fixed.items():
            if (old := int(rewrites.old[edit])) >= 0:
                left[old] -= before[old] if rewrites.every[edit] else times
        used_up = [e for e in fixed if rewrites.old[e] < 0 and not rewrites.repeat[e]]
        after = {
            word: 0 for e in banned if rewrites.old[e] < 0 for word in rewrites.writes(e)
        } | after
        words = np.array(
            [(w, n, left.get(w, 0), before.get(w, 0)) for w, n in after.items()], np.int64
        )
        most_every = batch.most_every[row] - rewrites.every[list(fixed)].sum()
        room[0].banned[[*banned, *used_up]] = True
        goals = np.array([[batch.goal[row], budget, most_every]])
        [found] = self._relax(
            room, np.array([0, len(words)]), words.reshape(-1, 4), goals, MAX_WORK / 30
        )
        room[0].banned[[*banned, *used_up]] = False
        return found

    def _is_legal(self, batch: NormalisedBatch, row: int, made: Counter[int]) -> bool:
        olds = Counter(self.rewrites.old[list(made)].tolist())
        return all(olds[int(self.rewrites.old[e])] == 1 for e in made if self.rewrites.every[e])

    def _most_misjudged(
        self, batch: NormalisedBatch, row: int, fixed: Counter[int], found: _Relaxed
    ) -> int:
        """The edit whose effect on the score falls furthest short of its promise."""
        edits, weighting = list(found.promised), self.weighting
        before, counts = batch.words(row), batch.edited(row, fixed)
        changes = [
            (at, word, counts.get(word, 0), change)
            for at, edit in enumerate(edits)
            for word, change in self.rewrites.changes(edit, before).items()
        ]
        at, word, held, change = np.array(changes, np.int64).reshape(-1, 4).T
        rises = np.subtract(weighting.terms(word, held + change), weighting.terms(word, held))
        total, size = batch.sums(counts)
        gained, grown = (np.bincount(at, rise, len(edits)) for rise in rises)
        hoped = np.array(list(found.promised.values()))
        shortfall = weighting.ratio(total + gained, np.maximum(size + grown, 0)) - weighting.ratio(
            total + hoped[:, 0], np.maximum(size + hoped[:, 1], 1e-9)
        )
        ranks = list(zip(shortfall.tolist(), map(found.made.get, edits), strict=True))
        return edits[ranks.index(max(ranks))]
