"""The verdict, the next step and what to fix."""

from collections.abc import Sequence
from typing import Any

from advgame.auditing.findings import Findings
from advgame.auditing.hardening import best_flags_nothing
from advgame.auditing.numbers import counted, number, percent
from advgame.auditing.reports.wording import Section, how_to_settle

FLAGS_NOTHING = (
    "The best defence flags nothing: at these prices and utilities, none of those compared "
    "does better. Check the utilities, or find features that cost more to change."
)
_TITLE = "What to fix"
# Shares of the evasions that a lock must stop to count as a help, and as a remedy.
_HELPS, _MENDS = 0.1, 0.5
_MOST_NAMED = 10


def headline(audit: Findings) -> str:
    before, after = percent(audit.before.detection), percent(audit.after.detection)
    if _flags_nothing(audit):
        return "The model flags nothing, even with no attacker."
    if not audit.outcomes["passed"] and audit.outcomes["blocked"]:
        return f"The model blocks every legitimate row; under attack it detects {after}."
    if audit.outcomes["unknown"]:
        return (
            f"Detection is {before} with no attacker and at most {after} under attack; "
            f"{percent(audit.proved.detection)} is proved."
        )
    if audit.outcomes["evaded"]:
        return f"Detection falls from {before} to {after} under attack."
    return f"Detection stays at {before}: no flagged row can be evaded under the reward."


def stakes(audit: Findings) -> str:
    """The rest of the verdict: what the model blocks, what is at risk, and any regression."""
    if audit.negatives:
        text = f"The false-positive rate is {percent(audit.false_positive_rate)}."
    else:
        text = "No row is legitimate, so false positives were not measured."
    if amounts := audit.amounts:
        text += (
            f" Of {number(amounts['total'])} in rewards, {number(amounts['at_risk'])} is at risk "
            f"({number(amounts['missed'])} with no attacker)."
        )
    if audit.changes:
        worse = ", ".join(change.name.lower() for change in audit.changes.regressions)
        text += f" Worse than the baseline: {worse}." if worse else " No worse than the baseline."
    return text


def next_step(audit: Findings) -> str:
    count = audit.outcomes
    if count["blocked"] > count["passed"]:
        return "Check the threshold and which class is malicious: most legitimate rows are blocked."
    if count["missed"] == audit.positives:
        return "Check the threshold, the utilities and which class is malicious."
    if count["evaded"]:
        return _against_evasion(audit)
    if count["unknown"]:
        rows = counted(count["unknown"], "row")
        advice = how_to_settle(audit) or ". Treat them as at risk: this search cannot prove them"
        return f"There is neither an evasion nor a proof for {rows}{advice}."
    text = "Check that the prices and ranges below are realistic, since the proof rests on them."
    if count["missed"]:
        text += f" Then look at the {counted(count['missed'], 'row')} missed with no edit."
    return text


def fixes(audit: Findings) -> Section:
    evaded = audit.outcomes["evaded"]
    if not evaded:
        return Section(_TITLE, "No evasion was found under the reward.")
    if not len(audit.fixes):
        return Section(_TITLE, f"No feature was locked. {_hardening(audit)}")
    return _word_fixes(audit) if audit.assumptions.edits_words else _column_fixes(audit)


def _against_evasion(audit: Findings) -> str:
    steps = _useful_steps(audit)
    if len(steps) and steps["stopped"].iloc[-1] >= _MENDS * steps["rows"].iloc[-1]:
        last = steps.iloc[-1]
        bound = "at most " * bool(last["unknown"] or audit.outcomes["unknown"])
        about = bound or "about " * bool(last["rows"] < audit.outcomes["evaded"])
        return (
            f"Verify or lock {_names(steps['feature'].tolist())}: detection under attack would "
            f"be {about}{percent(last['detection'])}."
        )
    if best_flags_nothing(audit.defences):
        return FLAGS_NOTHING
    hardened = audit.hardening
    if audit.is_hardened or (hardened and hardened.after <= audit.after.detection):
        return f"Find features that cost more to change. {_hardening(audit)}"
    # An attack that is not exact may overstate what hardening gives.
    action = "Harden the model" if hardened and hardened.exact else "Try hardening"
    return f"{action}. {_hardening(audit)}"


def _column_fixes(audit: Findings) -> Section:
    steps, last = _useful_steps(audit), audit.plan.iloc[-1]
    text = _retried(audit, last["rows"]) + " as the most used column was locked, step by step. "
    if last["stopped"] == last["rows"]:
        text += f"Locking {counted(len(steps), 'column')} stops every one of these evasions."
    else:
        text += (
            f"With {counted(len(audit.plan), 'column')} locked, {last['rows'] - last['stopped']:,} "
            f"still evade; raise the number of locks to go on. {_hardening(audit)}"
        )
    if not len(steps):
        return Section(_TITLE, text)
    if last["unknown"]:
        text += " On lines marked *, some stopped rows have no proof."
    lines = [["(nothing)", "", percent(audit.after.detection), ""]]
    lines += [
        [
            step.feature + " *" * bool(step.unknown),
            f"{step.stopped:,}",
            percent(step.detection),
            f"{100 * step.gain:+.1f}",
        ]
        for step in steps.itertuples()
    ]
    return Section(
        _TITLE, text, ["Locked in turn", "Stopped", "Detection", "Gain in points"], lines
    )


def _word_fixes(audit: Findings) -> Section:
    retried, widest = len(audit.retried), audit.fixes.iloc[-1]
    share, words = widest["stopped"] / retried, counted(len(widest["features"]), "word")
    text = ""
    if share < _MENDS:
        text = (
            f"Locking words cannot help{' much' * bool(share >= _HELPS)}: others take their place. "
        )
    text += (
        f"{_retried(audit, retried)} without the {words} used most, which stopped "
        f"{widest['stopped']:,}. {_hardening(audit)}"
    )
    header = ["", "Detection", "Under attack", "False positives"]
    before, blocked = percent(audit.before.detection), percent(audit.false_positive_rate)
    lines = [["This model", before, percent(audit.after.detection), blocked]]
    for fix in audit.fixes.itertuples():
        is_widest = fix.features == widest["features"]
        if is_widest or (len(fix.features) == 1 and fix.stopped >= _HELPS * retried):
            name = fix.features[0] if len(fix.features) == 1 else words
            after = "at most " * bool(fix.unknown) + percent(fix.detection)
            lines.append([f"With {name} locked", before, after, blocked])
    if hardened := audit.hardening:
        after = "at most " * (not hardened.exact) + percent(hardened.after)
        blocked = percent(hardened.false_positive_rate)
        lines.append(["Hardened", percent(hardened.before), after, blocked])
    return Section(_TITLE, text, header, lines)


def _hardening(audit: Findings) -> str:
    if (hardened := audit.hardening) is None:
        if audit.is_hardened:
            return "The model is hardened already; check that it was for this threat and reward."
        if audit.defences is not None and "hardened" in audit.defences.attrs["skipped"]:
            return "No hardened model could be fitted here; Defences says why."
        return audit.origin.how_to_harden
    if not (hardened.before or hardened.false_positive_rate):
        return f"A hardened model flags nothing at these prices and utilities ({hardened.note})."
    return (
        f"A hardened model detects {'at most ' * (not hardened.exact)}{percent(hardened.after)} "
        f"under attack, with {percent(hardened.false_positive_rate)} false positives "
        f"({hardened.note})."
    )


def _retried(audit: Findings, rows: int) -> str:
    evaded = counted(audit.outcomes["evaded"], "evaded row")
    if rows < audit.outcomes["evaded"]:
        return f"A random {rows:,} of the {evaded}, from which detection is estimated, were retried"
    return f"The {evaded} {'was' if rows == 1 else 'were'} attacked again"


def _useful_steps(audit: Findings) -> Any:
    """The plan up to its last gain."""
    stopped = audit.plan["stopped"]
    return audit.plan.iloc[: stopped.argmax() + 1 if stopped.any() else 0]


def _flags_nothing(audit: Findings) -> bool:
    return audit.outcomes["missed"] == audit.positives and not audit.outcomes["blocked"]


def _names(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED:
        return f"the {len(names)} columns under {_TITLE}"
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
