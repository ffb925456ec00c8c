"""Reading an additive score out of a fitted model.

`steps` establishes that a pipeline keeps its columns apart. The score is then a sum of one term
per column, and each term is found by probing the model's own `Margin`.
"""

from advgame.scores.margin import Margin, read_margin
from advgame.scores.steps import UnsupportedModelError

__all__ = ["Margin", "UnsupportedModelError", "read_margin"]
