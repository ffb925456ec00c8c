"""The hardening problem under a threat to a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.core.arrays import Flags, Floats, Indices, Values, one_hot
from advgame.core.instances import column
from advgame.hardened.exposure import Exposure, Replacements
from advgame.hardened.problem import Oracle, Problem, standardise
from advgame.scores import Model
from advgame.search.additive import ColumnOptions, solve_columns
from advgame.spaces.probing import code_values, probe_columns
from advgame.spaces.tables import TableSpace
from advgame.threats import ColumnMoves, MaxChanges, Rule

MAX_MOVES = 2_000_000
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class _Column:
    """The attacked rows' `current` values, then the moves' values, as `codes` into `distinct`."""

    name: str
    moves: ColumnMoves
    current: Values
    codes: Indices
    distinct: Values

    def options(self, terms: Floats) -> ColumnOptions:
        now, then = np.split(terms[self.codes], [len(self.current)])
        return ColumnOptions(self.name, self.current, now, self.moves, then)


def column_problem(target: Model, space: TableSpace, table: Any, reward: Floats) -> Problem:
    features, unit = standardise(target.transform(table))
    attacked = np.flatnonzero(reward > 0)
    columns = []
    for name, moves in space.moves.items():
        current = column(table, space.positions[name])[attacked]
        columns.append(
            _Column(name, moves, current, *code_values(current, np.asarray(moves.values)))
        )
    effects = _effects(target, space, columns, unit)
    replacements = _replacements(columns, effects, reward, len(unit))
    limit = _spending_limit(space.rules, replacements.cost)

    def oracle_for(weights: Floats) -> Oracle:
        options = [c.options(effect @ weights) for c, effect in zip(columns, effects, strict=True)]
        return lambda rows, gap, budget: solve_columns(
            options, gap, np.minimum(budget, limit), rows=np.searchsorted(attacked, rows)
        )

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
    targets = c.codes[len(c.current) :]
    if not len(targets):
        return
    order = np.argsort(kind[targets], kind="stable")
    starts = np.flatnonzero(np.diff(kind[targets[order]], prepend=-1))
    targets = targets[order[starts]]
    level = effect.sum(axis=1) if len(np.unique(effect.indices)) == 1 else None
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
