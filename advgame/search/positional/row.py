"""The attack on one text: a bound first, and a search if the bound's own edits fail."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from advgame.core.arrays import Floats, Indices
from advgame.search.positional.beam import Beam, Move
from advgame.search.positional.bound import Offers, relax
from advgame.search.positional.gains import term_gains
from advgame.search.positional.reach import Reach
from advgame.spaces.placed import APPEND, PlacedText, Step

_SHORTLIST, _SPELLINGS = 40, 2


class RowAttack:
    """`appends` are the edits whose words `reaches` list. Any other word costs `unlisted_cost`."""

    def __init__(
        self,
        reaches: Sequence[Reach],
        text: PlacedText,
        appends: Indices,
        unlisted_cost: float,
        gap: float,
    ) -> None:
        self._reaches, self._text, self._appends = reaches, text, appends
        self._unlisted_cost, self._gap, self._edits = unlisted_cost, gap, text.edits
        self._parts = [reach.part for reach in reaches]
        self._gains = [term_gains(part, text.text, gap) for part in self._parts]
        self._pairs = list(zip(reaches, self._gains, strict=True))
        self._swaps = text.swaps()
        self._is_free = self._edits.repeat[appends] | ~np.isin(self._edits.new[appends], text.words)
        self.beam = Beam(self._parts, text, self._allows)

    def solve(self, budget: float, is_provable: bool) -> tuple[Move, float]:
        """The cheapest steps found under `budget`, if any, and a lower bound on their cost."""
        floor, beam = 0.0, self.beam
        # Terms of characters are bounded from the text as written, not from its normal form.
        is_as_read = self._text.is_normal or not any(p.reads_characters for p in self._parts)
        if is_provable and self._text.is_located and is_as_read:
            floor, steps = self._bound(budget)
            if floor >= budget:
                return (), floor
            if steps and self._allows(steps) and beam.score(steps) <= beam.score(()) - self._gap:
                return steps, floor
        moves = self._best_appends() + self._best_swaps()
        return beam.search(moves, self._gap, floor, budget) if moves else (), floor

    def _allows(self, steps: Move) -> bool:
        edits, text = self._edits, self._text
        starts = [start for step in steps for start, _, _ in text.pieces(step)]
        once = [edit for edit, place in steps if place == APPEND and not edits.repeat[edit]]
        return (
            len(set(starts)) == len(starts)
            and len(set(once)) == len(once)
            and sum(edits.every[edit] for edit, _ in steps) <= text.most_misspelt
        )

    @cached_property
    def _append_gains(self) -> tuple[Floats, float]:
        found = [reach.appends(gains, self._text.text) for reach, gains in self._pairs]
        return np.sum([listed for listed, _ in found], axis=0), sum(other for _, other in found)

    def _bound(self, budget: float) -> tuple[float, Move]:
        edits, appends = self._edits, self._appends[self._is_free]
        swaps, places, swap_gains = self._swap_offers()
        listed, unlisted = self._append_gains
        edit = np.array([*(edit for edit, _ in swaps), *appends], np.int64)
        can_recur = not all(p.weights.presence and not p.crosses_spaces for p in self._parts)
        offers = Offers(
            np.append(places, places.max(initial=0) + 1 + np.arange(len(appends) + 1)),
            np.append(edits.cost[edit], self._unlisted_cost),
            np.concatenate([swap_gains, listed[self._is_free], [unlisted]]),
            np.append((edits.old[edit] < 0) & edits.repeat[edit] & can_recur, True),
        )
        scale = self._gains[0].scale
        # Parts with their own norms have no common scale.
        if not scale or (len(self._parts) > 1 and any(part.norm for part in self._parts)):
            costs = edits.cost[[*(edit for edit, _ in self._swaps), *appends]]
            return float(costs.min(initial=self._unlisted_cost)), ()
        floor, chosen = relax(offers, self._gap * scale * (1 - 1e-12), budget)
        if len(edit) in chosen:
            return floor, ()
        return floor, tuple(swaps[at] if at < len(swaps) else (edit[at], APPEND) for at in chosen)

    def _swap_offers(self) -> tuple[list[Step], Indices, Floats]:
        """The swaps, with the best spelling for each misspelling; their places; their gains."""
        edits, text = self._edits, self._text
        pieces = [piece for step in self._swaps for piece in text.pieces(step)]
        gains = iter(np.sum([reach.swaps(own, text, pieces) for reach, own in self._pairs], axis=0))
        offered: dict[Step, float] = {}
        spelt: dict[int, list[list[float]]] = {}
        for step in self._swaps:
            each = [next(gains) for _ in text.pieces(step)]
            if edits.every[step[0]]:
                spelt.setdefault(step[0], []).append(each)
            else:
                offered[step] = each[0]
        # The bound lets each occurrence take its own best spelling.
        misspelt = Counter(
            {
                (edit, int(np.sum(found, axis=1).argmax())): np.max(found, axis=0).sum()
                for edit, found in spelt.items()
            }
        )
        has_one_price = len(set(edits.cost[list(spelt)])) == 1
        offered |= misspelt.most_common(text.most_misspelt if has_one_price else None)
        places = [
            len(text.text) + edits.old[edit] if edits.every[edit] else start
            for edit, start in offered
        ]
        return list(offered), np.array(places, np.int64), np.array(list(offered.values()))

    def _best_appends(self) -> list[Move]:
        """Words that help alone, words that may help with others, and n-grams written whole."""
        appends, cost = self._appends, self._edits.cost[self._appends]
        alone = sum(gains.of(reach.within) for reach, gains in self._pairs)
        best = [
            np.argsort(np.where(self._is_free, -gain / cost, np.inf), kind="stable")[:_SHORTLIST]
            for gain in (alone, self._append_gains[0])
        ]
        shortlist = np.unique(np.concatenate(best))
        moves: list[Move] = [((e, APPEND),) for e in appends[shortlist[self._is_free[shortlist]]]]
        for reach, gains in self._pairs:
            for phrase in reach.best_phrases(gains, _SHORTLIST // 2):
                if self._is_free[phrase].all():
                    moves.append(tuple((edit, APPEND) for edit in appends[phrase]))
        return moves

    def _best_swaps(self) -> list[Move]:
        """Single steps and, as a term may count until its last occurrence goes, whole words."""
        edits, swaps = self._edits, self._swaps
        moves: list[Move] = [(step,) for step in swaps]
        whole: dict[int, list[Step]] = {}
        for step in swaps:
            if not edits.every[step[0]]:
                whole.setdefault(step[0], []).append(step)
        moves += [tuple(steps) for steps in whole.values() if len(steps) > 1]
        if not moves:
            return []
        change = self.beam.scores((), moves) - self.beam.score(())
        best, tried = [], Counter[int]()
        for at in np.argsort(change / list(map(self.beam.cost, moves)), kind="stable"):
            edit = moves[at][0][0]
            tried[edit] += 1
            if tried[edit] <= _SPELLINGS or not edits.every[edit]:
                best.append(moves[at])
        return best[: 2 * _SHORTLIST]
