"""Save and load problems: a NumPy archive of plain arrays, with a JSON header."""

import hashlib
import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from advgame.adversary.problems import MOVE_COLUMNS, RowProblem
from advgame.files import write_atomically
from formulations import CamouflageProblem
from formulations.arrays import from_arrays, to_arrays
from formulations.kinds import Problem
from solvers.problems import bare

FORMAT, VERSION = "advgame problems", 1
_DAMAGE = (
    ArithmeticError,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)


def save_problems(problems: Iterable[RowProblem | Problem], path: str | os.PathLike[str]) -> None:
    """Write problems and their `moves` to one `.npz` file. The instances are not stored."""
    arrays: dict[str, Any] = {}

    def store(array: Any) -> str:
        # Named by content, so that the rows of one model share its forest or its words.
        name = hashlib.sha256(f"{array.dtype}{array.shape}".encode() + array.tobytes()).hexdigest()
        arrays[name] = array
        return name

    entries = []
    for position, given in enumerate(problems):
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
        if content.startswith(b"PK"):
            with np.load(io.BytesIO(content), allow_pickle=False) as archive:
                return _unpack(dict(archive))
        text, is_json = content.decode("utf-8-sig"), Path(path).suffix.lower() == ".json"
        return [
            _unnamed(0, CamouflageProblem(**json.loads(text)) if is_json else parse_knapsack(text))
        ]
    except _DAMAGE as error:
        raise ValueError(f"cannot read a problem from {path}: {error}") from None


def parse_knapsack(text: str) -> CamouflageProblem:
    """Read "n capacity", then n lines of "profit weight". A move leaves one item out."""
    lines = [line.split() for line in text.splitlines() if line.strip()]
    if not lines or len(lines[0]) != 2 or not lines[0][0].isdecimal():
        raise ValueError("a knapsack starts with a line `n capacity`")
    count, capacity = lines[0]
    items = lines[1 : int(count) + 1]
    for number, item in enumerate(items, 1):
        if len(item) != 2:
            raise ValueError(f"item {number} is not a line `profit weight`")
    profits, weights = [item[0] for item in items], [item[1] for item in items]
    if len(weights) < int(count):
        raise ValueError(f"it announces {count} items but lists {len(weights)}")
    # Weights are decimals, so they are made whole before floats compare them exactly.
    scale = 10 ** max(len(number.partition(".")[2]) for number in (capacity, *weights))
    gains = [Fraction(weight) * scale for weight in weights]
    gap = sum(gains) - Fraction(capacity) * scale
    return CamouflageProblem(
        range(len(gains)), list(map(float, profits)), list(map(float, gains)), float(gap)
    )


def _unnamed(row: int, problem: Problem) -> RowProblem:
    return RowProblem(row, problem, pd.DataFrame(columns=MOVE_COLUMNS))


def _as_bytes(value: object) -> Any:
    text = json.dumps(value, default=lambda x: x.item() if isinstance(x, np.generic) else str(x))
    return np.frombuffer(text.encode(), np.uint8)


def _unpack(arrays: dict[str, Any]) -> list[RowProblem]:
    header = json.loads(arrays["header"].tobytes()) if "header" in arrays else None
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ValueError("save_problems did not write it")
    if header["version"] != VERSION:
        raise ValueError(f"it has version {header['version']}, and this advgame reads {VERSION}")
    problems = []
    for entry in header["problems"]:
        parts = {name: arrays[key] for name, key in entry["arrays"].items()}
        moves = pd.DataFrame(json.loads(arrays[entry["moves"]].tobytes()), dtype=object)
        moves = moves.astype({"move": np.int64, "count": np.int64, "cost": np.float64})
        problems.append(RowProblem(entry["row"], bare(from_arrays(entry["kind"], parts)), moves))
    return problems
