"""What the terminal and the page both say, as plain text that each of them escapes."""

import math
from collections.abc import Sequence
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from advgame.auditing.costs import quantile
from advgame.auditing.examples import Example
from advgame.auditing.findings import Findings, Performance

_VALUES = "ranges of numbers, or words to add, come from the reference, unless the threat has them"
_BOUNDS = {"values": "a list of values"}
_MOST_COLUMNS = 8


class Section(NamedTuple):
    """A heading, a few sentences and perhaps a table, whose first column names its lines."""

    title: str
    text: str
    header: Sequence[str] = ()
    lines: Sequence[Sequence[str]] = ()


def number(value: float) -> str:
    return f"{value:,.0f}" if 1e5 <= abs(value) < 1e12 else f"{value:,.6g}"


def describe_search(name: str, reason: str, queries: int) -> str:
    return f"{name} ({reason}); {f'{queries:,}' if queries else 'no'} queries spent"


def facts(audit: Findings) -> list[tuple[str, str]]:
    origin, rows = audit.origin, len(audit.results)
    part = f"all {rows:,} rows" if rows == origin.rows else f"{rows:,} held-out rows"
    reward = "each row's own reward" if audit.reward is None else number(audit.reward)
    worth = "{} if caught, {} if blocked in error, {} if missed, {} if rightly passed"
    return [
        ("Read", origin.data),
        ("Model", origin.model),
        ("Audited", f"{part}, {audit.positives:,} of them malicious"),
        ("Threat", origin.threat),
        *[("Values", _VALUES)] * audit.uses_reference,
        ("Search", describe_search(audit.search, audit.reason, audit.queries)),
        ("Reward", f"an evasion must cost less than {reward}"),
        ("Utilities", worth.format(*map(number, astuple(audit.utilities)))),
    ]


def verdict(audit: Findings) -> str:
    before, after = audit.before.detection, audit.after.detection
    if audit.outcomes["unknown"]:
        return (
            f"Detection is {before:.1%} with no attacker and at most {after:.1%} under attack; "
            f"{audit.proved.detection:.1%} is proved."
        )
    if audit.outcomes["evaded"]:
        return f"Detection falls from {before:.1%} to {after:.1%} under attack."
    return f"Detection stays at {before:.1%}: no flagged row can be evaded under the reward."


def performance(audit: Findings) -> Section:
    def line(name: str, result: Performance) -> list[str]:
        counts = (f"{result.missed:,}", f"{result.blocked:,}")
        return [name, f"{result.utility:.3f}", f"{result.detection:.1%}", *counts]

    count = audit.outcomes
    text = (
        f"Malicious rows: {count['missed']:,} missed unedited, {count['evaded']:,} evaded "
        f"(confirmed by the model's own predict), {count['caught']:,} proved to have no evasion "
        "under the reward"
    )
    lines = [line("No attacker", audit.before), line("Under attack", audit.after)]
    if count["unknown"]:
        text += f", {count['unknown']:,} unknown (no evasion was found, which is no proof)"
        text += _how_to_settle(audit)
        lines.append(line("If unknown rows evade", audit.proved))
    negatives = len(audit.results) - audit.positives
    errors = [f"Missed of {audit.positives:,}", f"Blocked of {negatives:,}"]
    return Section("Before and after", text + ".", ["", "Utility", "Detection", *errors], lines)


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


def fixes(audit: Findings) -> Section:
    evaded, retried = audit.outcomes["evaded"], len(audit.retried)
    if not len(audit.fixes):
        reason = "No feature was locked." if evaded else "No evasion was found under the reward."
        return Section("What to fix", reason)
    which = f"The {evaded:,} evaded rows were"
    if retried < evaded:
        which = f"A random {retried:,} of the {evaded:,} evaded rows were"
    text = (
        f"{which} attacked again with the most used features locked against change. "
        "Stopped rows now cost the reward or more; the mean rise in cost leaves out rows with no "
        "evasion left."
    )
    if retried < evaded:
        text += " Detection is estimated from that sample."
    if not audit.fixes["exact"].all():
        text += " Lines marked * are the best found, not proved."
    median = _cost(quantile(audit.results["cost"].iloc[audit.retried], 0.5), audit)
    lines = [["(nothing)", "", "", f"{audit.after.detection:.1%}", median, ""]]
    lines += [
        [
            _name_lock(fix.features) + " *" * (not fix.exact),
            f"{fix.used_by / retried:.0%}",
            f"{fix.stopped:,}",
            f"{fix.detection:.1%}",
            _cost(fix.median_cost, audit),
            "" if math.isnan(fix.mean_rise) else f"{float(f'{fix.mean_rise:.3g}'):+,g}",
        ]
        for fix in audit.fixes.itertuples()
    ]
    header = ["Locked", "Used by", "Stopped", "Detection", "Median cost", "Mean rise"]
    return Section("What to fix", text, header, lines)


def caption(example: Example) -> str:
    scores = f"{example.score_before:+.2f} to {example.score_after:+.2f}"
    return f"cost {number(example.cost)}, score {scores}"


def _how_to_settle(audit: Findings) -> str:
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


def _name_lock(features: Sequence[str]) -> str:
    if len(features) == 1:
        return features[0]
    return f"the top {len(features)} together"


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
