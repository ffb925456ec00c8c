"""Reading a score out of a fitted model.

`steps` establishes that a pipeline keeps its columns apart. An additive score is then a sum of one
term per column, each found by probing the `Model`. An ensemble's score is read by `trees`.
"""

from advgame.scores.model import Model
from advgame.scores.opaque import read_model
from advgame.scores.steps import UnsupportedModelError

__all__ = ["Model", "UnsupportedModelError", "read_model"]
