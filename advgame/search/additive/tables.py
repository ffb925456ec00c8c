"""The additive search on a table. Each column's terms are found by probing the model."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from advgame.core.arrays import CURVES, Floats, Indices, Values
from advgame.core.instances import Instances, take
from advgame.scores import Model
from advgame.search.additive.columns import ColumnOptions, column_problems, solve_columns
from advgame.search.additive.sliding import SlidingColumn, solve_sliding
from advgame.search.base import TOLERANCE, Search
from advgame.search.statement import Statement, inexact, unlisted
from advgame.search.unlisted import missing_keys, unlisted_cost
from advgame.spaces.plan import Plan
from advgame.spaces.probing import code_values, probe_columns
from advgame.spaces.ranges import knots
from advgame.spaces.tables import TableBatch, TableSpace
from advgame.threats.ranges import as_numbers

TERM_STEP = 2.0**-40
# A probe's rounding error is generous, and every row inherits the worst probe's; so take less.
_SHARE_OF_PROBE_ERROR = 1e-3


class AdditiveTableSearch(Search[TableSpace]):
    name, reason = "additive", "the score is a sum of one term per column"

    def __init__(self, target: Model, space: TableSpace, method: str) -> None:
        super().__init__(target, space, method)
        self.tolerance = TOLERANCE * any(moves.between for moves in space.moves.values())
        self.open_ends = self._downhill_ends()
        self._kept: dict[tuple[str, bytes], Floats] = {}

    def on(self, space: TableSpace) -> Self:
        search = super().on(space)
        search._kept = self._kept
        return search

    def read(self, instances: Instances) -> "ScoredTable":
        target, space, batch = self.target, self.space, self.space.read(instances)
        score, error = target.measure(instances)
        # The row with the least rounding error gives the cleanest differences.
        base = take(instances, np.array([np.argmin(error)]))
        coded = {name: self._coded(name, batch.cells[name]) for name in space.moves}
        probed = self._probed(base, {name: distinct for name, (_, distinct) in coded.items()})
        error += sum(_SHARE_OF_PROBE_ERROR * p[:, 1].max() + TERM_STEP for p in probed)
        options, sliding = [], []
        for (name, moves), (codes, _), found in zip(
            space.moves.items(), coded.values(), probed, strict=True
        ):
            now, then = np.split(codes, [len(score)])
            terms = steady_terms(found[:, 0], then)
            options.append(ColumnOptions(name, batch.cells[name], terms[now], moves, terms[then]))
            if moves.between:
                term = partial(self._terms, base, name, found[then[:1], 0].sum())
                domain = space.domains[name]
                at = len(options) - 1
                sliding.append(
                    SlidingColumn(at, options[at], domain.effect, knots(moves, domain), term, error)
                )
        return ScoredTable(self, batch, score, error, options, sliding)

    def missing_bounds(self) -> dict[str, list[str]]:
        return missing_keys(self.space, self.open_ends)

    def _probed(self, base: Instances, values: dict[str, Values]) -> list[Floats]:
        """For each column, the score and its rounding error at each of its `values`.

        A column in bins is probed at the same values each time, so its answer is kept.
        """
        space, target = self.space, self.target
        keys = {n: (n, v.tobytes()) for n, v in values.items() if self._is_binned(n, v)}
        found = {name: self._kept[key] for name, key in keys.items() if key in self._kept}
        todo = {name: each for name, each in values.items() if name not in found}
        tried = {space.positions[name]: each for name, each in todo.items()}
        probed = probe_columns(base, tried, lambda rows: np.column_stack(target.measure(rows)))
        found.update(zip(todo, probed, strict=True))
        self._kept.update((key, found[name]) for name, key in keys.items())
        return [found[name] for name in values]

    def _is_binned(self, name: str, values: Values) -> bool:
        domain = self.space.domains[name]
        is_binned = domain.effect == "steps" and not domain.closed and domain.edges is not None
        return is_binned and values.dtype.kind in "iuf" and not self.space.moves[name].between

    def _coded(self, name: str, current: Values) -> tuple[Indices, Values]:
        """The values to probe for a column's cells and then its moves, and the place of each."""
        domain, offered = self.space.domains[name], np.asarray(self.space.moves[name].values)
        edges = domain.edges
        if edges is None or not (self._is_binned(name, current) and self._is_binned(name, offered)):
            return code_values(current, offered)
        # One number stands for all those between two edges.
        both = np.append(offered, current)
        step = np.searchsorted(edges, both) + np.searchsorted(edges, both, "right")
        _, first, codes = np.unique(np.where(np.isnan(both), -1, step), True, True)
        return np.roll(codes, -len(offered)), both[first]

    def _terms(self, base: Instances, name: str, zero: float, numbers: Values) -> Floats:
        distinct, place = np.unique(numbers, return_inverse=True)
        [scores] = probe_columns(base, {self.space.positions[name]: distinct}, self.target)
        return np.asarray(scores[place] - zero)

    def _downhill_ends(self) -> dict[str, tuple[str, ...]]:
        """Each column's open ends, less those past which the score is known not to fall."""
        space = self.space
        ends = {name: moves.open_ends for name, moves in space.moves.items()}
        pairs = {}
        for name in [name for name in ends if ends[name] and name not in space.tied]:
            domain = space.domains[name]
            jumps = np.empty(0) if domain.edges is None else domain.edges
            known = np.setdiff1d(as_numbers(domain.values), jumps)
            top = np.abs(np.append(known, jumps)).max(initial=0) + 1
            if domain.effect != "any":
                curves = domain.effect in CURVES and len(known)
                pairs[name] = np.array([known[0] if curves else top, 1000 * top])
        tried = {space.positions[name]: pair for name, pair in pairs.items()}
        for name, (low, high) in zip(
            pairs, probe_columns(space.row, tried, self.target), strict=True
        ):
            if low != high or space.domains[name].effect not in CURVES:
                downhill = "min" if low < high else "max" if high < low else None
                ends[name] = tuple(end for end in ends[name] if end == downhill)
        return ends


@dataclass(frozen=True)
class ScoredTable:
    search: AdditiveTableSearch
    batch: TableBatch
    score: Floats
    rounding_error: Floats
    options: list[ColumnOptions]
    sliding: list[SlidingColumn]

    def solve(self, rows: Indices, gap: Floats, budget: Floats) -> Plan:
        search, batch = self.search, self.batch
        if self.sliding:
            plan = solve_sliding(
                batch, self.options, self.sliding, rows, gap, budget, search.method
            )
        else:
            rules = search.space.rules
            plan = solve_columns(
                self.options, gap, budget, search.method, rows=rows, rules=rules, row=batch.row
            )
        floor = unlisted_cost(batch, rows, search.open_ends)
        plan.withdraw_proof(np.minimum(plan.cost, budget) > floor, floor)
        return plan

    def statement(self, row: int, gap: float, budget: float) -> Statement:
        search, rows = self.search, np.array([row])
        if self.sliding:
            names = [name for name, moves in search.space.moves.items() if moves.between]
            raise inexact(f"{', '.join(names)} can slide over a range; give a step or values")
        if search.space.rules:
            raise inexact("rules across columns are no part of a camouflage problem")
        if unlisted_cost(self.batch, rows, search.open_ends)[0] < budget:
            raise unlisted(search.missing_bounds())
        batch, edit = column_problems(self.options, rows, np.array([gap]), np.array([budget]), True)
        return Statement(batch.problem(0)[0], np.arange(len(edit)), edit, np.ones_like(edit))

    def score_after(self, plan: Plan, edited: Instances) -> Floats:
        if not np.isnan(plan.number).all():
            return self.search.target(edited)
        score, options = self.score.copy(), {each.name: each for each in self.options}
        for name, rows, choice, _ in self.batch.changes(plan):
            score[rows] += options[name].term[choice] - options[name].current_term[rows]
        return score


def steady_terms(scores: Floats, targets: Indices) -> Floats:
    """A column's probed scores less that of its first move, cleared of the base row's rounding.

    That noise would otherwise break ties between moves, differently from batch to batch.
    """
    return np.asarray(np.round((scores - scores[targets[:1]].sum()) / TERM_STEP) * TERM_STEP)
