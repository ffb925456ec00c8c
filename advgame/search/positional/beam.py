"""A beam search over edits at their places, by the true score of the edited text."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from advgame.core.arrays import Floats, rows_of
from advgame.scores.terms import TermScore, stack
from advgame.spaces.placed import APPEND, PlacedText, Step
from formulations import total_cost

MAX_SEARCH_STEPS = 1000
_MAX_WIDTH, _WORK, _PATIENCE = 64, 30_000, 3
_LETTERS_PER_WORD = 24

# Steps that are taken together, or all that have been taken.
type Move = tuple[Step, ...]


def scores_after(part: TermScore, held: Any, changes: Any) -> Floats:
    """The part's score once each row of `changes` is added to the one row of counts `held`."""
    columns, row = changes.indices, rows_of(changes.indptr)
    place = np.searchsorted(held.indices, columns)
    is_held = np.append(held.indices, -1)[place] == columns
    before = np.append(held.data, 0)[place] * is_held
    sides = (
        part.shares(held.indices, held.data),
        part.shares(columns, before),
        part.shares(columns, before + changes.data),
    )
    total, bulk = (
        whole.sum() + np.bincount(row, new - old, changes.shape[0])
        for whole, old, new in zip(*sides, strict=True)
    )
    return np.asarray(total / part.length(bulk))


class Beam:
    """Searches one text. `allows` says whether the threat permits some steps together."""

    def __init__(
        self, parts: Sequence[TermScore], text: PlacedText, allows: Callable[[Move], bool]
    ) -> None:
        self._parts, self._text, self._allows = parts, text, allows
        self._change = [cache(part.change) for part in parts]
        self._reach = max(
            part.orders[-1] + 1
            if part.reads_characters
            else (part.orders[-1] - 1) * _LETTERS_PER_WORD
            for part in parts
        )
        self._is_local = not any(part.crosses_spaces for part in parts)

    def cost(self, steps: Move) -> float:
        return float(total_cost(self._text.edits.cost[[edit for edit, _ in steps]]))

    def score(self, steps: Move) -> float:
        """The score, less a constant, of the whole text after `steps`."""
        text, total = self._text.after(steps), 0.0
        for part in self._parts:
            held = part.count([text])
            weighted, bulk = part.shares(held.indices, held.data)
            total += weighted.sum() / part.length(bulk.sum())
        return float(total)

    def scores(self, taken: Move, moves: Sequence[Move]) -> Floats:
        """The score after each of `moves`, from the text near it. `score` has the last word."""
        text = self._text.after(taken)
        windows = [self._window(text, taken, move) for move in moves]
        total = np.zeros(len(moves))
        for part, change in zip(self._parts, self._change, strict=True):
            changes = stack([change(*window) for window in windows], len(part.idf))
            total += scores_after(part, part.count([text]), changes)
        return total

    def search(self, moves: Sequence[Move], gap: float, floor: float, budget: float) -> Move:
        """The cheapest steps found that gain `gap` under `budget`. None costs below `floor`."""
        start, prices = self.score(()), np.array(list(map(self.cost, moves)))
        width = int(np.clip(_WORK // max(1, len(moves)) ** 2, 1, _MAX_WIDTH))
        beam: list[Move] = [()]
        best: Move = ()
        lowest, stalled = start, 0
        for _ in range(MAX_SEARCH_STEPS):
            children: dict[Move, tuple[float, float]] = {}
            for taken in beam:
                spent = self.cost(taken)
                affordable = np.flatnonzero(spent + prices < budget * (1 - 1e-14))
                legal = [at for at in affordable.tolist() if self._allows(taken + moves[at])]
                scores = self.scores(taken, [moves[at] for at in legal]) if legal else np.empty(0)
                for at, score in zip(legal, scores, strict=True):
                    children[self._ordered(taken + moves[at])] = spent + prices[at], score
            passing = [steps for steps, (_, score) in children.items() if score <= start - gap]
            for steps in sorted(passing, key=children.__getitem__):
                if self.cost(steps) < budget and self.score(steps) <= start - gap:
                    best, budget = steps, self.cost(steps)
                    break
            rates = {
                steps: (score - start) / cost
                for steps, (cost, score) in children.items()
                if cost + prices.min() < budget
            }
            beam = sorted(rates, key=rates.__getitem__)[:width]
            reached = min((children[steps][1] for steps in beam), default=np.inf)
            lowest, stalled = (reached, 0) if reached < lowest - 1e-12 else (lowest, stalled + 1)
            if not beam or budget <= floor or stalled > _PATIENCE:
                break
        return best

    def _ordered(self, steps: Move) -> Move:
        """One order for the steps whose order does not matter."""
        if self._is_local:
            return tuple(sorted(steps))
        return (*sorted(s for s in steps if s[1] >= 0), *(s for s in steps if s[1] < 0))

    def _window(self, text: str, taken: Move, move: Move) -> tuple[str, str]:
        """A stretch of `text`, which is as `taken` left it, before and after `move`."""
        pieces, reach = self._text.pieces, self._reach
        if move[0][1] == APPEND:
            end = "" if self._is_local else text[-reach:]
            return end, " ".join([end, *(self._text.written(edit) for edit, _ in move)])
        done = [piece for step in taken for piece in pieces(step)]
        before: list[str] = []
        after, read = [], 0
        for place, last, new in sorted(piece for step in move for piece in pieces(step)):
            shift = sum(len(word) - (b - a) for a, b, word in done if a < place)
            start, stop = place + shift, last + shift
            if before and start - read <= 2 * reach:  # the two words may share a term
                left = text[read:start]
            else:
                left = (text[read : read + reach] + " ") * bool(before)
                left += text[max(0, start - reach) : start]
            before.append(left + text[start:stop])
            after.append(left + new)
            read = stop
        right = text[read : read + reach]
        return "".join(before) + right, "".join(after) + right
