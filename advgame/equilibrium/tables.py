"""The rows of a table as a finite set of instances, and the costs between them."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.core.arrays import Floats, Indices
from advgame.core.instances import column
from advgame.core.names import require_known
from advgame.threats import TableThreat
from advgame.threats.moves import Domain
from advgame.threats.rules import obeys


def number_rows(table: Any) -> Indices:
    """A number for each row, from 0 in order of appearance, that its equals share."""
    table = table.tocsc() if sparse.issparse(table) else table
    numbers = np.zeros(table.shape[0], np.intp)
    for position in range(table.shape[1]):
        codes, values = pd.factorize(column(table, position), use_na_sentinel=False)
        numbers = pd.factorize(numbers * len(values) + codes)[0]
    return numbers


class TableCosts:
    """The cost of turning one of `table`'s rows into another, column by column."""

    def __init__(self, table: Any, threat: TableThreat, names: list[str]) -> None:
        table = table.tocsc() if sparse.issparse(table) else table
        self._size, self._rules = table.shape[0], getattr(threat, "rules", ())
        self._columns = {
            name: pd.factorize(column(table, position), use_na_sentinel=False)
            for position, name in enumerate(names)
        }
        self._moves = threat.column_moves(
            {
                name: Domain(
                    values[~pd.isna(values)],
                    closed=False,
                    complete=True,
                    whole=values.dtype.kind in "iub",
                )
                for name, (_, values) in self._columns.items()
            }
        )
        for name in [*self._moves, *(name for rule in self._rules for name in rule.named)]:
            require_known(str(name), names, "column")

    def costs_from(self, origins: Indices, budget: Floats) -> Floats:
        """Shape (origins, rows). A cost that is not under its `budget` may stand for any such."""
        total = np.zeros((len(origins), self._size))
        for name, (codes, values) in self._columns.items():
            cost = np.full((len(origins), len(values)), np.inf)
            if moves := self._moves.get(name):
                place = pd.Index(values, dtype=object).get_indexer(pd.Index(moves.values, object))
                cost[:, place[place >= 0]] = moves.costs_from(values[codes[origins]])[:, place >= 0]
            cost[np.arange(len(origins)), codes[origins]] = 0
            total += cost[:, codes]
        if self._rules:
            for i, target in np.argwhere(total < budget[:, None]).tolist():
                if not self._obeys_rules(origins[i], target):
                    total[i, target] = np.inf
        return total

    def _obeys_rules(self, origin: int, target: int) -> bool:
        row = {name: values[codes[origin]] for name, (codes, values) in self._columns.items()}
        changes = [
            (name, row[name], values[codes[target]])
            for name, (codes, values) in self._columns.items()
            if codes[origin] != codes[target]
        ]
        return obeys(self._rules, row, changes)
