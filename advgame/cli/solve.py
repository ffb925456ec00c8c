"""`advgame solve`: exact against approximate methods, on problems in files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from advgame.cli.options import Json, Output
from advgame.cli.output import check_output, tell, write_rows


def solve(
    files: Annotated[
        list[Path],
        Argument(help="Saved problems, or knapsacks: `n capacity`, then lines `profit weight`."),
    ],
    *,
    method: Annotated[
        list[str] | None, Option(help="dp, highs, discretized or greedy; repeat for more.")
    ] = None,
    time_limit: Annotated[float, Option(min=0, help="HiGHS's seconds a problem.")] = 10.0,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Compare exact and approximate methods on saved problems, as CSV.

    A knapsack's cost is the profit of the items that are left out.
    """
    from advgame.adversary.problem_files import load_problems
    from advgame.core.progress import track
    from solvers import METHODS, compare

    check_output(output, *files)
    found = [(str(path), each) for path in files for each in load_problems(path)]
    methods = list(dict.fromkeys(method or METHODS))
    options = {"highs": {"time_limit": time_limit}} if "highs" in methods else {}
    table = compare(track([each for _, each in found], "Solving"), methods, options)
    positions = table.pop("problem")
    table.insert(0, "file", [found[at][0] for at in positions])
    table.insert(1, "row", [found[at][1].row for at in positions])
    write_rows(table, output, as_json)
    if table["disagrees"].any():
        tell("error: an answer failed its check, or contradicts another; see `disagrees`")
        raise Exit(1)
