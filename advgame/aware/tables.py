"""Undoing changes to the columns of a table.

Values that reach the classifier as the same thing, such as the numbers in one bin, are one *case*.
An origin holds each case at its middle value.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import gammaln

from advgame.adversary import Adversary
from advgame.aware.likelihood import Likelihood
from advgame.aware.lookup import ScoreLookup
from advgame.aware.places import Cells
from advgame.aware.undos import Answers, Effort, Undos, gap_of
from advgame.aware.value_index import ValueIndex
from advgame.core.arrays import Flags, Floats, Indices, Values, rows_of
from advgame.core.instances import column, replace_cells, take
from advgame.search.additive import ColumnOptions, solve_columns
from advgame.spaces.plan import Plan
from advgame.spaces.tables import TableSpace
from advgame.threats import TableThreat
from solvers import Status


@dataclass
class TableOrigins:
    """Probing the model is slow, so an index serves until a table holds a value that it lacks."""

    adversary: Adversary
    likelihood: Likelihood
    _latest: ValueIndex | None = None
    _lookup: tuple[list[Any], ScoreLookup | None] | None = None

    def background(self, instances: Any) -> dict[str, Any]:
        """The training values of the columns that can change, unless an encoder lists them."""
        known = self._read(instances).domains
        return {name: each.values.tolist() for name, each in known.items() if not each.closed}

    def assume(self, background: Mapping[str, Any]) -> None:
        if background:
            height = max(map(len, background.values()))
            filled = {name: np.resize(values, height) for name, values in background.items()}
            width = self.likelihood.first_step.n_features_in_
            names = self.adversary.options.column_names(np.empty((0, width)))
            self.adversary = self.adversary.within(pd.DataFrame(filled).reindex(columns=names))

    def observe(self, instances: Any, reward: Floats) -> "ObservedTable":
        cells = Cells(instances)
        # Measuring first lets the model refuse a table that is not of its kind.
        measured, index = self._measure(cells), self._latest
        names = self.adversary.options.column_names(instances)
        fits = index is not None and list(index.space.positions) == names
        held = index.number(cells) if index and fits else None
        if index is None or held is None:
            index = ValueIndex(
                self.adversary.target, self._read(instances), self.likelihood, instances
            )
            held = index.number(cells)
            assert held is not None
            if self.adversary.options.reference is not None or all(c.closed for c in index.columns):
                self._latest = index
        return ObservedTable(index, instances, held, *measured, reward, self.adversary.method)

    def _measure(self, cells: Cells) -> tuple[Floats, Floats]:
        target, table = self.adversary.target, cells.table
        if not (isinstance(table, pd.DataFrame) and target.steps):
            return target.measure(table)
        columns, known = list(table.columns), self._lookup
        if known is None or known[0] != columns:
            known = columns, ScoreLookup.build(target, list(map(str, columns)), table)
        self._lookup, lookup = known, known[1]
        return lookup.measure(cells) if lookup else target.measure(table)

    def _read(self, table: Any) -> TableSpace:
        adversary, names = self.adversary, self.adversary.options.column_names(table)
        assert isinstance(adversary.threat, TableThreat)
        return TableSpace.build(
            adversary.target,
            adversary.threat,
            names,
            table,
            self.adversary.options.reference,
            listed=True,
        )

    def __getstate__(self) -> dict[str, Any]:
        # A user's threat may price its moves with a function that cannot be pickled.
        return self.__dict__ | {"_latest": None, "_lookup": None}


@dataclass
class ObservedTable:
    """A row, like a candidate origin, is held as the index's numbers for its values."""

    _index: ValueIndex
    _table: Any
    _held: Indices
    score: Floats
    rounding_error: Floats
    reward: Floats
    _method: str

    def __post_init__(self) -> None:
        index, (rows, width) = self._index, self._held.shape
        self.moves = index.moves
        self.size = np.full(rows, 1 + width)
        cells = (
            np.ones(rows * width, np.bool_),
            index.case[self._held].ravel(),
            np.arange(rows + 1) * width,
        )
        self.features = sparse.csr_array(cells, (rows, index.firsts[-1]))

    @property
    def has_fixed_moves(self) -> bool:
        """Whether every column that can change has the same few moves in any row and table."""
        return self._index.prices is not None and all(each.closed for each in self._index.columns)

    def measuring(self, positions: Indices, score: Floats) -> "ObservedTable":
        """The rows under a model that adds up only the columns at `positions`, to `score`."""
        kept = np.flatnonzero(np.isin(self._index.positions, positions))
        index = self._index.only(kept)
        held = self._held[:, kept] - self._index.firsts[kept] + index.firsts[:-1]
        return replace(self, _index=index, _held=held, score=score)

    def with_camouflages(self, flagged: Indices) -> tuple[Indices, "ObservedTable"]:
        """Which of the `flagged` rows have a camouflage; and all rows, followed by those."""
        if not len(flagged):
            return flagged, self
        plan, reply = self._reply(flagged, self._held[flagged], self.score[flagged])
        sent, reply = flagged[np.isfinite(plan.cost)], reply[np.isfinite(plan.cost)]
        rows, term = np.append(np.arange(len(self.score)), sent), self._index.terms.score
        after = self.score[sent] + (term[reply] - term[self._held[sent]]).sum(axis=1)
        return sent, replace(
            self,
            _table=take(self._table, rows),
            _held=np.vstack([self._held, reply]),
            score=np.append(self.score, after),
            rounding_error=self.rounding_error[rows],
            reward=self.reward[rows],
        )

    def can_evade(self, rows: Indices) -> Flags:
        return np.isfinite(self._reply(rows, self._held[rows], self.score[rows])[0].cost)

    def log_ceiling(self, shortfall: Floats) -> Floats:
        return np.full(len(shortfall), np.inf)

    def tally(self, rows: Indices, enough: Floats, effort: Effort) -> None:
        return None

    def undos(self, row: Indices, move: Indices) -> Undos:
        index = self._index
        terms, origin, result = index.terms, index.origin[move], self.moves.result[move]
        log_ratio = terms.log_chance[origin] - terms.log_chance[result]
        # A longer row has more orderings, and at most this many more for each count it gains.
        growth = np.maximum(terms.length[origin] - terms.length[result], 0)
        if growth.any():
            longest = self._lengths(row) + np.bincount(row, growth)[row]
            log_ratio += growth * np.log1p(longest)
        return Undos(row, move, index.column[move], index.cost[move], np.ones(len(row)), log_ratio)

    def ask(self, row: Indices, undone: Any) -> Answers:
        index = self._index
        sent, origin = self._held[row], self._undo(row, undone)
        score, log_ratio, growth = ((t[origin] - t[sent]).sum(axis=1) for t in index.terms[:3])
        score += self.score[row]
        if growth.any():
            length = self._lengths(row)
            log_ratio += gammaln(length + growth + 1) - gammaln(length + 1)
        flagged = score > self.rounding_error[row]
        plan, reply = self._reply(row, origin, np.where(flagged, score, 0))
        found = flagged & (index.case[reply] == index.case[sent]).all(axis=1)
        unproved = ~np.isin(plan.status, [Status.OPTIMAL, Status.INFEASIBLE])
        candidate, relied_on = np.nonzero(
            (reply != origin) & [not c.is_metric for c in index.columns]
        )
        return Answers(
            np.where(found, log_ratio, -np.inf),
            index.salt[index.case[origin]].sum(axis=1),
            ~flagged | unproved | bool(index.space.rules),
            (np.bincount(candidate, minlength=len(row)), relied_on),
        )

    def restore(self, row: Indices, undone: Any) -> Any:
        index = self._index
        origin, changes = self._undo(row, undone), {}
        for j, each in enumerate(index.columns):
            if len(changed := np.flatnonzero(origin[:, j] != self._held[row, j])):
                values = each.values[origin[changed, j] - index.firsts[j]]
                changes[index.positions[j]] = changed, values
        return replace_cells(take(self._table, row), changes)

    def _undo(self, row: Indices, undone: Any) -> Indices:
        index = self._index
        origin, candidate, move = self._held[row], rows_of(undone.indptr), undone.indices
        origin[candidate, index.column[move]] = index.origin[move]
        return np.asarray(origin)

    def _reply(self, row: Indices, held: Indices, score: Floats) -> tuple[Plan, Indices]:
        """The adversary's plan for rows that hold these values, and the values after it."""
        index, gap = self._index, gap_of(score, self.rounding_error[row])
        if index.prices is None:
            plan = self._solve_by_column(row, held, gap)
        else:
            plan = index.prices.solve(index.terms.score[held], gap, self.reward[row], self._method)
        reply = held.copy()
        changed = np.searchsorted(index.space.firsts, plan.edit, "right") - 1
        reply[plan.row, changed] = index.targets[plan.edit]
        return plan, reply

    def _solve_by_column(self, row: Indices, held: Indices, gap: Floats) -> Plan:
        index = self._index
        options: list[ColumnOptions] = [
            each.options(held[:, j] - index.firsts[j]) for j, each in enumerate(index.columns)
        ]
        rules, positions = index.space.rules, index.space.positions
        ruled = {str(name) for rule in rules for name in rule.named}
        cells: dict[str, Values] = {n: column(self._table, positions[n])[row] for n in ruled}
        cells |= {each.name: each.current for each in options}
        return solve_columns(
            options,
            gap,
            self.reward[row],
            self._method,
            rules=rules,
            row=lambda at: {name: cells[name][at] for name in ruled},
        )

    def _lengths(self, row: Indices) -> Floats:
        rows, place = np.unique(row, return_inverse=True)
        return np.asarray(self._index.measure(take(self._table, rows))[place, 2])
