"""`advgame bench`: the solvers against HiGHS and OR-Tools."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from advgame.cli.options import Seed

_QUICK = [100, 1_000], [10, 30], 1
_FULL = [1_000, 10_000, 100_000], [30, 100, 300], 3


def bench(
    files: Annotated[
        list[Path] | None, Argument(help="Additive or tree problems, in place of the families.")
    ] = None,
    *,
    family: Annotated[list[str] | None, Option(help="Only this family; repeat for more.")] = None,
    size: Annotated[
        list[int] | None, Option(min=1, help="Moves, or trees; repeat for more.")
    ] = None,
    instances: Annotated[int | None, Option(min=1, help="Problems per family and size.")] = None,
    full: Annotated[bool, Option("--full", help="Larger problems, and three of each.")] = False,
    time_limit: Annotated[float, Option(min=0.001, help="A peer's seconds a problem.")] = 1.0,
    seed: Seed = 0,
    out: Annotated[Path | None, Option(help="A folder for a CSV and two plots.")] = None,
) -> None:
    """Time the solvers against HiGHS, and OR-Tools if installed, checking every answer."""
    from advgame.adversary.problem_files import load_problems
    from advgame.core.names import require_known
    from advgame.core.progress import track
    from advgame.files import escape_terminal, write_csv
    from solvers.benchmark import results
    from solvers.benchmark.families import FAMILIES
    from solvers.benchmark.peers import installed_peers

    known = [*FAMILIES, results.TREES]
    for name in family or []:
        require_known(name, known, "family")
    if files:
        if family or size or instances or full:
            raise ValueError(
                "--family, --size, --instances and --full choose generated problems; "
                "give them or files, not both"
            )
        entries = [
            results.Entry.of(str(path), each.row, each.problem)
            for path in files
            for each in load_problems(path)
        ]
    else:
        moves, trees, count = _FULL if full else _QUICK
        entries = results.seeded(
            family or known, size or moves, size or trees, instances or count, seed
        )
    if not entries:
        raise ValueError("the files hold no problems")
    if out is not None:
        out.mkdir(parents=True, exist_ok=True)

    peers = installed_peers()
    lines = results.run(track(entries, "Solving"), peers, time_limit)
    seconds = results.solved_in(lines, peers)
    table = results.summary(seconds, time_limit).rename(index=escape_terminal, level="family")
    print(table.to_string(float_format="{:.2f}".format, na_rep="unsolved"))
    print(f"\nGeometric mean speed-up: {results.geometric_mean(table['speed-up']):.1f}")
    print(f"Peers: {', '.join(peers)}. 'none' counts as the limit, {time_limit:g} s.")
    print("Every answer was checked.")
    if out is not None:
        from solvers.benchmark.plots import error_against_time, performance_profile

        write_csv(lines, out / "camouflage.csv")
        performance_profile(seconds).savefig(out / "camouflage-profile.png")
        ours = lines[~lines["solver"].isin(list(peers))]
        error_against_time(ours).savefig(out / "camouflage-error.png")
