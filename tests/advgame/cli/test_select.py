import json

import numpy as np
import pandas as pd
import pytest

from advgame.cli import main
from advgame.selection.preparation import Task

DEFENCES = ["equilibrium", "uniform play", "best fixed choice", "all features", "constant"]


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    wealth = rng.normal(size=240)
    rows = pd.DataFrame(
        {
            "customer_id": rng.choice(10**6, 240, replace=False),
            "name": [f"person {i}" for i in range(240)],
            "income": np.where(rng.random(240) < 0.05, np.nan, wealth.round(3)),
            "[red]band\x1b[2J": np.where(wealth > 0.1, "high", "low"),
            "country": "same",
            "tier": np.array(["a", "b", "c"])[np.digitize(wealth, [-0.5, 0.5])],
        }
    )
    rows.loc[0, "tier"], rows.loc[1, "tier"] = None, "rare"
    return pd.concat([rows, rows[10:30]], ignore_index=True)


@pytest.fixture
def run(table, tmp_path, capsys):
    def run(*options):
        table.to_csv(tmp_path / "table.csv", index=False)
        with pytest.raises(SystemExit) as exit_:
            main(["select", str(tmp_path / "table.csv"), *options])
        return exit_.value.code, *capsys.readouterr()

    return run


def test_a_messy_table_with_many_classes(run):
    code, out, _ = run("--label", "Tier", "--json")
    report = json.loads(out)
    assert (code, report["rows"], report["task"]) == (0, 259, "classification")
    assert [len(group) for group in report["groups"]] == [2, 1]
    assert "left out identifiers: 'customer_id', 'name'" in report["notes"]
    assert "left out rows with no label: 1" in report["notes"]
    assert sum(choice["probability"] for choice in report["strategy"]) == pytest.approx(1)
    worst = {row["defence"]: row["worst_case"] for row in report["defences"]}
    assert list(worst) == DEFENCES
    assert worst[report["recommended"]] == max(worst.values()) > worst["constant"]
    assert report["best"] == max(worst, key=worst.get)


def test_regression_is_printed_with_names_kept_as_text(run):
    code, out, _ = run("--label", "income", "--model", "tree", "--reach", "tier")
    assert code == 0
    assert all(text in out for text in ["regression", "r2", "[red]band", "±", *DEFENCES])
    assert "\x1b" not in out


def test_a_scorer_of_one_class_takes_text_labels(run):
    code, out, _ = run("--label", "[red]band\x1b[2J", "--scoring", "f1", "--json")
    assert code == 0
    assert json.loads(out)["defences"][0]["clean"] > 0.8


def test_the_story_runs_without_data(capsys):
    with pytest.raises(SystemExit):
        main(["select", "--max-fits", "90"])
    out = " ".join(capsys.readouterr().out.split())
    assert all(text in out for text in ["Synthetic", "taxable_income, savings", "not a proof"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "--label"),
        (["--label", "teir"], "did you mean 'tier'"),
        (["--label", "country"], "two different values"),
        (["--label", "name"], "holds no classes"),
        (["--label", "tier", "--regression"], "needs numbers"),
        (["--label", "tier", "--group", "income,country"], "incomplete"),
        (["--label", "tier", "--attack", "square"], "not categories"),
        (["--label", "tier", "--model", "svn"], "did you mean 'svm'"),
        (["--label", "tier", "--scoring", "nonsense"], "scoring"),
    ],
)
def test_mistakes_get_one_line(run, options, cause):
    code, out, err = run(*options)
    assert (code, out) == (2, "")
    assert cause in err.splitlines()[-1]


def test_copies_of_a_row_never_straddle_a_split(table):
    task = Task.of(table, "tier")
    row = pd.util.hash_pandas_object(task.X, index=False).to_numpy()
    train, test, folds = task.splits(seed=0)
    for first, second in [(train, test), *((train[a], train[b]) for a, b in folds)]:
        assert set(row[first]).isdisjoint(row[second])
