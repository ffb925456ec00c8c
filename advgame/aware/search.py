"""The search among one row's combinations of undos, likeliest first."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from advgame.aware.undos import REWARD_SLACK, Undos

type Combination = tuple[int, ...]


class Verdict(NamedTuple):
    """One entry of `Answers`."""

    extendable: bool
    relied_on: Sequence[int]


class Node(NamedTuple):
    """A combination, and the first undo that may still join it."""

    undone: Combination
    start: int
    cost: float
    log_ratio: float


class Search:
    """Grows combinations one undo at a time, from the verdicts on `undos` taken alone.

    `undos` come by falling ratio, and `changes[i]` lists the features that undo i takes away.
    """

    def __init__(
        self, undos: Undos, changes: Sequence[Sequence[int]], alone: list[Verdict], reward: float
    ) -> None:
        kept = _worth_combining(changes, alone)
        self.undos = undos = undos.take(kept)
        self._group, self._cost, self._most, self._log_ratio = (
            array.tolist() for array in (undos.group, undos.cost, undos.most, undos.log_ratio)
        )
        self._budget = reward * REWARD_SLACK
        self._changers: defaultdict[int, list[int]] = defaultdict(list)
        for place, undo in enumerate(kept):
            for feature in changes[undo]:
                self._changers[feature].append(place)
        # Theorem 5.4's upper bound, over the undos from each place on.
        factors = np.logaddexp(0, undos.log_series())
        self._log_rest = _log_expm1(np.append(np.cumsum(factors[::-1])[::-1], 0)).tolist()
        self._verdicts: dict[Combination, Verdict] = {
            (place,): alone[undo] for place, undo in enumerate(kept)
        }
        self._visited: set[tuple[Combination, int]] = set()
        self._queue: list[tuple[float, int, Node, Sequence[int], int]] = []
        self._pushed = 0
        for place in range(len(kept)):
            self._expand(self._child(Node((), 0, 0.0, 0.0), place, in_order=True))

    @property
    def log_unexplored(self) -> float:
        """An upper bound on the log ratio of all the origins that are not yet proposed."""
        bounds = [
            node.log_ratio
            + self._log_rest[options[at] if isinstance(options, range) else node.start]
            for _, _, node, options, at in self._queue
        ]
        return float(np.logaddexp.reduce(bounds))

    def propose(self, count: int) -> list[Node]:
        """Up to `count` combinations to ask about; none if the search is over."""
        proposed: list[Node] = []
        while self._queue and len(proposed) < count:
            _, _, parent, options, at = heapq.heappop(self._queue)
            self._push(parent, options, at + 1)
            node = self._child(parent, options[at], in_order=isinstance(options, range))
            if node[:2] not in self._visited:
                self._visited.add(node[:2])
                if node.undone in self._verdicts:
                    self._expand(node)
                else:
                    proposed.append(node)
        return proposed

    def learn(self, node: Node, verdict: Verdict) -> None:
        self._verdicts[node.undone] = verdict
        self._expand(node)

    def _child(self, parent: Node, undo: int, in_order: bool) -> Node:
        return Node(
            tuple(sorted((*parent.undone, undo))),
            undo + (self._most[undo] == 1) if in_order else parent.start,
            parent.cost + self._cost[undo],
            parent.log_ratio + self._log_ratio[undo],
        )

    def _expand(self, node: Node) -> None:
        verdict = self._verdicts[node.undone]
        if verdict.extendable:
            self._push(node, range(node.start, len(self._cost)), 0)
        else:
            # Any origin above this node undoes one of these, so take it out of turn.
            remedies = {undo for feature in verdict.relied_on for undo in self._changers[feature]}
            self._push(node, sorted(undo for undo in remedies if undo >= node.start), 0)

    def _push(self, node: Node, options: Sequence[int], first: int) -> None:
        """Queue the first of `options` that can join `node`; the others follow when it leaves."""
        groups = {self._group[undo] for undo in node.undone}
        for at in range(first, len(options)):
            undo = options[at]
            fits = self._group[undo] not in groups or 0 < node.undone.count(undo) < self._most[undo]
            if fits and node.cost + self._cost[undo] < self._budget:
                self._pushed += 1
                priority = -(node.log_ratio + self._log_ratio[undo])
                heapq.heappush(self._queue, (priority, self._pushed, node, options, at))
                return


def _worth_combining(changes: Sequence[Sequence[int]], alone: list[Verdict]) -> list[int]:
    """Corollary 5.3's GV, with the rejected undos that another could rescue."""
    kept, before = list(range(len(alone))), math.inf
    while len(kept) < before:
        changed = {feature for undo in kept for feature in changes[undo]}
        before = len(kept)
        kept = [
            u for u in kept if alone[u].extendable or not changed.isdisjoint(alone[u].relied_on)
        ]
    return kept


def _log_expm1(exponent: Any) -> Any:
    """log(exp(x) - 1), without overflow."""
    with np.errstate(divide="ignore"):
        return exponent + np.log(-np.expm1(-exponent))
