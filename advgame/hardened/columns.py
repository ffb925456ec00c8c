"""The hardening problem under a threat to a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.core.arrays import Flags, Floats, Indices, Values, one_hot
from advgame.core.instances import take
from advgame.hardened.exposure import Exposure, Replacements
from advgame.hardened.problem import Oracle, Problem, standardise
from advgame.scores import Model
from advgame.search.additive import ColumnOptions, solve_columns
from advgame.search.additive.sliding import SlidingColumn, solve_sliding
from advgame.spaces.plan import Plan
from advgame.spaces.probing import code_values, probe_columns
from advgame.spaces.ranges import knots
from advgame.spaces.tables import TableSpace
from advgame.threats import ColumnMoves, MaxChanges, Rule

MAX_MOVES = 2_000_000
_CELLS_AT_ONCE = 2_000_000
_ROUNDING_ERROR = 1e-12


@dataclass(frozen=True)
class _Column:
    """The attacked rows' `current` values, the moves' and the `knots`, as `codes` into `distinct`.

    Only a column that slides along straight lines has knots. They spare the oracle its many moves.
    """

    name: str
    moves: ColumnMoves
    current: Values
    knots: Floats
    codes: Indices
    distinct: Values

    @classmethod
    def of(cls, name: str, space: TableSpace, current: Values) -> Self:
        moves, domain = space.moves[name], space.domains[name]
        parts, ends = [current, np.asarray(moves.values)], np.empty(0)
        if moves.between and moves.between[1].per_unit and domain.effect == "straight":
            parts.append(ends := knots(moves, domain))
        else:
            moves = replace(moves, between=None)
        return cls(name, moves, current, ends, *code_values(*parts))

    @property
    def targets(self) -> Indices:
        return self.codes[len(self.current) : len(self.codes) - len(self.knots)]

    def options(self, terms: Floats) -> ColumnOptions:
        now = terms[self.codes[: len(self.current)]]
        return ColumnOptions(self.name, self.current, now, self.moves, terms[self.targets])

    def sliding(self, index: int, options: ColumnOptions, terms: Floats) -> SlidingColumn:
        probe: Any = partial(np.interp, xp=self.knots, fp=terms[self.codes[-len(self.knots) :]])
        error = np.full(len(self.current), _ROUNDING_ERROR)
        return SlidingColumn(index, options, "straight", self.knots, probe, error)


def column_problem(target: Model, space: TableSpace, table: Any, reward: Floats) -> Problem:
    features, unit = standardise(target.transform(table))
    attacked = np.flatnonzero(reward > 0)
    # The limit on spending stands in for the rules.
    batch = replace(space, rules=()).read(take(table, attacked))
    columns = [_Column.of(name, space, cells) for name, cells in batch.cells.items()]
    effects = _effects(target, space, columns, unit)
    replacements = _replacements(columns, effects, reward, len(unit))
    limit = _spending_limit(space.rules, replacements.cost)

    def oracle_for(weights: Floats) -> Oracle:
        options = [c.options(effect @ weights) for c, effect in zip(columns, effects, strict=True)]
        sliding = [
            c.sliding(at, options[at], effects[at] @ weights)
            for at, c in enumerate(columns)
            if len(c.knots)
        ]

        def oracle(rows: Indices, gap: Floats, budget: Floats) -> Plan:
            rows, budget = np.searchsorted(attacked, rows), np.minimum(budget, limit)
            if sliding:
                return solve_sliding(batch, options, sliding, rows, gap, budget, "dp")
            return solve_columns(options, gap, budget, rows=rows)

        return oracle

    exposure = Exposure.of(np.minimum(reward, limit), np.full(len(unit), np.inf), replacements)
    return Problem(features, 0, np.arange(len(unit)), unit, exposure, oracle_for)


def _effects(target: Model, space: TableSpace, columns: list[_Column], unit: Floats) -> list[Any]:
    """For each column, what each of its distinct values does to the features of the first row."""

    def encoded(rows: Any) -> Any:
        features = sparse.csr_array(target.transform(rows), dtype=np.float64)
        return features @ sparse.diags_array(1 / unit)

    base = encoded(space.row)
    values = {space.positions[c.name]: c.distinct for c in columns}
    return probe_columns(
        space.row, values, lambda rows: encoded(rows) - base[np.zeros(rows.shape[0], np.intp)]
    )


def _spending_limit(rules: Sequence[Rule], costs: Floats) -> float:
    """A cost that no attack reaches, if a rule limits how many columns change."""
    counts = [rule.count for rule in rules if isinstance(rule, MaxChanges) and not rule.columns]
    if not (counts and costs.any()):
        return np.inf
    return float(min(counts) * costs.max() + costs[costs > 0].min() / 2)


def _replacements(
    columns: list[_Column], effects: list[Any], reward: Floats, width: int
) -> Replacements:
    """A group for each value that a column holds, whose moves lead to the other values."""
    holds, change = [sparse.csr_array((len(reward), 0))], [sparse.csr_array((0, width))]
    group, cost, groups = [np.empty(0, np.int64)], [np.empty(0)], 0
    for c, effect in zip(columns, effects, strict=True):
        # Values with one effect, such as those in a bin, are of one kind.
        kind, _ = pd.factorize(effect @ np.random.default_rng(0).random(width))
        origin = (c.codes if callable(c.moves.cost) else kind[c.codes])[: len(c.current)]
        _, examples, member = np.unique(origin, return_index=True, return_inverse=True)
        held = np.full(len(reward), -1)
        held[reward > 0] = member
        holds.append(one_hot(held, len(examples)))
        for old, new, price in _moves(c, effect, kind, examples, reward.max()):
            if len(old) + sum(map(len, cost)) > MAX_MOVES:
                raise ValueError(
                    f"column {c.name!r} takes the threat past {MAX_MOVES:,} moves between values, "
                    "the limit for hardening; give it fewer values, or train on fewer rows"
                )
            group.append(groups + old)
            cost.append(price)
            change.append(effect[new] - effect[c.codes[examples[old]]])
        groups += len(examples)
    return Replacements(
        sparse.hstack(holds, format="csr"),
        np.concatenate(group),
        np.concatenate(cost),
        sparse.vstack(change, format="csr"),
    )


def _moves(
    c: _Column, effect: Any, kind: Indices, examples: Indices, limit: float
) -> Iterator[tuple[Indices, Indices, Floats]]:
    """In blocks: a place in `examples`, the code of a value of each kind, and its least cost."""
    if not len(targets := c.targets):
        return
    order = np.argsort(kind[targets], kind="stable")
    starts = np.flatnonzero(np.diff(kind[targets[order]], prepend=-1))
    targets = targets[order[starts]]
    level = effect.sum(axis=1) if len(np.unique(effect.indices)) == 1 else None
    if level is not None and np.isscalar(c.moves.cost):  # then every row has the same extremes
        targets = targets[np.unique([level[targets].argmin(), level[targets].argmax()])]
        order = starts = np.arange(len(targets))
    size = max(1, _CELLS_AT_ONCE // len(order))
    for start in range(0, len(examples), size):
        block = examples[start : start + size]
        costs = np.minimum.reduceat(c.moves.costs_from(c.current[block])[:, order], starts, axis=1)
        offered = costs < limit
        if level is not None:
            rise = level[targets] - level[c.codes[block], None]
            offered &= _extremes(np.where(offered, rise, 0), costs)
        old, new = np.nonzero(offered)
        yield start + old, targets[new], costs[old, new]


def _extremes(rise: Floats, costs: Floats) -> Flags:
    """For a column that feeds one feature: each way, the longest move and the best for its cost."""
    chosen = np.zeros(rise.shape, np.bool_)
    for merit in (rise, rise / np.maximum(costs, 1e-100)):
        for best in (merit.argmax(axis=1), merit.argmin(axis=1)):
            chosen[np.arange(len(rise)), best] = True
    return chosen
