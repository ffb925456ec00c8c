"""A filter that is a program, behind the interface of a classifier."""

from advgame.models.command.model import CommandModel
from advgame.models.command.process import CommandError

__all__ = ["CommandError", "CommandModel"]
