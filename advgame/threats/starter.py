"""A commented threat file to start from, written from the data."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from advgame.threats.moves import DEFAULT_REWARD
from advgame.threats.one_hot import NO_DUMMY, find_one_hot
from advgame.threats.ranges import FARTHEST

_VALUES_SHOWN, _LONGEST_VALUE = 8, 40

TEXT_STARTER = f"""\
# What a sender can do to a message, and at what price. Edit this, and pass it to --threat.
# Every number is a placeholder. Delete a section to forbid its edits.

reward = {DEFAULT_REWARD:g}  # an evasion must cost less than this
protected = []  # words that are never edited or added

[add_words]
cost = 1  # a word

[misspell]
cost = 1  # a distinct word
max_share = 0.25  # of a message's distinct words

# [remove_words]
# cost = 2

# [synonyms]
# cost = 1
# table = {{ cheap = ["inexpensive"] }}
"""
_HEAD = """\
# What it costs an adversary to change each column. Edit this, and pass it to --threat.
# Every price is a placeholder, and every range is the data's. Proofs rest on both.

reward = {reward:g}  # an evasion must cost less than this; or a column's name, in quotes

# Delete the line of a column that cannot be changed. Other ways to price one:
#   {{ per_unit = 0.5, step = 1, min = 0, max = 90, increase_only = true }}
#   {{ pairs = {{ rent = {{ own = 40 }} }} }}
[columns]"""
_FOOT = """
# A column that is computed from others follows them. Delete its price above.
# [derived]
# ratio = "amount / income"

# [rules]
# max_changes = 2
"""


def table_starter(table: pd.DataFrame, reward: float) -> str:
    """TOML that prices every column of `table` at 1, within its range, and ties its dummies."""
    groups = find_one_hot(table)
    group_of = {column: name for name, group in groups.items() for column in group["columns"]}
    lines = [_HEAD.format(reward=reward)]
    for name, cells in table.rename(columns=str).items():
        if (group := group_of.get(name)) is None:
            lines.append(f"{_key(name)} = {_entry(cells)}")
        elif name == groups[group]["columns"][0]:
            count = len(groups[group]["columns"]) + groups[group]["dropped"]
            lines.append(f"{_key(group)} = 1  # {count} categories, tied under [one_hot]")
    if groups:
        lines += _one_hot_lines(groups)
    return "\n".join([*lines, _FOOT])


def _one_hot_lines(groups: dict[str, dict[str, list[str]]]) -> Iterator[str]:
    yield "\n# These columns seem to encode one category each, so a change is one move."
    yield f'# With dropped = true, all of them can be off: the category "{NO_DUMMY}".'
    yield "[one_hot]"
    for name, group in groups.items():
        columns, dropped = ", ".join(map(_quoted, group["columns"])), str(group["dropped"]).lower()
        yield f"{_key(name)} = {{ columns = [{columns}], dropped = {dropped} }}"


def _entry(cells: pd.Series) -> str:
    known, blanks = cells.dropna(), int(cells.isna().sum())
    note = f"; {blanks:,} blank" * bool(blanks)
    if known.empty:
        return "1  # always blank"
    if pd.api.types.is_bool_dtype(known):
        return f"1  # true or false{note}"
    if pd.api.types.is_numeric_dtype(known):
        numbers = np.clip(known.to_numpy(np.float64), -FARTHEST, FARTHEST)
        kind = float if np.any(numbers % 1) else int
        keys = f"min = {kind(numbers.min())}, max = {kind(numbers.max())}"
        keys += ", step = 1" * (kind is int) + ", blank = true" * bool(blanks)
        return f"{{ cost = 1, {keys} }}  # {'whole ' * (kind is int)}numbers{note}"
    values = known.astype(str).value_counts().index
    shown = [_quoted(value[:_LONGEST_VALUE]) for value in values[:_VALUES_SHOWN]]
    listed = ", ".join(shown + ["..."] * (len(values) > len(shown)))
    return f"1  # {len(values):,} categories: {listed}{note}"


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _quoted(name)


def _quoted(text: str) -> str:
    """A TOML string on one line, in which nothing is invisible."""
    text = re.sub(r'["\\]', r"\\\g<0>", text.encode(errors="replace").decode())
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08X}" for c in text) + '"'
