"""A threat in words: what each edit costs, and the values that each column can take."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from advgame.auditing.numbers import counted, number
from advgame.spaces.tables import TableSpace
from advgame.threats import (
    AddLength,
    AddWords,
    ColumnMoves,
    Combined,
    FeatureCosts,
    Linear,
    MaxChanges,
    Misspell,
    RemoveWords,
    Requires,
    Rule,
    Synonyms,
)
from advgame.threats.column_cost import ColumnCost, is_numeric, read_column_cost
from advgame.threats.moves import Domain
from advgame.threats.ranges import as_numbers

_MOST_VALUES = 6


class Price(NamedTuple):
    """A column or a kind of edit to text, its cost, what it can write, and who says so.

    `source` is "threat", "reference", "model" or "plausible", or one for each end of a range.
    """

    name: str
    price: str
    values: str
    source: str


def list_prices(threat: Any, space: Any, has_reference: bool) -> list[Price]:
    if not isinstance(space, TableSpace):
        is_open = not getattr(space, "complete", True) or getattr(space, "is_open", False)
        source = "plausible" if is_open else "model"
        return list(_word_prices(threat, "reference" if is_open and has_reference else source))
    stated = isinstance(threat, FeatureCosts)
    specs = {str(name): spec for name, spec in threat.costs.items()} if stated else {}
    prices = []
    for name, moves in space.moves.items():
        if stated and (spec := specs.get(name, threat.default)) is not None:
            entry = read_column_cost(name, spec)
            prices.append(Price(name, _price(entry), *_reach(entry, moves, space.domains[name])))
            if name in space.group_of.values():
                prices[-1] = prices[-1]._replace(source="threat")
        else:
            is_flat = not callable(moves.cost) and np.ndim(moves.cost) == 0
            price = number(moves.least_cost) if is_flat else "depends on the value"
            source = "threat" if moves.complete and not moves.open_ends else "plausible"
            prices.append(Price(name, price, _listing(np.asarray(moves.values)), source))
    return prices


def describe_rules(space: TableSpace) -> list[str]:
    """The rules and the ties between columns, in words."""
    groups: dict[str, list[str]] = {}
    for dummy, name in space.group_of.items():
        groups.setdefault(name, []).append(dummy)
    return [
        *map(_describe_rule, space.rules),
        *(f"{name} is one of {', '.join(dummies)}" for name, dummies in groups.items()),
        *(f"{name} follows {formula.text}" for name, formula in space.derived.items()),
    ]


def _describe_rule(rule: Rule) -> str:
    names = ", ".join(map(str, rule.named))
    if isinstance(rule, MaxChanges):
        return f"at most {counted(rule.count, 'change')}" + f" among {names}" * bool(names)
    if isinstance(rule, Requires):
        return f"{rule.column} changes only if {rule.other} does"
    if isinstance(rule, Linear):
        terms = (f"{number(factor)} * {name}" for name, factor in rule.coefficients.items())
        return f"{' + '.join(terms)} is at most {number(rule.at_most)}"
    return f"{type(rule).__name__} ties {names}"


def _word_prices(threat: Any, source: str) -> Iterator[Price]:
    if isinstance(threat, Combined):
        for part in threat.threats:
            yield from _word_prices(part, source)
        return
    known = "any word that the model knows" if source == "model" else "the words seen"
    match threat:
        case AddWords():
            line = Price("add a word", number(threat.cost), known, source)
        case AddLength():
            price = f"{number(threat.cost_per_character)} a character"
            line = Price("add a word", price, known, source)
        case RemoveWords():
            line = Price("remove a word", number(threat.cost), "any word", "threat")
        case Misspell():
            share = f"up to {100 * threat.max_share:g}% of a text's distinct words"
            line = Price("misspell a word", number(threat.cost), share, "threat")
        case Synonyms():
            table = f"the synonyms of {counted(len(threat.table), 'word')}"
            line = Price("swap a word", number(threat.cost), table, "threat")
        case _:
            line = Price(type(threat).__name__, "as its code says", "its own edits", "threat")
    limits = ", each once" * (getattr(threat, "repeat", None) is False)
    if protected := sorted(getattr(threat, "protected", ())):
        limits += f", except {_listing(np.array(protected))}"
    yield line._replace(values=line.values + limits)


def _price(entry: ColumnCost) -> str:
    if entry.pairs is not None:
        parts = [f"{old} to {new}: {number(cost)}" for (old, new), cost in entry.pairs.items()]
    elif entry.per_unit is not None:
        parts = [f"{number(entry.per_unit)} a unit"]
    else:
        parts = [number(entry.cost or 0)]
    parts += ["up only"] * entry.increase_only + ["down only"] * entry.decrease_only
    for name, cost in (("blank", entry.blank), ("new category", entry.unseen)):
        if not isinstance(cost, bool | None):
            parts.append(f"{name}: {number(cost)}")
    return ", ".join(parts)


def _reach(entry: ColumnCost, moves: ColumnMoves, domain: Domain) -> tuple[str, str]:
    """The values that a column can take, and where they come from."""
    values = np.asarray(moves.values)
    index = pd.Index(values, dtype=object)
    blank = index.isna() | index.isin(domain.blanks)
    new = index.isin(domain.unseen) & ~blank
    extras = ", or blank" * bool(blank.any()) + ", or a new category" * bool(new.any())
    values = values[~blank & ~new]
    is_bounded = entry.min is not None or entry.max is not None
    if entry.values is not None or entry.pairs is not None or not len(values):
        return _listing(values) + extras, "threat"
    if not is_numeric(domain.values) or (domain.closed and not (is_bounded and domain.unseen)):
        source = "threat" if is_bounded else "model" if moves.complete else "plausible"
        return _listing(values) + extras, source
    span, source = _span(entry, moves, domain, as_numbers(values))
    step = f" in steps of {number(entry.step)}" if entry.step else ", whole" * domain.whole
    return span + step + extras, source


def _span(entry: ColumnCost, moves: ColumnMoves, domain: Domain, tried: Any) -> tuple[str, str]:
    ends, sources = {}, {}
    for end, furthest, barred in (
        ("min", tried.min(), entry.increase_only),
        ("max", tried.max(), entry.decrease_only),
    ):
        if (stated := getattr(entry, end)) is not None:
            ends[end], sources[end] = number(stated), "threat"
        elif domain.complete and not domain.closed:
            ends[end], sources[end] = number(furthest), "reference"
        elif end in moves.open_ends or not moves.complete:
            ends[end], sources[end] = number(furthest), "plausible"
        elif not barred:
            # The score is flat past its last jump, so the search has covered every number.
            sources[end] = "model"
    low, high = ends.get("min"), ends.get("max")
    span = f"{low} to {high}" if low and high else f"from {low}" if low else f"up to {high}"
    distinct = set(sources.values())
    by_end = ", ".join(f"{end}: {source}" for end, source in sources.items())
    return span if ends else "any number", distinct.pop() if len(distinct) == 1 else by_end


def _listing(values: Any) -> str:
    shown = [number(v) if isinstance(v, float) else str(v) for v in values[:_MOST_VALUES].tolist()]
    more = len(values) - len(shown)
    return (", ".join(shown) or "no value") + f" and {more:,} more" * bool(more)
