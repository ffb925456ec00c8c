"""Reading an additive score out of a fitted model.

`steps` establishes that a pipeline keeps its columns apart. The score is then a sum of one term
per column, and each term is found by probing the model's own `Model`.
"""

from advgame.scores.model import Model, read_model
from advgame.scores.steps import UnsupportedModelError

__all__ = ["Model", "UnsupportedModelError", "read_model"]
