"""Reading a tree ensemble as a forest over finitely many states of each feature.

treelite parses every library's trees into `Nodes`. A module per library adds what its `predict`
heeds and treelite leaves out, and `building` turns splits on numbers into splits on states.
"""

from advgame.scores.trees.boosters import as_classifier
from advgame.scores.trees.ensemble import Ensemble, Trees
from advgame.scores.trees.libraries import find_reader, native_categories, read_ensemble

__all__ = [
    "Ensemble",
    "Trees",
    "as_classifier",
    "find_reader",
    "native_categories",
    "read_ensemble",
]
