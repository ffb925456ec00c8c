"""A row's origins without the oracle, where a multinomial model's words are removed at one price.

The cheapest camouflage then removes words by falling gain, the earlier of equals first. So the
origins put back any few suspected words that no word of the row precedes. They are counted in the
order of `mass` and `row_search`, since that decides the rows that reach the cap.
"""

import heapq
import math
from typing import Any, NamedTuple, Self

import numpy as np

from advgame.aware.undos import FIRST_SEARCH_WAVE, LARGEST_WAVE, REWARD_SLACK, Effort, Tally
from advgame.aware.word_model import WordModel
from advgame.aware.word_undos import WordUndos
from advgame.core.arrays import Floats, Indices
from formulations.costs import exact_cost
from solvers.jit import kernel

# The whole mass takes a step for each word that the reward pays for.
_MOST_REMOVALS = 10_000
_NEAR_OVERFLOW = 1e280


class Removals(NamedTuple):
    """The words that can be removed, in the adversary's order: word w is at `place[w]`, or -1.

    `likeliest` sorts the places by chance, and `total[p]` is the chance of the first p.
    """

    price: float
    place: Indices
    move: Indices
    gain: Floats
    term: Floats
    chance: Floats
    total: Floats
    likeliest: Indices

    @classmethod
    def of(cls, undos: WordUndos, model: WordModel) -> Self | None:
        """None for any other model or threat."""
        if model.presence or not (model.multinomial and undos.only_removes):
            return None
        if np.any(undos.cost != undos.cheapest):
            return None
        move = np.lexsort((undos.old, -undos.index.gain))
        gain, term = undos.index.gain[move], model.term[undos.old[move]]
        place, chance = np.full(len(model.term), -1), np.exp(term)
        place[undos.old[move]] = np.arange(len(move))
        total, likeliest = np.append(0, np.cumsum(chance)), np.lexsort((move, -term))
        return cls(float(undos.cheapest), place, move, gain, term, chance, total, likeliest)

    def tally(
        self,
        counts: Any,
        shortfall: Floats,
        error: Floats,
        reward: Floats,
        enough: Floats,
        effort: Effort,
    ) -> Tally | None:
        """Count origins into each row of `counts` until their log mass is over `enough`."""
        if reward.max() > _MOST_REMOVALS * self.price:
            return None
        rewards, kind = np.unique(reward, return_inverse=True)
        most = [math.ceil(exact_cost(each) / exact_cost(self.price)) - 1 for each in rewards]
        length, held = counts.sum(axis=1).astype(np.float64), counts.data.astype(np.float64)
        with np.errstate(over="ignore"):
            rows = _Rows(
                counts.indptr.astype(np.int64),
                self.place[counts.indices],
                held,
                np.log1p(held),
                length,
                np.log(np.maximum(length + np.ceil(reward / self.price), 1)),
                np.searchsorted(-self.gain, shortfall),
                error,
                reward,
                np.array(most)[kind],
                np.exp(enough),
            )
        masses, work = np.empty((2, len(reward))), np.empty((3, len(reward)), np.int64)
        _tally(self, rows, int(effort.max_queries), effort.combine, masses, work)
        lower, upper = np.log(masses)
        return Tally(lower, upper, work[0], work[1], work[2] > 0)


class _Rows(NamedTuple):
    """A CSR matrix of places and counts, and then an entry per row.

    Lemma 5.1 leaves the first `suspects` places, and the reward pays for `most` removals.
    """

    offsets: Indices
    place: Indices
    held: Floats
    log_held: Floats
    length: Floats
    log_longest: Floats
    suspects: Indices
    error: Floats
    reward: Floats
    most: Indices
    enough: Floats


@kernel
def _tally(
    words: Removals, rows: _Rows, cap: int, combine: bool, masses: Floats, work: Indices
) -> None:
    """Write each row's `Tally`, with masses in place of their logarithms."""
    size = len(words.gain)
    # The last entry takes the words that cannot be removed.
    held, log_held = np.zeros(size + 1), np.zeros(size + 1)
    places, bounds = np.empty(size, np.int64), np.empty(size)
    for row in range(len(rows.length)):
        entries, best = range(rows.offsets[row], rows.offsets[row + 1]), size
        for entry in entries:
            place = rows.place[entry]
            held[place], log_held[place] = rows.held[entry], rows.log_held[entry]
            if 0 <= place < best:
                best = place
        stop = min(best + 1, rows.suspects[row])
        valid = stop if rows.most[row] > 0 else 0
        while stop < rows.suspects[row] and words.gain[best] <= words.gain[stop] + rows.error[row]:
            stop += 1
        length, enough = rows.length[row], rows.enough[row]
        whole = _whole_mass(words, valid, held[valid - 1], length, rows.most[row])
        mass, origins, queries, is_cut = 1.0, 0, 0, False
        if whole > enough:
            _list_undos(words, stop, log_held, rows.log_longest[row], cap, places, bounds)
            while queries < min(stop, cap) and mass <= enough:
                place = places[queries]
                if place < valid:
                    mass += words.chance[place] * (length + 1) / (held[place] + 1)
                    places[origins], bounds[origins] = place, bounds[queries]
                    origins += 1
                queries += 1
            is_cut = combine or stop > cap
            if combine and queries < cap and mass <= enough:
                undos = places[:origins], bounds, held
                mass, found, asked = _combine(words, undos, rows, row, mass, cap - queries)
                origins, queries = origins + found, queries + asked
        masses[0, row], masses[1, row] = mass, max(mass, whole)
        work[0, row], work[1, row], work[2, row] = origins, queries, is_cut
        for entry in entries:
            held[rows.place[entry]] = log_held[rows.place[entry]] = 0


@kernel
def _whole_mass(words: Removals, valid: int, held: float, length: float, most: int) -> float:
    """The mass of the row and all its origins. Of the `valid` words it holds only the last.

    With k words put back, `all_k` is the origins' mass and `new_k` that of those without the last.
    """
    if not valid:
        return 1.0
    mass = all_k = new_k = 1.0
    for k in range(1, most + 1):
        new_k *= (length + k) * words.total[valid - 1] / k
        all_k = ((length + k) * words.total[valid] * all_k + held * new_k) / (k + held)
        mass += all_k
        if mass > _NEAR_OVERFLOW:
            return math.inf
    return mass


@kernel
def _list_undos(
    words: Removals,
    stop: int,
    log_held: Floats,
    log_longest: float,
    cap: int,
    places: Indices,
    bounds: Floats,
) -> None:
    """List the `cap` places under `stop` of the highest `Undos.log_ratio`, and that ratio.

    They come nearly in order, since only those that the row holds fall behind.
    """
    count = 0
    for place in words.likeliest:
        if place >= stop:
            continue
        if count >= cap and bounds[cap - 1] > words.term[place] + log_longest:
            return
        at, bound = count, words.term[place] - log_held[place] + log_longest
        while at and bounds[at - 1] <= bound:
            if bounds[at - 1] == bound and words.move[places[at - 1]] < words.move[place]:
                break
            places[at], bounds[at] = places[at - 1], bounds[at - 1]
            at -= 1
        places[at], bounds[at] = place, bound
        count += 1


@kernel
def _combine(
    words: Removals,
    undos: tuple[Indices, Floats, Floats],
    rows: _Rows,
    row: int,
    mass: float,
    cap: int,
) -> tuple[float, int, int]:
    """The mass, origins and queries after `RowSearch`, where every undo can join every other."""
    places, bound, held = undos
    length, most = rows.length[row], rows.most[row]
    deepest = most + ((most + 1) * words.price < rows.reward[row] * REWARD_SLACK)
    # A combination's bound, ratio and size; the undo to join it, and the copies that it has of it.
    wave = [
        (bound[undo], words.chance[place] * (length + 1) / (held[place] + 1), 1, undo, 1)
        for undo, place in enumerate(places)
    ]
    queue = [(0.0, 0, (0.0, 0.0, 0, 0, 0))]  # numba infers a list's type from an entry
    queue.clear()
    pushed, origins, queries, width = 0, 0, 0, FIRST_SEARCH_WAVE
    while wave:
        for node in wave:
            if node[2] < deepest:
                pushed += 1
                heapq.heappush(queue, (-(node[0] + bound[node[3]]), pushed, node))
        wave.clear()
        while queue and len(wave) < width and queries < cap and mass <= rows.enough[row]:
            priority, _, (before, ratio, size, undo, copies) = queue[0]
            if undo + 1 < len(places):
                pushed += 1
                sibling = before, ratio, size, undo + 1, 0
                heapq.heapreplace(queue, (-(before + bound[undo + 1]), pushed, sibling))
            else:
                heapq.heappop(queue)
            place = places[undo]
            ratio *= words.chance[place] * (length + size + 1) / (held[place] + copies + 1)
            wave.append((-priority, ratio, size + 1, undo, copies + 1))
            queries += 1
            if size < most:
                mass, origins = mass + ratio, origins + 1
        width = min(2 * width, LARGEST_WAVE)
    return mass, origins, queries
