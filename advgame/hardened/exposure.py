"""How far an attacker can lower each row's score, as a smooth function of the weights.

The attacker solves a knapsack. By its LP dual, for any price of cost in units of score,

    gain <= price * budget + the sum over groups of max(0, best move's gain - price * its cost).

Training keeps the gain of every appended word under `price * cost`, so those terms vanish.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from advgame.core.arrays import Floats, Indices
from advgame.hardened.surplus import Holds, add_uses, find_bounds

type Pullback = Callable[[Floats], tuple[Floats, float]]

_TEMPERATURE = 0.02
# Each row takes the best of a few prices; these are price * budget, in log odds.
_LEAST_OUTLAY, _MOST_OUTLAY, _PRICES = 0.1, 24.0, 12
# A budget of this many of the dearest move is as good as an infinite one.
_ENDLESS = 1e4
# Thousands of words end on their floors. Were those level, certifying would be subset sum.
_TILT = 1e-4


@dataclass(frozen=True)
class Replacements:
    """Moves that depend on what a row holds, in groups such as one word's synonyms.

    Row i makes at most `holds[i, g]` moves of group g. Move m, of `group[m]`, adds row m of
    `change` to the features for `cost[m]`.
    """

    holds: Any
    group: Indices
    cost: Floats
    change: Any

    @classmethod
    def none(cls, features: Any) -> Self:
        """No such moves, for these rows."""
        holds = sparse.csr_array((features.shape[0], 0))
        return cls(holds, np.empty(0, np.int64), np.empty(0), features[:0])

    def within(self, reward: Floats) -> "Replacements":
        """Without the moves that change nothing or cost too much, and sorted by group."""
        kept = np.flatnonzero((self.cost < reward.max()) & (abs(self.change).sum(axis=1) > 0))
        kept = kept[np.argsort(self.group[kept], kind="stable")]
        groups, group = np.unique(self.group[kept], return_inverse=True)
        cheapest = np.full(len(groups), np.inf)
        np.minimum.at(cheapest, group, self.cost[kept])
        holds = self.holds[:, groups].tocoo()
        holds.data = holds.data * (cheapest[holds.col] < reward[holds.row])
        return Replacements(holds.tocsr(), group, self.cost[kept], self.change[kept])


@dataclass(frozen=True)
class Exposure:
    """What each row may spend, what appending each feature costs (or 0), and the other moves."""

    budget: Floats
    append_cost: Floats
    replacements: Replacements
    prices: int = _PRICES

    @classmethod
    def of(cls, reward: Floats, append_cost: Floats, replacements: Replacements) -> Self:
        """`reward` is 0 for the innocent rows. `append_cost` is inf where there is no such move."""
        append_cost = np.where(append_cost < reward.max(), append_cost, 0)
        replacements = replacements.within(reward)
        budget = spendable(reward, np.append(append_cost, replacements.cost))
        tilt = 1 - np.linspace(0, _TILT, len(append_cost))
        return cls(budget, append_cost * tilt, replacements)

    def take(self, rows: Indices) -> Self:
        replacements = replace(self.replacements, holds=self.replacements.holds[rows])
        return replace(self, budget=self.budget[rows], replacements=replacements)

    def gain(
        self, weights: Floats, price: float, temperature: float = _TEMPERATURE
    ) -> tuple[Floats, Pullback]:
        """An upper bound on each row's gain, given `weights >= -price * append_cost` where set.

        The second result takes a gradient in the gains to those in the weights and the price.
        """
        moves = self.replacements
        if not len(moves.cost):
            return price * self.budget, lambda pull: (np.zeros_like(weights), pull @ self.budget)
        rows, holds, firsts, changes = self._attacked
        prices, (best, due) = (price + self._surcharges) / temperature, self._workspace
        priced = firsts, moves.change @ (weights / -temperature), moves.cost
        level, bound = np.full(due.shape, np.nan), np.empty(len(rows))
        find_bounds(holds, priced, prices, self.budget[rows], level, best, bound)
        chosen = best.copy()

        def pullback(pull: Floats) -> tuple[Floats, float]:
            uses = np.zeros(len(moves.cost))
            add_uses(holds, priced, prices, pull[rows], level, chosen, uses, due)
            return -(changes @ uses), float(pull @ self.budget - uses @ moves.cost)

        gain = np.zeros(len(self.budget))
        gain[rows] = temperature * bound
        return gain, pullback

    @cached_property
    def _attacked(self) -> tuple[Indices, Holds, Indices, Any]:
        """The rows, what they hold, each group's first move, and `change` transposed."""
        moves = self.replacements
        rows = np.flatnonzero((self.budget > 0) | (moves.holds.sum(axis=1) > 0))
        holds = sparse.csr_array(moves.holds[rows], dtype=np.float64)
        firsts = np.searchsorted(moves.group, np.arange(holds.shape[1] + 1))
        arrays = holds.indptr.astype(np.uint64), holds.indices.astype(np.uint32), holds.data
        return rows, arrays, firsts, moves.change.T

    @cached_property
    def _workspace(self) -> tuple[Indices, Floats]:
        """Each row's last best price, which seldom changes, and room for `add_uses`."""
        rows, _, firsts, _ = self._attacked
        return np.full(len(rows), -1), np.zeros((len(firsts) - 1, len(self._surcharges)))

    @cached_property
    def _surcharges(self) -> Floats:
        budgets = self.budget[self.budget > 0]
        if not len(budgets):
            return np.zeros(1)
        poor, rich = np.quantile(budgets, [0.1, 0.9])
        return np.append(0, np.geomspace(_LEAST_OUTLAY / rich, _MOST_OUTLAY / poor, self.prices))


def spendable(reward: Floats, costs: Floats) -> Floats:
    """The highest multiple of the costs' common divisor that is under each reward."""
    dearest = costs.max(initial=0)
    if not dearest:
        return np.zeros_like(reward)
    scale = 10 ** (9 - np.ceil(np.log10(dearest)))
    grain = np.gcd.reduce(np.rint(costs * scale).astype(np.int64)) / scale
    grains = np.round(np.minimum(reward, _ENDLESS * dearest) / grain, 6)
    return np.asarray(grain * np.maximum(np.ceil(grains) - 1, 0))
