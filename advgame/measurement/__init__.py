"""What measuring features costs the classifier, and which ones are worth it."""

from advgame.measurement.payoffs import adversary_utility, classifier_utility
from advgame.measurement.selector import UtilitySelector

__all__ = ["UtilitySelector", "adversary_utility", "classifier_utility"]
