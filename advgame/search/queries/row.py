"""What is known of one row, and the steps that need no scores.

A step is a generator: it yields the sets of moves that it wants answers for, and goes on when
they are in `Row.answers`. That lets all rows share each call to the model.
"""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import numpy as np

from advgame.search.queries.menu import Menu, Move, Moves, total

type Steps[T] = Generator[list[Moves], None, T]


class Answer(NamedTuple):
    passes: bool
    score: float


@dataclass
class Row:
    """`best` is the cheapest evasion so far, within `budget` or not; none is under `bound`."""

    position: int
    menu: Menu
    level: float
    budget: float
    bound: float
    answers: dict[Moves, Answer]
    allowance: int = 0
    best: Moves = ()
    cost: float = np.inf
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    @property
    def queries(self) -> int:
        return len(self.answers) - 1

    @property
    def target(self) -> float:
        """What an evasion must cost less than to be of use."""
        return min(self.cost, self.budget)

    @property
    def is_settled(self) -> bool:
        return self.bound >= self.target

    def record(self, moves: Moves, answer: Answer) -> None:
        self.answers[moves] = answer
        if answer.passes and total(moves) < self.cost:
            self.best, self.cost = moves, total(moves)

    def passes(self, moves: Moves) -> Steps[bool]:
        if not self.menu.obeys(moves):
            return False
        yield [moves]
        return self.answers[moves].passes

    def first_passing(self, ladder: Sequence[Moves]) -> Steps[Moves]:
        """By bisection, given that the last passes."""
        low, high = -1, len(ladder) - 1
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (
                (low, middle) if (yield from self.passes(ladder[middle])) else (middle, high)
            )
        return ladder[high]

    def shrink(self, moves: Moves, order: Iterable[Move]) -> Steps[Moves]:
        """An evasion without the moves that it does not need, and with the others cut short."""
        needed = []
        for move in order:
            if move in needed:
                continue
            if (yield from self.passes(rest := without(moves, move))):
                moves = rest
            else:
                needed.append(move)
        for move in needed:
            rest = without(moves, move)
            ladder = [tuple(sorted((*rest, less))) for less in self.menu.cheaper(move)]
            moves = yield from self.first_passing([*ladder, moves])
        return moves

    def exhaust(self) -> Steps[None]:
        """Try everything that is cheaper than the target, if the allowance covers it."""
        under = min(self.target, self.menu.floor)
        if under <= self.bound:
            return
        sets = _every_set(self.menu, under, self.allowance - self.queries)
        if sets is None:
            return
        sets = sorted(filter(self.menu.obeys, sets), key=total)
        done = 0
        while done < len(sets) and total(sets[done]) < self.cost:
            yield sets[done : 2 * done + 16]
            done = 2 * done + 16
        self.bound = min(under, self.cost)


def without(moves: Moves, move: Move) -> Moves:
    at = moves.index(move)
    return moves[:at] + moves[at + 1 :]


def _every_set(menu: Menu, under: float, most: int) -> list[Moves] | None:
    """All sets of moves that cost less than `under`; None if there are more than `most`."""
    listed = list(islice(menu.listed(under), max(most, 0) + 1))
    if len(listed) > most:
        return None
    found: list[tuple[Moves, int]] = [((), 0)]
    for moves, start in found:
        for at in range(start, len(listed)):
            if total(longer := (*moves, listed[at])) >= under:
                break
            if menu.fits(moves, listed[at]):
                found.append((longer, at))
        if len(found) > most + 1:
            return None
    return [tuple(sorted(moves)) for moves, _ in found[1:]]
