"""Strategic selection of features and learners against tampered training data."""

from advgame.selection.additive import AdditiveGame, expected_hits, partition_game
from advgame.selection.comparison import compare_selections
from advgame.selection.encoding import TableEncoder
from advgame.selection.game import SelectionGame
from advgame.selection.groups import correlated_groups
from advgame.selection.poisoning import OneFeatureAttack, mirroring_attack, squaring_attack
from advgame.selection.recommendation import Recommendation, recommend_selection
from advgame.selection.rewards import Outcome
from advgame.selection.selector import Observation, StrategicSelector
from advgame.selection.solution import Solution
from advgame.selection.strategies import Attacker, Strategy
from advgame.selection.synthetic import synthetic_benefits

__all__ = [
    "AdditiveGame",
    "Attacker",
    "Observation",
    "OneFeatureAttack",
    "Outcome",
    "Recommendation",
    "SelectionGame",
    "Solution",
    "StrategicSelector",
    "Strategy",
    "TableEncoder",
    "compare_selections",
    "correlated_groups",
    "expected_hits",
    "mirroring_attack",
    "partition_game",
    "recommend_selection",
    "squaring_attack",
    "synthetic_benefits",
]
