"""The security curve as inline SVG, which the page's style sheet colours."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from advgame.auditing.findings import Audit
from advgame.auditing.reports.wording import number, typical_reward
from advgame.core.arrays import Values

_WIDTH, _HEIGHT = 440, 270
_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 422, 18, 228
_MOST_STEPS = 1500


def draw_curve(audit: Audit, measure: str) -> str:
    """The steps of "detection" or "utility", above a band that reaches down to what is proved."""
    curve = _visible_curve(audit)
    found, proved = curve[measure].to_numpy(), curve[f"proved_{measure}"].to_numpy()
    widest = curve["budget"].iloc[-1]
    levels = _ticks(0, 1) if measure == "detection" else _ticks(proved.min(), found.max())

    def x(budget: Any) -> Any:
        return np.interp(budget, [0, widest], [_LEFT, _RIGHT])

    def y(level: Any) -> Any:
        return np.interp(level, levels[[0, -1]], [_BOTTOM, _TOP])

    parts = []
    for level in levels:
        label = f"{level:.0%}" if measure == "detection" else number(level)
        parts.append(f'<path class="grid" d="M{_LEFT} {y(level):.1f}H{_RIGHT}"/>')
        parts.append(_label(_LEFT - 8, y(level) + 4, label, "end"))
    parts += [_label(x(b), _BOTTOM + 17, number(b)) for b in _ticks(0, widest) if b <= widest]
    parts.append(_label((_LEFT + _RIGHT) / 2, _HEIGHT - 5, "attacker's budget"))
    upper, lower = (list(_corners(x(curve["budget"]), y(line))) for line in (found, proved))
    if not curve["exact"].all():
        parts.append(f'<polygon class="band" points="{" ".join(upper + lower[::-1])}"/>')
        parts.append(f'<polyline class="proved" points="{" ".join(lower)}"/>')
    parts.append(f'<polyline class="found" points="{" ".join(upper)}"/>')
    if audit.reward is not None and audit.reward <= widest:
        parts.append(f'<path class="reward" d="M{x(audit.reward):.1f} {_TOP}V{_BOTTOM}"/>')
        parts.append(_label(x(audit.reward), _TOP - 6, "reward"))
    return (
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" '
        f'aria-label="{measure} by the budget of the attacker">{"".join(parts)}</svg>'
    )


def _visible_curve(audit: Audit) -> Any:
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


def _label(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{text}</text>'
