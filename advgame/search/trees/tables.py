"""The search of a tree ensemble on a table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from advgame.core.arrays import Flags, Floats, Indices, rows_of
from advgame.core.instances import Instances, take
from advgame.scores import Model
from advgame.search.base import Search
from advgame.search.statement import Statement, unlisted
from advgame.search.trees.encoding import Encoding
from advgame.search.trees.forests import ModelForest, regrouped
from advgame.search.trees.offers import Offer
from advgame.search.unlisted import missing_keys
from advgame.spaces.plan import Plan
from advgame.spaces.tables import TableBatch, TableSpace
from advgame.threats import Linear, MaxChanges, Rule, TableThreat
from advgame.threats.ranges import as_numbers
from advgame.threats.rules import obeys
from formulations.trees import TreeBatch
from solvers import solve_trees
from solvers.trees.driver import deepest_evasions

_COSTS_AT_ONCE = 2_000_000


class TreeTableSearch(Search[TableSpace]):
    name, reason = "trees", "the score is a sum over trees"

    def __init__(self, target: Model, space: TableSpace, method: str, encoding: Encoding) -> None:
        super().__init__(target, space, method)
        self.model, self._encoding = ModelForest(target), encoding
        values = {space.positions[name]: np.asarray(m.values) for name, m in space.moves.items()}
        signatures = encoding.signatures(values)
        self.offers = {}
        for (name, moves), position in zip(space.moves.items(), values, strict=True):
            columns = np.searchsorted(self.model.features, encoding.features[position])
            signature = signatures.get(position, np.empty((0, len(columns)), np.int64))
            self.offers[name] = Offer.of(moves, columns, signature, name in space.tied)
        # The threat allows these columns more than is listed. If the states of one are known, a
        # relaxation allows it any of them; if it is `unsure`, no proof goes past its cost.
        self.sampled = [
            name
            for name, m in space.moves.items()
            if not m.complete or m.between or m.open_ends or space.positions[name] in encoding.texts
        ]
        self.unsure = [
            name
            for name in self.sampled
            if space.domains[name].effect != "steps"
            or not (space.moves[name].complete or len(self.offers[name].columns) <= 1)
        ]

    @classmethod
    def build(
        cls,
        target: Model,
        threat: TableThreat,
        names: Sequence[str],
        table: Instances,
        reference: Instances | None,
        method: str,
    ) -> Self:
        assert target.trees is not None
        uses = target.column_uses(names, by_name=isinstance(table, pd.DataFrame))
        target.measure(take(table, np.zeros(1, np.int64)))
        by_position = {p: uses[name] for p, name in enumerate(names)}
        encoding = Encoding(target, target.trees, by_position, table)
        uses = dict(zip(names, encoding.uses.values(), strict=True))
        space = TableSpace.build(target, threat, names, table, reference, uses=uses)
        return cls(target, space, method, encoding)

    def on(self, space: TableSpace) -> Self:
        return type(self)(self.target, space, self.method, self._encoding)

    def read(self, instances: Instances) -> "ScoredTrees":
        return ScoredTrees(self, self.space.read(instances), *self.model.read(instances))

    def missing_bounds(self) -> dict[str, list[str]]:
        missing = missing_keys(self.space, {n: m.open_ends for n, m in self.space.moves.items()})
        return {name: missing.get(name, ["step"]) for name in self.sampled}


@dataclass(frozen=True)
class ScoredTrees:
    search: TreeTableSearch
    batch: TableBatch
    state: Indices
    score: Floats
    rounding_error: Floats

    def solve(self, rows: Indices, gap: Floats, budget: Floats) -> Plan:
        plan, blocks = Plan.idle(len(rows)), self._blocks(len(rows))
        plan.update(np.arange(len(rows)), [self._solve(rows[b], gap[b], budget[b]) for b in blocks])
        return plan

    def deepest(
        self,
        gap: Floats,
        enough: Floats,
        budget: Floats,
        step: float,
        max_work: float,
        narrow: Callable[[TreeBatch], TreeBatch] = lambda problems: problems,
    ) -> Plan:
        """Each row's listed edits that lower its score most; see `deepest_evasions`.

        `narrow` may withhold moves from the problems. The plan has no costs and proves nothing.
        """
        rows, parts = np.arange(len(gap)), [np.empty((2, 0), np.int64)]
        for b in self._blocks(len(rows)):
            problems, edit = self._problems(rows[b], gap[b], budget[b], relaxed=False)
            row, move = deepest_evasions(narrow(problems), step, enough[b], max_work)
            parts.append(np.stack([rows[b][row], edit[move]]))
        return Plan.of(Plan.idle(len(rows)), *np.hstack(parts))

    def score_after(self, plan: Plan, edited: Instances) -> Floats:
        return self.search.target(edited) if len(plan.row) else self.score

    def problems(self, rows: Indices, gap: Floats, budget: Floats) -> TreeBatch:
        """The rows' problems, over the moves that are listed."""
        return self._problems(rows, gap, budget, relaxed=False)[0]

    def statement(self, row: int, gap: float, budget: float) -> Statement:
        search, space = self.search, self.search.space
        # The relaxation is the problem itself where it supposes no move and drops no rule.
        problem, edit = self._problems(np.array([row]), np.array([gap]), np.array([budget]), True)
        is_unsure = any(space.moves[name].least_cost < budget for name in search.unsure)
        if is_unsure or (edit < 0).any() or set(search.sampled) & space.tied:
            raise unlisted(search.missing_bounds())
        is_change = problem.move_state != problem.state[0, problem.move_column]
        move = np.flatnonzero(is_change & np.isfinite(problem.cost[0]))
        return Statement(problem, move, edit[move], np.ones_like(move))

    def _blocks(self, rows: int) -> Iterator[slice]:
        moves = sum(len(offer.choice) for offer in self.search.offers.values())
        size = max(1, _COSTS_AT_ONCE // max(moves, 1))
        return (slice(start, start + size) for start in range(0, rows, size))

    def _solve(self, rows: Indices, gap: Floats, budget: Floats) -> Plan:
        """Solve a relaxation, and again with the listed moves where its answer is not allowed."""
        search, space = self.search, self.search.space
        plan = self._plan(rows, gap, budget, relaxed=True)
        if len(again := np.flatnonzero(~self._is_allowed(rows, plan))):
            bound, is_again = plan.lower_bound.copy(), np.isin(np.arange(len(rows)), again)
            plan.update(again, [self._plan(rows[again], gap[again], budget[again], relaxed=False)])
            plan.withdraw_proof(is_again & (np.minimum(plan.cost, budget) > bound), bound)
        floor = min((space.moves[name].least_cost for name in search.unsure), default=np.inf)
        plan.withdraw_proof(np.minimum(plan.cost, budget) > floor, floor)
        return plan

    def _plan(self, rows: Indices, gap: Floats, budget: Floats, relaxed: bool) -> Plan:
        problems, edit = self._problems(rows, gap, budget, relaxed)
        solution = solve_trees(problems, self.search.method)
        return Plan.of(solution, rows_of(solution.offsets), edit[solution.chosen])

    def _is_allowed(self, rows: Indices, plan: Plan) -> Flags:
        allowed, batch = ~np.isin(np.arange(len(rows)), plan.row[plan.edit < 0]), self.batch
        if batch.space.tied:
            changes: dict[int, list[tuple[str, object, object]]] = {}
            for name, places, _, values in batch.changes(
                replace(plan, edit=np.maximum(plan.edit, 0))
            ):
                for at, new in zip(places.tolist(), values, strict=True):
                    changes.setdefault(at, []).append((name, batch.cells[name][rows[at]], new))
            for at, made in changes.items():
                allowed[at] = allowed[at] and obeys(batch.space.rules, batch.row(rows[at]), made)
        return allowed

    def _problems(
        self, rows: Indices, gap: Floats, budget: Floats, relaxed: bool
    ) -> tuple[TreeBatch, Indices]:
        """The problems, and the edit that each move stands for: -1 if it is only supposed."""
        search, space, state = self.search, self.search.space, self.state[rows]
        forest, gap = search.model.goal(state, gap, self.rounding_error[rows])
        groups: list[tuple[Indices, Indices]] = []
        states, names, none = [state], [], np.empty(0, np.int64)
        parts = [(none, none, none, np.empty((len(rows), 0)))]
        for (name, offer), first in zip(search.offers.items(), space.firsts, strict=False):
            current = self.batch.cells[name][rows]
            if not (len(offer.columns) or offer.tied):
                continue
            edit, cost = first + offer.choice, offer.costs(current)
            is_supposed = relaxed and name in search.sampled and len(offer.columns) == 1
            if offer.is_one_feature or is_supposed:
                column, to = offer.columns[0], offer.signature[:, 0]
            else:
                table, to, now = offer.states(current, state[:, offer.columns])
                column = len(forest.states) + len(groups)
                groups.append((offer.columns, table))
                states.append(now[:, None])
            if is_supposed and not (offer.moves.complete or name in search.unsure):
                more = np.setdiff1d(np.arange(forest.states[column] - 1), to)
                edit, to = np.append(edit, np.full(len(more), -1)), np.append(to, more)
                cost = np.hstack([cost, np.full((len(rows), len(more)), offer.moves.least_cost)])
            parts.append((np.full(len(to), column), to, edit, cost))
            names.append((name, len(to)))
        move_column, move_state, edit, cost = (np.hstack(each) for each in zip(*parts, strict=True))
        rules = [
            rule
            for rule in space.rules
            if isinstance(rule, MaxChanges) or not (relaxed and set(search.sampled) & space.tied)
        ]
        problems = TreeBatch(
            regrouped(forest, groups),
            np.hstack(states),
            move_column,
            move_state,
            cost,
            gap,
            _reachable(budget, cost, rules),
        )
        if rules:
            weight = [np.hstack(list(self._weights(rule, rows, dict(names)))) for rule in rules]
            limit = [[float(rule.limit(self.batch.row(row))) for row in rows] for rule in rules]
            problems = replace(problems, weight=np.array(weight), limit=np.array(limit))
        return problems, edit

    def _weights(self, rule: Rule, rows: Indices, sizes: Mapping[str, int]) -> Iterator[Floats]:
        """By column, the weight of each row's moves."""
        yield np.empty((len(rows), 0))
        factors = (
            {str(n): f for n, f in rule.coefficients.items()} if isinstance(rule, Linear) else {}
        )
        for name, size in sizes.items():
            if name in factors:
                old, new = self.batch.cells[name][rows], self.search.offers[name].values
                yield factors[name] * (as_numbers(new) - as_numbers(old)[:, None])
            else:
                yield np.full((len(rows), size), float(rule.weight(name, None, None)))


def _reachable(budget: Floats, cost: Floats, rules: Sequence[Rule]) -> Floats:
    """`budget`, or less if a rule leaves too few changes to spend it. That prunes far more."""
    counts = [rule.count for rule in rules if isinstance(rule, MaxChanges) and not rule.columns]
    if not counts:
        return budget
    dearest = np.max(cost, axis=1, initial=1e-9, where=np.isfinite(cost))
    return np.asarray(np.minimum(budget, (min(counts) + 0.5) * dearest))
