"""Time limits."""

import math
import time


def seconds_allowed(time_limit: float | None) -> float:
    """`time_limit`, checked; None is no limit."""
    if time_limit is not None and not time_limit >= 0:
        raise ValueError(f"time_limit must be a number of seconds or None, not {time_limit}")
    return math.inf if time_limit is None else time_limit


def seconds_left(time_limit: float | None, started: float) -> float:
    """What remains of a limit that began at this `time.monotonic()`."""
    return max(seconds_allowed(time_limit) - (time.monotonic() - started), 0.0)
