"""The classification game on a finite set of instances, as one linear program."""

from dataclasses import dataclass

import numpy as np
import pulp
from numpy.typing import NDArray

from formulations.validation import Floats

MAX_GAME_MOVES = 10_000_000


@dataclass(frozen=True, eq=False)
class ClassificationGame:
    """What the classifier stands to lose on each of n instances, and the adversary's moves.

    Attributes
    ----------
    block_stake : shape (n,), the loss from flagging all innocent traffic that is instance j.
    miss_stake : shape (n,), the loss from delivering all malicious traffic that starts as i.
    origin, target, price : shape (moves,). Move k sends `origin[k]` as `target[k]`, and costs
        the share `price[k]` of the reward. Every origin has a move, if only that of staying.
    """

    block_stake: Floats
    miss_stake: Floats
    origin: NDArray[np.intp]
    target: NDArray[np.intp]
    price: Floats

    def __post_init__(self) -> None:
        size = len(self.block_stake)
        if len(self.miss_stake) != size or not (
            len(self.origin) == len(self.target) == len(self.price)
        ):
            raise ValueError("mismatched lengths: give two stakes an instance, and a price a move")
        require_solvable(len(self.price))
        for name in ("block_stake", "miss_stake", "price"):
            if not np.all(np.isfinite(values := getattr(self, name)) & (values >= 0)):
                raise ValueError(f"{name} must be finite and not negative")
        ends = np.append(self.origin, self.target)
        if not len(ends) or ends.min() < 0 or ends.max() >= size:
            raise ValueError(f"there must be moves, and between the instances 0 to {size - 1}")
        has_none = np.bincount(self.origin, minlength=size) == 0
        if len(stuck := np.flatnonzero(self.miss_stake * has_none)):
            raise ValueError(f"instance {stuck[0]} has malicious traffic but no move")
        if not np.diff(np.sort(self.origin * size + self.target)).all():
            raise ValueError("a pair of instances can have only one move")


def require_solvable(moves: int) -> None:
    if moves > MAX_GAME_MOVES:
        raise ValueError(
            f"the game is too large: it has over {MAX_GAME_MOVES:,} moves that cost less than "
            "the reward; use fewer instances or features, or a lower reward"
        )


def equilibrium_program(game: ClassificationGame) -> pulp.LpProblem:
    """The program whose solution and duals are a Nash equilibrium (Theorem 2.1 of Dalvi et al.).

    `flag_j` is the chance of flagging instance j, and `profit_i` the share of the reward that
    the adversary clears on origin i. Row `move_i_j` keeps that profit no lower than sending i as
    j would earn, and its dual is how much of i's stake is sent so. Rows are in the moves' order.

    >>> stakes = np.array([1.0, 0.0]), np.array([0.0, 2.0])
    >>> game = ClassificationGame(*stakes, np.array([1, 1]), np.array([1, 0]), np.array([0, 0.25]))
    >>> program = equilibrium_program(game)
    >>> [row.name for row in program.constraints()]
    ['move_1_1', 'move_1_0']
    """
    program = pulp.LpProblem("classification_game", pulp.LpMinimize)
    flag = program.add_variable_matrix("flag", range(len(game.block_stake)), lowBound=0, upBound=1)
    profit = {i: program.add_variable(f"profit_{i}") for i in np.unique(game.origin).tolist()}

    blocked = pulp.lpSum_vars_coefs(zip(flag, game.block_stake.tolist(), strict=True))
    conceded = pulp.lpSum_vars_coefs((profit[i], float(game.miss_stake[i])) for i in profit)
    program += blocked + conceded
    moves = zip(game.origin.tolist(), game.target.tolist(), game.price.tolist(), strict=True)
    for i, j, price in moves:
        program += profit[i] + flag[j] >= 1 - price, f"move_{i}_{j}"
    return program
