"""`advgame threat`: a threat file to start from."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from advgame.cli import options
from advgame.cli.output import check_output, tell


def threat(
    data: Annotated[Path, Argument(help="Labelled mail or a table: a file, folder or archive.")],
    *,
    output: options.Output = None,
    force: Annotated[bool, Option("--force", help="Replace a file that differs.")] = False,
    labels: options.Labels,
    reading: options.Reading,
) -> None:
    """Write a threat file for DATA, with a price to edit for each column or kind of edit."""
    from advgame.files import write_atomically
    from advgame.models.recipes import ANY_COLUMN_REWARD
    from advgame.threats.starter import TEXT_STARTER, table_starter

    check_output(output, data)
    exists = output is not None and output.is_file()
    if output is not None and exists and output.resolve().is_relative_to(data.resolve()):
        raise ValueError(f"{output} is part of {data}, and would be overwritten")
    dataset = labels.read(data, reading)
    tell(*dataset.description.splitlines())
    text = TEXT_STARTER if dataset.is_text else table_starter(dataset.instances, ANY_COLUMN_REWARD)
    if output is None:
        # TOML is UTF-8, whatever the terminal's encoding.
        sys.stdout.buffer.write(text.encode())
        return
    if exists and not force and output.read_bytes() not in (b"", text.encode()):
        raise ValueError(f"{output} exists and may hold your prices; --force replaces it")
    write_atomically(output, text)
    tell(f"Wrote {output}. Edit its prices, then pass it to --threat.")
