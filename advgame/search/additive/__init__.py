"""From a score and priced moves to camouflage problems, and from their solutions to edits.

Nothing here knows a model or a text. The adversary and the defences all ask these oracles.
"""

from advgame.search.additive.columns import ColumnOptions, solve_columns
from advgame.search.additive.words import WordOracle
from advgame.spaces.edits import WordEdits, index_edits
from advgame.spaces.plan import Plan

__all__ = ["ColumnOptions", "Plan", "WordEdits", "WordOracle", "index_edits", "solve_columns"]
