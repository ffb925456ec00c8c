"""Edits to the columns of a table.

`Column.price` is the one statement of what a column allows. The brute force offers it every value
that could matter and keeps those that have a price.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd

from advgame import FeatureCosts
from advgame.threats import Linear, MaxChanges, NeverTogether, Requires
from tests.contract.edits.brute_force import Candidate, cheapest, passes, total

UNSEEN = "a category from nowhere"
FAR = 10**9
LONGEST_LISTED_RANGE = 120
POINTS_IN_A_RANGE = 13
BISECTIONS = 50


def same(old, new) -> bool:
    return pd.isna(old) and pd.isna(new) if pd.isna(old) or pd.isna(new) else old == new


class Column:
    def __init__(self, game, name, keys):
        self.keys = keys = keys if isinstance(keys, dict) else {"cost": keys}
        seen = game.training[name].dropna()
        self.numeric, self.whole = seen.dtype.kind in "iuf", seen.dtype.kind in "iu"
        self.categories = [] if self.numeric else sorted(set(seen.tolist()))
        self.listed = "values" in keys or "pairs" in keys
        closed = self.listed or bool({"min", "max", "step", "per_unit"} & set(keys))
        self.blank = keys.get("blank", not closed) and _accepts(game, name, np.nan)
        self.unseen = keys.get("unseen", not closed) and _accepts(game, name, UNSEEN)
        if seen.dtype.kind == "b":
            self.blank = self.unseen = False
        self.low, self.high = -math.inf, math.inf
        if self.numeric and game.case.reference and not self.listed:
            self.low, self.high = seen.min(), seen.max()
        self.low, self.high = keys.get("min", self.low), keys.get("max", self.high)
        short = self.whole and self.high - self.low <= LONGEST_LISTED_RANGE
        self.step = keys.get("step", 1 if short else None)
        self.slides = "per_unit" in keys and not self.listed and self.step is None

    def price(self, old, new) -> float:
        keys = self.keys
        if same(old, new):
            return 0.0
        if "pairs" in keys:
            return keys["pairs"].get(old, {}).get(new, math.inf)
        if keys.get("immutable") or not self._allows(new):
            return math.inf
        if keys.get("increase_only") and not new > old:
            return math.inf
        if keys.get("decrease_only") and not new < old:
            return math.inf
        if "per_unit" in keys:
            return math.inf if pd.isna(old) else keys["per_unit"] * abs(new - old)
        return keys["cost"]

    def _allows(self, new) -> bool:
        if pd.isna(new):
            return self.blank
        if not self.numeric and new not in self.categories:
            return self.unseen
        if "values" in self.keys:
            return new in self.keys["values"]
        if not self.numeric:
            return True
        steps = (new - self.keys.get("min", 0)) / self.keys["step"] if "step" in self.keys else 0
        on_grid = abs(steps - round(steps)) < 1e-9 and (not self.whole or new == round(new))
        return on_grid and self.low <= new <= self.high

    def values(self) -> list:
        """Every value or, of a long range, its ends and enough between them for a few bins."""
        if not self.numeric:
            return [*self.categories, UNSEEN, np.nan]
        low, high = max(self.low, -FAR), min(self.high, FAR)
        if self.listed:
            numbers = self.keys.get("values") or set().union(*self.keys["pairs"].values())
        elif self.step:
            numbers = np.arange(low, high + self.step / 2, self.step).round(9)
        else:
            numbers = np.linspace(low, high, 2 if self.slides else POINTS_IN_A_RANGE)
        return [*(round(x) if self.whole else float(x) for x in numbers), np.nan]

    def farthest(self, old, budget, direction):
        """The last value in one direction that a sliding column can afford."""
        distance = budget / self.keys["per_unit"]
        distance = math.floor(distance) if self.whole else distance
        return min(max(old + direction * distance, self.low), self.high)


def _accepts(game, name, value) -> bool:
    numeric = game.rows[name].dtype.kind in "iuf"
    try:
        game.flags(
            game.rows[:1].assign(**{name: pd.Series([value], dtype=float if numeric else object)})
        )
    except (ValueError, TypeError):
        return False
    return True


@dataclass(frozen=True, eq=False)
class ColumnEdits:
    """`costs`, `rules` and `default` have the keys of a threat file.

    A `per_unit` column with too many values to list slides: bisection finds where `predict` turns,
    with every other such column untouched or at a bound. That is the optimum where the score is
    linear in them, no `linear` rule reads them, and no whole one has another beside it.
    """

    costs: Mapping
    rules: Mapping = field(default_factory=dict)
    default: float | None = None
    column_type = Column

    def threat(self):
        rules = self.rules
        return FeatureCosts(
            self.costs,
            default=self.default,
            rules=[
                *([MaxChanges(rules["max_changes"])] if "max_changes" in rules else []),
                *(NeverTogether(*names) for names in rules.get("never_together", ())),
                *(Requires(*names) for names in rules.get("requires", ())),
                *(Linear(r["coefficients"], at_most=r["at_most"]) for r in rules.get("linear", ())),
            ],
        )

    def document(self):
        default = {} if self.default is None else {"default": self.default}
        return default | {"columns": self.costs, "rules": self.rules}

    def needs_range(self, game):
        return any(
            column.numeric and not column.listed and not {"min", "max"} <= set(column.keys)
            for column in _columns(self, game).values()
            if not column.keys.get("immutable")
        )

    def price(self, game, before, after):
        columns = _columns(self, game)
        changed = {name for name in before if not same(before[name], after[name])}
        if not changed <= set(columns) or not self._obeys(before, after, changed):
            return math.inf
        return total(columns[name].price(before[name], after[name]) for name in changed)

    def _obeys(self, before, after, changed) -> bool:
        def side(rule, row):
            return total(weight * row[name] for name, weight in rule["coefficients"].items())

        rules = self.rules
        return (
            len(changed) <= rules.get("max_changes", math.inf)
            and all(len(changed & set(names)) <= 1 for names in rules.get("never_together", ()))
            and all(a not in changed or b in changed for a, b in rules.get("requires", ()))
            # A row that already breaks an inequality must not break it further.
            and all(
                side(rule, after) <= max(rule["at_most"], side(rule, before))
                for rule in rules.get("linear", ())
            )
        )

    def optimum(self, game):
        columns, before = _columns(self, game), game.rows.to_dict("records")
        edited = [
            (position, row, cost)
            for position in np.flatnonzero(game.flagged)
            for row, cost in _combinations(columns, before[position], game.rewards[position])
        ]
        found = [(position, row) for position, row, _ in edited]
        for name, column in columns.items():
            if column.slides:
                starts = [each for each in edited if each[1][name] == before[each[0]][name]]
                found += _slide(game, name, column, starts)
        return cheapest(
            game,
            [
                Candidate(
                    position,
                    row,
                    self.price(game, before[position], row),
                    sum(not same(before[position][name], row[name]) for name in columns),
                )
                for position, row in found
            ],
        )


@cache
def _columns(edits, game) -> dict[str, Column]:
    others = {} if edits.default is None else dict.fromkeys(game.rows, edits.default)
    return {
        name: edits.column_type(game, name, keys) for name, keys in (others | edits.costs).items()
    }


def _combinations(columns, before, budget) -> list[tuple[dict, float]]:
    rows = [(before, 0.0)]
    for name, column in columns.items():
        prices = [(new, column.price(before[name], new)) for new in column.values()]
        rows += [
            (row | {name: new}, spent + cost)
            for row, spent in rows
            for new, cost in prices
            if cost > 0 and total([spent, cost]) < budget
        ]
    return rows


def _slide(game, name, column, starts) -> list[tuple[int, dict]]:
    """From each start, in each direction, the nearest value of one column that passes."""
    rays = [
        (position, row, column.farthest(row[name], game.rewards[position] - spent, direction))
        for position, row, spent in starts
        for direction in (-1, 1)
    ]
    ends = passes(game, [row | {name: end} for _, row, end in rays])
    rays = [ray for ray, passed in zip(rays, ends, strict=True) if passed]
    if not rays:
        return []
    rows = pd.DataFrame([row for _, row, _ in rays])
    near, far = rows[name].to_numpy(), np.array([end for *_, end in rays])
    for _ in range(BISECTIONS):
        middle = (near + far) // 2 if column.whole else (near + far) / 2
        flagged = game.flags(rows.assign(**{name: middle}))
        near, far = np.where(flagged, middle, near), np.where(flagged, far, middle)
    return [(ray[0], ray[1] | {name: end}) for ray, end in zip(rays, far.tolist(), strict=True)]
