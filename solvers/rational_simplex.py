"""Small zero-sum games in exact arithmetic, for payoffs too far apart for HiGHS's tolerances."""

from fractions import Fraction

import numpy as np

from formulations.validation import Floats

_MAX_PAYOFFS = 2_500
_MAX_BITS = 6_000


def exact_strategies(
    payoffs: Floats,
) -> tuple[Floats, Floats] | None:
    """Both equilibrium strategies, correctly rounded, or None if that would take too long.

    With the payoffs made positive, the column player's program is: maximise sum(y) subject to
    payoffs @ y <= 1. Pivots divide by the previous pivot, which keeps the tableau in integers.
    """
    if payoffs.size > _MAX_PAYOFFS:
        return None
    exact = [Fraction(payoff) for payoff in payoffs.ravel().tolist()]
    unit = max(payoff.denominator for payoff in exact)
    whole = np.array([int(payoff * unit) for payoff in exact], dtype=object).reshape(payoffs.shape)
    whole += 1 - whole.min()
    if whole.max().bit_length() * min(payoffs.shape) > _MAX_BITS:
        return None

    n_rows, n_columns = payoffs.shape
    tableau = np.ones((n_rows + 1, n_columns + 1), dtype=object)
    tableau[:-1, :-1], tableau[-1, :-1], tableau[-1, -1] = whole, -1, 0
    basic, free = list(range(n_rows)), list(range(n_rows, n_rows + n_columns))
    previous, stalled = 1, False
    while improving := [j for j in range(n_columns) if tableau[-1, j] < 0]:
        # Bland's rule while the objective stands still, so that the pivots cannot cycle.
        j = min(improving, key=(free if stalled else tableau[-1]).__getitem__)
        step, _, i = min(
            (Fraction(tableau[i, -1], tableau[i, j]), basic[i], i)
            for i in range(n_rows)
            if tableau[i, j] > 0
        )
        pivot, row, column = tableau[i, j], tableau[i].copy(), tableau[:, j].copy()
        tableau = (tableau * pivot - np.outer(column, row)) // previous
        tableau[i], tableau[:, j], tableau[i, j] = row, -column, previous
        basic[i], free[j] = free[j], basic[i]
        previous, stalled = pivot, step == 0

    values, prices = np.zeros((2, n_rows + n_columns), dtype=object)
    values[basic], prices[free], total = tableau[:-1, -1], tableau[-1, :-1], tableau[-1, -1]
    # Only the chances are divided out: the slacks can be too large for a float.
    return (prices[:n_rows] / total).astype(float), (values[n_rows:] / total).astype(float)
