"""Undoing the disguises of text, and finding words in every script."""

from advgame.normalising.fragments import FragmentVectorizer
from advgame.normalising.normaliser import TextNormaliser
from advgame.normalising.scripts import WORD_PATTERN

__all__ = ["WORD_PATTERN", "FragmentVectorizer", "TextNormaliser"]
