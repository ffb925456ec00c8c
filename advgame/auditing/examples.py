"""A few evasions in full, for a person to read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any, Literal

import numpy as np

from advgame.adversary import Adversary, Attack

# Aligning two texts can take time in the square of their words.
MAX_ALIGNED_WORDS = 3000
_WORD = re.compile(r"\w+")

type Piece = tuple[Literal["kept", "removed", "added"], str]


@dataclass(frozen=True)
class Example:
    """One evasion. `original` and `sent` are the message before and after, or None in a table."""

    row: int
    cost: float
    score_before: float
    score_after: float
    edits: list[dict[str, Any]]
    original: str | None = None
    sent: str | None = None

    def pieces(self) -> list[Piece]:
        """The message in stretches that were kept, removed or added; none if it is too long.

        >>> Example(0, 1, 1, -1, [], "a cheap pill", "a modest pill").pieces()
        [('kept', 'a '), ('removed', 'cheap'), ('added', 'modest'), ('kept', ' pill')]
        """
        if self.original is None or self.sent is None:
            return []
        if self.sent.startswith(self.original + " "):
            return [("kept", self.original + " "), ("added", self.sent[len(self.original) + 1 :])]
        return [piece for piece in _align(self.original, self.sent) if piece[1]]


def pick_examples(
    adversary: Adversary, instances: Any, rows: Any, attack: Attack, count: int
) -> list[Example]:
    """Evasions from the cheapest to the dearest. `rows` numbers the `instances` in the audit."""
    by_cost = np.argsort(attack.cost, kind="stable")[: attack.evaded.sum()]
    spread = np.linspace(0, len(by_cost) - 1, min(count, len(by_cost))).round().astype(int)
    originals, sent = (
        adversary.search(given).space.texts(given) for given in (instances, attack.instances)
    )
    return [
        Example(
            int(rows[place]),
            float(attack.cost[place]),
            float(attack.score_before[place]),
            float(attack.score_after[place]),
            attack.edits[attack.edits["row"] == place].drop(columns="row").to_dict("records"),
            originals[place] if originals else None,
            sent[place] if sent else None,
        )
        for place in by_cost[spread]
    ]


def _align(original: str, sent: str) -> Iterator[Piece]:
    old, new = _WORD.findall(original), _WORD.findall(sent)
    if len(old) > MAX_ALIGNED_WORDS:
        return
    old_spans, new_spans = ([m.span() for m in _WORD.finditer(text)] for text in (original, sent))
    done = 0
    for tag, i, old_end, j, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        if tag == "equal":
            continue
        if i == old_end:
            start = end = old_spans[i - 1][1] if i else 0
        else:
            start, end = old_spans[i][0], old_spans[old_end - 1][1]
        yield "kept", original[done:start]
        yield "removed", original[start:end]
        if j < new_end:
            yield "added", " " * (i == old_end) + sent[new_spans[j][0] : new_spans[new_end - 1][1]]
        done = end
    yield "kept", original[done:]
