import os
import signal
from pathlib import Path

import pytest

# Each core has a worker already. A library's own threads would spin while they wait for it.
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets; tests that need it skip without it."""
    folder = os.environ.get("ADVGAME_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set ADVGAME_DATA to the folder of public data sets")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_interrupts():
    # A shell's background jobs start with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
