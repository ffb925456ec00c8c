"""The limits that an audit must meet for a build to pass."""

import math
from collections.abc import Iterator

from advgame.auditing.findings import Findings

# Flagging everything cannot be evaded, so a limit on detection alone implies this one.
MOST_BLOCKED = 0.5


def find_failures(
    audit: Findings, fail_under: float | None, most_blocked: float | None, on_regression: bool
) -> Iterator[str]:
    """Each limit that is not met, in words."""
    unknown, blocked = audit.outcomes["unknown"], audit.false_positive_rate
    if fail_under is not None and audit.proved.detection < fail_under:
        text = (
            f"proved detection under attack is {audit.proved.detection:.6g}, under {fail_under:g}"
        )
        text += f"; {unknown:,} unknown rows count as missed" * bool(unknown)
        if unknown and not audit.outcomes["caught"]:
            text += f". --fail-under needs proofs, and this search ({audit.search}) gave none"
        yield text
    if most_blocked is None:
        if fail_under is not None and blocked > MOST_BLOCKED:
            yield (
                f"the model blocks {blocked:.1%} of legitimate rows, so its detection means "
                "little; to allow that, give --max-false-positive-rate"
            )
    elif math.isnan(blocked):
        yield "no row is legitimate, so the false-positive rate cannot be measured"
    elif blocked > most_blocked:
        yield f"the false-positive rate is {blocked:.6g}, over {most_blocked:g}"
    if on_regression and audit.changes:
        for change in audit.changes.regressions:
            yield f"{change.name.lower()} went from {change.old:.6g} to {change.new:.6g}"
