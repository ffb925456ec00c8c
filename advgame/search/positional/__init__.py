"""Word edits against n-grams and hashed words: a search by the true score, and a lower bound."""

from advgame.search.positional.search import PositionalSearch

__all__ = ["PositionalSearch"]
