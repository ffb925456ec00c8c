"""Models on disk: advgame's own JSON file, and skops and joblib files."""

from advgame.models.saved import SavedModel
from advgame.models.storage import load_model, save_model

__all__ = ["SavedModel", "load_model", "save_model"]
