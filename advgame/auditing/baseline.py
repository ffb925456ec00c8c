"""What has changed since an earlier audit. Both audits are compared as their JSON."""

import json
import math
from dataclasses import dataclass
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

type Report = dict[str, Any]

FORMAT_VERSION = 1
_BLOCKED = "False-positive rate"
_NEEDED = ("threat", "reward", "audited")


class Change(NamedTuple):
    """A rate in the earlier audit and in this one."""

    name: str
    old: float
    new: float
    is_worse: bool


@dataclass(frozen=True)
class Changes:
    """The `rates` since the audit in `source`, and `warnings` of what else differs.

    `same_model` is None if the two have no hashes of the same kind.
    """

    source: str
    rates: list[Change]
    warnings: list[str]
    same_model: bool | None

    @property
    def regressions(self) -> list[Change]:
        """The rates that are worse, by however little."""
        return [change for change in self.rates if change.is_worse]


def read_baseline(path: str | PathLike[str]) -> Report:
    """The JSON of an audit, from this version or an earlier one."""
    try:
        # From bytes, so that the UTF-16 of a redirection in PowerShell is read too.
        report: Report = json.loads(Path(path).read_bytes())
        stated = report["version"]
        if stated == FORMAT_VERSION:
            _threat(report)
            rates = _rates(report).values()
            if not all(isinstance(rate, Real) for rate in rates) or set(_NEEDED) - set(report):
                raise ValueError
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError(f"{path} is not the JSON report of an audit") from None
    if stated != FORMAT_VERSION:
        raise ValueError(f"{path} has format {stated!r:.20}, but only {FORMAT_VERSION} is read")
    return report


def compare_reports(old: Report, new: Report, source: str) -> Changes:
    rates = [
        Change(name, was, now, now > was if name == _BLOCKED else now < was)
        for (name, was), now in zip(_rates(old).items(), _rates(new).values(), strict=True)
    ]
    was, now = old.get("assumptions", {}), new["assumptions"]
    same_threat = _threat(old) == _threat(new) if was else old["threat"] == new["threat"]
    same_rows = was.get("data_hash") in (None, now["data_hash"])
    differs = {
        "threat": not same_threat,
        "reward": old["reward"] != new["reward"],
        "data": old["audited"] != new["audited"] or not same_rows,
    }
    warnings = [
        f"The {what} differs from the baseline's, so a change may not be the model's doing."
        for what in differs
        if differs[what]
    ]
    if not was:
        warnings.append(
            "The baseline records no prices or hashes, so only the threat's description, the "
            "reward and the numbers of rows were compared."
        )
    hashes = was.get("model_hash"), now["model_hash"]
    comparable = all(hashes) and was.get("model_hash_of") == now["model_hash_of"]
    return Changes(source, rates, warnings, hashes[0] == hashes[1] if comparable else None)


def _rates(report: Report) -> dict[str, float]:
    blocked, passed = (report["outcomes"][name] for name in ("blocked", "passed"))
    return {
        "Detection with no attacker": report["before"]["detection"],
        "Detection under attack": report["after"]["detection"],
        "Proved detection": report["proved"]["detection"],
        _BLOCKED: blocked / (blocked + passed) if blocked + passed else math.nan,
    }


def _threat(report: Report) -> object:
    """What the user stated. Values that come from the model change with the model."""
    assumed = report.get("assumptions", {})
    prices = {
        (line["name"], line["price"], line["values"] if _is_stated(line["source"]) else None)
        for line in assumed.get("prices", ())
    }
    return prices, set(assumed.get("rules", ()))


def _is_stated(source: str) -> bool:
    return "threat" in source or "reference" in source
