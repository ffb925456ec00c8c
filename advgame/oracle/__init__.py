"""From a score and priced moves to camouflage problems, and from their solutions to edits.

Nothing here knows a model or a text. The adversary and the defences all ask these oracles.
"""

from advgame.oracle.columns import ColumnOptions, solve_columns
from advgame.oracle.edits import WordEdits, index_edits
from advgame.oracle.plan import Plan
from advgame.oracle.words import WordOracle

__all__ = ["ColumnOptions", "Plan", "WordEdits", "WordOracle", "index_edits", "solve_columns"]
