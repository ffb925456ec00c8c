"""Every defence against every attacker, on one split of the data."""

from advgame.auditing.comparison.attackers import ATTACKERS
from advgame.auditing.comparison.defences import DEFENCES
from advgame.auditing.comparison.table import compare_defences

__all__ = ["ATTACKERS", "DEFENCES", "compare_defences"]
