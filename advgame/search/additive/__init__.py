"""The exact search where the score is a sum of one term per word or column.

An oracle answers rows that are only numbers, so that a defence can ask about rows or weights
that no model has. The searches put a model and a space in front of the oracles.
"""

from advgame.search.additive.columns import ColumnOptions, solve_columns
from advgame.search.additive.tables import AdditiveTableSearch
from advgame.search.additive.words import AdditiveWordSearch, WordOracle

__all__ = [
    "AdditiveTableSearch",
    "AdditiveWordSearch",
    "ColumnOptions",
    "WordOracle",
    "solve_columns",
]
