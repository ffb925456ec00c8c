"""The search for a model that can only be asked."""

from advgame.search.queries.search import DEFAULT_QUERIES, QuerySearch

__all__ = ["DEFAULT_QUERIES", "QuerySearch"]
