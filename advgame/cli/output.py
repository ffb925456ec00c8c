"""Where commands write: remarks to stderr, and data to stdout or a file."""

import io
import json
import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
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
    if output.is_file() and any(path and _reads(path, output) for path in inputs):
        raise ValueError(f"{output} is also an input, and would be overwritten")


def _reads(path: Path, file: Path) -> bool:
    """Whether reading `path`, which may be a folder or stdin, reads `file` under any name."""
    from advgame.files.entries import walk

    if str(path) == "-":
        path = Path("/dev/stdin")
    held = [Path(str(entry.content)) for entry in walk(path, [])] if path.is_dir() else [path]
    return any(other.exists() and other.samefile(file) for other in held)


@contextmanager
def whole_stdout() -> Iterator[None]:
    """Within this, output that does not reach stdout whole is an OSError."""
    stream = sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        if isinstance(stream.buffer, io.FileIO):
            # Unbuffered, Python drops whatever a short write leaves over.
            stream = open(stream.fileno(), "w", encoding=stream.encoding, closefd=False)  # noqa: SIM115
        stream.reconfigure(errors="backslashreplace")
    with redirect_stdout(stream):
        try:
            yield
        finally:
            try:
                stream.flush()
            except OSError:
                # Python flushes again on exit, and would report the failure a second time.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
                raise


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
        print(text, end="", flush=True)
    else:
        write_atomically(output, text)
