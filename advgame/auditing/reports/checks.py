"""The sections that let a reviewer check an audit: its assumptions, and its baseline."""

import math
from dataclasses import astuple

from advgame.auditing.findings import Findings
from advgame.auditing.numbers import counted, number, percent
from advgame.auditing.reports.wording import Section, describe_search

_SOURCES = {
    "reference": '"reference" is from the reference data.',
    "model": '"model" covers every value that the model can tell apart.',
    "plausible": '"plausible" values were only tried: a row that others might evade is unknown.',
}
_MOST_FIXED = 12


def assumed(audit: Findings) -> list[tuple[str, str]]:
    given = audit.assumptions
    reward = "each row's own reward" if audit.reward is None else number(audit.reward)
    worth = "{} if caught, {} if blocked in error, {} if missed, {} if rightly passed"
    hashed = f"{given.model_hash} (SHA-256 of the {given.model_hash_of})"
    more = len(given.fixed) - _MOST_FIXED
    fixed = ", ".join(given.fixed[:_MOST_FIXED]) + f" and {more:,} more" * (more > 0)
    lines = [
        ("Reward", f"an evasion must cost less than {reward}"),
        ("Fixed", fixed),
        ("Rules", "; ".join(given.rules)),
        ("Threshold", given.threshold),
        ("Search", describe_search(audit.search, audit.reason, audit.queries)),
        ("Utilities", worth.format(*map(number, astuple(audit.utilities)))),
        ("Model hash", hashed if given.model_hash else "none: its contents cannot be read"),
        ("Version", f"advgame {given.advgame_version}"),
    ]
    return [(name, text) for name, text in lines if text]


def prices(audit: Findings, most: int | None = None) -> Section:
    given = audit.assumptions
    text = "A proof holds only for these edits, at these prices."
    used = [note for key, note in _SOURCES.items() if any(key in p.source for p in given.prices)]
    if used:
        text += f" In the last column, {' '.join(used)}"
    if most is not None and len(given.prices) > most:
        text += f" The page and the JSON list {counted(len(given.prices) - most, 'more column')}."
    header = ["Edit" if given.edits_words else "Column", "Price", "Values", "From"]
    return Section("What the proof assumes", text, header, given.prices[:most], is_prose=True)


def changes(audit: Findings) -> list[Section]:
    if (found := audit.changes) is None:
        return []
    model = {True: ["The model is the same."], False: ["The model's hash differs."], None: []}
    text = " ".join([f"Compared with {found.source}.", *model[found.same_model], *found.warnings])
    lines = [
        [
            rate.name,
            percent(rate.old),
            percent(rate.new),
            ("" if math.isnan(rate.new - rate.old) else f"{100 * (rate.new - rate.old):+.1f}")
            + " (worse)" * rate.is_worse,
        ]
        for rate in found.rates
    ]
    return [Section("Since the baseline", text, ["", "Then", "Now", "Points"], lines)]
