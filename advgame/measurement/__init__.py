"""What measuring features costs the classifier, and which ones are worth it."""

from advgame.measurement.selector import UtilitySelector

__all__ = ["UtilitySelector"]
