"""Payoffs that are computed on demand, once each."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, product
from numbers import Integral
from typing import Any

import numpy as np

from advgame.core.arrays import Floats
from advgame.core.progress import track
from advgame.selection.strategies import Strategy


class Payoffs(ABC):
    """The learner's payoffs, from a cache of costly evaluations that several may share."""

    def __init__(self) -> None:
        self.known: dict[Any, Any] = {}
        self._bar: Iterator[int] = iter(())

    @abstractmethod
    def _needs(self, choice: Strategy, tampering: Strategy) -> Iterable[Hashable]:
        """The keys of the evaluations behind one payoff."""

    @abstractmethod
    def _evaluate(self, keys: list[Any]) -> Iterable[Any]: ...

    @abstractmethod
    def _payoff(self, choice: Strategy, tampering: Strategy) -> float: ...

    def cost(self, choices: Sequence[Strategy], tamperings: Sequence[Strategy], limit: int) -> int:
        """How many evaluations `matrix` would make, counting no further than `limit` + 1."""
        return len(list(islice(self._missing(choices, tamperings), limit + 1)))

    def matrix(self, choices: Sequence[Strategy], tamperings: Sequence[Strategy]) -> Floats:
        """The payoffs (choices, tamperings)."""
        keys = list(self._missing(choices, tamperings))
        for key, result in zip(keys, self._evaluate(keys), strict=True):
            self.known[key] = result
            next(self._bar, None)
        return np.array([[self._payoff(c, t) for t in tamperings] for c in choices], dtype=float)

    @contextmanager
    def progress(self, total: int, show: bool) -> Iterator[None]:
        """Count the evaluations made inside the block on a progress bar."""

        def steps() -> Generator[int]:
            yield from track(range(total), "Measuring payoffs", show=show)

        self._bar = bar = steps()
        try:
            yield
        finally:
            bar.close()
            self._bar = iter(())

    def _missing(
        self, choices: Sequence[Strategy], tamperings: Sequence[Strategy]
    ) -> Iterator[Hashable]:
        listed = set()
        for choice, tampering in product(choices, tamperings):
            for key in self._needs(choice, tampering):
                if key not in self.known and key not in listed:
                    listed.add(key)
                    yield key


class FunctionPayoffs(Payoffs):
    def __init__(self, function: Callable[[Strategy, Strategy], float]) -> None:
        super().__init__()
        self._function = function

    def _needs(self, choice: Strategy, tampering: Strategy) -> Iterable[Hashable]:
        return [(choice, tampering)]

    def _evaluate(self, keys: list[Any]) -> Iterable[float]:
        return (finite(self._function(*pair), *pair) for pair in keys)

    def _payoff(self, choice: Strategy, tampering: Strategy) -> float:
        return float(self.known[choice, tampering])


def finite(payoff: float, choice: Strategy, tampering: Strategy) -> float:
    if not np.isfinite(payoff):
        raise ValueError(
            f"payoffs must be finite, but learning from columns {choice.features} while "
            f"{tampering.features} are tampered with gives {payoff}"
        )
    return payoff


def check_budget(budget: object, name: str) -> None:
    if not isinstance(budget, Integral) or int(budget) < 0:
        raise ValueError(f"{name} must be a whole number that is not negative, not {budget!r}")
