"""Dummy columns that encode one category, as a threat states them and as a table shows them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from advgame.core.names import require_known

NO_DUMMY = "(none)"
# Unrelated flags that should have met this often miss each other once in twenty tables.
_LEAST_MEETINGS = 3
# A file's booleans are read as they are written.
_SPELLINGS = (0, 1), ("False", "True"), ("false", "true"), ("FALSE", "TRUE"), ("0", "1")


class OneHot(NamedTuple):
    """Each of `columns` marks a category. One more, if it was `dropped`, has them all off."""

    columns: list[str]
    dropped: bool = False

    @property
    def categories(self) -> list[str]:
        return self.columns + [NO_DUMMY] * self.dropped


def read_one_hot(name: str, spec: Any) -> OneHot:
    keys = spec if isinstance(spec, Mapping) else {"columns": spec}
    for key in keys:
        require_known(str(key), OneHot._fields, f"key for one_hot {name!r}:")
    columns, dropped = keys.get("columns", ()), keys.get("dropped", False)
    if not isinstance(dropped, bool):
        raise ValueError(f"one_hot {name!r}: dropped must be true or false")
    if np.ndim(columns) != 1 or len(columns) + dropped < 2:
        raise ValueError(f"one_hot {name!r} takes a list of two or more columns")
    return OneHot(list(map(str, columns)), dropped)


def spelling_of(cells: pd.Series) -> tuple[Any, Any] | None:
    """How a column writes off and on, or None if it holds anything else but blanks."""
    seen = set(cells.dropna().unique()[:3].tolist())
    if seen and all(isinstance(value, bool | np.bool_) for value in seen):
        return False, True
    return next((pair for pair in _SPELLINGS if seen <= set(pair)), None)


def find_one_hot(table: pd.DataFrame) -> dict[str, dict[str, Any]]:
    """The sets of on-off columns that are never on together, as `FeatureCosts` takes them.

    They share the start of their names, or stand side by side with exactly one on in every row.

    >>> find_one_hot(pd.get_dummies(pd.DataFrame({"home": ["own", "rent"]})))
    {'home': {'columns': ['home_own', 'home_rent'], 'dropped': False}}
    """
    spelled = ((str(name), cells, spelling_of(cells)) for name, cells in table.items())
    flags = {name: cells.isin(pair[1:]).to_numpy(bool) for name, cells, pair in spelled if pair}
    by_prefix = defaultdict(list)
    for name in flags:
        for mark in re.finditer(r"(?<=.)[_=.:\[ -]", name):
            by_prefix[name[: mark.start()]].append(name)
    found: dict[str, dict[str, Any]] = {}

    def tie(name: str, columns: Sequence[str], dropped: bool) -> None:
        while name in found or name in table:
            name += "_category"
        found[name] = {"columns": list(columns), "dropped": dropped}
        for column in columns:
            del flags[column]

    for prefix in sorted(by_prefix, key=len):
        if len(columns := [name for name in by_prefix[prefix] if name in flags]) > 1:
            on = np.column_stack([flags[name] for name in columns])
            is_full = bool(on.any(axis=1).all())
            if on.sum(axis=1).max(initial=0) == 1 and (is_full or _is_no_accident(on)):
                tie(prefix, columns, not is_full)
    names = list(flags)
    for start in (at for at, name in enumerate(names) if name in flags):
        total = np.zeros(len(table), np.int64)
        for stop in range(start + 1, len(names) + 1):
            total += flags[names[stop - 1]]
            if total.all() or total.max() > 1:
                break
        run = names[start:stop]
        if np.all(total == 1) and _is_no_accident(np.column_stack([flags[n] for n in run])):
            tie(run[0], run, False)
    order = {str(name): at for at, name in enumerate(table.columns)}
    return dict(sorted(found.items(), key=lambda entry: order[entry[1]["columns"][0]]))


def _is_no_accident(on: Any) -> bool:
    counts = on.sum(axis=0).astype(np.float64)
    return bool(counts.sum() ** 2 - counts @ counts > 2 * _LEAST_MEETINGS * len(on))
