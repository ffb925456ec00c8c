"""The hardening problem under a threat to a table."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from advgame.core.arrays import Floats, Indices
from advgame.core.instances import take
from advgame.hardened.anchors import Mix
from advgame.hardened.column_values import Column
from advgame.hardened.exposure import Exposure, Replacements
from advgame.hardened.problem import Oracle, Problem, standardise
from advgame.hardened.reach import bracket
from advgame.scores import Model
from advgame.search.additive import solve_columns
from advgame.search.additive.sliding import solve_sliding
from advgame.spaces.plan import Plan
from advgame.spaces.probing import probe_columns
from advgame.spaces.tables import TableSpace
from advgame.threats import MaxChanges, Rule

MAX_MOVES = 2_000_000
# Rows of a table tend to share one price, so a coarse choice leaves dips in which training stops.
_PRICES = 48


def column_problem(target: Model, space: TableSpace, table: Any, reward: Floats) -> Problem:
    features, unit = standardise(target.transform(table))
    attacked = np.flatnonzero(reward > 0)
    # The limit on spending stands in for the rules.
    batch = replace(space, rules=()).read(take(table, attacked))
    columns = [Column.of(name, space, cells) for name, cells in batch.cells.items()]
    effects = _effects(target, space, columns, unit)
    firsts = np.cumsum([0, *(len(c.probed) for c in columns)])
    replacements = _replacements(columns, effects, firsts, reward)
    limit = _spending_limit(space.rules, replacements.cost)

    def terms_of(weights: Floats) -> list[Floats]:
        terms = effects @ weights
        return [terms[first:last] for first, last in pairwise(firsts)]

    def oracle_for(weights: Floats) -> Oracle:
        terms = terms_of(weights)
        options = [c.options(terms[at]) for at, c in enumerate(columns)]
        sliding = [
            c.sliding(at, options[at], terms[at]) for at, c in enumerate(columns) if len(c.knots)
        ]

        def oracle(rows: Indices, gap: Floats, budget: Floats) -> Plan:
            rows, budget = np.searchsorted(attacked, rows), np.minimum(budget, limit)
            if sliding:
                return solve_sliding(batch, options, sliding, rows, gap, budget, "dp")
            return solve_columns(options, gap, budget, rows=rows)

        return oracle

    def reach(weights: Floats, rows: Indices) -> tuple[Floats, Floats]:
        budget = np.minimum(reward[rows], limit)
        return bracket(columns, terms_of(weights), np.searchsorted(attacked, rows), budget)

    exposure = Exposure.of(np.minimum(reward, limit), np.full(len(unit), np.inf), replacements)
    exposure = replace(exposure, prices=_PRICES)
    return Problem(features, 0, np.arange(len(unit)), unit, exposure, oracle_for, reach=reach)


def _effects(target: Model, space: TableSpace, columns: list[Column], unit: Floats) -> Any:
    """What each probed value, column after column, does to the features of the first row."""
    base = sparse.csr_array(target.transform(space.row), dtype=np.float64)

    def change(rows: Any) -> Any:
        features = sparse.csr_array(target.transform(rows), dtype=np.float64)
        return features - base[np.zeros(rows.shape[0], np.intp)]

    values = {space.positions[c.name]: c.probed for c in columns if len(c.probed)}
    changes = sparse.vstack([base[:0], *probe_columns(space.row, values, change)], format="csr")
    return changes @ sparse.diags_array(1 / unit)


def _spending_limit(rules: Sequence[Rule], costs: Floats) -> float:
    """A cost that no attack reaches, if a rule limits how many columns change."""
    counts = [rule.count for rule in rules if isinstance(rule, MaxChanges) and not rule.columns]
    if not (counts and costs.any()):
        return np.inf
    return float(min(counts) * costs.max() + costs[costs > 0].min() / 2)


def _replacements(
    columns: list[Column], effects: Any, firsts: Indices, reward: Floats
) -> Replacements:
    """A group for each origin of a column, whose moves lead to the other values."""
    attacked, none = np.flatnonzero(reward > 0), np.empty(0, np.int64)
    levels = effects @ (1 + np.random.default_rng(0).random(effects.shape[1]))
    holds, olds, news = [], [], []
    group, cost, groups = [none], [np.empty(0)], 0
    for c, (first, last) in zip(columns, pairwise(firsts), strict=True):
        fed = effects.indices[effects.indptr[first] : effects.indptr[last]]
        level, on_line = levels[first:last], c.is_straight or len(np.unique(fed)) == 1
        origins = c.origins(level, on_line)
        examples = origins.examples()
        holds.append(origins.shifted(groups))
        for old, new, price in c.moves_from(examples, level, on_line, reward.max()):
            if len(old) + sum(map(len, cost)) > MAX_MOVES:
                raise ValueError(
                    f"column {c.name!r} takes the threat past {MAX_MOVES:,} moves between values, "
                    "the limit for hardening; give it fewer values, or train on fewer rows"
                )
            group.append(groups + old)
            cost.append(price)
            olds.append(c.held.take(examples[old]).shifted(first))
            news.append(c.targets.take(new).shifted(first))
        groups += len(examples)
    moves = np.concatenate(group)
    every, shape = np.arange(len(moves)), (len(moves), firsts[-1])
    change = Mix.joined(news).matrix(every, shape) - Mix.joined(olds).matrix(every, shape)
    held = Mix.joined(holds).matrix(np.tile(attacked, len(columns)), (len(reward), groups))
    return Replacements(held, moves, np.concatenate(cost), change @ effects)
