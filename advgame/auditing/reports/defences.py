"""The comparison of defences, as two sections of a report."""

from collections.abc import Callable
from typing import Any

from advgame.auditing.findings import Findings
from advgame.auditing.hardening import best_flags_nothing
from advgame.auditing.reports.advice import FLAGS_NOTHING
from advgame.auditing.reports.wording import Section

_ATTACKERS = {
    "none": "No attacker",
    "paper": "Paper's",
    "overshoot": "Overshoot",
    "informed": "Informed",
    "double reward": "Twice the reward",
}


def defence_sections(audit: Findings) -> list[Section]:
    table = audit.defences
    if table is None or table.empty:
        return [Section("Defences", audit.defences_note)]
    sentences = [
        *[FLAGS_NOTHING] * best_flags_nothing(table),
        audit.defences_note,
        "Each cell gives utility (missed/blocked). The paper's attacker aims at the undefended "
        "model and stops at its threshold, and the next goes past it; the last two know the "
        "deployed defence.",
        "Every attack is exact."
        if table["exact"].all()
        else "* is the best attack found, not a proved one.",
    ]
    stand_ins = table[table["model"] != table["model"].iloc[0]].groupby("model", sort=False)
    sentences += [
        f"Built on {model} instead: {', '.join(lines['defence'].unique())}."
        for model, lines in stand_ins
    ]
    sentences += [f"Left out, {name}: {why}." for name, why in table.attrs["skipped"].items()]
    rate = 100 * table.attrs["false_positive_rate"]
    header = ["Defence", *_ATTACKERS.values()]
    return [
        Section(
            "Defences",
            " ".join(sentences),
            header,
            _pivot(table, lambda cell: f"{cell.utility:.3f} ({cell.missed}/{cell.blocked})"),
        ),
        Section(
            "Defences at equal false positives",
            f"Detection with each threshold moved to block at most {rate:g}% of "
            "the legitimate rows.",
            header,
            _pivot(table, lambda cell: f"{cell.detection_at_fpr:.1%}"),
        ),
    ]


def _pivot(table: Any, write: Callable[[Any], str]) -> list[list[str]]:
    cells = {(c.defence, c.attacker): write(c) + "*" * (not c.exact) for c in table.itertuples()}
    return [
        [defence, *(cells[defence, attacker] for attacker in _ATTACKERS)]
        for defence in table["defence"].unique()
    ]
