"""Threat files, in TOML."""

import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from advgame.core.names import require_known
from advgame.threats.feature_costs import FeatureCosts
from advgame.threats.moves import TextThreat, Threat, check_cost
from advgame.threats.rules import Linear, MaxChanges, NeverTogether, Requires, Rule
from advgame.threats.wordnet import read_wordnet
from advgame.threats.words import AddLength, AddWords, Combined, RemoveWords, Synonyms

TEXT_THREATS: dict[str, Any] = {
    "add_words": AddWords,
    "add_length": AddLength,
    "remove_words": RemoveWords,
    "synonyms": Synonyms,
}
_TABLE_KEYS = ("columns", "default", "rules")


class ThreatFile(NamedTuple):
    threat: Threat
    reward: float | str | None


def read_threat(path: str | PathLike[str]) -> ThreatFile:
    """Read a threat, and the reward if the file states one."""
    try:
        return parse_threat(tomllib.loads(Path(path).read_text("utf-8-sig")), Path(path).parent)
    except UnicodeDecodeError:
        raise ValueError(f"{path}: a TOML file must be saved as UTF-8") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def parse_threat(document: dict[str, Any], folder: Path) -> ThreatFile:
    """The threat in a parsed file, whose paths are relative to `folder`."""
    _check_keys(document, [*_TABLE_KEYS, *TEXT_THREATS, "protected", "reward"], "the file")
    reward = document.pop("reward", None)
    if any(key in document for key in _TABLE_KEYS):
        _check_keys(document, _TABLE_KEYS, "a threat to a table")
        rules = _rules(document.get("rules", {}))
        costs = FeatureCosts(document.get("columns", {}), document.get("default"), reward, rules)
        return ThreatFile(costs, reward)
    if not isinstance(reward, str | None):
        check_cost(reward, "the reward")
    protected = document.pop("protected", ())
    threats = [_text_threat(name, keys, protected, folder) for name, keys in document.items()]
    if not threats:
        raise ValueError(f"it names no threat: add [columns], or one of {list(TEXT_THREATS)}")
    return ThreatFile(threats[0] if len(threats) == 1 else Combined(threats), reward)


def _text_threat(name: str, keys: Any, protected: Any, folder: Path) -> TextThreat:
    kind = TEXT_THREATS[name]
    known = [field.name for field in fields(kind)] + ["wordnet"] * (kind is Synonyms)
    _check_keys(keys, known, f"[{name}]")
    if kind is Synonyms:
        if ("table" in keys) == ("wordnet" in keys):
            raise ValueError("[synonyms] needs either a table or the folder of wordnet")
        if "wordnet" in keys:
            keys["table"] = read_wordnet(folder / str(keys.pop("wordnet")))
    threat: TextThreat = kind(**{"protected": protected} | keys)
    return threat


def _rules(section: Any) -> list[Rule]:
    readers: dict[str, Callable[[Any], list[Rule]]] = {
        "max_changes": lambda count: [MaxChanges(count)],
        "never_together": lambda groups: [NeverTogether(*g) for g in _list_of(groups, list)],
        "requires": lambda pairs: [Requires(*pair) for pair in _list_of(pairs, list, 2)],
        "linear": lambda tables: [_linear(table) for table in _list_of(tables, dict, 2)],
    }
    _check_keys(section, readers, "[rules]")
    return [rule for key, value in section.items() for rule in readers[key](value)]


def _linear(table: dict[str, Any]) -> Linear:
    _check_keys(table, ["coefficients", "at_most"], "a linear rule")
    return Linear(**table)


def _list_of(entries: Any, kind: type[Any], size: int | None = None) -> list[Any]:
    if not isinstance(entries, list) or not all(
        isinstance(entry, kind) and size in (None, len(entry)) for entry in entries
    ):
        shape = f"{'lists' if kind is list else 'tables'}{f' of {size} entries' if size else ''}"
        raise ValueError(f"[rules]: expected a list of {shape}, not {entries!r}")
    return entries


def _check_keys(section: Any, known: Collection[str], where: str) -> None:
    if not isinstance(section, Mapping):
        raise ValueError(f"{where} must be a table of keys, not {section!r}")
    for key in section:
        require_known(key, known, f"key in {where}:")
