"""The camouflage problem in which a move can go on along a range, paying by the unit."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formulations.validation import Floats, Integers

if TYPE_CHECKING:
    import pulp

# The weight of taking each slide, its weight for each unit, and the most that they may add up to.
type Constraint = tuple[Floats, Floats, float]


class Slides(NamedTuple):
    """Slide j changes `feature[j]` for `cost[j]`, and lowers the score by `gain[j]`.

    It can go on for up to `length[j]` units, whole ones if `whole[j]`, each of which costs
    `unit_cost[j]` and gains `unit_gain[j]`. A feature takes at most one slide.
    """

    feature: Integers
    cost: Floats
    gain: Floats
    unit_cost: Floats
    unit_gain: Floats
    length: Floats
    whole: NDArray[np.bool_]


def sliding_program(
    slides: Slides, gap: float, constraints: Sequence[Constraint] = ()
) -> "tuple[pulp.LpProblem, list[pulp.LpVariable], list[pulp.LpVariable]]":
    """The mixed program, with the variables for taking each slide and for its units."""
    import pulp  # slow, and the fast solver needs only the data

    program = pulp.LpProblem("sliding_camouflage", pulp.LpMinimize)
    taken = [program.add_variable(f"take_{j}", 0, 1, "Integer") for j in range(len(slides.cost))]
    units = [
        program.add_variable(f"units_{j}", 0, length, "Integer" if whole else "Continuous")
        for j, (length, whole) in enumerate(zip(slides.length.tolist(), slides.whole, strict=True))
    ]

    def total(fixed: Floats, per_unit: Floats) -> "pulp.LpAffineExpression":
        terms = zip(taken + units, np.append(fixed, per_unit).tolist(), strict=True)
        return pulp.lpSum_vars_coefs(terms)

    program += total(slides.cost, slides.unit_cost)
    program += total(slides.gain, slides.unit_gain) >= float(gap), "close_the_gap"
    for feature in np.unique(slides.feature):
        own = np.flatnonzero(slides.feature == feature)
        program += pulp.lpSum(taken[j] for j in own) <= 1, f"one_slide_{feature}"
    for j in np.flatnonzero(slides.length):
        program += units[j] <= float(slides.length[j]) * taken[j], f"only_if_taken_{j}"
    for number, (fixed, per_unit, limit) in enumerate(constraints):
        program += total(fixed, per_unit) <= float(limit), f"rule_{number}"
    return program, taken, units
