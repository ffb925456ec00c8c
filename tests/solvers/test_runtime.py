"""The solvers under threads, processes, Ctrl-C and a read-only install."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from joblib import Parallel, delayed

from formulations import CamouflageBatch, Moves
from solvers import solve_batch
from tests.solvers.batches import random_batch

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("backend", "method"), [("threading", "dp"), ("threading", "highs"), ("loky", "dp")]
)
def test_workers_give_identical_answers(backend, method):
    batches = [random_batch(seed, features=8) for seed in (1, 1, 2, 2)]
    expected = [solve_batch(batch).chosen.tolist() for batch in batches]
    solutions = Parallel(2, backend=backend)(delayed(solve_batch)(b, method) for b in batches)
    assert [solution.chosen.tolist() for solution in solutions] == expected


@pytest.mark.parametrize("method", ["dp", "highs"])
def test_ctrl_c_stops_a_solve_that_would_take_minutes(method):
    solve_batch(random_batch(0, features=3), method)
    gain = np.random.default_rng(0).uniform(1, 2, 80)
    batch = CamouflageBatch([60] * 500, shared=Moves(range(80), gain, gain))
    threads = set(threading.enumerate())
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        solve_batch(batch, method)
    for thread in set(threading.enumerate()) - threads:
        thread.join(timeout=10)
        assert not thread.is_alive()


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    # A file in the place of each folder stops even the superuser.
    (tmp_path / "__pycache__").touch()
    (tmp_path / "script.py").write_text(
        "import sys\n"
        "import solvers.dp.methods\n"
        "from solvers.jit import kernel\n"
        "print(kernel(lambda x: x + 1)(1), 'pulp' in sys.modules)\n"
    )
    nowhere = str(tmp_path / "__pycache__" / "folder")
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], nowhere)
    printed = subprocess.check_output(
        [sys.executable, tmp_path / "script.py"],
        env=os.environ | places | {"PYTHONPATH": str(ROOT)},
        text=True,
    )
    assert printed.split() == ["2", "False"]
