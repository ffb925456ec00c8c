"""Zero-sum games in which a few payoffs, such as penalties, dwarf those that decide the game.

No scaling of rows and columns helps there. But beyond some size a payoff no longer changes which
strategies are played, so a clipped game finds the supports, and the true payoffs fix the chances.
"""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from formulations.validation import Floats

_DECADES_A_STEP = 2
_MAX_STEPS = 5
_HEADROOMS = 1e4, 1e6
_TIE = 1e-12


def clipped_answers(
    surplus: Floats, solve: Callable[[Floats], tuple[Floats, Floats]]
) -> Iterator[tuple[Floats, Floats]]:
    """Weights for both players, yet to be checked, from clipping at one size after another.

    `surplus` is the payoffs less a rough value. `solve` takes payoffs from -1 to 1.
    """
    decades = np.log10(np.abs(surplus[surplus != 0]))
    steps, counts = np.unique(np.ceil(decades / _DECADES_A_STEP), return_counts=True)
    commonest = steps[np.argsort(-counts, kind="stable")][:_MAX_STEPS]
    # The game is decided by payoffs of a common size or, as on a diagonal, by the smallest.
    for step, headroom in product(dict.fromkeys([*commonest, steps[0]]), _HEADROOMS):
        payoffs = surplus / 10 ** max(step * _DECADES_A_STEP, -300)
        clipped = _clipped(payoffs / headroom)
        try:
            row, column = solve(clipped)
        except RuntimeError:
            continue
        yield row, column
        yield _equalised(payoffs, clipped, row), _equalised(-payoffs.T, -clipped.T, column)


def _clipped(payoffs: Floats) -> Floats:
    """Payoffs from -1 to 1. The largest keep their ratios, since they may offset each other."""
    sizes = np.abs(payoffs)
    return np.where(sizes > 1, np.sign(payoffs) * (sizes / sizes.max()).clip(0.01), payoffs)


def _equalised(payoffs: Floats, clipped: Floats, mix: Floats) -> Floats:
    """Weights on the rows of `mix` that make its best replies tie on the true `payoffs` too."""
    earnings = mix @ clipped
    played, replies = mix > 0, earnings <= earnings.min() + _TIE
    # The unknowns are the weights and minus the value; the last equation sums the weights.
    system = np.ones((replies.sum() + 1, played.sum() + 1))
    system[:-1, :-1], system[-1, -1] = payoffs[np.ix_(played, replies)].T, 0
    scale, total = np.abs(system).max(axis=0), np.arange(len(system)) == len(system) - 1
    inverse = np.linalg.pinv(system / scale) / scale[:, None]
    solution = inverse @ total
    solution += inverse @ (total - system @ solution)  # one refinement recovers the tiny weights
    weights = np.zeros(len(mix))
    weights[played] = solution[:-1]
    return weights
