"""Calling a model that may raise an error or never answer."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from threading import TIMEOUT_MAX, Thread
from typing import Any

DEFAULT_TIMEOUT = 300.0


class QueryError(ValueError):
    """A model failed to answer a query, or gave an answer that cannot be used."""


def call(method: Callable[[Any], Any], name: str, instances: Any, timeout: float) -> Any:
    """What the model's `method` gives for `instances` within `timeout` seconds."""
    answer: Future[Any] = Future()

    def run() -> None:
        try:
            answer.set_result(method(instances))
        except BaseException as error:
            answer.set_exception(error)

    # An executor would wait for its thread when the interpreter exits; a daemon is left behind.
    Thread(target=copy_context().run, args=(run,), daemon=True).start()
    if not wait([answer], min(timeout, TIMEOUT_MAX)).done:
        raise TimeoutError(f"the model's {name} gave no answer within {timeout:g} seconds")
    if (error := answer.exception()) is None:
        return answer.result()
    # A time-out of the model's own must not pass for its refusal of a value.
    if isinstance(error, TimeoutError | KeyboardInterrupt):
        raise error
    raise QueryError(f"the model's {name} raised {type(error).__name__}: {error}") from error


def answers_at_random() -> QueryError:
    return QueryError(
        "the model gave two verdicts on the same instance, so no evasion can be confirmed; "
        "fix its seed, and stop it learning while it is attacked"
    )
