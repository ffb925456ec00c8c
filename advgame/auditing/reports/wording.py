"""What the terminal and the page both say, as plain text that each of them escapes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from advgame.auditing.costs import quantile
from advgame.auditing.examples import Example
from advgame.auditing.findings import Findings
from advgame.auditing.numbers import Rate, percent
from advgame.auditing.numbers import number as number

_BOUNDS = {"values": "a list of values"}
_MOST_COLUMNS = 8


class Section(NamedTuple):
    """A heading, a few sentences and perhaps a table, whose first column names its lines."""

    title: str
    text: str
    header: Sequence[str] = ()
    lines: Sequence[Sequence[str]] = ()
    is_prose: bool = False


def describe_search(name: str, reason: str, queries: int) -> str:
    return f"{name} ({reason}); {f'{queries:,}' if queries else 'no'} queries spent"


def facts(audit: Findings) -> list[tuple[str, str]]:
    origin, rows = audit.origin, len(audit.results)
    part = f"all {rows:,} rows" if rows == origin.rows else f"{rows:,} held-out rows"
    return [
        ("Read", origin.data),
        ("Model", origin.model),
        ("Audited", f"{part}, {audit.positives:,} of them malicious"),
        ("Threat", origin.threat),
    ]


def performance(audit: Findings) -> Section:
    def line(name: str, rate: Rate, count: int, total: int, utility: str = "") -> list[str]:
        interval = f"{percent(rate.low)} to {percent(rate.high)}" if total else ""
        return [name, percent(rate.value), interval, f"{count:,} of {total:,}", utility]

    def detection(name: str, key: str) -> list[str]:
        result, total = getattr(audit, key), audit.positives
        return line(name, audit.rates[key], total - result.missed, total, f"{result.utility:.3f}")

    count = audit.outcomes
    text = (
        f"Malicious rows: {count['missed']:,} missed unedited, {count['evaded']:,} evaded "
        f"(confirmed by the model's own predict), {count['caught']:,} proved to have no evasion "
        "under the reward"
    )
    lines = [detection("Detection, no attacker", "before"), detection("Under attack", "after")]
    if count["unknown"]:
        text += f", {count['unknown']:,} unknown (no evasion was found, which is no proof)"
        text += how_to_settle(audit)
        lines.append(detection("If unknown rows evade", "proved"))
    blocked = audit.rates["false_positive"]
    lines.append(line("False positives", blocked, count["blocked"], audit.negatives))
    text += ". The intervals allow for the sample of rows, not for wrong prices."
    return Section(
        "Before and after", text, ["", "Rate", "95% interval", "Flagged", "Utility"], lines
    )


def costs(audit: Findings) -> Section:
    flagged = audit.positives - audit.outcomes["missed"]
    if not flagged:
        return Section("Cost of evasion", "The model flags no malicious row, so none needs edits.")
    text = f"The cheapest evasion of each flagged malicious row ({flagged:,}), past the reward too."
    if not audit.exact:
        text += " Not all are proved cheapest, so these are upper bounds."
    header = ["", "Lowest", "25%", "Median", "75%", "Highest"]
    line = ["Cost", *(_cost(cost, audit) for cost in audit.cost_spread.values())]
    return Section("Cost of evasion", text, header, [line])


def curve(audit: Findings) -> Section:
    text = "An attacker spends strictly less than its budget on each row. "
    if audit.exact:
        limit = "" if math.isinf(audit.max_budget) else f" up to {number(audit.max_budget)}"
        text += f"Every cost is proved, so the curve is exact at every budget{limit}."
    else:
        text += "Not every cost is proved: a range runs from what is proved to what was found."
    lines = [
        [
            ("unlimited" if math.isinf(at.budget) else number(at.budget))
            + " (reward)" * (at.budget == audit.reward),
            f"{at.proved_detection:.1%} to " * (not at.exact) + f"{at.detection:.1%}",
            f"{at.proved_utility:.3f} to " * (not at.exact) + f"{at.utility:.3f}",
        ]
        for at in audit.curve(_round_budgets(audit)).itertuples()
    ]
    return Section("Security curve", text, ["Budget", "Detection", "Utility"], lines)


def caption(example: Example) -> str:
    scores = f"{example.score_before:+.2f} to {example.score_after:+.2f}"
    return f"cost {number(example.cost)}, score {scores}"


def how_to_settle(audit: Findings) -> str:
    needs = [
        f"{column} {' and '.join(_BOUNDS.get(bound, f'a {bound}') for bound in bounds)}"
        for column, bounds in audit.missing_bounds.items()
    ]
    if not needs:
        return ""
    if len(needs) > _MOST_COLUMNS:
        needs[_MOST_COLUMNS - 1 :] = [f"{len(needs) - _MOST_COLUMNS + 1:,} more columns theirs"]
    # Reference data states ranges, so it cannot stand in for a step or a list of values.
    only_ranges = all({*bounds} <= {"min", "max"} for bounds in audit.missing_bounds.values())
    otherwise = ", or pass reference data" * (only_ranges and not audit.uses_reference)
    return f". To settle them, give {', '.join(needs)} in the threat{otherwise}"


def _cost(cost: float, audit: Findings) -> str:
    if math.isfinite(cost):
        return number(cost)
    if not audit.exact:
        return "not found"
    return "impossible" if math.isinf(audit.max_budget) else f"{number(audit.max_budget)} or more"


def _round_budgets(audit: Findings) -> list[float]:
    """Round budgets from a tenth of the reward to five times it, or to the curve's last step."""
    scale = typical_reward(audit)
    steps = audit.curve()["budget"]
    last = min(5 * scale, steps[np.isfinite(steps)].max())
    power = math.floor(math.log10(scale))
    series = (float(f"{digit}e{power + shift}") for shift in (-1, 0, 1) for digit in (1, 2, 5))
    budgets = {budget for budget in series if scale / 10 <= budget <= last}
    return sorted({0.0, *budgets, audit.reward or 0.0, audit.max_budget})


def typical_reward(audit: Findings) -> float:
    """A finite, positive budget that sets the scale of the curve."""
    for name in ("reward", "cost"):
        values = audit.results[name]
        if len(usable := values[np.isfinite(values) & (values > 0)]):
            return quantile(usable, 0.5)
    return 1.0
