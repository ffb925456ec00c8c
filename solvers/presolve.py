"""The pruning rules of Dalvi et al., where they are sound.

They keep the canonical camouflage, and they share no code with the dynamic program, so that the
methods that use them remain a check on it.
"""

import numpy as np

from formulations import CamouflageProblem
from formulations.costs import exact_cost
from formulations.validation import Floats, Integers
from solvers.dominance import frontier

# Sums of floats decide here only by this factor, which is far more than their rounding.
_SAFELY_ABOVE = 1 + 1e-8


def presolve(problem: CamouflageProblem) -> Integers:
    """The indices, ascending, of the moves that the canonical camouflage may use.

    >>> presolve(CamouflageProblem(feature=[0, 1, 2], cost=[1, 1, 1], gain=[1, 3, 2], gap=4))
    array([1, 2])
    """
    moves = np.flatnonzero((problem.gain > 0) & (problem.cost <= problem.budget * _SAFELY_ABOVE))
    if problem.gap <= 0 or _is_out_of_reach(problem, moves):
        return moves[:0]
    distinct, which = np.unique(problem.cost[moves], return_inverse=True)
    cost = np.zeros(len(problem))
    cost[moves] = np.array([float(exact_cost(value)) for value in distinct.tolist()])[which]
    moves = _undominated(problem, cost, moves)
    return np.sort(_first_of_each_cost(problem, cost, moves))


def _is_out_of_reach(problem: CamouflageProblem, moves: Integers) -> bool:
    """Lemma 4.1: the whole budget, spent at the best gain per cost, does not close the gap."""
    cost, gain = problem.cost[moves], problem.gain[moves]
    if len(moves) == 0 or problem.budget == np.inf or cost.min() == 0:
        return len(moves) == 0
    best_rate = max(float((gain / cost).max()), 1e-200)
    return best_rate * problem.budget * _SAFELY_ABOVE < problem.gap


def _undominated(problem: CamouflageProblem, cost: Floats, moves: Integers) -> Integers:
    """Drop each move for which its feature has one that costs no more and gains no less."""
    return moves[frontier(problem.feature[moves], cost[moves], problem.gain[moves])]


def _first_of_each_cost(problem: CamouflageProblem, cost: Floats, moves: Integers) -> Integers:
    """The second pruning rule: of the moves with one cost, keep the few with the highest gains.

    A move gives way to a better one of its cost unless that one's feature is in use. If every
    feature has one move, the better moves are therefore all taken, and the rule is the paper's.
    Otherwise each better move shows only that the camouflage has one more move of some cost.
    """
    moves = moves[np.lexsort((problem.feature[moves], -problem.gain[moves], cost[moves]))]
    starts = np.flatnonzero(np.diff(cost[moves], prepend=-1))
    counts = np.diff(starts, append=len(moves))
    rank = np.arange(len(moves)) - np.repeat(starts, counts)
    needed = np.ones(len(moves), dtype=bool)
    ceiling = problem.budget
    for start, count in zip(starts[counts > 1], counts[counts > 1], strict=True):
        gained = np.cumsum(problem.gain[moves[start : start + count]])
        enough = int(np.searchsorted(gained, problem.gap * _SAFELY_ABOVE, side="right")) + 1
        if enough <= count:
            needed[start + enough : start + count] = False
            ceiling = min(ceiling, enough * cost[moves[start]])

    if len(np.unique(problem.feature[moves])) == len(moves):
        affordable = (rank + 1) * cost[moves] <= problem.budget * _SAFELY_ABOVE
        needed = (needed & affordable) | (cost[moves] == 0)
    else:
        needed = rank * cost[moves[0]] + cost[moves] <= ceiling * _SAFELY_ABOVE
    return np.compress(needed, moves)
