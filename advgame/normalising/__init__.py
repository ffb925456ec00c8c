"""Undoing the disguises of text, and finding words in every script."""

from advgame.normalising.normaliser import TextNormaliser
from advgame.normalising.scripts import WORD_PATTERN

__all__ = ["WORD_PATTERN", "TextNormaliser"]
