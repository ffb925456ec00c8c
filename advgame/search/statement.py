"""One row's problem, as a search hands it to someone who will solve it themselves."""

from typing import NamedTuple, Protocol, runtime_checkable

from advgame.core.arrays import Indices
from formulations.kinds import Problem

INTERACTING = "its word edits interact, as synonyms can; use a threat that adds or removes words"
UNLISTED_WORDS = "the threat allows edits that cannot all be listed"


class Statement(NamedTuple):
    """Move `move[i]` of the problem makes the space's edit `edit[i]`, `times[i]` times."""

    problem: Problem
    move: Indices
    edit: Indices
    times: Indices


@runtime_checkable
class States(Protocol):
    """Rows that a search has read, and can write down as problems."""

    def statement(self, row: int, gap: float, budget: float) -> Statement:
        """The problem whose optimum is the row's cheapest evasion; a ValueError if none is."""


def inexact(reason: str) -> ValueError:
    return ValueError(f"cannot state the attack as one exact problem: {reason}")


def unlisted(missing: dict[str, list[str]]) -> ValueError:
    """The error for a table whose threat lacks these keys, by column."""
    keys = "; ".join(f"{name}: {', '.join(each)}" for name, each in missing.items())
    return inexact(f"the threat allows values that are not listed, so state them ({keys})")
