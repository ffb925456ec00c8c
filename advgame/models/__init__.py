"""Models from outside: advgame's own JSON file, skops and joblib files, and programs."""

from advgame.models.command import CommandError, CommandModel
from advgame.models.saved import SavedModel
from advgame.models.storage import load_model, save_model

__all__ = ["CommandError", "CommandModel", "SavedModel", "load_model", "save_model"]
