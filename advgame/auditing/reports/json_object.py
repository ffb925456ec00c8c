"""The report as strict JSON, in which a number that is not finite is null."""

import json
import math
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from advgame.auditing.baseline import FORMAT_VERSION
from advgame.auditing.findings import Findings
from advgame.auditing.hardening import best_flags_nothing
from advgame.auditing.reports import advice


def json_report(audit: Findings) -> str:
    return json.dumps(json_object(audit), indent=2, allow_nan=False)


def json_object(audit: Findings) -> Any:
    origin = audit.origin
    report = {
        "verdict": f"{advice.headline(audit)} {advice.stakes(audit)}",
        "next_step": advice.next_step(audit),
        "version": FORMAT_VERSION,
        "rows": origin.rows,
        "positives": origin.positives,
        "data": origin.data,
        "model": origin.model,
        "threat": origin.threat,
        "search": audit.search,
        "reason": audit.reason,
        "queries": audit.queries,
        "reward": audit.reward,
        "max_budget": audit.max_budget,
        "utilities": asdict(audit.utilities),
        "audited": {"rows": len(audit.results), "positives": audit.positives},
        "before": audit.before._asdict(),
        "after": audit.after._asdict(),
        "proved": audit.proved._asdict(),
        "false_positive_rate": audit.false_positive_rate,
        "rates": audit.rates,
        "amounts": audit.amounts,
        "changes": audit.changes and vars(audit.changes),
        "outcomes": audit.outcomes,
        "uses_reference": audit.uses_reference,
        "missing_bounds": audit.missing_bounds if audit.outcomes["unknown"] else {},
        "exact": audit.exact,
        "costs": audit.cost_spread,
        "curve": audit.curve(),
        "fixes": audit.fixes,
        "plan": audit.plan,
        "hardening": audit.hardening,
        "retried": len(audit.retried),
        "examples": [{"source": audit.source(e.row), **asdict(e)} for e in audit.examples],
        "defences": audit.defences,
        "defences_skipped": {} if audit.defences is None else audit.defences.attrs["skipped"],
        "defences_note": audit.defences_note,
        "best_defence_flags_nothing": best_flags_nothing(audit.defences),
        "assumptions": vars(audit.assumptions),
    }
    return _plain(report)


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, str | int):
        return value
    return None if pd.isna(value) else str(value)
