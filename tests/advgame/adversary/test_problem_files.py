import json

import numpy as np
import pytest

from advgame import load_problems, save_problems
from formulations import CamouflageProblem
from solvers import solve

JSON = '{"feature": [0, 0, 1], "cost": [1, 3, 2], "gain": [0.5, 2, 1], "gap": 2.5}'
KNAPSACK = "3 10\n5 4\n6 5\n7 6\n"


@pytest.fixture
def cost_of(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        [problem] = load_problems(tmp_path / name)
        return solve(problem).cost

    return read


@pytest.fixture
def saved(tmp_path):
    save_problems(CamouflageProblem(**json.loads(JSON)), tmp_path / "saved.npz")
    return tmp_path / "saved.npz"


def test_a_suffix_in_capitals_is_read_as_json(cost_of):
    assert cost_of("PROBLEM.JSON", JSON) == 5
    with pytest.raises(ValueError, match="one object"):  # only the suffix says that this is JSON
        cost_of("PROBLEM.JSON", f"[{JSON}]")


@pytest.mark.parametrize(
    ("name", "content", "cost"),
    [
        ("no-suffix", JSON, 5),
        ("unlimited.json", JSON[:-1] + ', "budget": null}', 5),
        ("powershell.json", JSON.encode("utf-16"), 5),
        ("powershell.txt", KNAPSACK.encode("utf-16"), 6),
        ("answered.txt", KNAPSACK + "1 0 1\n", 6),
        # As floats, 0.1 + 0.7 falls short of the 0.8 that must be left out.
        ("exponents.txt", "3 1\n1 1e-1\n1 7e-1\n9 1\n", 2),
    ],
)
def test_a_file_gives_the_cost_of_its_clean_form(cost_of, name, content, cost):
    assert cost_of(name, content) == cost


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.npz", "", "it is empty"),
        ("a.tar.gz", b"\x1f\x8b\x08\x00", "unpack it"),
        ("a.json", JSON[:30], "not valid JSON"),
        ("a.json", JSON.replace("gap", "Gap"), "did you mean 'gap'"),
        ("a.json", JSON.replace(', "gap": 2.5', ""), "gives no gap"),
        ("a.json", JSON[:-1] + ', "gap": 1}', "'gap' twice"),
        ("a.json", JSON.replace("2.5", "true"), "gap must be one number"),
        ("a.txt", KNAPSACK + "8 1\n", "announces 3 items but lists 4"),
        ("a.txt", KNAPSACK.replace("7 6", "7 6,5"), "weight of item 3 is '6,5'"),
        ("a.txt", KNAPSACK.replace("7 6", "-7 6"), "profit of item 3 is '-7'"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(cost_of, name, content, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        cost_of(name, content)


def test_weights_that_floats_cannot_hold_give_a_warning(cost_of):
    with pytest.warns(UserWarning, match="rounded"):
        assert cost_of("long.txt", f"2 1\n5 {2**53 + 1}\n4 1\n") == 5


def test_a_cut_or_damaged_archive_is_refused(cost_of, saved):
    content = saved.read_bytes()
    assert cost_of("whole.npz", content) == 5
    compression = content.index(b"PK\x01\x02") + 10
    for broken in content[:-1], content[:compression] + b"\x07" + content[compression + 1 :]:
        with pytest.raises(ValueError, match="cut short or damaged"):
            cost_of("broken.npz", broken)


def test_an_archive_that_was_edited_is_refused(saved):
    with np.load(saved) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes())
    cost = header["problems"][0]["arrays"]["cost"]
    header["problems"][0]["arrays"] = []
    edited = np.frombuffer(json.dumps(header).encode(), np.uint8)
    for change in {cost: arrays[cost] * 2}, {"header": edited}:
        np.savez(saved, **arrays | change)
        with pytest.raises(ValueError, match="changed after it was saved"):
            load_problems(saved)
