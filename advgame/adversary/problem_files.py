"""Problems in files: our NumPy archive with a JSON header, plain JSON, and knapsacks."""

import hashlib
import io
import json
import os
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from advgame.adversary.problems import MOVE_COLUMNS, RowProblem
from advgame.core.names import require_known
from advgame.files import write_atomically
from advgame.files.decoding import decode
from formulations import CamouflageProblem
from formulations.arrays import from_arrays, to_arrays
from formulations.kinds import Problem
from solvers.problems import bare

FORMAT, VERSION = "advgame problems", 1
_REQUIRED_KEYS = ["feature", "cost", "gain", "gap"]
_AMOUNT = re.compile(r"\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?")
_BROKEN_ZIP = (EOFError, OSError, RuntimeError, ValueError, zipfile.BadZipFile, zlib.error)


def save_problems(
    problems: RowProblem | Problem | Iterable[RowProblem | Problem], path: str | os.PathLike[str]
) -> None:
    """Write problems and their `moves` to one `.npz` file. The instances are not stored."""
    arrays: dict[str, Any] = {}

    def store(array: Any) -> str:
        name = _name_of(array)
        arrays[name] = array
        return name

    entries = []
    for position, given in enumerate(problems if isinstance(problems, Iterable) else [problems]):
        each = given if isinstance(given, RowProblem) else _unnamed(position, bare(given))
        kind, parts = to_arrays(each.problem)
        moves = _as_bytes({name: each.moves[name].tolist() for name in MOVE_COLUMNS})
        names = {name: store(array) for name, array in parts.items()}
        entries.append({"kind": kind, "row": each.row, "arrays": names, "moves": store(moves)})
    header, content = {"format": FORMAT, "version": VERSION, "problems": entries}, io.BytesIO()
    np.savez_compressed(content, header=_as_bytes(header), **arrays)
    write_atomically(path, content.getvalue())


def load_problems(path: str | os.PathLike[str]) -> list[RowProblem]:
    """Read what `save_problems` wrote, a `.json` file with the arguments of `CamouflageProblem`,
    or a knapsack: a line `n capacity`, then n lines `profit weight`. No code is run."""
    content = Path(path).read_bytes()
    try:
        if content.startswith(b"PK\x03\x04"):
            return _unpack(_read_archive(content))
        text, _ = decode(content)
        if not text.strip():
            raise ValueError("it is empty")
        if "\0" in text:
            raise ValueError("it is not text, nor from save_problems; if it is packed, unpack it")
        is_json = Path(path).suffix.lower() == ".json" or text.lstrip().startswith("{")
        return [_unnamed(0, _parse_json(text) if is_json else parse_knapsack(text))]
    except (OverflowError, ValueError) as error:
        raise ValueError(f"cannot read a problem from {path}: {error}") from None


def parse_knapsack(text: str) -> CamouflageProblem:
    """Read "n capacity", then n lines of "profit weight". A move leaves one item out."""
    lines = [line.split() for line in text.splitlines() if line.strip()]
    if not lines or len(lines[0]) != 2 or not lines[0][0].isdecimal():
        raise ValueError("a knapsack starts with a line `n capacity`")
    count, items = int(lines[0][0]), lines[1:]
    # Pisinger's files end in their answer: a 0 or a 1 for each item.
    if len(items) == count + 1 and len(items[-1]) == count and set(items[-1]) <= {"0", "1"}:
        items.pop()
    capacity, profits, weights = _amount(lines[0][1], "the capacity"), [], []
    for number, item in enumerate(items, 1):
        if len(item) != 2:
            raise ValueError(f"item {number} is not a line `profit weight`")
        profits.append(float(_amount(item[0], f"the profit of item {number}")))
        weights.append(_amount(item[1], f"the weight of item {number}"))
    if len(items) != count:
        raise ValueError(f"it announces {count} items but lists {len(items)}")

    # Weights are decimals, so they are made whole before floats compare them exactly.
    scale = 10 ** max(0, *(-int(each.as_tuple().exponent) for each in (capacity, *weights)))
    gains = [int(Fraction(weight) * scale) for weight in weights]
    gap = sum(gains) - int(Fraction(capacity) * scale)
    if any(float(whole) != whole for whole in (gap, *gains)):
        warnings.warn("a knapsack's weights were rounded to about 16 digits", stacklevel=2)
    return CamouflageProblem(range(count), profits, list(map(float, gains)), float(gap))


def _amount(text: str, name: str) -> Decimal:
    if not _AMOUNT.fullmatch(text):
        raise ValueError(f"{name} is {text!r}, not a number from 0 up such as 12 or 0.5")
    return Decimal(text)


def _parse_json(text: str) -> CamouflageProblem:
    try:
        given = json.loads(text, object_pairs_hook=_without_repeats)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON: {error}") from None
    if not isinstance(given, dict):
        raise ValueError(f"it must hold one object, with the keys {', '.join(_REQUIRED_KEYS)}")
    for key in given:
        require_known(key, [*_REQUIRED_KEYS, "budget"], "key")
    # JSON has no infinity, so an unlimited budget is null, as in the commands' output.
    given = {key: value for key, value in given.items() if value is not None}
    if missing := [key for key in _REQUIRED_KEYS if key not in given]:
        raise ValueError(f"it gives no {' or '.join(missing)}")
    for key in ("gap", "budget"):
        if isinstance(given.get(key), bool | list):
            raise ValueError(f"{key} must be one number, not {json.dumps(given[key])}")
    return CamouflageProblem(**given)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"it gives {key!r} twice")
        found[key] = value
    return found


def _name_of(array: Any) -> str:
    """Named by content, the rows of one model share its forest or its words, and edits show."""
    return hashlib.sha256(f"{array.dtype}{array.shape}".encode() + array.tobytes()).hexdigest()


def _unnamed(row: int, problem: Problem) -> RowProblem:
    return RowProblem(row, problem, pd.DataFrame(columns=MOVE_COLUMNS))


def _as_bytes(value: object) -> Any:
    text = json.dumps(value, default=lambda x: x.item() if isinstance(x, np.generic) else str(x))
    return np.frombuffer(text.encode(), np.uint8)


def _read_archive(content: bytes) -> dict[str, Any]:
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            return dict(archive)
    except _BROKEN_ZIP:
        raise ValueError("it is cut short or damaged, or save_problems did not write it") from None


def _unpack(arrays: dict[str, Any]) -> list[RowProblem]:
    try:
        header = json.loads(arrays.pop("header").tobytes())
    except (AttributeError, KeyError, ValueError):
        header = None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ValueError("save_problems did not write it")
    if (version := header.get("version")) != VERSION:
        raise ValueError(f"it has version {version!r}, and this advgame reads {VERSION}")
    try:
        problems = [_unpack_one(entry, arrays) for entry in header["problems"]]
        is_intact = all(name == _name_of(array) for name, array in arrays.items())
    except (AttributeError, LookupError, TypeError):
        is_intact = False
    if not is_intact:
        raise ValueError("it was changed after it was saved; change problems in Python instead")
    return problems


def _unpack_one(entry: dict[str, Any], arrays: dict[str, Any]) -> RowProblem:
    parts = {name: arrays[key] for name, key in entry["arrays"].items()}
    moves = pd.DataFrame(json.loads(arrays[entry["moves"]].tobytes()), dtype=object)
    moves = moves.astype({"move": np.int64, "count": np.int64, "cost": np.float64})
    return RowProblem(int(entry["row"]), bare(from_arrays(entry["kind"], parts)), moves)
