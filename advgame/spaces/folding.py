"""Dummy columns as one column of categories for the searches, and as dummies for the model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.core.arrays import Floats, Values
from advgame.core.instances import Instances
from advgame.core.names import require_known
from advgame.scores.columns import ColumnUse
from advgame.threats.one_hot import NO_DUMMY, OneHot, spelling_of


class Folding:
    """For tables like `table`, whose columns have these `names`. A folded table is a DataFrame.

    Dummies that mark no one category, such as blank ones, fold to their digits and `?`s.
    """

    def __init__(self, groups: Mapping[str, OneHot], names: Sequence[str], table: Instances):
        if sparse.issparse(table):
            raise ValueError("one_hot needs a DataFrame or a dense array, not a sparse matrix")
        self.groups, self.names = groups, list(names)
        self.group_of = {column: name for name, each in groups.items() for column in each.columns}
        for column in self.group_of:
            require_known(column, self.names, "column")
        if taken := [name for name in groups if name in self.names]:
            raise ValueError(f"one_hot {taken[0]!r} has the name of a column; choose another")
        self.is_frame = isinstance(table, pd.DataFrame)
        self._labels = table.columns if self.is_frame else None
        dummies = self._named(table)[list(self.group_of)]
        self._types = dummies.dtypes.to_dict()
        self._spellings = {
            name: np.array([*_spelling(c), np.nan], object) for name, c in dummies.items()
        }

    def fold(self, table: Instances) -> pd.DataFrame:
        """A reference may lack some of the columns."""
        frame = self._named(table)
        folded = {
            name: pd.Series(self._categories(frame[group.columns]), frame.index, object)
            for name, group in self.groups.items()
            if set(group.columns) <= set(frame.columns)
        }
        rest = frame.drop(columns=list(self.group_of), errors="ignore")
        return pd.concat([rest, pd.DataFrame(folded, frame.index)], axis="columns")

    def unfold(self, folded: pd.DataFrame) -> Instances:
        """The table as the model takes it."""
        columns = {}
        for name, group in self.groups.items():
            codes, categories = pd.factorize(folded[name])
            cells = np.array([_dummies(group, each) for each in categories])
            for column, on in zip(group.columns, cells.T, strict=True):
                kind = self._types[column]
                if isinstance(kind, pd.CategoricalDtype):  # it may know only one of the two
                    known = pd.unique(np.append(kind.categories, self._spellings[column][:2]))
                    kind = pd.CategoricalDtype(known, kind.ordered)
                written = pd.Series(self._written(column, on), dtype=object).astype(kind)
                columns[column] = written.take(codes).set_axis(folded.index)
        frame = pd.concat([folded, pd.DataFrame(columns, folded.index)], axis="columns")[self.names]
        return frame.set_axis(self._labels, axis=1) if self.is_frame else frame.to_numpy()

    def uses(self, given: Mapping[str, ColumnUse]) -> dict[str, ColumnUse]:
        """How the model reads the folded columns, from how it reads its own."""
        return {name: use for name, use in given.items() if name not in self.group_of} | {
            name: ColumnUse(
                categories=np.array(group.categories, object),
                # No move leads to these, but a row may hold them.
                sentinels=(NO_DUMMY, "?" * len(group.columns)),
                takes_blank=False,
                takes_unseen=False,
            )
            for name, group in self.groups.items()
        }

    def unfold_edits(self, edits: pd.DataFrame) -> pd.DataFrame:
        """A line for each dummy that changes. The last of a move's lines bears its cost."""
        is_tied = edits["feature"].isin(self.groups)
        lines: dict[tuple[int, int], tuple[Any, ...]] = {}
        for at, row, name, old, new, count, cost in edits[is_tied].itertuples():
            group = self.groups[name]
            before, after = _dummies(group, old), _dummies(group, new)
            changed = sorted(np.flatnonzero(before != after).tolist(), key=after.__getitem__)
            for j in changed:
                column, paid = group.columns[j], cost if j == changed[-1] else 0.0
                was, now = self._written(column, np.array([before[j], after[j]]))
                lines[at, j] = row, column, was, now, count, paid
        places = [at for at, _ in lines]
        added = pd.DataFrame(list(lines.values()), places, edits.columns, object)
        both = pd.concat([edits[~is_tied], added.astype(edits.dtypes)])
        return both.sort_index(kind="stable", ignore_index=True)

    def _written(self, column: str, on: Floats) -> Values:
        return np.asarray(self._spellings[column][np.nan_to_num(on, nan=2).astype(np.int64)])

    def _named(self, table: Instances) -> pd.DataFrame:
        if isinstance(table, pd.DataFrame):
            return table.rename(columns=str)
        return pd.DataFrame(table, columns=self.names)

    def _categories(self, dummies: pd.DataFrame) -> Values:
        is_on = [cells.isin(_spelling(cells)[1:]) for _, cells in dummies.items()]
        on = np.where(dummies.isna(), np.nan, np.array(is_on, np.float64).T)
        total = on.sum(axis=1)
        found = np.array(dummies.columns, object)[on.argmax(axis=1)]
        found[total == 0] = NO_DUMMY
        for row in np.flatnonzero(~(total <= 1)):
            found[row] = "".join("?" if np.isnan(cell) else str(int(cell)) for cell in on[row])
        return np.asarray(found)


def _spelling(cells: pd.Series) -> tuple[Any, Any]:
    if (pair := spelling_of(cells)) is None:
        raise ValueError(f"column {cells.name!r} is one-hot, so it must hold 0 and 1, or booleans")
    return pair


def _dummies(group: OneHot, category: str) -> Floats:
    if category == NO_DUMMY or category in group.columns:
        return np.array([category == column for column in group.columns], np.float64)
    return np.array([np.nan if digit == "?" else float(digit) for digit in category])
