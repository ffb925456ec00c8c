"""Rules across columns. Each is one linear inequality over a row's changes."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import numpy as np


class Rule(ABC):
    """The changes made to a row must have weights that add up to at most `limit(row)`."""

    @property
    @abstractmethod
    def named(self) -> Collection[Any]:
        """The columns that the rule names."""

    @abstractmethod
    def weight(self, column: str, old: Any, new: Any) -> Fraction | int: ...

    @abstractmethod
    def limit(self, row: Mapping[str, Any]) -> Fraction | int: ...


@dataclass(frozen=True)
class MaxChanges(Rule):
    """At most `count` columns change, among `columns` if given."""

    count: int
    columns: Collection[Any] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.count, Integral) or self.count < 0:
            raise ValueError(f"max_changes must be a whole number from 0, not {self.count!r}")
        if isinstance(self.columns, str) or not isinstance(self.columns, Collection):
            raise ValueError(f"a rule takes a list of columns, not {self.columns!r}")

    @property
    def named(self) -> Collection[Any]:
        return self.columns

    def weight(self, column: str, old: Any, new: Any) -> int:
        return int(not self.columns or column in map(str, self.columns))

    def limit(self, row: Mapping[str, Any]) -> int:
        return int(self.count)


class NeverTogether(MaxChanges):
    """At most one of these columns changes."""

    def __init__(self, *columns: Any) -> None:
        if len(columns) < 2:
            raise ValueError("never_together takes two or more columns")
        super().__init__(1, columns)


@dataclass(frozen=True)
class Requires(Rule):
    """`column` can change only if `other` changes too."""

    column: Any
    other: Any

    @property
    def named(self) -> Collection[Any]:
        return (self.column, self.other)

    def weight(self, column: str, old: Any, new: Any) -> int:
        return (column == str(self.column)) - (column == str(self.other))

    def limit(self, row: Mapping[str, Any]) -> int:
        return 0


@dataclass(frozen=True)
class Linear(Rule):
    """In an edited row, the sum of each column's value times its coefficient is `at_most`.

    A row that breaks the rule already can be edited, so long as that sum does not rise.

    >>> paid_within_price = Linear({"paid": 1, "price": -1}, at_most=0)
    """

    coefficients: Mapping[Any, float]
    at_most: float

    def __post_init__(self) -> None:
        if not isinstance(self.coefficients, Mapping):
            raise ValueError("a linear rule takes a table from column to coefficient")
        for number in (self.at_most, *self.coefficients.values()):
            _exact(number, "a linear rule")

    @property
    def named(self) -> Collection[Any]:
        return self.coefficients

    def weight(self, column: str, old: Any, new: Any) -> Fraction:
        return self._total({column: new}) - self._total({column: old})

    def limit(self, row: Mapping[str, Any]) -> Fraction:
        return max(Fraction(0), _exact(self.at_most, "a linear rule") - self._total(row))

    def _total(self, cells: Mapping[str, Any]) -> Fraction:
        return Fraction(
            sum(
                Fraction(str(factor)) * _exact(cells[str(name)], f"column {name!r} of a rule")
                for name, factor in self.coefficients.items()
                if str(name) in cells
            )
        )


def obeys(
    rules: Iterable[Rule], row: Mapping[str, Any], changes: Collection[tuple[str, Any, Any]]
) -> bool:
    """Whether these changes to `row`, each a column with its old and new value, are allowed."""
    return all(sum(rule.weight(*each) for each in changes) <= rule.limit(row) for rule in rules)


def _exact(number: Any, where: str) -> Fraction:
    if not isinstance(number, Real | np.bool_) or not np.isfinite(float(number)):
        raise ValueError(f"{where} needs finite numbers, but has {number!r}")
    return Fraction(str(float(number)))
