"""The decorator of every compiled loop."""

from collections.abc import Callable
from typing import Any, cast

import numba


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` on first use: serial, without the GIL, and cached on disk if possible."""
    try:
        compiled = numba.njit(nogil=True, cache=True)(function)
    except RuntimeError:  # numba found no folder that it can write to
        compiled = numba.njit(nogil=True)(function)
    return cast(F, compiled)
