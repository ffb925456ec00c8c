"""Attacks in which a column's value has effects beyond its own: on derived columns or the reward.

Each joint value of those *leading* columns makes a variant of the row. The search solves the other
columns of every variant, and the cheapest answer that pays wins.
"""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from advgame.adversary.attack import Attack, join_attacks
from advgame.adversary.loop import verified_attack
from advgame.adversary.variants import Variants, is_listed
from advgame.core.arrays import Floats, Indices
from advgame.core.instances import Instances, column, replace_rows, take
from advgame.search.base import TOLERANCE, Search
from advgame.search.queries import QuerySearch
from advgame.spaces.plan import Plan
from advgame.spaces.tables import TableSpace
from advgame.threats import MaxChanges, Rule
from advgame.threats.ranges import as_numbers
from advgame.threats.rules import obeys
from solvers import Status

_VARIANTS_AT_ONCE = 50_000
_MOST_VARIANTS, _MOST_QUERIED_VARIANTS = 5000, 10


@dataclass(frozen=True)
class ByValue:
    """`leading` is the space of the leading columns, and `prize` the one that holds the reward."""

    search: Search[TableSpace]
    leading: TableSpace
    prize: str | None

    def __call__(
        self, table: Instances, reward: Floats, overshoot: float, threshold: float | None
    ) -> Attack:
        """As `verified_attack`, but an evasion must cost less than the reward after its edits."""
        goal, everyone = (overshoot, threshold), np.arange(len(reward))
        most = self._most_reward(table, reward)
        if set(self.leading.moves) & self.leading.inputs:
            first = verified_attack(self._rest(()), table, np.zeros_like(reward), *goal)
            known = np.zeros_like(reward)
            left = np.flatnonzero(first.flagged_before & (most > 0))
        else:
            # The cheapest evasion of all settles a row if it pays, or if none could.
            first = verified_attack(self.search, table, most, *goal)
            known = np.where(first.status == Status.OPTIMAL, first.cost, first.lower_bound)
            pays = first.cost < self._rewards(table, reward, everyone, first.instances)
            left = np.flatnonzero(first.evaded & ~pays)
        size = max(1, _VARIANTS_AT_ONCE // Variants.count(self.leading, self._most_variants))
        blocks = [left[start : start + size] for start in range(0, len(left), size)]
        parts = [first.take(np.setdiff1d(everyone, left))]
        for rows in blocks:
            before = first.take(rows)
            parts.append(self._solve(take(table, rows), reward[rows], known[rows], before, goal))
        order = np.argsort(np.concatenate([np.setdiff1d(everyone, left), left]))
        return join_attacks(parts).take(order) if blocks else first

    def _solve(
        self, table: Instances, reward: Floats, known: Floats, first: Attack, goal: Any
    ) -> Attack:
        """No evasion of a row costs less than `known`."""
        variants, floor = Variants.of(self.leading, table, self._most_variants)
        prize = self._rewards(table, reward, variants.row, variants.table)
        useful = np.flatnonzero(prize > np.maximum(variants.cost, known[variants.row]))
        variants, prize = variants.take(useful), prize[useful]
        plan = Plan.idle(len(reward), Status.OPTIMAL, np.inf)
        bound = np.where(np.maximum(floor, known) < self._most_reward(table, reward), floor, np.inf)
        attack = replace(first, instances=table, edits=first.edits[:0], queries=first.queries + 0)
        attack = replace(attack, score_after=first.score_before.copy())
        # Variants with fewer changes go first, and their costs prune the rest.
        for changed, places in variants.by_changes():
            places = places[variants.cost[places] < plan.cost[variants.row[places]]]
            if not len(places) or any(rule.limit({}) < 0 for rule in self._counts(changed)):
                continue
            some = variants.take(places)
            limit = np.minimum(prize[places], plan.cost[some.row])
            rest = self._attack_rest(some, changed, _decimal(limit - some.cost), goal)
            np.add.at(attack.queries, some.row, rest.queries)
            cost = _decimal(some.cost + rest.cost)
            least = np.where(rest.status == Status.OPTIMAL, cost, some.cost + rest.lower_bound)
            is_open = (rest.status != Status.INFEASIBLE) & (least < limit)
            np.minimum.at(bound, some.row[is_open], least[is_open])
            found = np.flatnonzero(cost < limit)
            found = found[np.argsort(cost[found], kind="stable")]
            if self._checked:
                found = found[[self._obeys(table, some, rest, at) for at in found]]
            rows, best = np.unique(some.row[found], return_index=True)
            plan.cost[rows] = cost[found[best]]
            attack = _with(attack, rows, rest.take(found[best]), some.take(found[best]))
        plan.status[np.isinf(plan.cost)] = Status.INFEASIBLE
        bound = np.maximum(bound, known)
        plan.lower_bound = np.where(np.isinf(plan.cost), np.maximum(reward, known), plan.cost)
        slack = TOLERANCE * any(moves.between for moves in self.leading.moves.values())
        plan.withdraw_proof(bound * (1 + slack) < plan.cost, bound)
        plan.lower_bound = np.minimum(plan.lower_bound, bound)
        return replace(attack, status=plan.status, cost=plan.cost, lower_bound=plan.lower_bound)

    def _attack_rest(
        self, variants: Variants, changed: tuple[str, ...], budget: Floats, goal: Any
    ) -> Attack:
        overshoot, threshold = goal
        if overshoot:  # a variant that only just passes has further to go
            threshold = (threshold or 0.0) - overshoot
        return verified_attack(self._rest(changed), variants.table, budget, 0.0, threshold)

    def _rest(self, changed: tuple[str, ...]) -> Search[TableSpace]:
        """The search of the other columns, under what is left of the rules after these changes."""
        space = self.search.space.without(self.leading.moves)
        kept = [r for r in space.rules if not (isinstance(r, MaxChanges) or r in self._checked)]
        counts = [MaxChanges(rule.count, rule.columns) for rule in self._counts(changed)]
        search = copy(self.search.on(replace(space, rules=[*counts, *kept])))
        if isinstance(search, QuerySearch):
            search.max_queries = max(1, search.max_queries // _MOST_QUERIED_VARIANTS)
        return search

    def _counts(self, changed: tuple[str, ...]) -> list[Any]:
        """The limits on changes, less those made. A limit that they break is negative."""
        counts = [copy(rule) for rule in self.search.space.rules if isinstance(rule, MaxChanges)]
        for rule in counts:
            vars(rule)["count"] -= sum(rule.weight(name, None, None) for name in changed)
        return counts

    @cached_property
    def _checked(self) -> list[Rule]:
        """The rules that reach into the variants. They are checked on each answer, not searched."""
        varied = {*self.leading.moves, *self.leading.derived}
        rules = (rule for rule in self.search.space.rules if not isinstance(rule, MaxChanges))
        return [rule for rule in rules if varied.intersection(map(str, rule.named))]

    def _obeys(self, table: Instances, variants: Variants, rest: Attack, at: int) -> bool:
        edits = pd.concat([each[each["row"] == at] for each in (variants.edits, rest.edits)])
        changes = list(zip(edits["feature"], edits["old"], edits["new"], strict=True))
        return obeys(self._checked, self.search.space.read(table).row(variants.row[at]), changes)

    @property
    def _most_variants(self) -> int:
        return _MOST_QUERIED_VARIANTS if isinstance(self.search, QuerySearch) else _MOST_VARIANTS

    def _prizes(self, table: Instances) -> Floats:
        return as_numbers(column(table, self.leading.positions[str(self.prize)]))

    def _rewards(self, table: Instances, reward: Floats, rows: Indices, sent: Instances) -> Floats:
        """The reward of each of the table's `rows` if it is edited into `sent`."""
        if self.prize is None:
            return reward[rows]
        return _in_proportion(reward[rows], self._prizes(table)[rows], self._prizes(sent))

    def _most_reward(self, table: Instances, reward: Floats) -> Floats:
        if self.prize is None:
            return reward
        old, moves = self._prizes(table), self.leading.moves.get(self.prize)
        top = np.full(len(old), np.inf)
        if moves is not None and (is_listed(moves) or "max" not in moves.open_ends):
            values = as_numbers(np.asarray(moves.values))
            if moves.price and 1 not in moves.price.directions and moves.priced == len(values):
                top = old
            elif moves.complete or not self.leading.domains[self.prize].closed:
                top = np.fmax(old, np.nanmax(values, initial=0))
        return _in_proportion(reward, old, top)


def _in_proportion(reward: Floats, old: Floats, new: Floats) -> Floats:
    """A row whose reward is not its column's value, but a multiple, keeps that multiple."""
    with np.errstate(all="ignore"):
        scaled = np.where(reward == old, new, np.where(reward > 0, reward / old * new, 0))
    return np.where(np.isnan(scaled), 0, np.where(new == old, reward, scaled))


def _decimal(costs: Floats) -> Floats:
    """Without the binary noise of a sum, so that 0.7 + 0.1 is not under 0.8."""
    distinct, place = np.unique(costs, return_inverse=True)
    return np.array([float(f"{cost:.13g}") for cost in distinct])[place]


def _with(attack: Attack, rows: Indices, rest: Attack, variants: Variants) -> Attack:
    """`attack`, with these rows sent as these variants and the `rest` of their edits."""
    made = pd.concat([variants.edits, rest.edits])
    made = made.assign(row=rows[made["row"].to_numpy(np.int64)])
    edits = pd.concat([attack.edits[~attack.edits["row"].isin(rows)], made])
    attack.score_after[rows] = rest.score_after
    return replace(
        attack,
        instances=replace_rows(attack.instances, rows, rest.instances),
        edits=edits.sort_values("row", kind="stable", ignore_index=True),
    )
