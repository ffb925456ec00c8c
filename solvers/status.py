"""What a solver can say about its answer."""

from enum import StrEnum


class Status(StrEnum):
    """How far a problem was settled.

    >>> Status.OPTIMAL == "optimal"
    True
    """

    OPTIMAL = "optimal"
    """An answer, and a proof that none is better."""
    FEASIBLE = "feasible"
    """An answer that satisfies the problem; a better one may exist."""
    INFEASIBLE = "infeasible"
    """A proof that there is no answer."""
    UNKNOWN = "unknown"
    """Neither an answer nor a proof that there is none."""
