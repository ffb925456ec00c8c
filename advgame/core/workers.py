"""Running jobs through joblib, on one set of workers."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, cast

from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed


def run_jobs(jobs: Iterable[Any], n_jobs: int | None, batch_size: int = 1) -> Iterator[Any]:
    """The results of `delayed` calls, in order. With other settings joblib starts new workers."""
    run = Parallel(n_jobs, return_as="generator", batch_size=batch_size, max_nbytes=None)
    return cast(Iterator[Any], run(jobs))


@contextmanager
def workers_starting(n_jobs: int | None, module: str) -> Iterator[None]:
    """Have the workers import `module`, which takes seconds, while the block runs."""
    started = run_jobs((delayed(_load)(module) for _ in range(effective_n_jobs(n_jobs))), n_jobs)
    try:
        yield
    finally:
        list(started)


def _load(module: str) -> None:
    import_module(module)
