"""The linear program of a two-player zero-sum game."""

from collections.abc import Sequence

import numpy as np
import pulp
from numpy.typing import ArrayLike

from formulations.validation import Floats

MAX_PAYOFFS = 10_000_000


def zero_sum_program(payoffs: ArrayLike) -> pulp.LpProblem:
    """The row player's program for `payoffs` (rows, columns), which that player maximises.

    Variable `row_i` is the chance of playing row i, and `value` is the payoff guaranteed.
    Constraint `column_j` holds that guarantee against column j; the duals of these constraints
    are the column player's strategy.

    >>> program = zero_sum_program([[1, -1], [-1, 1]])
    >>> [constraint.name for constraint in program.constraints()]
    ['column_0', 'column_1', 'total_probability']
    """
    return _maximin_program({"": (payoff_matrix(payoffs), 1.0)})


def opponent_types_program(games: Sequence[ArrayLike], prior: Sequence[float]) -> pulp.LpProblem:
    """The row player's program against an opponent who plays `games[t]` with chance `prior[t]`.

    The games share their rows. Type t has its own `value_t` and constraints `column_t_j`.

    >>> program = opponent_types_program([[[1], [0]], [[0], [1]]], prior=[0.7, 0.3])
    >>> print(program.objective)
    0.7*value_0 + 0.3*value_1
    """
    matrices = [payoff_matrix(game) for game in games]
    if len({len(matrix) for matrix in matrices}) != 1:
        raise ValueError("there must be at least one game, and all must have the same rows")
    if len(prior) != len(games) or min(prior) < 0 or not np.isclose(sum(prior), 1):
        raise ValueError(f"the prior must give each game a chance, summing to 1, not {prior}")
    return _maximin_program({f"_{t}": (matrix, prior[t]) for t, matrix in enumerate(matrices)})


def is_program_of(payoffs: Floats, program: pulp.LpProblem) -> bool:
    """Whether `program` is `zero_sum_program(payoffs)`, perhaps with more after it."""
    n_rows, n_columns = payoffs.shape
    variables, rows = program.variables(), program.constraints()
    return (
        program.sense == pulp.LpMaximize
        and [each.name for each in variables[n_rows:][:1]] == ["value"]
        and [each.name for each in rows[n_columns:][:1]] == ["total_probability"]
        and all(
            {chance.id: payoff for chance, payoff in row.items() if chance.id < n_rows}
            == {i: payoff for i, payoff in enumerate(column) if payoff}
            for row, column in zip(rows, payoffs.T.tolist(), strict=False)
        )
    )


def payoff_matrix(payoffs: ArrayLike) -> Floats:
    """`payoffs` as a finite matrix of a size that can be solved."""
    try:
        matrix = np.asarray(payoffs)
        if matrix.size <= MAX_PAYOFFS:
            matrix = matrix.astype(
                float, casting="unsafe" if matrix.dtype == object else "same_kind", copy=False
            )
    except (TypeError, ValueError) as error:
        raise ValueError(f"payoffs must be a rectangular table of numbers: {error}") from None
    if matrix.ndim != 2 or matrix.size == 0:
        raise ValueError(f"payoffs must be a non-empty matrix, not of shape {matrix.shape}")
    if matrix.size > MAX_PAYOFFS:
        raise ValueError(
            f"the game is too large: {matrix.size:,} payoffs, and the limit is {MAX_PAYOFFS:,}"
        )
    if not np.isfinite(matrix).all():
        i, j = np.argwhere(~np.isfinite(matrix))[0]
        raise ValueError(f"payoffs must be finite, but row {i}, column {j} is {matrix[i, j]}")
    return matrix


def _maximin_program(types: dict[str, tuple[Floats, float]]) -> pulp.LpProblem:
    program = pulp.LpProblem("zero_sum_game", pulp.LpMaximize)
    n_rows = len(next(iter(types.values()))[0])
    row = program.add_variable_matrix("row", range(n_rows), lowBound=0)
    value = {suffix: program.add_variable(f"value{suffix}") for suffix in types}

    program += pulp.lpSum_vars_coefs((value[s], float(chance)) for s, (_, chance) in types.items())
    for suffix, (payoffs, _) in types.items():
        for j, column in enumerate(payoffs.T):
            terms = [(row[i], payoff) for i, payoff in enumerate(column.tolist()) if payoff]
            surplus = pulp.lpSum_vars_coefs([*terms, (value[suffix], -1.0)])
            program += surplus >= 0, f"column{suffix}_{j}"
    program += pulp.lpSum(row) == 1, "total_probability"
    return program
