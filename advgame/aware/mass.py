"""Bounds on how much likelier the adversary makes each row (Equation 10 and Theorem 5.4)."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched, pairwise
from typing import Any

import numpy as np
from scipy import sparse

from advgame.aware.search import Search, Verdict
from advgame.aware.undos import FIRST_SEARCH_WAVE, LARGEST_WAVE, Answers, Effort, Observed, Undos
from advgame.core.arrays import Flags, Floats, Indices

_CELLS_AT_ONCE = 1_000_000
_QUERIES_IN_MEMORY = 200_000
# A log mass this near to enough may be rounded to either side, so the search's own sum decides.
_TOO_CLOSE = 1e-9

type Origin = tuple[float, list[int]]


class Mass:
    """Per row: bounds on log P_A(x | malicious) / P(x | malicious), and what it took to get them.

    `likeliest[row]` lists origins, each as its log ratio and the moves that it undoes.
    """

    def __init__(self, flagged: Flags) -> None:
        # No camouflage is flagged, so a flagged row is sent only if it has no camouflage itself.
        self.lower, self.upper = np.where(flagged, -np.inf, 0.0), np.zeros(len(flagged))
        self.origins, self.queries = np.zeros((2, len(flagged)), np.int64)
        self.capped = np.zeros_like(flagged)
        self.likeliest: dict[int, list[Origin]] = {}


def weigh(observed: Observed, flagged: Flags, effort: Effort) -> Mass:
    """What is asked about a row, and in what order, depends on neither `effort` nor other rows."""
    score, mass = observed.score, Mass(flagged)
    if len(rows := np.flatnonzero(flagged & ~effort.settled(score, mass.lower, mass.upper))):
        mass.lower[rows] = mass.upper[rows] = np.where(observed.can_evade(rows), -np.inf, 0)
        mass.queries[rows] = 1
    shortfall = np.where(flagged, -np.inf, score - observed.rounding_error)
    counts = observed.moves.count(observed.features, shortfall)
    if effort.enough and len(rows := np.flatnonzero(counts)):
        counts[_tally(observed, rows, effort.enough(score[rows]), mass, effort)] = 0
    if not counts.any():
        return mass
    ceiling = observed.log_ceiling(shortfall)
    rows = np.flatnonzero((counts > 0) & np.isfinite(ceiling))
    rows = rows[effort.settled(score[rows], mass.lower[rows], ceiling[rows])]
    mass.upper[rows], counts[rows] = ceiling[rows], 0
    for rows in _blocks(np.flatnonzero(counts), counts):
        row, move = observed.moves.suspected(observed.features[rows], shortfall[rows])
        _Block(observed, observed.undos(rows[row], move), mass, effort).run()
    return mass


def _tally(
    observed: Observed, rows: Indices, enough: Floats, mass: Mass, effort: Effort
) -> Indices:
    """Decide what rows can be without the oracle, and return them."""
    if (tally := observed.tally(rows, enough, effort)) is None:
        return rows[:0]
    clear = ~np.isclose([tally.lower, tally.upper], enough, 0, _TOO_CLOSE).any(axis=0)
    capped = tally.unfinished & (tally.lower < enough)
    rows = rows[clear]
    mass.lower[rows], mass.upper[rows] = tally.lower[clear], tally.upper[clear]
    mass.origins[rows], mass.queries[rows] = tally.origins[clear], tally.queries[clear]
    mass.capped[rows] = capped[clear]
    return rows


class _Block:
    """Some rows' undos, by row and falling ratio, and the verdicts on each taken alone."""

    def __init__(self, observed: Observed, undos: Undos, mass: Mass, effort: Effort) -> None:
        self._observed, self._mass, self._effort = observed, mass, effort
        self._max_queries = effort.max_queries
        self._found: defaultdict[int, dict[int, Origin]] = defaultdict(dict)
        undos = undos.take(undos.cost < observed.reward[undos.row])
        merit = observed.moves.gain[undos.move]
        self._undos = undos = undos.take(np.lexsort((-merit, -undos.log_ratio, undos.row)))
        self._rows, first, self._place = np.unique(undos.row, True, True)
        self._rank = np.arange(len(undos.row)) - first[self._place]
        self._by_group = np.lexsort((undos.group, undos.row))
        self._log_series = undos.log_series()
        self._alive = np.ones(len(undos.row), np.bool_)
        self._verdicts: dict[int, Verdict] = {}
        self._product = np.zeros(len(self._rows))

    def run(self) -> None:
        self._try_singles()
        searched = self._affordable(self._rows) if self._effort.combine else []
        for rows in batched(searched, max(1, _QUERIES_IN_MEMORY // self._max_queries)):
            self._try_combinations(rows)
            self._close(rows)
        self._close(list(self._found))
        unfinished = self._effort.combine | (np.bincount(self._place) > self._max_queries)
        self._mass.capped[self._rows] = self._open(self._rows) & unfinished

    def _try_singles(self) -> None:
        """Find GV in waves that double, so that a row that is soon settled costs little."""
        self._bound_above(self._place)
        start = 0
        while start < self._max_queries:
            stop = min(2 * start + 1, self._max_queries)
            wanted = self._open(self._rows)[self._place] & (start <= self._rank)
            if not len(asked := np.flatnonzero(wanted & (self._rank < stop))):
                break
            moves = self._undos.move[asked, None].tolist()
            for undo, verdict in zip(
                asked.tolist(), self._ask(self._undos.row[asked], moves), strict=True
            ):
                if verdict.extendable or verdict.relied_on:
                    self._verdicts[undo] = verdict
                else:
                    self._alive[undo] = False
            self._bound_above(self._place[asked[~self._alive[asked]]])
            start = stop

    def _try_combinations(self, searched: Sequence[int]) -> None:
        mass, wave = self._mass, FIRST_SEARCH_WAVE
        searches = {row: self._search(row) for row in searched}
        while searches:
            rows = np.fromiter(searches, np.int64)
            reach = np.logaddexp(mass.lower[rows], [s.log_unexplored for s in searches.values()])
            mass.upper[rows] = np.clip(mass.upper[rows], mass.lower[rows], reach)
            searches = {row: searches[row] for row in self._affordable(rows)}
            asked = [
                (row, search, node)
                for row, search in searches.items()
                for node in search.propose(min(wave, self._max_queries - mass.queries[row]))
            ]
            moves = [search.undos.move[list(node.undone)].tolist() for _, search, node in asked]
            verdicts = self._ask(np.array([row for row, *_ in asked], np.int64), moves)
            for (_, search, node), verdict in zip(asked, verdicts, strict=True):
                search.learn(node, verdict)
            wave = min(2 * wave, LARGEST_WAVE)

    def _close(self, rows: Sequence[int]) -> None:
        for row in rows:
            found = self._found.pop(row, {})
            self._mass.origins[row] = len(found)
            if self._effort.top:
                self._mass.likeliest[row] = heapq.nlargest(self._effort.top, found.values())

    def _open(self, rows: Indices) -> Flags:
        lower, upper = self._mass.lower[rows], self._mass.upper[rows]
        return np.asarray(
            (lower < upper) & ~self._effort.settled(self._observed.score[rows], lower, upper)
        )

    def _affordable(self, rows: Indices) -> list[int]:
        return list(
            rows[self._open(rows) & (self._mass.queries[rows] < self._max_queries)].tolist()
        )

    def _bound_above(self, changed: Indices) -> None:
        """Theorem 5.4's product, over the undos that are not ruled out, anew where `changed`."""
        is_stale = np.bincount(changed, minlength=len(self._rows)) > 0
        # Both orders are by row first, so a row's undos have the same places in each.
        ours = self._by_group[is_stale[self._place]]
        alive = ours[self._alive[ours]]
        place, group = self._place[alive], self._undos.group[alive]
        first = np.flatnonzero(np.diff(place, prepend=-1) | np.diff(group, prepend=-1))
        factors = np.logaddexp(0, np.logaddexp.reduceat(self._log_series[alive], first))
        self._product[is_stale] = np.bincount(place[first], factors, len(self._rows))[is_stale]
        self._mass.upper[self._rows] = np.maximum(self._product, self._mass.lower[self._rows])

    def _search(self, row: int) -> Search:
        span = np.arange(*np.searchsorted(self._undos.row, [row, row + 1]))
        alive = span[self._alive[span]]
        undos = self._undos.take(alive)
        alone = [self._verdicts[undo] for undo in alive.tolist()]
        changes = self._observed.moves.changes
        changed = [changes.indices[slice(*changes.indptr[m : m + 2])].tolist() for m in undos.move]
        return Search(undos, changed, alone, self._observed.reward[row])

    def _ask(self, row: Indices, moves: list[list[int]]) -> Iterator[Verdict]:
        """Put candidates to the oracle, and add the new origins to their rows' lower bounds."""
        mass, observed = self._mass, self._observed
        np.add.at(mass.queries, row, 1)
        for batch in _blocks(np.arange(len(row)), observed.size[row]):
            undone = moves[batch[0] : batch[-1] + 1]
            answers = observed.ask(row[batch], count_moves(undone, len(observed.moves)))
            self._record(row[batch], undone, answers)
            yield from map(Verdict, answers.extendable.tolist(), _row_lists(answers.relied_on))

    def _record(self, row: Indices, moves: list[list[int]], answers: Answers) -> None:
        new = []
        for at in np.flatnonzero(answers.log_ratio > -np.inf).tolist():
            known = self._found[int(row[at])]
            if (fingerprint := int(answers.fingerprint[at])) not in known:
                known[fingerprint] = float(answers.log_ratio[at]), moves[at]
                new.append(at)
        np.logaddexp.at(self._mass.lower, row[new], answers.log_ratio[new])


def count_moves(moves: list[list[int]], width: int) -> Any:
    """A CSR matrix that counts each list's moves."""
    flat = np.array([move for each in moves for move in each], np.int64)
    offsets = np.cumsum([0, *map(len, moves)])
    return sparse.csr_array((np.ones_like(flat), flat, offsets), (len(moves), width))


def _row_lists(matrix: Any) -> list[list[int]]:
    columns = matrix.indices.tolist()
    return [columns[start:stop] for start, stop in pairwise(matrix.indptr.tolist())]


def _blocks(items: Indices, sizes: Indices) -> list[Indices]:
    """`items` in runs whose `sizes[item]` add up to about a million."""
    run = np.cumsum(sizes[items]) // _CELLS_AT_ONCE
    return np.split(items, np.flatnonzero(np.diff(run)) + 1) if len(items) else []
