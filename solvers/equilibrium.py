"""The equilibrium of a classification game, with each side's regret measured afterwards."""

import time
from dataclasses import dataclass, replace

import numpy as np
import pulp
from numpy.typing import NDArray

from formulations.equilibrium import ClassificationGame, equilibrium_program
from formulations.validation import Floats
from solvers.highs import run_highs
from solvers.timing import seconds_allowed

TIME_LIMIT = 600.0
_TOLERANCE = 1e-9
_WORST_ACCEPTED = 1e-7
_MOVES_A_ROUND = 5
_ALL = slice(None)


@dataclass(frozen=True, eq=False)
class GameSolution:
    """Both strategies, and what each side would gain by its best reply to the other's.

    Attributes
    ----------
    flag_chance : shape (n,), the chance of flagging each instance.
    move_chance : shape (moves,), the chance of each move given its origin.
    classifier_regret : in the units of the stakes.
    origin_regret : shape (n,), the adversary's on each origin, as a share of the reward.
    """

    flag_chance: Floats
    move_chance: Floats
    classifier_regret: float
    origin_regret: Floats


def solve_classification_game(
    game: ClassificationGame, time_limit: float | None = TIME_LIMIT
) -> GameSolution:
    """Solve `equilibrium_program(game)`, and refuse an answer that either side could better.

    It raises `TimeoutError` after `time_limit` seconds.

    >>> stakes = np.array([1.0, 0.0]), np.array([0.0, 2.0])
    >>> game = ClassificationGame(*stakes, np.array([1, 1]), np.array([1, 0]), np.array([0, 0.25]))
    >>> solution = solve_classification_game(game)
    >>> solution.flag_chance, solution.move_chance
    (array([0.75, 1.  ]), array([0.5, 0.5]))
    """
    flag_chance, flow = _solve_by_growing(game, time.monotonic() + seconds_allowed(time_limit))
    solution = measure_regrets(game, flag_chance, _move_chances(game, flag_chance, flow))
    if not (
        solution.classifier_regret <= _WORST_ACCEPTED * game.miss_stake.sum()
        and solution.origin_regret.max() <= _WORST_ACCEPTED
    ):
        raise RuntimeError(
            f"HiGHS's strategies are no equilibrium: the regrets are "
            f"{solution.classifier_regret:.3g} and {solution.origin_regret.max():.3g}"
        )
    return solution


def measure_regrets(
    game: ClassificationGame, flag_chance: Floats, move_chance: Floats
) -> GameSolution:
    """Judge any pair of strategies by the best reply to each."""
    size = len(flag_chance)
    arriving = np.bincount(game.target, game.miss_stake[game.origin] * move_chance, size)
    worth_flagging = arriving - game.block_stake
    forgone = np.abs(worth_flagging) * np.where(worth_flagging > 0, 1 - flag_chance, flag_chance)
    origin_regret = np.bincount(game.origin, move_chance * _shortfall(game, flag_chance), size)
    return GameSolution(flag_chance, move_chance, float(forgone.sum()), origin_regret.astype(float))


def _solve_by_growing(game: ClassificationGame, deadline: float) -> tuple[Floats, Floats]:
    """Solve the program on some of its rows, adding better moves until there are none.

    An equilibrium uses about as many moves as there are instances, so most rows never enter.
    """
    known = np.zeros(len(game.price), np.bool_)
    flag_chance = (game.miss_stake >= game.block_stake).astype(float)
    flow = np.zeros(len(known))
    while len(better := _better_moves(game, flag_chance, known)):
        known[better] = True
        part = {name: getattr(game, name)[known] for name in ("origin", "target", "price")}
        flag_chance, flow[known] = _solve_program(replace(game, **part), deadline)
    return flag_chance, flow


def _better_moves(
    game: ClassificationGame, flag_chance: Floats, known: NDArray[np.bool_]
) -> NDArray[np.intp]:
    """Of the moves that earn more than any known one, a few from each origin and to each target."""
    gain = -_shortfall(game, flag_chance, known)
    # The best moves make a good start, but later they crowd onto the same few targets. A random
    # sample then needs far fewer rounds.
    better = np.random.default_rng(0).permutation(np.flatnonzero(gain > _TOLERANCE))
    if not known.any():
        better = better[np.argsort(-gain[better], kind="stable")]
    is_taken = np.zeros(len(better), np.bool_)
    for end in (game.origin[better], game.target[better]):
        counts = np.bincount(end)
        rank = np.arange(len(end)) - np.repeat(counts.cumsum() - counts, counts)
        is_taken[np.argsort(end, kind="stable")] |= rank < _MOVES_A_ROUND
    return better[is_taken]


def _solve_program(game: ClassificationGame, deadline: float) -> tuple[Floats, Floats]:
    # In these units HiGHS's tolerance is small beside the mean origin's stake. A block that costs
    # more than all misses together never pays, so capping it there changes no best reply.
    origins = np.count_nonzero(game.miss_stake) or 1
    unit = game.miss_stake.sum() / origins or 1
    block_stake = np.minimum(game.block_stake / unit, 2 * origins)
    program = equilibrium_program(
        replace(game, block_stake=block_stake, miss_stake=game.miss_stake / unit)
    )
    status = run_highs(
        program,
        time_limit=max(deadline - time.monotonic(), 0),
        solver="ipm",  # the simplex method stalls where many moves nearly tie
        primal_feasibility_tolerance=_TOLERANCE,
        dual_feasibility_tolerance=_TOLERANCE,
    ).status
    if status == pulp.LpSolveStatus.TimeLimit:
        raise TimeoutError("no equilibrium yet; raise time_limit, or use fewer instances")
    if status != pulp.LpSolveStatus.Optimal:
        raise RuntimeError(f"HiGHS did not solve the game: {status.name}")
    flags = [variable.varValue for variable in program.variables()[: len(block_stake)]]
    duals = [row.pi for row in program.constraints()]
    return np.clip(np.array(flags, float), 0, 1), np.maximum(np.array(duals, float), 0)


def _move_chances(game: ClassificationGame, flag_chance: Floats, flow: Floats) -> Floats:
    """The duals as chances. An origin too rare for HiGHS to see takes its best replies evenly."""
    is_best = _shortfall(game, flag_chance) <= 10 * _TOLERANCE
    flow = flow * is_best
    flow = np.where(np.bincount(game.origin, flow)[game.origin] > 0, flow, is_best)
    return np.asarray(flow / np.bincount(game.origin, flow)[game.origin])


def _shortfall(
    game: ClassificationGame, flag_chance: Floats, among: NDArray[np.bool_] | slice = _ALL
) -> Floats:
    """How much less each move earns than the best from the same origin `among` the moves."""
    outlay = flag_chance[game.target] + game.price
    least = np.full(len(flag_chance), 2 + game.price.max())
    np.minimum.at(least, game.origin[among], outlay[among])
    return np.asarray(outlay - least[game.origin])
