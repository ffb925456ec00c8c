"""Equilibria of zero-sum games, each measured on the payoffs as they were given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pulp
from numpy.typing import ArrayLike, NDArray

from formulations.validation import Floats
from formulations.zero_sum import (
    is_program_of,
    opponent_types_program,
    payoff_matrix,
    zero_sum_program,
)
from solvers.clipping import clipped_answers
from solvers.highs import run_highs
from solvers.rational_simplex import exact_strategies

_TOLERANCE = 1e-9
_WORST_ACCEPTED = 1e-7
_ROUNDING = 1e-14
_LARGEST_COEFFICIENT = 1e15  # that HiGHS accepts
_ATTEMPTS = 6
_SMALL_GAME = 2_500
_GUESS_ROUNDS = 1_000


@dataclass(frozen=True, eq=False)
class Equilibrium:
    """Mixed strategies `row` (rows,) and `column` (columns,), and the row player's payoff.

    `exploitability` is what the two players together could gain by their best replies. The
    game's exact value is within that of `value`.
    """

    row: Floats
    column: Floats
    value: float
    exploitability: float


def solve_zero_sum(payoffs: ArrayLike, program: pulp.LpProblem | None = None) -> Equilibrium:
    """Solve the game `payoffs` (rows, columns), in which the row player maximises.

    `program` is `zero_sum_program(payoffs)` with constraints of your own on the row player.
    Games of more than 10 million payoffs are refused.

    >>> equilibrium = solve_zero_sum([[3, -1], [-1, 1]])
    >>> equilibrium.row.round(3), round(equilibrium.value, 3)
    (array([0.333, 0.667]), 0.333)
    """
    matrix = payoff_matrix(payoffs)
    if program is not None:
        return _solve_extended(matrix, program)
    # A power of two changes no digit, and keeps the differences of huge payoffs finite.
    unit = np.ldexp(matrix, -np.frexp(np.abs(matrix).max())[1])
    row, column = _solve_by_rescaling(unit)
    return _checked(matrix, row, column, (row @ matrix).min(), (matrix @ column).max())


def solve_opponent_types(games: Sequence[ArrayLike], prior: Sequence[float]) -> Equilibrium:
    """The best row strategy against an opponent who plays `games[t]` with chance `prior[t]`.

    `column` runs over the columns of all the games in turn: the chance of that type and column.

    >>> solve_opponent_types([[[1], [0]], [[0], [1]]], prior=[0.7, 0.3]).row
    array([1., 0.])
    """
    if len(games) == 1 and list(prior) == [1]:
        return solve_zero_sum(games[0])
    matrices = [payoff_matrix(game) for game in games]
    low = min((matrix.min() for matrix in matrices), default=0)
    spread = max((matrix.max() for matrix in matrices), default=0) - low or 1
    program = opponent_types_program([(matrix - low) / spread for matrix in matrices], prior)
    joined = np.hstack(matrices)
    row, column = _strategies(program, joined.shape)
    floor = np.dot(prior, [(row @ matrix).min() for matrix in matrices])
    return _checked(joined, row, column, floor, (joined @ column).max())


def _solve_extended(matrix: Floats, program: pulp.LpProblem) -> Equilibrium:
    if not is_program_of(matrix, program):
        raise ValueError("the program must be zero_sum_program of these payoffs, extended")
    if np.abs(matrix).max() >= _LARGEST_COEFFICIENT:
        raise ValueError(f"rescale the program's payoffs to under {_LARGEST_COEFFICIENT:g}")
    row, column = _strategies(program, matrix.shape)
    if not program.valid(_WORST_ACCEPTED * max(1, np.abs(matrix).max())):
        raise RuntimeError("HiGHS returned a strategy that breaks the program's constraints")
    floor = (row @ matrix).min()
    if program.isMIP():  # no duals, and no equilibrium need exist: the opponent just replies
        column = _pure(matrix.shape[1], (row @ matrix).argmin())

    reply = program.deepcopy()
    gains = (matrix @ column - floor) / (np.ptp(matrix) or 1)
    reply.setObjective(pulp.lpSum_vars_coefs(zip(reply.variables(), gains.tolist(), strict=False)))
    ceiling = float(_strategies(reply, matrix.shape)[0] @ matrix @ column)
    if program.isMIP():
        return Equilibrium(row, column, float(floor), float(max(ceiling - floor, 0)))
    return _checked(matrix, row, column, floor, ceiling)


def _checked(
    matrix: Floats, row: Floats, column: Floats, floor: float, ceiling: float
) -> Equilibrium:
    """The equilibrium, given what `row` guarantees and the most that `column` concedes."""
    exploitability = float(max(ceiling - floor, 0))
    if not exploitability <= _WORST_ACCEPTED * np.abs(matrix).max():
        raise RuntimeError(
            f"HiGHS's strategies can be exploited by {exploitability:.3g}; rescale the payoffs"
        )
    return Equilibrium(row, column, float(row @ matrix @ column), exploitability)


def _solve_by_rescaling(matrix: Floats) -> tuple[Floats, Floats]:
    """Solve the game; if payoffs were lost in HiGHS's tolerances, in better units or exactly.

    Once its value is subtracted, a game keeps its equilibria (up to the factors) when each row
    and column is scaled separately. So each estimate of the value gives a better scaled game.
    """
    row = _pure(matrix.shape[0], matrix.min(axis=1).argmax())
    column = _pure(matrix.shape[1], matrix.max(axis=0).argmin())
    value = float((row @ matrix).min())
    if value == (matrix @ column).max():
        return row, column
    for attempt in range(_ATTEMPTS):
        row_scale, column_scale = _balancing_scales(matrix - value, rounds=3 if attempt else 0)
        scaled = (matrix - value) * row_scale[:, None] * column_scale
        try:
            new_row, new_column = _solve_by_growing(scaled / np.abs(scaled).max())
        except RuntimeError:  # other units may suit HiGHS better, and the result is checked
            continue
        new_row = _normalised(new_row * row_scale)
        new_column = _normalised(new_column * column_scale)
        if _is_precise(matrix, new_row, new_column):
            return new_row, new_column
        row, column = _safer(matrix, row, new_row), _safer(-matrix.T, column, new_column)
        if attempt:
            value = float(new_row @ matrix @ new_column)
        else:  # a value that was lost in the tolerances is likelier to be near zero than right
            value = _plausible(0, matrix, row, column)
    return exact_strategies(matrix) or _solve_by_clipping(matrix, row, column)


def _solve_by_clipping(matrix: Floats, row: Floats, column: Floats) -> tuple[Floats, Floats]:
    """Improve on `row` and `column` by the answers to clipped games."""
    value = _plausible(float(np.median(matrix)), matrix, row, column)
    for answer in clipped_answers(matrix - value, _solve_by_growing):
        row = _safer(matrix, row, _normalised(answer[0]))
        column = _safer(-matrix.T, column, _normalised(answer[1]))
        if _is_precise(matrix, row, column):
            break
    return row, column


def _plausible(value: float, matrix: Floats, row: Floats, column: Floats) -> float:
    """The number nearest to `value` between what these strategies guarantee."""
    return float(np.clip(value, (row @ matrix).min(), (matrix @ column).max()))


def _safer(payoffs: Floats, old: Floats, new: Floats) -> Floats:
    """Whichever mix of the rows guarantees more. A failed solve leaves `new` all zero."""
    return new if new.any() and (new @ payoffs).min() > (old @ payoffs).min() else old


def _is_precise(matrix: Floats, row: Floats, column: Floats) -> bool:
    """Whether what any reply gains is negligible beside the payoffs that this reply meets."""
    value = row @ matrix @ column
    surplus = matrix - value
    slack = _TOLERANCE * np.abs(surplus) + _ROUNDING * abs(value)
    return bool(np.all((surplus - slack) @ column <= 0) and np.all(row @ (surplus + slack) >= 0))


def _balancing_scales(matrix: Floats, rounds: int) -> tuple[Floats, Floats]:
    """Factors that bring the geometric mean of each row's and column's payoffs near one."""
    rows, columns = np.zeros(matrix.shape[0]), np.zeros(matrix.shape[1])
    for _ in range(rounds):
        sizes = np.ma.log(np.abs(matrix))
        rows = -(sizes + columns).mean(axis=1).filled(0)
        columns = -(sizes + rows[:, None]).mean(axis=0).filled(0)
    return np.exp(rows.clip(-300, 300)), np.exp(columns.clip(-300, 300))


def _solve_by_growing(matrix: Floats) -> tuple[Floats, Floats]:
    """Solve the program on the likely supports, adding better replies until there are none."""
    rows, columns = _likely_supports(matrix)
    fewest = 1
    while True:
        part = matrix[np.ix_(rows, columns)]
        program = zero_sum_program(part / (np.abs(part).max() or 1))
        row, column = np.zeros(len(rows)), np.zeros(len(columns))
        row[rows], column[columns] = _strategies(program, part.shape)
        new_rows = _better_replies(matrix @ column, rows, fewest)
        new_columns = _better_replies(-row @ matrix, columns, fewest)
        if len(new_rows) + len(new_columns) == 0:
            return row, column
        rows[new_rows] = columns[new_columns] = True
        fewest *= 2  # some games reveal only one better reply a round


def _better_replies(earnings: Floats, known: NDArray[np.bool_], fewest: int) -> NDArray[np.intp]:
    """The strategies that earn more than any known one, at most doubling their number.

    If there are any, the next best make them up to `fewest`.
    """
    better, unknown = np.sum(earnings > earnings[known].max()), np.flatnonzero(~known)
    count = min(max(better, fewest), known.sum()) if better else 0
    return unknown[np.argsort(-earnings[unknown])[:count]]


def _likely_supports(matrix: Floats) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Mark the best replies to a rough equilibrium, found by predictive regret matching."""
    if matrix.size <= _SMALL_GAME:
        return np.ones(matrix.shape[0], bool), np.ones(matrix.shape[1], bool)
    rough = matrix.astype(np.float32)
    games = rough, -rough.T
    mixes = [np.full(size, 1 / size, np.float32) for size in matrix.shape]
    regrets = [np.zeros(size, np.float32) for size in matrix.shape]
    averages = [np.zeros(size) for size in matrix.shape]
    for round_ in range(min(_GUESS_ROUNDS, 4 * min(matrix.shape))):
        for me, game in enumerate(games):
            earnings = game @ mixes[1 - me]
            latest = earnings - earnings @ mixes[me]
            regrets[me] = np.maximum(regrets[me] + latest, 0)
            predicted = np.maximum(regrets[me] + latest, 0)
            if (total := predicted.sum()) > 0:
                mixes[me] = predicted / total
            averages[me] += (round_ + 1) ** 2 * mixes[me]

    # Some equilibrium uses no more strategies than the shorter side has.
    kept = int(1.05 * min(max(np.count_nonzero(mix) for mix in mixes), *matrix.shape)) + 10
    rows = np.argsort(np.argsort(-matrix @ averages[1])) < kept
    columns = np.argsort(np.argsort(averages[0] @ matrix)) < kept
    return rows, columns


def _strategies(program: pulp.LpProblem, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """The row player's strategy from the variables, and the column player's from the duals."""
    dense = min(shape) > 150 and not program.isMIP()
    status = run_highs(
        program,
        solver="ipm" if dense else "choose",
        presolve="off",
        small_matrix_value=1e-12,
        primal_feasibility_tolerance=1e-9,
        dual_feasibility_tolerance=1e-9,
    ).status
    if status == pulp.LpSolveStatus.Infeasible:
        raise ValueError("no strategy satisfies the program's constraints")
    if status != pulp.LpSolveStatus.Optimal:
        raise RuntimeError(f"HiGHS did not solve the game: {status.name}")
    row = [variable.varValue for variable in program.variables()[: shape[0]]]
    duals = [constraint.pi for constraint in program.constraints()[: shape[1]]]
    return _normalised(np.array(row)), _normalised(-np.array(duals))


def _normalised(weights: Floats) -> Floats:
    positive = np.where(weights > 0, weights, 0.0)
    return positive / (positive.sum() or 1)


def _pure(size: int, index: int | np.intp) -> Floats:
    return np.asarray(np.arange(size) == index, dtype=float)
