"""Keep Ctrl-C and deadlines working during a long native call."""

import atexit
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 1.0


def run_interruptibly[T](
    call: Callable[[], T],
    cancel: Callable[[], object],
    seconds: float = math.inf,
    patience: float = math.inf,
) -> T:
    """Run `call`, which releases the GIL, on another thread; `cancel` it on Ctrl-C or in time.

    If it runs on for `patience` seconds more, it is left to end alone, with a `TimeoutError`.
    """
    result: Future[T] = Future()

    def work() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    worker = threading.Thread(target=work, daemon=True)
    deadline = time.monotonic() + seconds
    worker.start()
    try:
        while worker.is_alive():
            if (left := deadline - time.monotonic()) <= -patience:
                # Native code that returns while Python shuts down can abort the process.
                atexit.register(worker.join)
                raise TimeoutError
            if left <= 0:
                cancel()
            worker.join(left if 0 < left < _POLL_SECONDS else _POLL_SECONDS)
    except KeyboardInterrupt:
        cancel()
        worker.join(_GRACE_SECONDS)
        raise
    return result.result()
