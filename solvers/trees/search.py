"""Branch and bound on the interval of states that a column may take."""

from typing import NamedTuple

import numpy as np

from formulations.validation import Floats, Integers
from solvers.jit import kernel, subkernel
from solvers.trees.gains import Point, confine, credit_gains, gained
from solvers.trees.nodes import Nodes, Records

# The credits are sums of rounded numbers, and a rule's weights are decimals.
_SLACK, _RULE_SLACK = 1e-11, 1e-9
_STRICTLY = 1 - 1e-12
_GREEDY_STEPS = 60
_FIRST_TRY, _RAISE = 1 / 30, 1.2
# A move of a column on the LP's convex hull: the best so far, and the next.
HULL = np.dtype(
    [
        ("at", np.int64),
        ("next", np.int64),
        ("slope", np.float64),
        ("first", np.int64),
        ("last", np.int64),
    ]
)


class Row(NamedTuple):
    """The row being solved, and room to work in. `found` is the places of the best evasion."""

    origin: Integers
    move: Integers
    weight: Floats
    limit: Floats
    price: Floats
    found: Integers
    hull: Records
    corners: Integers
    branches: Integers


@kernel
def solve_rows(
    nodes: Nodes,
    point: Point,
    row: Row,
    state: Integers,
    place: Integers,
    cost: Floats,
    weight: Floats,
    limit: Floats,
    goals: Floats,
    max_work: float,
    chosen: Integers,
    bound: Floats,
) -> None:
    """Each row's move in each column, or -1, and a bound: infinite if the search finished.

    A line of `goals` is a row's gap, its budget, a number of which its costs are multiples, and
    the `step` and `enough` of `_branch`.
    """
    for r in range(len(goals)):
        for p in range(len(point.cost)):
            point.cost[p] = np.inf
        for m in range(len(place)):
            if cost[r, m] < point.cost[place[m]]:
                point.cost[place[m]], row.move[place[m]] = cost[r, m], m
        for rule in range(len(row.limit)):
            row.limit[rule] = limit[rule, r] + _RULE_SLACK * (1 + limit[rule, r])
            for m in range(len(place)):
                row.weight[rule, place[m]] = weight[rule, r, m]
        for j in range(len(row.origin)):
            at = row.found[j] = row.origin[j] = nodes.starts[j] + state[r, j]
            point.cost[at], row.move[at] = 0.0, -1
            for rule in range(len(row.limit)):
                row.weight[rule, at] = 0.0
        _restart(nodes, point, row)
        gained(nodes, point)
        for tree in range(len(point.leaf)):
            point.first_leaf[tree] = point.leaf[tree]
        gap, budget, unit, step = goals[r, 0], goals[r, 1], goals[r, 2], goals[r, 3]
        if step:
            work = _branch(nodes, point, row, gap, budget, unit, max_work, step, goals[r, 4])[1]
            bound[r] = np.inf if work < max_work else 0.0
        else:
            bound[r] = _solve(nodes, point, row, gap, budget, unit, max_work)
        for j in range(len(row.origin)):
            chosen[r, j] = row.move[row.found[j]]


@subkernel
def _solve(
    nodes: Nodes, point: Point, row: Row, gap: float, budget: float, unit: float, max_work: float
) -> float:
    """Try to beat a greedy answer at once. If that is hard, raise the budget in steps."""
    best = _greedy(nodes, point, row, gap, budget * _STRICTLY)
    proved, cap, work, allowance = 0.0, best, 0.0, max_work * _FIRST_TRY
    while True:
        _restart(nodes, point, row)
        found, done = _branch(nodes, point, row, gap, cap, unit, allowance, 0.0, 0.0)
        is_first, work = work == 0, work + done + 1
        if found < cap:
            best = found
        if done < allowance:
            if found < cap or cap >= best:
                return np.inf
            proved = cap
        elif not is_first:
            return proved
        else:
            cap = min(best / 4, _dearest(point))
        cap, allowance = min(best, max(cap * _RAISE, cap + unit)), max_work - work


@subkernel
def _dearest(point: Point) -> float:
    most = 0.0
    for cost in point.cost:
        most = max(most, cost) if cost < np.inf else most
    return most


@subkernel
def _restart(nodes: Nodes, point: Point, row: Row) -> None:
    for j in range(len(row.origin)):
        confine(nodes, point, j, row.origin[j], nodes.starts[j], nodes.starts[j + 1] - 1)


@subkernel
def _spent(point: Point) -> float:
    total = 0.0
    for j in range(len(point.column)):
        total += point.cost[point.column[j].at]
    return total


@subkernel
def _load(point: Point, row: Row, rule: int) -> float:
    total = 0.0
    for j in range(len(point.column)):
        total += row.weight[rule, point.column[j].at]
    return total


@subkernel
def _broken_rule(point: Point, row: Row) -> int:
    for rule in range(len(row.limit)):
        if _load(point, row, rule) > row.limit[rule]:
            return rule
    return -1


@subkernel
def _keep(point: Point, row: Row) -> None:
    for j in range(len(point.column)):
        row.found[j] = point.column[j].at


@subkernel
def _greedy(nodes: Nodes, point: Point, row: Row, gap: float, budget: float) -> float:
    """Take the change that gains most for its cost, noting the cheapest that would finish."""
    best = budget
    for _ in range(_GREEDY_STEPS):
        short, spent = gap - gained(nodes, point), _spent(point)
        if short <= 0:
            if spent < best and _broken_rule(point, row) < 0:
                best = spent
                _keep(point, row)
            break
        step = finish = step_column = finish_column = -1
        for alone in (True, False):
            credit_gains(nodes, point, min(best - spent, 1e300), alone)
            rate, cheapest = 0.0, (best - spent) * _STRICTLY
            for j in range(len(point.column)):
                for p in range(nodes.starts[j], nodes.starts[j + 1] * point.column[j].credited):
                    if point.gain[p] > _SLACK and point.extra[p] < cheapest:
                        if alone and point.gain[p] >= short:
                            finish, finish_column, cheapest = p, j, point.extra[p]
                        elif point.gain[p] > rate * (point.extra[p] + 1e-12):
                            step, step_column, rate = p, j, point.gain[p] / (point.extra[p] + 1e-12)
            if max(step, finish) >= 0:
                break
        if finish >= 0:
            at, point.column[finish_column].at = point.column[finish_column].at, finish
            if gained(nodes, point) >= gap and _broken_rule(point, row) < 0:
                best = _spent(point)
                _keep(point, row)
            point.column[finish_column].at = at
        if step < 0 or spent + point.extra[step] >= best * _STRICTLY:
            break
        column = point.column[step_column]
        low, high = (step, column.high) if step > column.at else (column.low, step)
        confine(nodes, point, step_column, step, low, high)
    return best


@subkernel
def _branch(
    nodes: Nodes,
    point: Point,
    row: Row,
    gap: float,
    cap: float,
    unit: float,
    allowance: float,
    step: float,
    enough: float,
) -> tuple[float, float]:
    """The cost of the cheapest evasion under `cap`, or else `cap`; and the work done.

    With a `step`, an evasion does not lower the cap: the next must gain that much more, until one
    gains `enough`.

    A line of `branches` is a column, its place and bounds before, and its cut if the side that
    holds that place is still to do.
    """
    branches, depth, work = row.branches, 0, 0.0
    while work < allowance:
        short, spent = gap - gained(nodes, point), _spent(point)
        work += len(nodes.roots) * 2
        most = (np.ceil(cap / unit - 1e-6) - 1 + 1e-9) * unit if unit else cap * _STRICTLY
        room, j, place, cut = min(most - spent, 1e300) if cap > 0 else -1.0, -1, -1, -1
        if room >= 0 and short <= 0:
            rule = _broken_rule(point, row)
            if rule < 0:
                _keep(point, row)
                if step and gap - short < enough:
                    gap += step - short
                    continue
                cap = 0.0 if step else spent
            else:
                j, place = _lightest(nodes, point, row, rule, room)
                cut = place
        elif room >= 0:
            work += credit_gains(nodes, point, room, False)
            if _rules_allow(nodes, point, row, short, room):
                j, place = _relax(nodes, point, row, point.extra, room, room, short)
                cut = _cut(point, j, place) if j >= 0 else -1
        if j >= 0:
            column, line = point.column[j], branches[depth]
            line[0], line[1], line[2], line[3], line[4] = j, column.at, column.low, column.high, cut
            low, high = (cut, column.high) if cut > column.at else (column.low, cut)
            for p in range(low, high + 1):
                place = p if point.cost[p] < point.cost[place] else place
            confine(nodes, point, j, place, low, high)
            depth += 1
            continue
        while depth and branches[depth - 1, 4] < 0:
            depth -= 1
            line = branches[depth]
            confine(nodes, point, line[0], line[1], line[2], line[3])
        if not depth:
            return cap, min(work, allowance - 1)
        line = branches[depth - 1]
        low, high = (line[2], line[4] - 1) if line[4] > line[1] else (line[4] + 1, line[3])
        confine(nodes, point, line[0], line[1], low, high)
        line[4] = -1
    return cap, work


@subkernel
def _cut(point: Point, j: int, place: int) -> int:
    """On the way to `place`, the first place with half of its gain."""
    at = point.column[j].at
    way = 1 if place > at else -1
    for cut in range(at + way, place, way):
        if point.gain[cut] >= point.gain[place] / 2:
            return cut
    return place


@subkernel
def _lightest(nodes: Nodes, point: Point, row: Row, rule: int, room: float) -> tuple[int, int]:
    """The column and place of a change that eases a broken rule most."""
    column, place, relief = -1, -1, 0.0
    for j in range(len(point.column)):
        for p in range(point.column[j].low, point.column[j].high + 1):
            change = row.weight[rule, p] - row.weight[rule, point.column[j].at]
            if change < relief and point.extra[p] <= room:
                column, place, relief = j, p, change
    return column, place


@subkernel
def _rules_allow(nodes: Nodes, point: Point, row: Row, short: float, room: float) -> bool:
    """Whether the gap can be closed under each rule, with its weights taken as the costs."""
    for rule in range(len(row.limit)):
        left = row.limit[rule] - _load(point, row, rule)
        for j in range(len(point.column)):
            relief = 0.0
            for p in range(point.column[j].low, point.column[j].high + 1):
                change = row.weight[rule, p] - row.weight[rule, point.column[j].at]
                row.price[p] = max(change, 0.0)
                relief = min(relief, change) if point.extra[p] <= room else relief
            left -= relief
        if left < 0 or _relax(nodes, point, row, row.price, left, room, short)[0] < 0:
            return False
    return True


@subkernel
def _relax(
    nodes: Nodes, point: Point, row: Row, price: Floats, funds: float, room: float, short: float
) -> tuple[int, int]:
    """The LP of the camouflage problem: the column and place that gain most in it, or -1 if it
    cannot gain `short` with these `funds`."""
    hull, corners, gain, count, used = row.hull, row.corners, point.gain, 0, 0
    for j in range(len(point.column)):
        column, first = point.column[j], used
        for way in (-1, 1):
            top, paid = _SLACK / 1e3, -1.0
            stop = column.high + 1 if way > 0 else column.low - 1
            for p in range(column.at + way, stop if column.credited else column.at + way, way):
                if (
                    point.extra[p] <= room
                    and price[p] <= funds
                    and (gain[p] > top or (price[p] < paid and gain[p] > 0))
                ):
                    used -= price[p] <= paid and gain[p] >= top
                    corners[used], used, top, paid = p, used + 1, gain[p], price[p]
        if used > first:
            each = hull[count]
            each.at, each.slope, each.first, each.last, count = -1, -1.0, first, used, count + 1
    total, leader, most = 0.0, -1, 0.0
    while total < short - _SLACK:
        steepest, k = 0.0, -1
        for other in range(count):
            each = hull[other]
            if each.slope < 0:
                paid, got = (price[each.at], gain[each.at]) if each.at >= 0 else (0.0, 0.0)
                each.slope = 0.0
                for corner in range(each.first, each.last):
                    p = corners[corner]
                    slope = (gain[p] - got) / max(price[p] - paid, 1e-200)
                    if slope > each.slope:
                        each.slope, each.next = slope, p
            if each.slope > steepest:
                steepest, k = each.slope, other
        if k < 0:
            return -1, -1
        each = hull[k]
        paid, got = (price[each.at], gain[each.at]) if each.at >= 0 else (0.0, 0.0)
        step = max(price[each.next] - paid, 0.0)
        if gain[each.next] > most:
            leader, most = each.next, gain[each.next]
        if step > funds:
            if total + funds * steepest < short - _SLACK:
                return -1, -1
            break
        total, funds = total + gain[each.next] - got, funds - step
        each.at, each.slope = each.next, -1.0
    if leader < 0 and count:
        leader = corners[0]
    j = -1
    while leader >= nodes.starts[j + 1]:
        j += 1
    return j, leader
