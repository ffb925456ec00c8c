"""The compiled loop of `search`.

The oracle runs between waves, so nothing is kept here: a row's earlier waves are played again from
the log of their verdicts, which takes far less time than asking did.
"""

import heapq
import math
from typing import Any, NamedTuple

import numpy as np

from advgame.aware.undos import FIRST_SEARCH_WAVE, LARGEST_WAVE
from advgame.core.arrays import Flags, Floats, Indices
from solvers.jit import kernel


class Start(NamedTuple):
    """Row r has the undos `firsts[r]:firsts[r + 1]`, each with a `log_factor` in Theorem 5.4.

    Undo `changer[i]` takes feature f from row r, where the sorted `key[i]` is `r * width + f`.
    """

    firsts: Indices
    group: Indices
    cost: Floats
    most: Floats
    log_ratio: Floats
    log_factor: Floats
    salt: Indices
    width: int
    key: Indices
    changer: Indices


class Log(NamedTuple):
    """Row r was given the verdicts `order[firsts[r]:firsts[r + 1]]`. Verdict u is on undo u."""

    firsts: Indices
    order: Indices
    extendable: Flags
    offsets: Indices
    relied_on: Indices


class _Node(NamedTuple):
    """The combination of node `parent` and `undo`, and the first undo that may still join it."""

    parent: int
    undo: int
    start: int
    cost: float
    log_ratio: float
    fingerprint: int


class _Row(NamedTuple):
    """One row's search. Node 0 undoes nothing.

    `queue` holds (priority, serial, node, at, stop): the options `at:stop` may join the node. They
    index `options`, which begins with the row's undos in turn and goes on with lists of remedies.
    """

    number: int
    size: int
    budget: float
    nodes: Any
    options: Any
    queue: Any
    pushed: Indices


@kernel
def next_wave(
    undos: Start, log: Log, waves: int, rows: Indices, allowed: Indices, budget: Floats
) -> tuple[Floats, Indices, Indices, Indices]:
    """Each row's unexplored log ratio; and the candidates' rows, offsets and sorted undos."""
    unexplored, owners, ends, undone = np.empty(len(rows)), [0], [0], [0]
    for at, number in enumerate(rows):
        first, stop = undos.firsts[number], undos.firsts[number + 1]
        # numba infers a list's type from an entry.
        nodes, queue = [_Node(0, 0, 0, 0.0, 0.0, 0)], [(0.0, 0, 0, 0, 0)]
        queue.clear()
        options = [undo for undo in range(first, stop)]  # noqa: C416
        row = _Row(number, stop - first, budget[at], nodes, options, queue, np.zeros(1, np.int64))
        unexplored[at], wave = _play(undos, log, row, waves, allowed[at])
        for node in wave:
            while node:
                undone.append(nodes[node].undo)
                place = len(undone) - 1
                while place > ends[-1] + 1 and undone[place - 1] > undone[place]:
                    undone[place - 1], undone[place] = undone[place], undone[place - 1]
                    place -= 1
                node = nodes[node].parent
            owners.append(number)
            ends.append(len(undone) - 1)
    return unexplored, np.array(owners)[1:], np.array(ends), np.array(undone)[1:]


@kernel
def _play(undos: Start, log: Log, row: _Row, waves: int, allowed: int) -> tuple[float, list[int]]:
    """The unexplored log ratio after so many `waves`, and the nodes of the next."""
    known, visited = {0: -1}, {(0, 0): True}
    wave = [_add_child(undos, row, 0, at) for at in range(row.size)]
    told, width, unexplored = log.firsts[row.number], FIRST_SEARCH_WAVE, 0.0
    for done in range(waves + 1):
        for node in wave:
            known[row.nodes[node].fingerprint] = log.order[told]
            _expand(undos, log, row, node, log.order[told])
            told += 1
        wave.clear()
        if done == waves:
            unexplored = _log_unexplored(undos, row)
        while row.queue and len(wave) < min(width, allowed + log.firsts[row.number + 1] - told):
            _, _, parent, at, stop = heapq.heappop(row.queue)
            _push(undos, row, parent, at + 1, stop)
            node = _add_child(undos, row, parent, at)
            fingerprint, start = row.nodes[node].fingerprint, row.nodes[node].start
            if (fingerprint, start) not in visited:
                visited[fingerprint, start] = True
                if fingerprint in known:
                    _expand(undos, log, row, node, known[fingerprint])
                else:
                    wave.append(node)
        width = min(2 * width, LARGEST_WAVE)
    return unexplored, wave


@kernel
def _add_child(undos: Start, row: _Row, parent: int, at: int) -> int:
    """A remedy is taken out of turn, so it leaves the `start` where it was."""
    node, undo = row.nodes[parent], row.options[at]
    start = at + (undos.most[undo] == 1) if at < row.size else node.start
    cost, log_ratio = node.cost + undos.cost[undo], node.log_ratio + undos.log_ratio[undo]
    fingerprint = node.fingerprint + undos.salt[undo]
    row.nodes.append(_Node(parent, undo, start, cost, log_ratio, fingerprint))
    return len(row.nodes) - 1


@kernel
def _copies(undos: Start, row: _Row, node: int, undo: int) -> int:
    """How often `node` holds `undo`, or -1 if it holds another of its group."""
    copies = 0
    while node:
        other = row.nodes[node].undo
        if other != undo and undos.group[other] == undos.group[undo]:
            return -1
        copies += other == undo
        node = row.nodes[node].parent
    return copies


@kernel
def _expand(undos: Start, log: Log, row: _Row, node: int, verdict: int) -> None:
    start = row.nodes[node].start
    if log.extendable[verdict]:
        _push(undos, row, node, start, row.size)
    elif log.offsets[verdict] < log.offsets[verdict + 1]:
        # Any origin above this node takes away something that the adversary relied on.
        is_remedy, listed = np.zeros(row.size, np.bool_), len(row.options)
        for entry in range(log.offsets[verdict], log.offsets[verdict + 1]):
            key = row.number * undos.width + log.relied_on[entry]
            at = np.searchsorted(undos.key, key)
            while at < len(undos.key) and undos.key[at] == key:
                is_remedy[undos.changer[at] - row.options[0]] = True
                at += 1
        for at in range(start, row.size):
            if is_remedy[at]:
                row.options.append(row.options[at])
        _push(undos, row, node, listed, len(row.options))


@kernel
def _push(undos: Start, row: _Row, node: int, first: int, stop: int) -> None:
    """Queue the first of the options that can join `node`; the others follow when it leaves."""
    for at in range(first, stop):
        undo = row.options[at]
        if row.nodes[node].cost + undos.cost[undo] >= row.budget:
            continue
        if 0 <= _copies(undos, row, node, undo) < undos.most[undo]:
            row.pushed[0] += 1
            priority = -(row.nodes[node].log_ratio + undos.log_ratio[undo])
            heapq.heappush(row.queue, (priority, row.pushed[0], node, at, stop))
            return


@kernel
def _log_unexplored(undos: Start, row: _Row) -> float:
    """Theorem 5.4's upper bound for each node in the queue, over the undos that may join it."""
    log_rest, product, total = np.full(row.size + 1, -math.inf), 0.0, -math.inf
    for at in range(row.size - 1, -1, -1):
        product += undos.log_factor[row.options[at]]
        log_rest[at] = product + np.log(-np.expm1(-product))
    for _, _, node, at, _ in row.queue:
        start = at if at < row.size else row.nodes[node].start
        total = np.logaddexp(total, row.nodes[node].log_ratio + log_rest[start])
    return total
