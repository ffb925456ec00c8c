"""Keep Ctrl-C working during a long native call."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 1.0


def run_interruptibly[T](call: Callable[[], T], cancel: Callable[[], object]) -> T:
    """Run `call`, which releases the GIL, on another thread, and `cancel` it on Ctrl-C."""
    result: Future[T] = Future()

    def work() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    try:
        while worker.is_alive():
            worker.join(_POLL_SECONDS)
    except KeyboardInterrupt:
        cancel()
        worker.join(_GRACE_SECONDS)
        raise
    return result.result()
