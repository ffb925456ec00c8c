"""The columns that can change, laid end to end."""

from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import gammaln

from advgame.aware.columns import Column, Terms
from advgame.aware.fixed_prices import FixedPrices
from advgame.aware.likelihood import Likelihood
from advgame.aware.places import Cells, bin_ends
from advgame.aware.undos import MoveIndex, move_order, salt
from advgame.core.arrays import Floats, Indices, one_hot
from advgame.core.instances import column
from advgame.scores import Model
from advgame.search.additive.tables import steady_terms
from advgame.spaces.probing import probe_columns
from advgame.spaces.tables import TableSpace


class ValueIndex:
    """Numbers every value of every column that can change; column j's begin at `firsts[j]`.

    The values are those of the domains, of the moves, of `table` and at the ends of bins. Undoing
    move m sets column `column[m]` to the value `origin[m]`.
    """

    def __init__(
        self, target: Model, space: TableSpace, likelihood: Likelihood, table: Any
    ) -> None:
        self.space, domains = space, space.domains
        self.measure = partial(_measure, target.through(()), likelihood)
        self.positions = [space.positions[name] for name in space.moves]
        values, places = {}, []
        for (name, moves), position in zip(space.moves.items(), self.positions, strict=True):
            parts = [*map(pd.Series, (domains[name].values, moves.values, column(table, position)))]
            ends = _bin_ends(space, name, parts)
            parts += [pd.Series(ends)] * bool(len(ends))
            codes, distinct = pd.factorize(pd.concat(parts), use_na_sentinel=False)
            values[position] = np.asarray(distinct)
            known, targets, _, at_ends = np.split(codes, np.cumsum(list(map(len, parts[:3]))))
            places.append((known, targets, at_ends))
        measured = probe_columns(space.row, values, self.measure)
        for terms, (_, targets, _) in zip(measured, places, strict=True):
            terms[:, 0] = steady_terms(terms[:, 0], targets)
        self.columns = [
            Column.build(
                name, moves, distinct, Terms(*terms.T), *found, closed=domains[name].closed
            )
            for (name, moves), distinct, terms, found in zip(
                space.moves.items(), values.values(), measured, places, strict=True
            )
        ]
        self._measured = list(measured)
        # A rule other than a limit on changes can call for a move that gains nothing.
        self._reversible = [each.reversible(bool(space.tied)) for each in self.columns]
        self._join_columns()

    def only(self, kept: Indices) -> "ValueIndex":
        """The index of the columns at these places. No rule may name another."""
        index = copy(self)
        for name in ("columns", "positions", "_measured", "_reversible"):
            setattr(index, name, [getattr(self, name)[at] for at in kept])
        index.space = replace(self.space, moves={each.name: each.moves for each in index.columns})
        index._join_columns()
        return index

    def number(self, cells: Cells) -> Indices | None:
        """The number of each row's value in each column, or None if some value has none."""
        places = [
            each.places.of(cells[position])
            for each, position in zip(self.columns, self.positions, strict=True)
        ]
        if any(place.min() < 0 for place in places):
            return None
        return self._joined(places).reshape(len(places), cells.table.shape[0]).T

    def _join_columns(self) -> None:
        self.firsts = np.cumsum([0, *(len(each.values) for each in self.columns)])
        self.terms = Terms(*np.concatenate([np.empty((0, 4)), *self._measured]).T)
        self.case = self._joined([each.case for each in self.columns])
        self.targets = self._joined([each.targets for each in self.columns])
        self.salt = salt(len(self.case))
        self.prices = None if self.space.rules else FixedPrices.of(self.columns)
        self._index_moves()

    def _index_moves(self) -> None:
        any_move, moves = bool(self.space.tied), self._reversible
        origin = self._joined([origin for origin, _, _ in moves])
        result = self._joined([result for _, result, _ in moves])
        cost = np.concatenate([np.empty(0), *(cost for _, _, cost in moves)])
        # Lemma 5.1 holds only for moves that the adversary would rather not pay for.
        gain = self.terms.score[origin] - self.terms.score[result]
        gain[any_move | (cost == 0)] = np.inf
        order = move_order(result, gain)
        self.origin, self.cost = origin[order], cost[order]
        self.column = np.searchsorted(self.firsts, self.origin, "right") - 1
        changes = one_hot(self.column, len(self.columns))
        self.moves = MoveIndex(result[order], gain[order], changes, self.firsts[-1])

    def _joined(self, places: list[Indices]) -> Indices:
        shifted = (part + first for part, first in zip(places, self.firsts, strict=False))
        return np.concatenate([np.empty(0, np.int64), *shifted])


def _bin_ends(space: TableSpace, name: str, parts: list[pd.Series]) -> Floats:
    """They stand for new numbers, unless a price or a rule tells the numbers of a bin apart."""
    is_read = callable(space.moves[name].cost) or name in space.tied
    if is_read or name not in space.uses or any(part.dtype.kind not in "iuf" for part in parts):
        return np.empty(0)
    return bin_ends(space.uses[name])


def _measure(target: Model, likelihood: Likelihood, table: Any) -> Floats:
    """The `Terms` of whole rows, as four columns. `target` takes transformed rows."""
    events = likelihood.transform(table)
    score, log_chance = target(events), likelihood.through(())(events)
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
