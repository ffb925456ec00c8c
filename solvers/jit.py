"""The decorator of every compiled loop."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.extending import register_jitable


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` on first use: serial, without the GIL, and cached on disk if possible."""
    # numba names the cache after the function, and would miss a change to a file that it calls.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    try:
        compiled = numba.njit(nogil=True, cache=True)(function)
    except RuntimeError:  # numba found no folder that it can write to
        compiled = numba.njit(nogil=True)(function)
    return cast(F, compiled)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A `subkernel` so short that passing its arguments would take longer than its work."""
    return register_jitable(_nrt=False, error_model="numpy", forceinline=True)(function)


def subkernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` into the kernels that call it. It may not allocate arrays.

    That frees it from counting references to its arguments, which would dominate a short loop.
    """
    return register_jitable(_nrt=False, error_model="numpy")(function)


@cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:12]
