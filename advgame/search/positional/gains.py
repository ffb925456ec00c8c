"""The most that one more or one fewer of each term can do for a text."""

from typing import Any, NamedTuple

import numpy as np

from advgame.core.arrays import Floats
from advgame.scores.terms import Tally, TermScore
from advgame.scores.words import is_signed


class TermGains(NamedTuple):
    """No changes of counts lower the score by a gap unless their gains add up to `scale * gap`."""

    up: Floats
    down: Floats
    scale: float

    def of(self, changes: Any) -> Floats:
        """The gain of each row of a CSR matrix of changes that are sure to happen."""
        return np.asarray(changes.maximum(0) @ self.up - changes.minimum(0) @ self.down)

    def of_losing(self, terms: Tally) -> float:
        """The gain of losing any of these occurrences."""
        columns, signs = terms
        return float(np.where(signs > 0, self.down[columns], self.up[columns]).clip(0).sum())


def term_gains(part: TermScore, text: str, gap: float) -> TermGains:
    """Gains for lowering `part` by `gap`.

    With a norm, `w.x / |x| <= level` is `w.x - level |x| <= 0`. The norm gives way to a linear
    function that is equal to it at `text`, and errs in the adversary's favour elsewhere.
    """
    held = part.count([text])
    total, bulk = (shares.sum() for shares in part.shares(held.indices, held.data))
    length, counts = float(part.length(bulk)), held.toarray()[0]
    weight, idf, signed = part.weights.weight, part.idf, is_signed(part.vectorizer)
    level = total / length - gap if part.norm else 0.0
    slack: Any = 0.0
    if part.norm == "l1" and not signed:
        weight = weight - level * idf
    elif level < 0:  # a norm lies above its tangent
        slope = idf * part.frequency(counts) / length if part.norm == "l2" else np.sign(counts)
        weight = weight - level * idf * slope
    elif level > 0 and part.weights.presence:  # a square root lies below its tangent
        weight = weight - level * idf**2 / (2 * length)
    elif level > 0:  # the triangle inequality
        slack = level * idf
    up, down = slack - weight, weight + slack * signed
    if not part.is_linear:  # frequency is concave in the count
        frequency = part.frequency(counts)
        up = up.clip(0) * (part.frequency(counts + 1) - frequency)
        down = down.clip(0) * frequency / np.maximum(counts, 1)
    return TermGains(up, down, 0.0 if part.norm and bulk <= 1e-9 else length)
