"""Every defence against every attacker, on one split of the data."""

from advgame.comparison.attackers import ATTACKERS
from advgame.comparison.defences import DEFENCES
from advgame.comparison.table import compare_defences

__all__ = ["ATTACKERS", "DEFENCES", "compare_defences"]
