"""The search by queries: all rows advance together, with one call to the model a round."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from advgame.core.arrays import Floats, Indices
from advgame.core.instances import Instances, count_rows, take
from advgame.scores.calls import answers_at_random
from advgame.scores.opaque import OpaqueModel
from advgame.search.base import Search
from advgame.search.queries.menu import Menu, Moves
from advgame.search.queries.priors import column_prior, word_prior
from advgame.search.queries.row import Answer, Row, Steps
from advgame.search.queries.scored import descend_repeatedly, survey
from advgame.search.queries.surrogate import Surrogate
from advgame.search.queries.tables import TableMenu, read_columns
from advgame.search.queries.verdicts import try_rankings
from advgame.search.queries.words import WordMenu
from advgame.spaces.plan import Plan
from advgame.spaces.tables import TableBatch, TableSpace
from advgame.spaces.words import WordSpace
from solvers import Status

DEFAULT_QUERIES = 1000
_ROWS_A_CALL = 5000
# Rows learn together in groups of this size, which bounds the memory for their answers.
_ROWS_A_GROUP = 200
_MOST_KNOWN = 2000
_MOST_WORDS = 5000
_REFITS = 8


class QuerySearch(Search[Any]):
    """Asks about at most `max_queries` edited rows for each flagged one, on average.

    `known` are unedited rows to learn from. No unlisted word edit costs less than `floor`.
    """

    name = "queries"
    is_slow_when_rich = True
    target: OpaqueModel

    def __init__(
        self,
        target: OpaqueModel,
        space: TableSpace | WordSpace,
        max_queries: int,
        known: Instances,
        floor: float = np.inf,
    ) -> None:
        super().__init__(target, space, "greedy")
        self.max_queries, self.known, self.floor = max_queries, known, floor
        self.reason = target.unread.removeprefix("cannot attack ")

    def on(self, space: Any) -> Self:
        search = copy(self)
        search.space = space
        return search

    def read(self, instances: Instances) -> "AskedBatch":
        batch = self.space.read(instances)
        score, raw = self.target.ask(instances)
        if np.any(self.target.flags(instances) != (score > 0)):
            raise answers_at_random()
        return AskedBatch(self, batch, score, raw, np.zeros(len(score)), np.zeros(len(score), int))

    def queries(self, scored: Any) -> Indices:
        return np.asarray(scored.queries)


@dataclass(frozen=True)
class AskedBatch:
    """`raw` is the model's own number for each row; `queries` grows as rows are solved."""

    search: QuerySearch
    batch: Any
    score: Floats
    raw: Floats
    rounding_error: Floats
    queries: Indices

    def solve(self, rows: Indices, gap: Floats, budget: Floats) -> Plan:
        plan = Plan.idle(len(rows), Status.INFEASIBLE, np.inf)
        rich = np.flatnonzero(budget > 0)
        for group in np.array_split(rich, -(-len(rich) // _ROWS_A_GROUP)) if len(rich) else ():
            level = self.score[rows[group]] - gap[group]
            plan.update(group, [_conclude(self._search(rows[group], level, budget[group]))])
        return plan

    def score_after(self, plan: Plan, edited: Instances) -> Floats:
        score = self.score.copy()
        if len(rows := np.unique(plan.row)):
            score[rows] = self.search.target(take(edited, rows))
        return score

    def _search(self, positions: Indices, level: Floats, budget: Floats) -> list[Row]:
        most = self.search.max_queries
        prior, each = self._prior(len(positions), most // 10)
        rows = [
            Row(at, menu, aim, reward, menu.least_cost, {(): Answer(False, self.raw[at])})
            for at, menu, aim, reward in zip(
                positions, self._menus(positions, prior), level, budget, strict=True
            )
        ]
        for row in rows:
            row.allowance, row.rng = most - each, np.random.default_rng(row.position)
        self._run((row, row.exhaust()) for row in rows)
        self._improve(rows, Surrogate(prior), most - each)
        self.queries[positions] += [each + row.queries for row in rows]
        return rows

    def _improve(self, rows: list[Row], surrogate: Surrogate, most: int) -> None:
        def funded(share: float) -> list[Row]:
            """The open rows, each allowed this share of its part of the queries that are left."""
            going = [row for row in rows if not row.is_settled]
            left = most * len(rows) - sum(row.queries for row in rows)
            for row in going:
                row.allowance = row.queries + int(share * min(left / len(going), 2 * most))
            return going

        if self.search.target.scorer and (going := funded(0.2)):
            count = min(going[0].allowance - going[0].queries, _MOST_WORDS // len(going) + 1)
            self._run(
                (row, survey(row, surrogate, k, len(going), count)) for k, row in enumerate(going)
            )
            surrogate.fit_scores(rows)
            self._run((row, descend_repeatedly(row, surrogate)) for row in funded(0.8))
            self._run((row, row.exhaust()) for row in funded(1))
            # Where the score is flat, as a probability of 1 is, only verdicts can lead the way.
            stages = 2 * any(not row.best for row in rows)
        else:
            stages = min(_REFITS, 1 + most // 30)
        for stage in range(stages):
            going = funded(1 / (stages - stage))
            going = [row for row in going if not (self.search.target.scorer and row.best)]
            self._run((row, row.exhaust()) for row in going)
            self._run((row, try_rankings(row, surrogate)) for row in going)
            if going and stage + 1 < stages:
                surrogate.fit_verdicts(rows)

    def _prior(self, rows: int, most: int) -> tuple[Floats, int]:
        """A first weight for each feature, and the queries that it took for each of the `rows`."""
        search = self.search
        size = count_rows(search.known)
        each = min(most, -(-min(size, _MOST_KNOWN) // rows))
        chosen = np.random.default_rng(0).permutation(size)[: each * rows]
        known = take(search.known, chosen) if each else self.batch.instances
        flagged = search.target.flags(known) if each else self.score > 0
        guess = column_prior if isinstance(self.batch, TableBatch) else word_prior
        return guess(search.space.read(known), flagged), each

    def _menus(self, positions: Indices, prior: Floats) -> Sequence[Menu]:
        batch = self.batch
        if isinstance(batch, TableBatch):
            columns = read_columns(batch)
            return [TableMenu(batch, columns, row) for row in positions]
        # Of the words that could be added, only the likeliest are ever reached.
        adds = np.flatnonzero(batch.edits.old < 0)
        cost = batch.edits.cost
        dropped = adds[np.argsort(-prior[adds] / cost[adds], kind="stable")[_MOST_WORDS:]]
        floor = cost[dropped].min(initial=self.search.floor)
        kept = np.setdiff1d(np.arange(len(cost)), dropped)
        return [WordMenu(batch, row, kept, floor) for row in positions]

    def _run(self, tasks: Iterable[tuple[Row, Steps[None]]]) -> None:
        """Advance each open row until its steps end or it has spent its allowance."""
        going = [task for task in tasks if not task[0].is_settled]
        while going:
            asked, waiting = [], []
            for row, steps in going:
                for sets in () if row.is_settled else steps:
                    if new := [moves for moves in dict.fromkeys(sets) if moves not in row.answers]:
                        left = max(0, row.allowance - row.queries)
                        asked += [(row, moves) for moves in new[:left]]
                        waiting += [(row, steps)] * (len(new) <= left)
                        break
            for start in range(0, len(asked), _ROWS_A_CALL):
                self._ask(asked[start : start + _ROWS_A_CALL])
            going = waiting

    def _ask(self, asked: list[tuple[Row, Moves]]) -> None:
        copies = take(self.batch.instances, np.array([row.position for row, _ in asked]))
        plan = _plan(Plan.idle(len(asked)), [moves for _, moves in asked])
        answers = self.search.target.ask(self.search.space.read(copies).apply(plan))
        for (row, moves), score, raw in zip(asked, *answers, strict=True):
            row.record(moves, Answer(bool(score <= row.level), raw))


def _conclude(rows: list[Row]) -> Plan:
    found = np.array([row.cost < row.budget for row in rows])
    proved = np.array([row.is_settled for row in rows])
    answer = SimpleNamespace(
        status=np.select(
            [found & proved, found, proved],
            [Status.OPTIMAL, Status.FEASIBLE, Status.INFEASIBLE],
            Status.UNKNOWN,
        ),
        cost=np.where(found, [row.cost for row in rows], np.inf),
        lower_bound=[min(row.bound, row.target) for row in rows],
    )
    return _plan(answer, [row.best if row.cost < row.budget else () for row in rows])


def _plan(answer: Any, sets: list[Moves]) -> Plan:
    moves = [move for each in sets for move in each]
    return Plan.of(
        answer,
        np.repeat(np.arange(len(sets)), list(map(len, sets))),
        [move.edit for move in moves],
        number=np.array([move.number for move in moves], np.float64),
    )
