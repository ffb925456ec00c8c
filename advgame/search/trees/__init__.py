"""The exact search where the score is a sum over trees."""

from advgame.search.trees.tables import TreeTableSearch
from advgame.search.trees.words import TreeWordSearch

__all__ = ["TreeTableSearch", "TreeWordSearch"]
