"""From the keys of a threat file to a threat, and back."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from advgame.core.schema import plain
from advgame.threats.column_cost import read_column_cost
from advgame.threats.feature_costs import FeatureCosts
from advgame.threats.moves import Threat
from advgame.threats.rules import Linear, MaxChanges, NeverTogether, Requires, Rule
from advgame.threats.schema import TEXT_THREATS, ThreatSchema, read_toml
from advgame.threats.wordnet import read_wordnet
from advgame.threats.words import Combined


class ThreatFile(NamedTuple):
    """A file's threat, and its reward if it states one."""

    threat: Threat
    reward: float | str | None


def read_threat(path: str | PathLike[str]) -> ThreatFile:
    """Read a threat file.

    Parameters
    ----------
    path : a TOML file in UTF-8. A folder that it names is relative to the file's own.
    """
    folder = Path(path).parent
    return read_toml(path, lambda keys: ThreatFile(build_threat(keys, folder), keys.reward))


def build_threat(stated: ThreatSchema, folder: Path | None = None) -> Threat:
    """The threat that a file states. Without its `folder`, it cannot refer to other files."""
    threats = []
    for name, keys in stated.sections.items():
        if "wordnet" in keys:
            if folder is None:
                raise ValueError("its synonyms must be a table, not a folder")
            keys["table"] = read_wordnet(folder / str(keys.pop("wordnet")))
        threats.append(TEXT_THREATS[name](**{"protected": stated.protected} | keys))
    if not threats:
        return FeatureCosts(*stated.table_arguments)
    return threats[0] if len(threats) == 1 else Combined(threats)


def threat_keys(threat: Threat) -> dict[str, Any]:
    """The keys of a file that states `threat`, without its reward."""
    if isinstance(threat, FeatureCosts):
        groups = {name: group._asdict() for name, group in threat.groups.items()}
        ties = {"one_hot": groups, "derived": plain(threat.derived)}
        return {
            "columns": {str(name): _column(str(name), spec) for name, spec in threat.costs.items()},
            "default": None if threat.default is None else _column("default", threat.default),
            "rules": plain(_rules(threat.rules)),
        } | {key: stated for key, stated in ties.items() if stated}
    names, sections = {kind: name for name, kind in TEXT_THREATS.items()}, {}
    for part in threat.threats if isinstance(threat, Combined) else [threat]:
        name = names.get(type(part))
        if name is None or name in sections:
            raise _unsupported(part)
        sections[name] = plain(vars(part))
    return sections


def _column(name: str, spec: object) -> Any:
    cost = read_column_cost(name, spec)
    keys = {key: value for key, value in vars(cost).items() if key != "name" and value is not None}
    if cost.pairs is not None:
        keys["pairs"] = {}
        for (old, new), price in cost.pairs.items():
            keys["pairs"].setdefault(old, {})[new] = float(price)
    return plain(keys)


def _rules(rules: Iterable[Rule]) -> dict[str, Any]:
    section: dict[str, Any] = {}
    for rule in rules:
        if type(rule) is MaxChanges and not rule.columns and "max_changes" not in section:
            section["max_changes"] = rule.count
        elif type(rule) is NeverTogether:
            section.setdefault("never_together", []).append(rule.named)
        elif type(rule) is Requires:
            section.setdefault("requires", []).append(rule.named)
        elif type(rule) is Linear:
            section.setdefault("linear", []).append(vars(rule))
        else:
            raise _unsupported(rule)
    return section


def _unsupported(part: object) -> ValueError:
    return ValueError(f"the model file cannot hold {part!r:.60}, as a threat file cannot state it")
