import pandas as pd
import pytest

from benchmarks.camouflage.__main__ import main
from benchmarks.camouflage.families import generate
from benchmarks.camouflage.peers import PeerAnswer
from benchmarks.camouflage.race import race


def test_a_users_problems_give_a_table_a_csv_and_plots(tmp_path, capsys):
    files = {
        "mine.json": '{"feature": [0, 0, 1], "cost": [1, 3, 2], "gain": [0.5, 2, 1], "gap": 2.5}',
        "hopeless.json": '{"feature": [0], "cost": [1], "gain": [1], "gap": 2}',
        "knapsack.txt": "3 0.3\n5 0.1\n4 0.2\n7 0.3\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    main([*(str(tmp_path / name) for name in files), "--out", str(tmp_path)])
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


def test_an_unreadable_file_is_named(tmp_path):
    (tmp_path / "short.txt").write_text("3 10\n1 1\n")
    with pytest.raises(SystemExit, match=r"short\.txt: it announces 3 items but lists 1"):
        main([str(tmp_path / "short.txt")])
