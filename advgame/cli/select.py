"""`advgame select`: which columns to learn from when the training data can be tampered with."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from advgame.cli.options import Jobs, Json, Reading, Seed

_SHOWN_CHOICES = 10
_SHOWN_GROUPS = 30
_STORY = (
    "Synthetic data: a social-security office learns who is eligible for support from past "
    "cases. An intermediary, paid for each approval, falsifies one column on each subject, so "
    "that a model learns, say, that the rich are eligible."
)


def select(
    data: Annotated[
        Path | None, Argument(help="A table; without one, a generated example runs.")
    ] = None,
    *,
    label: Annotated[str | None, Option(help="The column to predict.")] = None,
    regression: Annotated[
        bool | None,
        Option("--regression/--classification", help="By default, judged from the label."),
    ] = None,
    group: Annotated[
        list[str] | None,
        Option(help="Columns that stand in for each other, with commas. Repeat for each group."),
    ] = None,
    min_correlation: Annotated[float, Option(help="For finding the groups.")] = 0.6,
    model: Annotated[
        list[str] | None, Option(help="linear (default), tree, forest or svm. Repeat to mix.")
    ] = None,
    attack: Annotated[
        str | None, Option(help="one-feature (default), square, or mirror (the example's).")
    ] = None,
    rate: Annotated[float, Option(help="Share of rows that one-feature replaces.")] = 1.0,
    reach: Annotated[
        str | None, Option(help="The only columns that the attacker can reach, with commas.")
    ] = None,
    max_groups: Annotated[
        int | None, Option(help="The number of groups that the attacker tampers with at once.")
    ] = None,
    reward: Annotated[str, Option(help="quality, hits, paper or interval.")] = "quality",
    scoring: Annotated[
        str | None, Option(help="A scikit-learn scorer; by default accuracy or r2.")
    ] = None,
    max_fits: Annotated[int, Option(help="The budget for measuring payoffs.")] = 500,
    jobs: Jobs = 1,
    reading: Reading,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Recommend the columns to learn from when training data can be tampered with."""
    from advgame import selection
    from advgame.core.names import require_known
    from advgame.files import find_column
    from advgame.selection.preparation import Task

    if data is None:
        task = Task.of(selection.synthetic_benefits(seed=seed), label or "eligible", regression)
    elif label is None:
        raise ValueError("name the column to predict with --label")
    else:
        task = Task.of(reading.read_table(data), label, regression)

    def columns(names: str) -> list[str]:
        return [find_column(task.X.columns, name) for name in names.split(",")]

    attacks: dict[str, Any] = {
        "one-feature": selection.OneFeatureAttack(rate),
        "square": selection.squaring_attack,
        "mirror": selection.mirroring_attack,
    }
    attack = attack or ("one-feature" if data else "mirror")
    require_known(attack, attacks, "attack")
    models = model or ["linear"]
    scoring = scoring or ("r2" if task.regression else "accuracy")
    train, test, folds = task.splits(seed)
    answer = selection.recommend_selection(
        [task.learner(name) for name in models],
        task.X.iloc[train],
        task.y[train],
        task.X.iloc[test],
        task.y[test],
        [columns(names) for names in group] if group else None,
        min_correlation=min_correlation,
        attack=attacks[attack],
        attackers=[selection.Attacker(columns(reach) if reach else None, max_groups=max_groups)],
        reward=reward,
        scoring=scoring,
        cv=folds,
        max_fits=max_fits,
        n_jobs=jobs,
        random_state=seed,
    )

    notes = task.notes if data else [_STORY]
    alone = sum(len(members) == 1 for members in answer.groups)
    if alone and not (reach or max_groups):
        notes.append(
            f"columns with no stand-in, which this attacker always hits: {alone}; "
            "--max-groups or --reach states a weaker attacker"
        )
    solution = answer.solution
    report = {
        "rows": len(task.y),
        "test_rows": len(test),
        "label": task.label,
        "task": "regression" if task.regression else "classification",
        "scoring": scoring,
        "attack": attack,
        "reward": reward,
        "notes": notes,
        "groups": [task.X.columns[members].tolist() for members in answer.groups],
        "strategy": [
            {
                "probability": probability,
                "model": models[learner] if features else "constant",
                "features": features,
            }
            for probability, learner, features in answer.to_frame().itertuples(index=False)
        ],
        "solution": {
            name: getattr(solution, name)
            for name in ("method", "value", "lower", "upper", "proven", "dominant")
        },
        "fits": answer.n_fits,
        "defences": answer.defences.reset_index().to_dict("records"),
        "best": answer.defences["worst_case"].idxmax(),
        "recommended": answer.name,
        "advice": answer.advice,
    }
    if as_json:
        print(json.dumps(report, indent=2, allow_nan=False))
    else:
        _show(report, str(solution))


def _show(report: dict[str, Any], verdict: str) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    from advgame.files import escape_terminal

    console = Console(markup=False, highlight=False, emoji=False)

    def say(text: str) -> None:
        console.print(escape_terminal(text))

    def table(title: str, headers: list[str], rows: list[list[str]], most: int) -> None:
        console.print(f"\n{title}", style="bold")
        grid = Table(*(Column(header, overflow="fold") for header in headers), box=box.SIMPLE_HEAD)
        grid.show_edge = False
        for row in rows[:most]:
            grid.add_row(*map(escape_terminal, row))
        console.print(grid)
        if len(rows) > most:
            say(f"and {len(rows) - most} more; --json lists them all")

    say("{rows:,} rows, {test_rows:,} held out; {task} of {label!r}".format(**report))
    for note in report["notes"]:
        say(note)

    shared = [members for members in report["groups"] if len(members) > 1]
    alone = [members[0] for members in report["groups"] if len(members) == 1]
    groups = [[str(i), ", ".join(members)] for i, members in enumerate(shared, 1)]
    groups += [["each alone", ", ".join(alone)]] if alone else []
    table("Groups", ["group", "columns"], groups, _SHOWN_GROUPS)

    def listed(features: list[str]) -> str:
        dropped = [name for names in report["groups"] for name in names if name not in features]
        if len(dropped) < len(features):
            return f"all but {', '.join(dropped)}" if dropped else "all"
        return ", ".join(features) or "none"

    choices = [
        [f"{choice['probability']:.3f}", choice["model"], listed(choice["features"])]
        for choice in report["strategy"]
    ]
    title = "Recommended: {recommended}".format(**report)
    table(title, ["chance", "model", "columns"], choices, _SHOWN_CHOICES)
    say(f"The game on the validation folds: {verdict}")

    defences = [
        [
            row["defence"],
            f"{row['validation']:.3f}",
            f"{row['clean']:.3f}",
            f"{row['worst_case']:.3f} ± {row['error']:.3f}",
            "all tried" if row["exact"] else "worst found",
        ]
        for row in report["defences"]
    ]
    title = "Held-out {scoring} under the {attack} attack".format(**report)
    headers = ["defence", "in validation", "no attack", "worst case ± s.e.", "attacks"]
    table(title, headers, defences, len(defences))
    say(report["advice"])
