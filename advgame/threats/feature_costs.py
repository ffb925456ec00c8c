"""The threat to a table: a price list by column."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

from advgame.core.names import require_known
from advgame.threats.column_cost import ColumnCost, read_column_cost
from advgame.threats.moves import ColumnMoves, Domain, check_cost
from advgame.threats.numbers import Ties
from advgame.threats.rules import MaxChanges, Requires, Rule
from advgame.threats.schema import ThreatSchema, read_toml


@dataclass(frozen=True)
class FeatureCosts:
    """What it costs to change each column. Unlisted columns cannot change.

    `costs` maps a column's name (in a matrix, its position) to a flat cost, to costs by
    `(old, new)` pair, or to a dict with these keys:

    - one of `cost` (flat), `per_unit` (times the distance moved), `pairs` (`{old: {new: cost}}`)
      and `immutable`;
    - `values`, or `min`, `max` and `step`: what the column can be set to. By default,
      whatever the model accepts;
    - `increase_only` or `decrease_only`;
    - `blank` and `unseen`: whether, or at what cost, the column can be left blank or given a
      category that the model has not seen. By default it can if the entry is a bare cost.

    `default` prices the unlisted columns. `reward` is a number, or the name of the column that
    holds each row's reward. `rules` tie columns together.

    >>> threat = FeatureCosts({
    ...     "housing": 5,
    ...     "purpose": {("new car", "used car"): 1},
    ...     "age": {"per_unit": 0.5, "step": 1, "max": 75, "increase_only": True},
    ... }, reward="amount")
    """

    costs: Mapping[Any, Any]
    default: Any = None
    reward: float | str | None = None
    rules: Sequence[Rule] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.costs, Mapping):
            raise ValueError("FeatureCosts takes a dict from column to cost, such as {'age': 2}")
        self._parsed([])
        if self.default is not None:
            read_column_cost("default", self.default)
        if not isinstance(self.reward, str | None):
            check_cost(self.reward, "the reward")
        if not all(isinstance(rule, Rule) for rule in self.rules):
            raise ValueError("rules must be MaxChanges, NeverTogether, Requires or Linear objects")

    @classmethod
    def from_toml(cls, path: str | PathLike[str]) -> "FeatureCosts":
        """Read a threat file that prices columns."""

        def build(stated: ThreatSchema) -> "FeatureCosts":
            if stated.sections:
                raise ValueError("it describes a threat to text; read it with read_threat")
            return cls(*stated.table_arguments)

        return read_toml(path, build)

    def column_moves(self, domains: Mapping[str, Domain]) -> dict[str, ColumnMoves]:
        for name in self.costs:
            require_known(str(name), domains, "column")
        parsed = self._parsed([] if self.default is None else list(domains))
        ties: dict[str, Ties] = {
            str(rule.other): "change" for rule in self.rules if isinstance(rule, Requires)
        }
        for rule in self.rules:
            if not isinstance(rule, MaxChanges | Requires):
                ties |= dict.fromkeys(map(str, rule.named), "value")
        return {
            name: cost.moves(domains[name], ties.get(name, "none"))
            for name, cost in parsed.items()
            if cost.mutable
        }

    def within(self, columns: Iterable[str], domains: Mapping[str, Domain]) -> "FeatureCosts":
        """This threat with the range of each column of numbers in `domains` written in."""
        costs = {str(name): spec for name, spec in self.costs.items()}
        for name, cost in self._parsed([] if self.default is None else list(columns)).items():
            if name in domains and (bounded := cost.within(domains[name])) != cost:
                keys = list(vars(bounded).items())[1:]
                costs[name] = {key: value for key, value in keys if value is not None}
        return replace(self, costs=costs)

    def _parsed(self, defaulted: list[str]) -> dict[str, ColumnCost]:
        listed = {str(name): spec for name, spec in self.costs.items()}
        specs = dict.fromkeys(defaulted, self.default) | listed
        return {name: read_column_cost(name, spec) for name, spec in specs.items()}
