"""Added and misspelt words against a linear score over a `FragmentVectorizer`."""

from advgame.search.fragments.search import FragmentSearch

__all__ = ["FragmentSearch"]
