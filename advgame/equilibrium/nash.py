"""The equilibrium from each instance's frequencies and a matrix of costs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from advgame.core.arrays import Floats, Indices
from advgame.core.utilities import Utilities, read_utilities
from advgame.threats.moves import DEFAULT_REWARD
from formulations.equilibrium import ClassificationGame, require_solvable
from solvers.equilibrium import TIME_LIMIT, solve_classification_game


@dataclass(frozen=True, repr=False, eq=False)
class NashEquilibrium:
    """A pair of strategies over n instances, from which neither side gains by departing.

    Attributes
    ----------
    innocent, malicious : shape (n,), each instance's share of all traffic, before any edit.
    flag_chance : shape (n,), the randomised classifier: its chance of flagging each instance.
    strategy : sparse, shape (n, n), the adversary's chance of sending instance i as j.
    classifier_utility, adversary_utility : per instance of all traffic (Equations 1 and 2).
    classifier_regret, adversary_regret : what a best reply would add to each, as measured.
    game : the data of the linear program, for `formulations.equilibrium_program`.
    """

    innocent: Floats
    malicious: Floats
    flag_chance: Floats
    strategy: sparse.csr_array
    classifier_utility: float
    adversary_utility: float
    classifier_regret: float
    adversary_regret: float
    game: ClassificationGame

    def to_frame(self) -> pd.DataFrame:
        """A line per instance: its traffic, malicious traffic after edits, and `flag_chance`."""
        return pd.DataFrame(
            {
                "innocent": self.innocent,
                "malicious": self.malicious,
                "malicious_sent": self.malicious @ self.strategy,
                "flag_chance": self.flag_chance,
            }
        )

    def __repr__(self) -> str:
        return (
            f"<Equilibrium on {len(self.flag_chance):,} instances: "
            f"classifier {self.classifier_utility:.4g} (regret {self.classifier_regret:.1g}), "
            f"adversary {self.adversary_utility:.4g} (regret {self.adversary_regret:.1g})>"
        )


def nash_equilibrium(
    innocent: ArrayLike,
    malicious: ArrayLike,
    costs: ArrayLike | sparse.sparray | sparse.spmatrix,
    reward: ArrayLike = DEFAULT_REWARD,
    utilities: Utilities | None = None,
    *,
    time_limit: float | None = TIME_LIMIT,
) -> NashEquilibrium:
    """The equilibrium of the classification game on n instances (Theorem 2.1 of Dalvi et al.).

    Parameters
    ----------
    innocent, malicious : shape (n,), how often each instance occurs with that class: counts or
        joint probabilities P(x, class). Both are divided by their common total.
    costs : shape (n, n), the cost of sending instance i as j; inf where that is impossible.
        Booleans are the binary model: True costs 1 and False is impossible. In a sparse matrix,
        what is not stored is impossible. Staying is free whatever the diagonal holds.
    reward : what getting through is worth (ΔU_A): one number, or one per instance of origin.
    utilities : the classifier's; by default both errors cost the same.
    time_limit : the seconds of solving after which it raises `TimeoutError`; None is no limit.

    A game may have up to ten million moves that cost less than the reward.

    >>> can_change = [[False, False], [True, False]]
    >>> equilibrium = nash_equilibrium([1, 0], [0, 2], can_change, reward=4)
    >>> equilibrium.flag_chance, equilibrium.strategy.toarray()[1]
    (array([0.75, 1.  ]), array([0.5, 0.5]))
    """
    utilities = read_utilities(utilities)
    if np.ndim(innocent) != 1:
        raise ValueError("innocent must be a list with a number for each instance")
    size = np.size(innocent)
    good, bad = read_amounts(innocent, size, "innocent"), read_amounts(malicious, size, "malicious")
    if not (good.any() and bad.any()):
        raise ValueError("both innocent and malicious traffic are needed, but one is all zero")
    good, bad = np.array([good, bad]) / (good.sum() + bad.sum())
    rewards = read_amounts(reward, size, "reward")

    # A move that costs the whole reward earns no more than staying, even if that is flagged.
    origin, target, cost = _moves(costs, np.where(bad > 0, rewards, 0))
    stays = np.flatnonzero(bad)
    price = np.append(np.zeros(len(stays)), cost / rewards[origin])
    origin, target = np.append(stays, origin), np.append(stays, target)
    game = ClassificationGame(
        good * utilities.block_loss, bad * utilities.miss_loss, origin, target, price
    )
    solution = solve_classification_game(game, time_limit)

    flag_chance, sent = solution.flag_chance, bad[origin] * solution.move_chance
    strategy = sparse.csr_array((solution.move_chance, (origin, target)), (size, size))
    return NashEquilibrium(
        innocent=good,
        malicious=bad,
        flag_chance=flag_chance,
        strategy=strategy + sparse.diags_array(bad == 0, dtype=float),
        classifier_utility=float(
            good @ utilities.per_instance(False, flag_chance)
            + sent @ utilities.per_instance(True, flag_chance[target])
        ),
        adversary_utility=float(sent @ (rewards[origin] * (1 - flag_chance[target] - price))),
        classifier_regret=solution.classifier_regret,
        adversary_regret=float(bad @ (rewards * solution.origin_regret)),
        game=game,
    )


def read_amounts(values: ArrayLike, size: int, name: str) -> Floats:
    """`size` finite numbers that are not negative, from one number or that many."""
    given = np.asarray(values)
    if given.shape not in [(), (size,)]:
        raise ValueError(f"mismatched lengths: {name} has {given.size} entries, not {size}")
    if given.dtype.kind not in "biuf" or not np.all(np.isfinite(given) & (given >= 0)):
        raise ValueError(f"{name} must hold finite numbers that are not negative")
    return np.full(size, given, np.float64)


def _moves(costs: Any, budget: Floats) -> tuple[Indices, Indices, Floats]:
    """The origin, target and cost of each change that costs less than its origin's budget."""
    matrix: Any = costs.tocsr().tocoo() if sparse.issparse(costs) else np.asarray(costs)
    if matrix.shape != (len(budget),) * 2:
        raise ValueError(
            f"mismatched lengths: costs must have the shape {(len(budget),) * 2}, "
            f"not {matrix.shape}"
        )
    entries = matrix.data if sparse.issparse(costs) else matrix
    if matrix.dtype.kind not in "biuf" or not np.min(entries, initial=0) >= 0:
        raise ValueError("costs must be numbers, none negative or NaN; inf marks the impossible")
    limit = budget[matrix.row] if sparse.issparse(costs) else budget[:, None]
    affordable = entries & (limit > 1) if matrix.dtype == bool else entries < limit
    require_solvable(int(np.count_nonzero(affordable)) - len(budget))
    if sparse.issparse(costs):
        origin, target = matrix.row[affordable], matrix.col[affordable]
    else:
        origin, target = np.nonzero(affordable)
    changes = origin != target
    return origin[changes], target[changes], entries[affordable][changes].astype(np.float64)
