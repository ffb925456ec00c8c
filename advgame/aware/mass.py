"""Bounds on how much likelier the adversary makes each row (Equation 10 and Theorem 5.4)."""

from typing import Any

import numpy as np

from advgame.aware.search import Search, Verdicts
from advgame.aware.undos import Answers, Effort, Observed, Undos
from advgame.core.arrays import Flags, Floats, Indices, one_hot

_CELLS_AT_ONCE = 1_000_000
_QUERIES_IN_MEMORY = 200_000
# A log mass this near to enough may be rounded to either side, so the search's own sum decides.
_TOO_CLOSE = 1e-9
# Tells apart the fingerprints of equal origins of different rows.
_ROW_SALT = 0x2545F4914F6CDD1D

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
    rows = np.flatnonzero(flagged)
    if len(rows := rows[~effort.settled(score[rows], mass.lower[rows], mass.upper[rows])]):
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
        self._found: dict[int, int] = {}
        self._asked = 0
        undos = undos.take(undos.cost < observed.reward[undos.row])
        merit = observed.moves.gain[undos.move]
        self._undos = undos = undos.take(np.lexsort((-merit, -undos.log_ratio, undos.row)))
        self._rows, first, self._place = np.unique(undos.row, True, True)
        self._rank = np.arange(len(undos.row)) - first[self._place]
        self._by_group = np.argsort(
            undos.row * (undos.group.max(initial=0) + 1) + undos.group, kind="stable"
        )
        self._log_series = undos.log_series()
        self._alive = np.ones(len(undos.row), np.bool_)
        self._verdict_of = np.zeros(len(undos.row), np.int64)
        self._product = np.zeros(len(self._rows))

    def run(self) -> None:
        alone = self._try_singles()
        searched = self._rows[self._affordable(self._rows) & self._effort.combine]
        step, singles = max(1, _QUERIES_IN_MEMORY // self._max_queries), len(self._found)
        for start in range(0, len(searched), step):
            self._try_combinations(searched[start : start + step], alone)
            while len(self._found) > singles:
                self._found.popitem()
        unfinished = self._effort.combine | (np.bincount(self._place) > self._max_queries)
        self._mass.capped[self._rows] = self._open(self._rows) & unfinished

    def _try_singles(self) -> Verdicts:
        """Find GV in waves that double, so that a row that is soon settled costs little."""
        self._bound_above(self._place)
        start, told, waves, is_open = 0, 0, [], np.ones(len(self._rows), np.bool_)
        while start < self._max_queries:
            stop = min(2 * start + 1, self._max_queries)
            is_open[is_open] = self._open(self._rows[is_open])
            wanted = is_open[self._place] & (start <= self._rank)
            if not len(asked := np.flatnonzero(wanted & (self._rank < stop))):
                break
            undone = one_hot(self._undos.move[asked], len(self._observed.moves))
            waves.append(verdicts := self._ask(self._undos.row[asked], undone))
            self._verdict_of[asked] = told + np.arange(len(asked))
            self._alive[asked] = verdicts.extendable | (verdicts.sizes > 0)
            self._bound_above(self._place[asked[~self._alive[asked]]])
            start, told = stop, told + len(asked)
        return Verdicts.join(waves)

    def _try_combinations(self, rows: Indices, alone: Verdicts) -> None:
        mass, observed = self._mass, self._observed
        alive = np.flatnonzero(self._alive & np.isin(self._rows, rows)[self._place])
        undos, alone = self._undos.take(alive), alone.take(self._verdict_of[alive])
        search = Search(rows, observed.reward[rows], undos, alone, observed.moves.changes)
        while len(rows):
            reach = np.logaddexp(mass.lower[rows], search.log_unexplored(rows))
            mass.upper[rows] = np.clip(mass.upper[rows], mass.lower[rows], reach)
            rows = rows[self._affordable(rows)]
            row, undone = search.propose(rows, self._max_queries - mass.queries[rows])
            search.learn(row, self._ask(row, undone))

    def _open(self, rows: Indices) -> Flags:
        lower, upper = self._mass.lower[rows], self._mass.upper[rows]
        return np.asarray(
            (lower < upper) & ~self._effort.settled(self._observed.score[rows], lower, upper)
        )

    def _affordable(self, rows: Indices) -> Flags:
        return self._open(rows) & (self._mass.queries[rows] < self._max_queries)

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

    def _ask(self, row: Indices, undone: Any) -> Verdicts:
        """Put candidates to the oracle, and add the new origins to their rows' lower bounds."""
        observed, parts = self._observed, []
        np.add.at(self._mass.queries, row, 1)
        for batch in _blocks(np.arange(len(row)), observed.size[row]):
            moves = undone if len(batch) == len(row) else undone[batch]
            answers = observed.ask(row[batch], moves)
            self._record(row[batch], moves, answers)
            parts.append(Verdicts(answers.extendable, *answers.relied_on))
        return Verdicts.join(parts)

    def _record(self, row: Indices, undone: Any, answers: Answers) -> None:
        mass, found = self._mass, np.flatnonzero(answers.log_ratio > -np.inf)
        keys = answers.fingerprint[found] + row[found] * _ROW_SALT
        # Every query has a number of its own, and an origin keeps that of the first to find it.
        numbers = self._asked + found
        firsts = map(self._found.setdefault, keys.tolist(), numbers.tolist())
        new = found[np.fromiter(firsts, np.int64, len(found)) == numbers]
        self._asked += len(row)
        np.add.at(mass.origins, row[new], 1)
        np.logaddexp.at(mass.lower, row[new], answers.log_ratio[new])
        for at in new.tolist() if self._effort.top else ():
            likeliest = mass.likeliest.setdefault(int(row[at]), [])
            moves = undone.indices[undone.indptr[at] : undone.indptr[at + 1]].tolist()
            likeliest.append((float(answers.log_ratio[at]), moves))
            likeliest[:] = sorted(likeliest, reverse=True)[: self._effort.top]


def _blocks(items: Indices, sizes: Indices) -> list[Indices]:
    """`items` in runs whose `sizes[item]` add up to about a million."""
    run = np.cumsum(sizes[items]) // _CELLS_AT_ONCE
    return np.split(items, np.flatnonzero(np.diff(run)) + 1) if len(items) else []
