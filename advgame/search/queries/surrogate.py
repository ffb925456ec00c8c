"""What the rows learn together: a linear guess at how much each move lowers the score."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from advgame.core.arrays import Floats, Indices
from advgame.search.queries.menu import Menu, Move
from advgame.search.queries.row import Row

# No evasion that is tried has more moves.
LONGEST = 256
_FREE = 1e-9


def by_value(gains: Floats, costs: Floats) -> Indices:
    """Positions from the most gain for the cost to the least."""
    return np.argsort(-gains / np.maximum(costs, _FREE), kind="stable")


class Surrogate:
    """A weight for each feature of the moves, starting from `prior`."""

    def __init__(self, prior: Floats) -> None:
        self.prior, self.weight, self.spread = prior, prior, np.ones(len(prior))

    def gains(self, menu: Menu) -> Floats:
        return self.weight[menu.feature] * menu.size

    def doubt(self, menu: Menu) -> Floats:
        return self.spread[menu.feature] * menu.size

    def draw(self, menu: Menu, rng: np.random.Generator) -> Floats:
        return rng.standard_normal(len(self.weight))[menu.feature]

    def value(self, move: Move) -> float:
        return float(self.weight[move.feature] * move.size / max(move.cost, _FREE))

    def fit_scores(self, rows: Sequence[Row]) -> None:
        """Least squares on the moves that were made alone. The others rank by the prior, below."""
        seen = [
            (moves[0].feature, moves[0].size, row.answers[()].score - answer.score)
            for row in rows
            for moves, answer in row.answers.items()
            if len(moves) == 1
        ]
        if not seen:
            return
        feature, size, gain = map(np.array, zip(*seen, strict=True))
        moment, mass = (np.bincount(feature, size * v, len(self.prior)) for v in (gain, size))
        untried = self.prior * np.abs(gain).mean() / (np.abs(self.prior).max() + _FREE)
        self.weight = np.divide(moment, mass, out=untried, where=mass > 0)

    def fit_verdicts(self, rows: Sequence[Row]) -> None:
        """Logistic regression on every answer, with an intercept for each row."""
        width = len(self.prior)
        asked = [(k, *pair) for k, row in enumerate(rows) for pair in row.answers.items()]
        cells = [(i, m.feature, m.size) for i, (_, moves, _) in enumerate(asked) for m in moves]
        if not cells:
            return
        line, feature, size = map(np.array, zip(*cells, strict=True))
        uses = sparse.csr_array((size, (line, feature)), (len(asked), width))
        # Repeating a word may add nothing, so repeats count for less.
        uses.data = np.sign(uses.data) * np.sqrt(np.abs(uses.data))
        used = np.unique(feature)
        uses, prior = uses[:, used], self.prior[used]
        owner = np.array([k for k, _, _ in asked])
        sign = np.array([1.0 if answer.passes else -1.0 for _, _, answer in asked])

        def objective(point: Floats) -> tuple[float, Floats]:
            shift, intercept = point[: len(used)], point[len(used) :]
            margin = sign * (uses @ (prior + shift) + 10 * intercept[owner])
            slope = -sign * expit(-margin)
            gradient = np.append(slope @ uses + shift, 10 * np.bincount(owner, slope) + intercept)
            return np.logaddexp(0, -margin).sum() + point @ point / 2, gradient

        start = np.zeros(len(used) + len(rows))
        point = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x
        self.weight = self.prior.copy()
        self.weight[used] += point[: len(used)]
        self.spread = (1 + np.bincount(feature, minlength=width) / 20) ** -0.25
