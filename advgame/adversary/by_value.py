"""Attacks in which a column's value has effects beyond its own: on derived columns or the reward.

Each joint value of those *leading* columns makes a variant of the row. The search solves the other
columns of every variant, and the cheapest answer that pays wins.
"""

from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from advgame.adversary.attack import Attack, join_attacks
from advgame.adversary.loop import verified_attack
from advgame.adversary.stretches import Stretches, can_bound
from advgame.adversary.variants import Variants, is_listed
from advgame.core.arrays import Floats, Indices
from advgame.core.instances import Instances, column, concatenate, replace_rows, take
from advgame.search.base import TOLERANCE, Search
from advgame.search.queries import QuerySearch
from advgame.spaces.tables import TableSpace
from advgame.threats import MaxChanges, Rule
from advgame.threats.ranges import as_numbers
from advgame.threats.rules import obeys
from solvers import Status

_VARIANTS_AT_ONCE = 50_000
_MOST_VARIANTS, _MOST_QUERIED_VARIANTS = 5000, 10
_ROUNDS, _MOST_STRETCHES = 30, 100


@dataclass
class _Best:
    """Each row's best `attack` so far, its `cost`, and a `bound` on the variants tried."""

    table: Instances
    reward: Floats
    known: Floats
    goal: tuple[float, float | None]
    attack: Attack
    cost: Floats
    bound: Floats


@dataclass(frozen=True)
class ByValue:
    """`leading` is the space of the leading columns, and `prize` the one that holds the reward."""

    search: Search[TableSpace]
    leading: TableSpace
    prize: str | None
    _searches: dict[tuple[str, ...], Search[TableSpace]] = field(default_factory=dict)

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
            known = first.lower_bound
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
        size = len(reward)
        sent = replace(first, instances=table, edits=first.edits[:0])
        best = _Best(table, reward, known, goal, sent, np.full(size, np.inf), np.full(size, np.inf))
        sent.score_after[:] = first.score_before
        variants, floor = Variants.of(self.leading, table, self._most_variants)
        self._try(variants, best)
        floors = np.full(size, floor)
        if can_bound(self.leading):
            # The model may refuse a number far out in the range.
            with suppress(ValueError):
                floors = np.maximum(floors, self._narrow(best))
        floors[np.maximum(floors, known) >= self._most_reward(table, reward)] = np.inf
        bound = np.minimum(np.maximum(np.minimum(best.bound, floors), known), best.cost)
        is_proved, found = (
            bound * (1 + self._tolerance) + self._tolerance**2 >= best.cost,
            np.isfinite(best.cost),
        )
        status = np.select(
            [is_proved & found, is_proved, found],
            [Status.OPTIMAL, Status.INFEASIBLE, Status.FEASIBLE],
            Status.UNKNOWN,
        )
        bound = np.where(np.isinf(bound), reward, bound)
        return replace(best.attack, status=status, cost=best.cost, lower_bound=bound)

    def _try(self, variants: Variants, best: _Best) -> None:
        """Variants with fewer changes go first, and their costs prune the rest."""
        prize = self._rewards(best.table, best.reward, variants.row, variants.table)
        limits = np.where(prize > best.known[variants.row], prize, 0)
        for changed, places in variants.by_changes():
            limits = np.minimum(limits, best.cost[variants.row])
            places = places[variants.cost[places] < limits[places]]
            if not len(places) or any(rule.count < 0 for rule in self._counts(changed)):
                continue
            some, limit = variants.take(places), limits[places]
            rest = self._attack_rest(some.table, changed, _decimal(limit - some.cost), best.goal)
            np.add.at(best.attack.queries, some.row, rest.queries)
            cost, least = _decimal(some.cost + rest.cost), _decimal(some.cost + _least(rest))
            np.minimum.at(best.bound, some.row[least < limit], least[least < limit])
            found = np.flatnonzero(cost < limit)
            found = found[np.argsort(cost[found], kind="stable")]
            if self._checked:
                found = found[[self._obeys(best.table, some, rest, at) for at in found.tolist()]]
            rows, first = np.unique(some.row[found], return_index=True)
            best.cost[rows] = cost[found[first]]
            best.attack = _with(best.attack, rows, rest.take(found[first]), some.take(found[first]))

    def _narrow(self, best: _Best) -> Floats:
        """Branch and bound on the one leading column's range. No evasion in it costs less."""
        space, table, everyone = self.leading, best.table, np.arange(len(best.cost))
        [(name, moves)] = space.moves.items()
        assert moves.between is not None
        span, price = moves.between
        floor, old = (
            np.full(len(everyone), np.inf),
            as_numbers(column(table, space.positions[name])),
        )
        if any(rule.count < 0 for rule in self._counts((name,))):
            return floor
        own = np.nan_to_num(old)
        points = np.broadcast_arrays(span.low, 0, own, span.at_least(own), span.high)
        parts = Stretches.between(everyone, np.column_stack(points), span)
        for turn in range(_ROUNDS):
            if not len(row := parts.row):
                break
            ends: Floats = np.unique(np.column_stack([row.repeat(2), parts.ends.ravel()]), axis=0)
            self._try(Variants.at(space, table, ends[:, 0].astype(np.int64), ends[:, 1]), best)
            paid = price(old[row, None], parts.ends)
            prize = self._most_reward(table, best.reward)[row, None]
            if self.prize == name:
                prize = _in_proportion(best.reward[row, None], old[row, None], parts.ends)
            # Price and reward are straight along a stretch, so its ends tell what is left to spend.
            with np.errstate(invalid="ignore"):
                spare = np.fmin((prize - paid).max(axis=1), best.cost[row] - paid.min(axis=1))
            spare[np.isinf(paid).any(axis=1) | ~(spare > 0)] = 0
            rest, (bounded, corners) = np.zeros(len(row)), parts.corners(space, table)
            if bounded.any():
                budgets = np.tile(spare[bounded], len(corners))
                found = self._attack_rest(concatenate(corners), (name,), budgets, best.goal)
                rest[bounded] = _least(found).reshape(len(corners), -1).min(axis=0)
            least = np.maximum(paid.min(axis=1) + rest, best.known[row])
            is_open = (rest < spare) & (least < prize.max(axis=1))
            is_open &= span.after(parts.ends[:, 0], 1) < parts.ends[:, 1]
            goes_on = is_open & (least * (1 + TOLERANCE) < best.cost[row]) & (turn < _ROUNDS - 1)
            goes_on &= np.bincount(row, goes_on)[row] <= _MOST_STRETCHES
            np.minimum.at(floor, row[is_open & ~goes_on], least[is_open & ~goes_on])
            parts = parts.split(goes_on, span)
        return floor

    @property
    def _tolerance(self) -> float:
        slides = any(moves.between for moves in self.leading.moves.values())
        return max(self.search.tolerance, TOLERANCE * slides)

    def _attack_rest(
        self, table: Instances, changed: tuple[str, ...], budget: Floats, goal: Any
    ) -> Attack:
        overshoot, threshold = goal
        if overshoot:  # a variant that only just passes has further to go
            threshold = (threshold or 0.0) - overshoot
        return verified_attack(self._rest(changed), table, budget, 0.0, threshold)

    def _rest(self, changed: tuple[str, ...]) -> Search[TableSpace]:
        """The search of the other columns, under what is left of the rules after these changes."""
        if changed not in self._searches:
            self._searches[changed] = self._restricted(changed)
        return self._searches[changed]

    def _restricted(self, changed: tuple[str, ...]) -> Search[TableSpace]:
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


def _least(attack: Attack) -> Floats:
    """No evasion under the budget costs less."""
    return np.where(attack.status == Status.INFEASIBLE, np.inf, attack.lower_bound)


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
