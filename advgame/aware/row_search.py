"""The search among one row's combinations of undos, likeliest first.

It is not compiled, since a plain audit reaches it and would wait for that longer than it runs.
"""

import heapq
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

type Combination = tuple[int, ...]
# A combination, the first undo that may still join it, its cost and its log ratio.
type Node = tuple[Combination, int, float, float]
# None if any undo may extend a combination, and else the keys of the features it relied on.
type Verdict = Sequence[int] | None


class UndoLists(NamedTuple):
    """All rows' undos, each with its `log_factor` in Theorem 5.4 and the verdict on it `alone`.

    `changers[key]` lists the undos that take a feature away.
    """

    group: list[int]
    cost: list[float]
    most: list[float]
    log_ratio: list[float]
    log_factor: list[float]
    alone: list[Verdict]
    changers: Mapping[int, list[int]]


class RowSearch:
    """Grows combinations of the undos in `span`, which come by falling ratio, one at a time."""

    def __init__(self, undos: UndoLists, span: range, budget: float) -> None:
        self._undos, self._stop, self._budget = undos, span.stop, budget
        self._verdicts: dict[Combination, Verdict] = {}
        self._visited: set[tuple[Combination, int]] = set()
        self._queue: list[tuple[float, int, Node, Sequence[int], int, float]] = []
        self._pushed = 0
        # Theorem 5.4's upper bound, over the undos from each place on.
        self._log_rest, product = {span.stop: -math.inf}, 0.0
        for undo in reversed(span):
            product += undos.log_factor[undo]
            self._log_rest[undo] = (
                product + math.log(-math.expm1(-product)) if product else -math.inf
            )
        for undo in span:
            start = undo + (undos.most[undo] == 1)
            self.learn(((undo,), start, undos.cost[undo], undos.log_ratio[undo]), undos.alone[undo])

    def unexplored(self) -> list[float]:
        """Log ratios whose sum bounds that of all the origins that are not yet proposed."""
        return [entry[-1] for entry in self._queue]

    def propose(self, count: int) -> list[Node]:
        """Up to `count` combinations to ask about; none if the search is over."""
        undos, proposed = self._undos, list[Node]()
        while self._queue and len(proposed) < count:
            priority, _, parent, options, at, _ = heapq.heappop(self._queue)
            self._push(parent, options, at + 1)
            undone, start, cost, _ = parent
            undo = options[at]
            undone = tuple(sorted((*undone, undo)))
            if isinstance(options, range):
                start = undo + (undos.most[undo] == 1)
            if (undone, start) not in self._visited:
                self._visited.add((undone, start))
                node = undone, start, cost + undos.cost[undo], -priority
                if undone in self._verdicts:
                    self.learn(node, self._verdicts[undone])
                else:
                    proposed.append(node)
        return proposed

    def learn(self, node: Node, verdict: Verdict) -> None:
        undone, start, _, _ = node
        self._verdicts[undone] = verdict
        if verdict is None:
            self._push(node, range(start, self._stop), 0)
        elif verdict:
            # Any origin above this node undoes one of these, so take it out of turn.
            remedies = {undo for key in verdict for undo in self._undos.changers.get(key, ())}
            self._push(node, sorted(undo for undo in remedies if undo >= start), 0)

    def _push(self, node: Node, options: Sequence[int], first: int) -> None:
        """Queue the first of `options` that can join `node`; the others follow when it leaves."""
        undos, (undone, start, cost, log_ratio) = self._undos, node
        groups = [undos.group[undo] for undo in undone]
        for at in range(first, len(options)):
            undo = options[at]
            fits = undos.group[undo] not in groups or 0 < undone.count(undo) < undos.most[undo]
            if fits and cost + undos.cost[undo] < self._budget:
                self._pushed += 1
                priority = -(log_ratio + undos.log_ratio[undo])
                rest = log_ratio + self._log_rest[undo if isinstance(options, range) else start]
                heapq.heappush(self._queue, (priority, self._pushed, node, options, at, rest))
                return
