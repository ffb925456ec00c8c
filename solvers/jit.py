"""The decorator of every compiled loop."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.extending import register_jitable


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` on first use: serial, without the GIL, and cached on disk if possible."""
    try:
        compiled = numba.njit(nogil=True, cache=True)(function)
    except RuntimeError:  # numba found no folder that it can write to
        compiled = numba.njit(nogil=True)(function)
    return cast(F, compiled)


def subkernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` into the kernels that call it. It may not allocate arrays.

    That frees it from counting references to its arguments, which would dominate a short loop.
    """
    return cast(F, register_jitable(_nrt=False, error_model="numpy")(function))
