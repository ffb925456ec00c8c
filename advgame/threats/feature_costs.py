"""The threat to a table: a price list by column."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

from advgame.core.names import require_known
from advgame.threats.column_cost import ColumnCost, read_column_cost
from advgame.threats.formula import Formula
from advgame.threats.moves import ColumnMoves, Domain, Threat, check_cost
from advgame.threats.numbers import Ties
from advgame.threats.one_hot import OneHot, read_one_hot
from advgame.threats.rules import MaxChanges, Requires, Rule
from advgame.threats.schema import ThreatSchema, read_toml
from advgame.threats.words import without_misspelling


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
    holds each row's reward. It follows that column's edits. `rules` limit the changes together.

    `one_hot` maps a new name to the dummy columns that encode one category: a list, or
    `{"columns": [...], "dropped": True}` if all may be off. That name is priced as one column.
    `derived` maps a column to a formula, such as `"amount / income"`, which it follows.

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
    one_hot: Mapping[str, Any] | None = None
    derived: Mapping[str, str] | None = None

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
        self._check_ties()

    @property
    def groups(self) -> dict[str, OneHot]:
        """The entries of `one_hot`."""
        return {str(n): read_one_hot(str(n), spec) for n, spec in (self.one_hot or {}).items()}

    @property
    def formulas(self) -> dict[str, Formula]:
        """The entries of `derived`."""
        return {str(name): Formula(text) for name, text in (self.derived or {}).items()}

    @property
    def has_ties(self) -> bool:
        """Whether any column is one-hot or derived."""
        return bool(self.one_hot or self.derived)

    def folded(self) -> "FeatureCosts":
        """This threat to a table that has each entry of `one_hot` as a column."""
        return _Folded(**vars(self))

    def without_ties(self) -> "FeatureCosts":
        """For defences that cannot follow ties: each dummy at its category's least price."""
        costs, groups = {str(name): spec for name, spec in self.costs.items()}, self.groups
        for name, group in groups.items():
            cost = read_column_cost(name, costs.pop(name, self.default))
            price = min(cost.pairs.values()) if cost.pairs else cost.cost
            if name in map(str, self.costs):
                costs |= dict.fromkeys(group.columns, price if cost.mutable else None)
        rules = [rule for rule in self.rules if not groups.keys() & map(str, rule.named)]
        return replace(self, costs=costs, rules=rules, one_hot=None, derived=None)

    @classmethod
    def from_toml(cls, path: str | PathLike[str]) -> "FeatureCosts":
        """Read a threat file that prices columns."""

        def build(stated: ThreatSchema) -> "FeatureCosts":
            if stated.sections:
                raise ValueError("it describes a threat to text; read it with read_threat")
            return cls(*stated.table_arguments)

        return read_toml(path, build)

    def column_moves(self, domains: Mapping[str, Domain]) -> dict[str, ColumnMoves]:
        if self.has_ties and not isinstance(self, _Folded):
            raise ValueError(
                "the aware classifier and equilibria cannot follow one_hot or derived columns; "
                "give them the threat's without_ties()"
            )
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

    def _check_ties(self) -> None:
        if not all(isinstance(ties, Mapping | None) for ties in (self.one_hot, self.derived)):
            raise ValueError("one_hot and derived each take a dict by name")
        groups, formulas, priced = self.groups, self.formulas, set(map(str, self.costs))
        ruled = {str(name) for rule in self.rules for name in rule.named}
        used = {*formulas, *(name for each in formulas.values() for name in each.inputs)}
        tied: set[str] = set()
        for name, group in groups.items():
            if name in used or name == self.reward:
                raise ValueError(f"one_hot {name!r} is a category, not a number")
            for column in group.columns:
                if column in tied or column in priced | ruled | used or column == self.reward:
                    raise ValueError(
                        f"column {column!r} is part of one_hot {name!r}, so name it nowhere else"
                    )
                tied.add(column)
        for at, (name, formula) in enumerate(formulas.items()):
            if name in priced:
                raise ValueError(f"column {name!r} is derived, so price its inputs instead")
            if not formula.inputs or set(formula.inputs) & set(list(formulas)[at:]):
                raise ValueError(
                    f"the formula of {name!r} must read columns, and derived ones only from above"
                )

    def _parsed(self, defaulted: list[str]) -> dict[str, ColumnCost]:
        listed = {str(name): spec for name, spec in self.costs.items()}
        specs = dict.fromkeys(defaulted, self.default) | listed | dict.fromkeys(self.formulas)
        return {name: read_column_cost(name, spec) for name, spec in specs.items()}


class _Folded(FeatureCosts):
    """A threat whose ties the caller keeps."""


def for_aware(threat: Threat) -> Threat:
    """`threat` without what the aware classifier refuses: ties and misspelling."""
    if isinstance(threat, FeatureCosts) and threat.has_ties:
        return threat.without_ties()
    return without_misspelling(threat)
