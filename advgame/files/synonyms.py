"""A user's table of synonyms."""

import re
from pathlib import Path

from advgame.files.decoding import decode
from advgame.files.names import listing


def read_synonyms(path: Path) -> dict[str, list[str]]:
    """Each line gives a word, then what may replace it, between commas, semicolons or tabs."""
    table: dict[str, list[str]] = {}
    for number, line in enumerate(decode(path.read_bytes())[0].splitlines(), start=1):
        cells = [cell for part in re.split("[,;\t]", line) if (cell := part.strip().strip('"'))]
        if not cells or line.startswith(("#", "sep=")):
            continue
        if len(cells) == 1:
            raise ValueError(
                f"{path}: line {number} gives no synonym for {listing(cells)}; "
                "write lines such as 'cheap,inexpensive,affordable'"
            )
        table.setdefault(cells[0], []).extend(cells[1:])
    if not table:
        raise ValueError(f"{path}: the file is empty")
    return table
