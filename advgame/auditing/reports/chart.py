"""The security curve in the coordinates of the SVG in page.html."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from advgame.auditing.findings import Findings
from advgame.auditing.reports.wording import number, typical_reward
from advgame.core.arrays import Values

_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 422, 18, 228
_MOST_STEPS = 1500


def plot_curve(audit: Findings, measure: str) -> dict[str, Any]:
    """The steps of "detection" or "utility", as found and as proved, with the axes' ticks."""
    curve = _visible_curve(audit)
    found, proved = curve[measure].to_numpy(), curve[f"proved_{measure}"].to_numpy()
    widest = curve["budget"].iloc[-1]
    levels = _ticks(0, 1) if measure == "detection" else _ticks(proved.min(), found.max())

    def x(budget: Any) -> Any:
        return np.interp(budget, [0, widest], [_LEFT, _RIGHT]).round(1)

    def y(level: Any) -> Any:
        return np.interp(level, levels[[0, -1]], [_BOTTOM, _TOP]).round(1)

    label = "{:.0%}".format if measure == "detection" else number
    ends, reward = x(curve["budget"]), audit.reward
    return {
        "levels": [(y(level), label(level)) for level in levels],
        "budgets": [(x(tick), number(tick)) for tick in _ticks(0, widest) if tick <= widest],
        "found": list(_corners(ends, y(found))),
        "proved": [] if curve["exact"].all() else list(_corners(ends, y(proved))),
        "reward": x(reward) if reward is not None and reward <= widest else None,
    }


def _visible_curve(audit: Findings) -> Any:
    """The curve to past the reward and most costs; a long tail would squeeze the rest."""
    costs, scale = audit.results["cost"], typical_reward(audit)
    costs = costs[np.isfinite(costs)]
    most = 1.1 * costs.quantile(0.95) if len(costs) else 0
    widest = min(np.clip(most, 1.25 * scale, 10 * scale), audit.max_budget) or 1.0
    steps = audit.curve()["budget"]
    budgets = np.append(steps[steps < widest], widest)
    return audit.curve(
        budgets if len(budgets) <= _MOST_STEPS else np.linspace(0, widest, _MOST_STEPS)
    )


def _corners(xs: Values, ys: Values) -> Iterator[str]:
    """Each level holds from the budget before it up to its own."""
    for start, end, level in zip([xs[0], *xs], xs, ys, strict=False):
        yield f"{start:.1f},{level:.1f}"
        yield f"{end:.1f},{level:.1f}"


def _ticks(low: float, high: float) -> Values:
    """About five round numbers that cover the range."""
    rough = (high - low or abs(high) or 1) / 5
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * size for size in (1, 2, 2.5, 5, 10, 20) if unit * size >= rough)
    first = math.floor(low / step)
    return step * np.arange(first, max(math.ceil(high / step), first + 1) + 1)
