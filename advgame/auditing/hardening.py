"""What a hardened model would give, for a report to set beside the audited one."""

from typing import Any, NamedTuple


class Hardening(NamedTuple):
    """A hardened model's detection before and under attack, and how that was measured."""

    before: float
    after: float
    false_positive_rate: float
    exact: bool
    note: str


def hardening_in(defences: Any) -> Hardening | None:
    """From the table of `compare_defences`, if it has that defence."""
    lines = defences[defences["defence"] == "hardened"].set_index("attacker")
    if lines.empty:
        return None
    plain, informed, counts = lines.loc["none"], lines.loc["informed"], defences.attrs
    return Hardening(
        1 - plain["missed"] / counts["positives"],
        1 - informed["missed"] / counts["positives"],
        plain["blocked"] / counts["negatives"],
        bool(informed["exact"]),
        "from the comparison of defences",
    )


def best_flags_nothing(defences: Any) -> bool:
    """Whether no defence does better against an informed attacker than one that flags no row."""
    if defences is None or defences.empty:
        return False
    plain, informed = (
        defences[defences["attacker"] == name].set_index("defence") for name in ("none", "informed")
    )
    idle = (plain["missed"] == defences.attrs["positives"]) & (plain["blocked"] == 0)
    return bool((idle & (informed["utility"] == informed["utility"].max())).any())
