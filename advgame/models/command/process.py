"""Running a program once, within limits on its time and its output."""

import atexit
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from tempfile import TemporaryFile
from typing import NamedTuple

_MOST_OUTPUT = 64_000_000
_POLL_SECONDS = 0.05


class CommandError(ValueError):
    """The program is missing, failed, hung, or gave answers that cannot be read."""


class CommandTimeoutError(CommandError, TimeoutError):
    """The program hung, which a search must not take for its refusal of one value."""


class Reply(NamedTuple):
    """A program's exit status, the lines of its stdout that are not blank, and its stderr."""

    status: int
    lines: list[str]
    complaint: str


def run_program(arguments: Sequence[str], given: bytes, timeout: float) -> Reply:
    """Run without a shell, with `given` on stdin. If it is cut short, so are its children."""
    # Unlike a pipe, a file needs no feeding between the polls.
    with TemporaryFile() as stdin:
        stdin.write(given)
        stdin.seek(0)
        pipe = subprocess.PIPE
        try:
            process = subprocess.Popen(
                arguments, stdin=stdin, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            raise CommandError(f"cannot be run: {error.strerror}") from None

    def kill() -> None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()

    # Ctrl-C reaches neither the program's own session nor a thread that waits for it.
    atexit.register(kill)
    with process:
        try:
            out, err = (part.decode(errors="replace") for part in _wait(process, timeout))
        except BaseException:
            kill()
            raise
        finally:
            atexit.unregister(kill)
    lines = [line.strip() for line in out.split("\n") if line.strip()]
    return Reply(process.returncode, lines, " ".join(err.split()))


def _wait(process: subprocess.Popen[bytes], timeout: float) -> tuple[bytes, bytes]:
    deadline = time.monotonic() + timeout
    while True:
        try:
            return process.communicate(timeout=_POLL_SECONDS)
        except subprocess.TimeoutExpired as so_far:
            if len(so_far.stdout or b"") + len(so_far.stderr or b"") > _MOST_OUTPUT:
                raise CommandError(f"printed more than {_MOST_OUTPUT:,} bytes") from None
        if time.monotonic() > deadline:
            raise CommandTimeoutError(
                f"did not finish in {timeout:g} seconds; `timeout=` allows longer"
            )
