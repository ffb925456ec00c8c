"""Quasi-Newton descent whose knowledge of the curvature carries over to a similar objective."""

from collections.abc import Callable

import numpy as np

from advgame.core.arrays import Floats

type Objective = Callable[[Floats], tuple[float, Floats]]

_ENOUGH_FALL, _ENOUGH_FLATTENING = 1e-4, 0.9
_MOST_TRIES = 20
# Beside a kink one step may gain little, and the next much.
_PATIENCE = 2
# No step is tried that promises less than this share of the tolerance.
_FLAT = 0.1


def minimise(
    objective: Objective, point: Floats, inverse: Floats, most_steps: int, tolerance: float
) -> Floats:
    """Minimise by BFGS, from a guess at the `inverse` Hessian that is improved in place.

    It stops when the value falls by less than the share `tolerance` a step.
    """
    value, slope = objective(point)
    values = [value]
    for _ in range(most_steps):
        direction = -(inverse @ slope)
        incline = float(slope @ direction)
        if -incline <= _FLAT * tolerance * value:
            break
        if not (found := _line_search(objective, point, direction, value, incline)):
            break
        step, value, new_slope = found
        _learn(inverse, step, new_slope - slope)
        point, slope = point + step, new_slope
        values.append(value)
        earlier = values[-1 - _PATIENCE] if len(values) > _PATIENCE else np.inf
        if earlier - value < _PATIENCE * tolerance * value:
            break
    return point


def _line_search(
    objective: Objective, point: Floats, direction: Floats, value: float, incline: float
) -> tuple[Floats, float, Floats] | None:
    """A step that meets the weak Wolfe conditions, or else any that falls; its value and slope."""
    length, overshot, found = 1.0, False, None
    for _ in range(_MOST_TRIES):
        new_value, slope = objective(point + length * direction)
        if new_value <= value + _ENOUGH_FALL * length * incline:
            found = length * direction, new_value, slope
            if overshot or slope @ direction >= _ENOUGH_FLATTENING * incline:
                break
            length *= 4
        elif found:
            break
        else:  # to the lowest point of a parabola
            overshot, excess = True, new_value - value - length * incline
            length *= min(0.5, max(0.1, -incline * length / (2 * excess)))
    return found


def _learn(inverse: Floats, step: Floats, turn: Floats) -> None:
    """The BFGS update, given how the slope turned over a step."""
    if (curvature := step @ turn) > 0:
        expected = inverse @ turn / curvature
        half = np.outer(step, (1 + turn @ expected) / (2 * curvature) * step - expected)
        inverse += half + half.T
