"""The `advgame` command. Heavy imports wait inside each command, so that `--help` is instant."""

import sys
import warnings
from typing import Annotated

from typer import Exit, Option, Typer

from advgame.cli.attack import attack
from advgame.cli.audit import audit
from advgame.cli.bench import bench
from advgame.cli.classify import classify
from advgame.cli.groups import with_groups
from advgame.cli.output import tell, whole_stdout
from advgame.cli.select import select
from advgame.cli.solve import solve
from advgame.cli.threat import threat
from advgame.cli.train import train

COMMANDS = (audit, threat, train, classify, attack, select, solve, bench)

app = Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for command in COMMANDS:
    app.command()(with_groups(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"advgame {version('advgame')}")
        raise Exit


@app.callback()
def _advgame(
    version: Annotated[
        bool, Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Classification against an adversary: exact evasion costs, and defences that hold."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input ends in one line on stderr and exit code 2."""
    try:
        with warnings.catch_warnings(), whole_stdout():
            warnings.showwarning = lambda message, *_, **__: tell(f"warning: {message}")
            warnings.filterwarnings("ignore", "X has feature names")
            app(arguments, prog_name="advgame")
    except BrokenPipeError:
        sys.exit(1)
    except (MemoryError, OSError, ValueError) as error:
        tell(f"error: {_describe(error)}")
        sys.exit(2)


def _describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error).strip().replace("\n", " ")
