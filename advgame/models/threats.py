"""A threat as the keys of a threat file, which is how a model file keeps it."""

from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from advgame.threats import Combined, FeatureCosts, Linear, MaxChanges, NeverTogether, Requires
from advgame.threats.column_cost import read_column_cost
from advgame.threats.file import TEXT_THREATS


def threat_document(threat: Any) -> dict[str, Any]:
    """What `parse_threat` turns back into `threat`."""
    if isinstance(threat, FeatureCosts):
        return {
            "columns": {str(name): _column(str(name), spec) for name, spec in threat.costs.items()},
            "default": None if threat.default is None else _column("default", threat.default),
            "rules": _rules(threat.rules),
        }
    sections = {kind: name for name, kind in TEXT_THREATS.items()}
    document = {}
    for part in threat.threats if isinstance(threat, Combined) else [threat]:
        name = sections.get(type(part))
        if name is None or name in document:
            raise _unsupported(part)
        document[name] = _fields(part)
    return document


def _column(name: str, spec: Any) -> dict[str, Any]:
    cost = read_column_cost(name, spec)
    keys = {
        key: value for key, value in _fields(cost, "name", "pairs").items() if value is not None
    }
    if cost.pairs is not None:
        keys["pairs"] = {}
        for (old, new), price in cost.pairs.items():
            keys["pairs"].setdefault(str(old), {})[str(new)] = float(price)
    return keys


def _rules(rules: Any) -> dict[str, Any]:
    section: dict[str, Any] = {"never_together": [], "requires": [], "linear": []}
    for rule in rules:
        if type(rule) is MaxChanges and not rule.columns and "max_changes" not in section:
            section["max_changes"] = int(rule.count)
        elif type(rule) is NeverTogether:
            section["never_together"].append(list(rule.columns))
        elif type(rule) is Requires:
            section["requires"].append([rule.column, rule.other])
        elif type(rule) is Linear:
            section["linear"].append(_fields(rule))
        else:
            raise _unsupported(rule)
    return section


def _fields(record: Any, *left_out: str) -> dict[str, Any]:
    names = (field.name for field in fields(record) if field.name not in left_out)
    return {name: _plain(getattr(record, name)) for name in names}


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, Collection) and not isinstance(value, str):
        return [_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _unsupported(part: Any) -> ValueError:
    return ValueError(f"the model file cannot hold {part!r:.60}, as a threat file cannot state it")
