"""Rescale a user's rows and real variables, so that HiGHS's answer does not depend on their units.

HiGHS drops coefficients up to 1e-9 and has absolute tolerances, so as written such rows can make
it prove what is false.
"""

import math
from typing import NamedTuple

import numpy as np
import pulp
from scipy import sparse
from scipy.sparse.linalg import lsqr

_TOLERANCE = 1e-6
_NEGLIGIBLE = 1e-12
# HiGHS's own limits, on coefficients and on bounds.
_SMALLEST, _LARGEST, _INFINITE = 1e-9, 1e15, 1e20


class Row(NamedTuple):
    """The variables, by id, times their `weights` add up to `bound` or more."""

    name: str
    weights: dict[int, float]
    bound: float


def add_scaled_rows(
    program: pulp.LpProblem, variables: dict[int, pulp.LpVariable], rows: list[Row]
) -> list[float]:
    """Add `rows` in the best units, and return the tolerance to check each with afterwards."""
    if not rows:
        return []
    rows = [_without_noise(row, variables) for row in rows]
    real = [key for key, variable in variables.items() if variable.cat != pulp.LpInteger]
    scales = _scales(rows, real)
    units = dict(zip(real, scales[len(rows) :], strict=True))
    for key, unit in units.items():
        variable = variables[key]
        variable.lowBound, variable.upBound = (
            None if end is None else end / unit for end in (variable.lowBound, variable.upBound)
        )
    for row, scale in zip(rows, scales, strict=False):
        weights = {key: weight * scale * units.get(key, 1) for key, weight in row.weights.items()}
        sizes = [abs(weight) for weight in weights.values()]
        if min(sizes) <= _SMALLEST or max(sizes) >= _LARGEST or row.bound * scale >= _INFINITE:
            raise ValueError(
                f"the numbers in the row {row.name} are too far apart for HiGHS, even rescaled; "
                "give its integer variables coarser units, or make them real"
            )
        pairs = ((variables[key], weight) for key, weight in weights.items())
        program += pulp.lpSum_vars_coefs(pairs) >= row.bound * scale
    return [_TOLERANCE * min(scale, 1) for scale in scales[: len(rows)]]


def _without_noise(row: Row, variables: dict[int, pulp.LpVariable]) -> Row:
    """`row` with its negligible 0-1 terms at their most favourable, which excludes no answer."""
    binary = {
        key: weight
        for key, weight in row.weights.items()
        if variables[key].cat == pulp.LpInteger
        and (variables[key].lowBound, variables[key].upBound) == (0, 1)
    }
    limit = _NEGLIGIBLE * min(max(map(abs, binary.values()), default=0), 1)
    noise = {key: weight for key, weight in binary.items() if abs(weight) < limit}
    weights = {key: weight for key, weight in row.weights.items() if key not in noise}
    return Row(row.name, weights, row.bound - sum(max(weight, 0) for weight in noise.values()))


def _scales(rows: list[Row], real: list[int]) -> list[float]:
    """A power of two for each row, then each real variable, that brings coefficients near 1.

    They minimise the squares of the coefficients' logarithms (Curtis and Reid's scaling).
    """
    place = {key: len(rows) + number for number, key in enumerate(real)}
    entries = [
        (i, key, weight) for i, row in enumerate(rows) for key, weight in row.weights.items()
    ]
    cells = [(n, i) for n, (i, _, _) in enumerate(entries)]
    cells += [(n, place[key]) for n, (_, key, _) in enumerate(entries) if key in place]
    shape = len(entries), len(rows) + len(real)
    design = sparse.coo_array((np.ones(len(cells)), np.transpose(cells)), shape)
    exponents = lsqr(design, -np.log2([abs(weight) for _, _, weight in entries]))[0]
    return [math.ldexp(1, round(exponent)) for exponent in exponents]
