"""Where commands write: remarks to stderr, and data to stdout or a file."""

import json
import math
import re
import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

from advgame.cli.options import Labels, ModelChoice, Reading, ThreatChoice

_GROUPS = Labels, ModelChoice, Reading, ThreatChoice
_NAMES = ["reference", "max_queries", *(field.name for group in _GROUPS for field in fields(group))]
_FLAGS = {name.removeprefix("command_"): name.replace("_", "-") for name in _NAMES}


def with_flags(text: str) -> str:
    """A message from the library, with each keyword in backticks turned into its flag.

    >>> with_flags("give `skip_lines=`, `header=False`, `trust=True` or `decimal=','`")
    'give --skip-lines, --no-header, --trust or --decimal ,'
    """

    def flag(match: re.Match[str]) -> str:
        name, value = _FLAGS[match[1]], match[2]
        if value in ("", "True", "False"):
            return f"--no-{name}" if value == "False" else f"--{name}"
        return f"--{name} " + re.sub(r"^'([\w.,/-]+)'$", r"\1", value)

    return re.sub(rf"`({'|'.join(_FLAGS)})=([^`]*)`", flag, text)


def tell(*lines: str) -> None:
    """Print remarks on stderr, with flags for keywords and control characters spelled out."""
    from advgame.files import escape_terminal

    for line in lines:
        print(escape_terminal(with_flags(line)), file=sys.stderr)


def check_output(output: Path | None, *inputs: Path | None) -> None:
    """Refuse, before any work, a file that cannot be written or that is one of the inputs."""
    if output is None:
        return
    if output.is_dir():
        raise ValueError(f"{output} is a folder; name a file to write")
    if not output.parent.is_dir():
        raise ValueError(f"cannot write {output}: there is no folder {output.parent}")
    if output.is_file() and any(p and p.exists() and p.samefile(output) for p in inputs):
        raise ValueError(f"{output} is also an input, and would be overwritten")


def write_rows(frame: Any, output: Path | None, as_json: bool) -> None:
    """Write a frame as CSV or as a JSON list of objects, in which infinity is null."""
    from advgame.files import csv_text, write_atomically

    if as_json:
        # pandas keeps 15 digits, too few for a value just past a tree's threshold.
        cells = frame.astype(object).where(frame.notna() & ~frame.isin([math.inf, -math.inf]), None)
        text = json.dumps(cells.to_dict("records"), default=str, separators=(",", ":")) + "\n"
    else:
        text = csv_text(frame, terminal=output is None and sys.stdout.isatty())
    if output is None:
        sys.stdout.write(text)
    else:
        write_atomically(output, text)
