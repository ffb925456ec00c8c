import io

import pandas as pd
import pytest

from advgame.cli import main
from solvers.benchmark.families import generate
from solvers.benchmark.peers import PeerAnswer
from solvers.benchmark.race import race


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    return stop.value.code


def test_solve_compares_the_methods_on_a_knapsack(tmp_path, capsys):
    (tmp_path / "knapsack.txt").write_text("2 1\n1 1\n4 3\n")
    assert run("solve", tmp_path / "knapsack.txt") == 0
    table = pd.read_csv(io.StringIO(capsys.readouterr().out)).set_index("method")
    assert table["excess"].to_dict() == {"dp": 0, "highs": 0, "discretized": 0, "greedy": 1}


def test_bench_races_trees(tmp_path):
    assert run("bench", "--family=trees", "--size=5", "--time-limit=30", "--out", tmp_path) == 0
    results = pd.read_csv(tmp_path / "camouflage.csv").set_index("solver")
    assert results["solved"].all()
    assert 0 < results.loc["dp", "cost"] == results.loc["HiGHS", "cost"] < float("inf")


def test_a_users_problems_give_a_table_a_csv_and_plots(tmp_path, capsys):
    files = {
        "mine.json": '{"feature": [0, 0, 1], "cost": [1, 3, 2], "gain": [0.5, 2, 1], "gap": 2.5}',
        "hopeless.json": '{"feature": [0], "cost": [1], "gain": [1], "gap": 2}',
        "knapsack.txt": "3 0.3\n5 0.1\n4 0.2\n7 0.3\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert run("bench", *(tmp_path / name for name in files), "--out", tmp_path) == 0
    results = pd.read_csv(tmp_path / "camouflage.csv").set_index("solver")
    assert results.loc["dp", "cost"].tolist() == [5, float("inf"), 7]
    assert results.loc["HiGHS", "solved"].all()
    assert len(list(tmp_path.glob("*.png"))) == 2
    assert "knapsack.txt" in capsys.readouterr().out


def test_a_peers_false_optimum_does_not_count():
    peers = {
        "short": lambda problem, limit: PeerAnswer([], True, 1.0),
        "costly": lambda problem, limit: PeerAnswer(list(range(len(problem))), True, 1.0),
    }
    records = race(generate("uncorrelated", 20, 0.5, seed=0), peers, time_limit=1)
    assert [record["solver"] for record in records if record["solved"]] == ["dp"]


def test_bench_does_not_ignore_a_size_beside_files(tmp_path, capsys):
    (tmp_path / "knapsack.txt").write_text("2 1\n1 1\n4 3\n")
    assert run("bench", tmp_path / "knapsack.txt", "--size=5") == 2
    assert "give them or files, not both" in capsys.readouterr().err


def test_an_unreadable_file_is_named(tmp_path, capsys):
    (tmp_path / "short.txt").write_text("3 10\n1 1\n")
    assert run("solve", tmp_path / "short.txt") == 2
    assert "short.txt: it announces 3 items but lists 1" in capsys.readouterr().err
