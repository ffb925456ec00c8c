"""Undoing changes to the columns of a table.

Values that reach the classifier as the same thing, such as the numbers in one bin, are one *case*.
An origin holds each case at its middle value.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import gammaln

from advgame.adversary import Adversary
from advgame.adversary.tables import Domains, TableAttacker, probe_columns
from advgame.aware.columns import Column, Terms
from advgame.aware.likelihood import Likelihood
from advgame.aware.undos import Answers, Flags, Floats, MoveIndex, Undos, move_order, salt
from advgame.instances import column, replace_cells, take
from advgame.oracle import ColumnOptions, Plan, solve_columns
from advgame.oracle.columns import first_edits
from advgame.oracle.edits import one_hot
from advgame.oracle.plan import Indices
from advgame.threats import MaxChanges
from solvers import Status


@dataclass
class TableSpace:
    adversary: Adversary
    likelihood: Likelihood

    def background(self, instances: Any) -> dict[str, Any]:
        """The training values of the columns that can change, unless an encoder lists them."""
        attacker, domains = self._read(instances)
        known = {name: domains[name] for name in attacker.moves}
        return {name: each.values.tolist() for name, each in known.items() if not each.closed}

    def assume(self, background: Mapping[str, Any]) -> None:
        if background:
            height = max(map(len, background.values()))
            filled = {name: np.resize(values, height) for name, values in background.items()}
            names = self.adversary.column_names(np.empty((0, self._width)))
            self.adversary.reference = pd.DataFrame(filled).reindex(columns=names)

    @property
    def _width(self) -> int:
        return int(self.likelihood.first_step.n_features_in_)

    def observe(self, instances: Any, reward: Floats) -> "_ObservedTable":
        return _ObservedTable(self, instances, *self._read(instances), reward)

    def _read(self, table: Any) -> tuple[TableAttacker, Domains]:
        adversary = self.adversary
        attacker = adversary.attacker(table)
        assert isinstance(attacker, TableAttacker)
        return attacker, Domains(adversary.margin, attacker.positions, table, adversary.reference)

    def measure(self, probes: Any) -> Floats:
        """The `Terms` of each row, and its length if the model counts, as four columns."""
        likelihood = self.likelihood
        events = likelihood.transform(probes)
        score = self.adversary.margin.through(())(events)
        log_chance = likelihood.through(())(events)
        seen = sparse.csr_array(events, dtype=np.float64, copy=True)
        length = np.zeros(len(score))
        if likelihood.event_model == "bernoulli":
            level = getattr(likelihood.classifier, "binarize", 0) or 0
            seen.data = (seen.data > level) - float(level < 0)
        mark = seen @ (salt(seen.shape[1]) / 2**63)
        if likelihood.is_multinomial:
            length = seen.sum(axis=1)
            seen.data = gammaln(seen.data + 1)
            log_chance = log_chance - seen.sum(axis=1)
        return np.column_stack([score, log_chance, length, mark])


class _ObservedTable:
    """A row is held as its place among each column's `values`; so is a candidate origin."""

    def __init__(
        self,
        space: TableSpace,
        table: Any,
        attacker: TableAttacker,
        domains: Domains,
        reward: Floats,
    ) -> None:
        self._space, self._table, self._attacker, self.reward = space, table, attacker, reward
        self.score, self.doubt = attacker.margin.measure(table)
        self._read_columns(domains)
        self._index_moves()
        self.size = np.full(len(reward), 1 + sum(len(c.targets) for c in self._columns))

    def _read_columns(self, domains: Domains) -> None:
        attacker, table = self._attacker, self._table
        values, places = {}, []
        for name, moves in attacker.moves.items():
            parts = [domains[name].values, moves.values, column(table, attacker.positions[name])]
            series = [pd.Series(part) for part in parts]
            codes, distinct = pd.factorize(pd.concat(series), use_na_sentinel=False)
            values[attacker.positions[name]] = np.asarray(distinct)
            places.append(np.split(codes, np.cumsum([len(part) for part in series[:2]])))
        measured = probe_columns(table, int(np.argmin(self.doubt)), values, self._space.measure)
        self._columns = [
            Column.build(
                name, moves, distinct, Terms(*terms.T), known, targets, domains[name].closed
            )
            for (name, moves), distinct, terms, (known, targets, _) in zip(
                attacker.moves.items(), values.values(), measured, places, strict=True
            )
        ]
        self._firsts = np.cumsum([0, *(len(c.values) for c in self._columns)])
        self._terms = Terms(*np.concatenate([np.empty((0, 4)), *measured]).T)
        self._case = self._joined([c.case for c in self._columns])
        self._targets = self._joined([c.targets for c in self._columns])
        held = self._joined([current for *_, current in places])
        self._held = held.reshape(len(self._columns), len(self.score)).T
        offsets = np.arange(len(self.score) + 1) * len(self._columns)
        self.features = sparse.csr_array(
            (np.ones(held.size), self._case[self._held].ravel(), offsets),
            (len(self.score), self._firsts[-1]),
        )

    def _index_moves(self) -> None:
        # A rule other than a limit on changes can call for a move that gains nothing.
        any_move = not all(isinstance(rule, MaxChanges) for rule in self._attacker.rules)
        moves = [c.reversible(any_move) for c in self._columns]
        origin, result = (self._joined([each[side] for each in moves]) for side in (0, 1))
        cost = np.concatenate([np.empty(0), *(each[2] for each in moves)])
        # Lemma 5.1 holds only for moves that the adversary would rather not pay for.
        gain = self._terms.score[origin] - self._terms.score[result]
        gain[any_move | (cost == 0)] = np.inf
        order = move_order(result, gain)
        self._origin, self._cost = origin[order], cost[order]
        self._column = np.searchsorted(self._firsts, self._origin, "right") - 1
        changes = one_hot(self._column, len(self._columns))
        self.moves = MoveIndex(result[order], gain[order], changes, self._firsts[-1])

    def can_evade(self, rows: Indices) -> Flags:
        return np.isfinite(self._reply(rows, self._held[rows], self.score[rows])[0].cost)

    def undos(self, row: Indices, move: Indices) -> Undos:
        terms, origin, result = self._terms, self._origin[move], self.moves.result[move]
        log_ratio = terms.log_chance[origin] - terms.log_chance[result]
        # A longer row has more orderings, and at most this many more for each count it gains.
        growth = np.maximum(terms.length[origin] - terms.length[result], 0)
        if growth.any():
            longest = self._lengths(row) + np.bincount(row, growth)[row]
            log_ratio += growth * np.log1p(longest)
        return Undos(row, move, self._column[move], self._cost[move], np.ones(len(row)), log_ratio)

    def ask(self, row: Indices, undone: Any) -> Answers:
        sent, origin = self._held[row], self._undo(row, undone)
        score, log_ratio, growth, _ = ((t[origin] - t[sent]).sum(axis=1) for t in self._terms)
        score += self.score[row]
        if growth.any():
            length = self._lengths(row)
            log_ratio += gammaln(length + growth + 1) - gammaln(length + 1)
        flagged = score > self.doubt[row]
        plan, reply = self._reply(row, origin, np.where(flagged, score, 0))
        found = flagged & (self._case[reply] == self._case[sent]).all(axis=1)
        unproved = ~np.isin(plan.status, [Status.OPTIMAL, Status.INFEASIBLE])
        has_detours = np.array([not c.is_metric for c in self._columns])
        return Answers(
            np.where(found, log_ratio, -np.inf),
            salt(len(self._case))[self._case[origin]].sum(axis=1),
            ~flagged | unproved | bool(self._attacker.rules),
            sparse.csr_array((reply != origin) & has_detours),
        )

    def restore(self, row: Indices, undone: Any) -> Any:
        origin, changes = self._undo(row, undone), {}
        for j, each in enumerate(self._columns):
            if len(changed := np.flatnonzero(origin[:, j] != self._held[row, j])):
                values = each.values[origin[changed, j] - self._firsts[j]]
                changes[self._attacker.positions[each.name]] = changed, values
        return replace_cells(take(self._table, row), changes)

    def _undo(self, row: Indices, undone: Any) -> Indices:
        origin, (candidate, move) = self._held[row], undone.nonzero()
        origin[candidate, self._column[move]] = self._origin[move]
        return np.asarray(origin)

    def _reply(self, row: Indices, held: Indices, score: Floats) -> tuple[Plan, Indices]:
        """The adversary's plan for rows that hold these values, and the values after it."""
        options: list[ColumnOptions] = [
            each.options(held[:, j] - self._firsts[j]) for j, each in enumerate(self._columns)
        ]
        rules, positions = self._attacker.rules, self._attacker.positions
        ruled = {str(name) for rule in rules for name in rule.named}
        cells: dict[str, NDArray[Any]] = {n: column(self._table, positions[n])[row] for n in ruled}
        cells |= {each.name: each.current for each in options}
        doubt = self.doubt[row]
        plan = solve_columns(
            options,
            np.where(score == 0, 0, np.maximum(score - doubt, doubt * 1e-3)),
            self.reward[row],
            self._space.adversary.method,
            rules=rules,
            row_values=lambda at: {name: cells[name][at] for name in ruled},
        )
        reply = held.copy()
        changed = np.searchsorted(first_edits(options), plan.edit, "right") - 1
        reply[plan.row, changed] = self._targets[plan.edit]
        return plan, reply

    def _lengths(self, row: Indices) -> Floats:
        rows, place = np.unique(row, return_inverse=True)
        return self._space.measure(take(self._table, rows))[place, 2]

    def _joined(self, places: list[Indices]) -> Indices:
        """Places among each column's values, as places among the values of all columns."""
        shifted = (part + first for part, first in zip(places, self._firsts, strict=False))
        return np.concatenate([np.empty(0, np.int64), *shifted])
