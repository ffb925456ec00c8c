"""The adversary: from a model, a threat and instances to verified evasions."""

from advgame.adversary.adversary import Adversary
from advgame.adversary.attack import Attack

__all__ = ["Adversary", "Attack"]
