"""Threats: what the adversary may change, and at what price."""

from advgame.threats.feature_costs import FeatureCosts
from advgame.threats.file import read_threat
from advgame.threats.moves import ColumnMoves, TableThreat, TextThreat, Threat, WordMoves
from advgame.threats.rules import Linear, MaxChanges, NeverTogether, Requires, Rule
from advgame.threats.words import AddLength, AddWords, Combined, Misspell, RemoveWords, Synonyms

__all__ = [
    "AddLength",
    "AddWords",
    "ColumnMoves",
    "Combined",
    "FeatureCosts",
    "Linear",
    "MaxChanges",
    "Misspell",
    "NeverTogether",
    "RemoveWords",
    "Requires",
    "Rule",
    "Synonyms",
    "TableThreat",
    "TextThreat",
    "Threat",
    "WordMoves",
    "read_threat",
]
