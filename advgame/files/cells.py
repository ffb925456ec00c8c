"""A table as read, before its columns have types."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import batched, chain

import numpy as np
import pandas as pd
import pyarrow as pa

_CHUNK_CELLS = 200_000
# A column in shorter pieces is slow to build and to use.
_PIECE_ROWS = 2000


@dataclass
class Cells:
    """A table whose index is each row's line in its file."""

    frame: pd.DataFrame
    label_is_last: bool = False
    """Whether the format's custom puts the class in the last column."""
    categorical: Sequence[str] = ()
    """Columns that the file declares to be categories."""
    typed: bool = False
    """Whether the file gives every column a type, so that there is nothing to work out."""
    separator: str = ","


def string_frame(rows: Iterable[tuple[int, list[str]]], width: int) -> pd.DataFrame:
    """Numbered rows of equal width as a frame, never holding all cells as Python objects."""
    lines: list[int] = []
    columns: list[list[pa.Array]] = [[] for _ in range(width)]
    size = max(1, _CHUNK_CELLS // width)

    def flat(chunk: Sequence[tuple[int, list[str]]]) -> pa.Array:
        lines.extend(line for line, _ in chunk)
        return pa.array(list(chain.from_iterable(row for _, row in chunk)), pa.large_string())

    for chunks in batched(map(flat, batched(rows, size)), max(1, _PIECE_ROWS // size)):
        piece = pa.concat_arrays(chunks)
        for position, column in enumerate(columns):
            column.append(piece.take(np.arange(position, len(piece), width)))
    if not lines:
        raise ValueError("the table has no data rows")
    arrays = (pa.chunked_array(column) for column in columns)
    return pd.DataFrame(dict(enumerate(map(pd.arrays.ArrowExtensionArray, arrays)))).set_axis(
        np.array(lines)
    )
