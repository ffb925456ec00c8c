"""The report as strict JSON, in which a number that is not finite is null."""

import json
import math
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from advgame.auditing.findings import Findings

FORMAT_VERSION = 1


def json_report(audit: Findings) -> str:
    origin = audit.origin
    report = {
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
        "outcomes": audit.outcomes,
        "uses_reference": audit.uses_reference,
        "missing_bounds": audit.missing_bounds if audit.outcomes["unknown"] else {},
        "exact": audit.exact,
        "costs": audit.cost_spread,
        "curve": audit.curve(),
        "fixes": audit.fixes,
        "retried": len(audit.retried),
        "examples": [{"source": audit.source(e.row), **asdict(e)} for e in audit.examples],
        "defences": audit.defences,
        "defences_skipped": {} if audit.defences is None else audit.defences.attrs["skipped"],
        "defences_note": audit.defences_note,
    }
    return json.dumps(_plain(report), indent=2, allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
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
