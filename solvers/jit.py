"""The decorators of every compiled loop, and a timer that leaves compiling out."""

import hashlib
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event
from numba.extending import register_jitable


def kernel[F: Callable[..., Any]](function: F, **options: Any) -> F:
    """Compile `function` on first use: serial, without the GIL, and cached on disk if possible."""
    # numba names the cache after the function, and would miss a change to a file that it calls.
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    try:
        compiled = numba.njit(nogil=True, cache=True, **options)(function)
    except RuntimeError:  # numba found no folder that it can write to
        compiled = numba.njit(nogil=True, **options)(function)
    return cast(F, compiled)


def summing_kernel[F: Callable[..., Any]](function: F) -> F:
    """A `kernel` that may add floats in any order, so that it can add several at once."""
    return kernel(function, fastmath={"reassoc"}, error_model="numpy")


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A `subkernel` so short that passing its arguments would take longer than its work."""
    return register_jitable(_nrt=False, error_model="numpy", forceinline=True)(function)


def subkernel[F: Callable[..., Any]](function: F) -> F:
    """Compile `function` into the kernels that call it. It may not allocate arrays.

    That frees it from counting references to its arguments, which would dominate a short loop.
    """
    return register_jitable(_nrt=False, error_model="numpy")(function)


def timed[T](call: Callable[[], T]) -> tuple[T, float]:
    """The result of `call` and its seconds, from a second run if the first loaded a kernel."""
    for _ in range(2):
        with event.install_recorder("numba:compiler_lock") as compiling:
            started = time.perf_counter()
            result = call()
            seconds = time.perf_counter() - started
        if not compiling.buffer:
            break
    return result, seconds


@cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:12]
