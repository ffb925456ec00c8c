"""Camouflage with slides, by branch and bound on the LP relaxation, or by HiGHS.

An answer is the units of each slide, -1 for one that is not taken, and a lower bound on the cost.
"""

from collections.abc import Sequence

import numpy as np

from formulations import CamouflageBatch, Moves
from formulations.sliding import Constraint, Slides, sliding_program
from formulations.validation import Floats, Integers
from solvers.camouflage import solve_batch
from solvers.jit import kernel

QUICK_STATES = 2**22
MAX_NODES, QUICK_NODES = 20_000, 500
TIME_LIMIT = 60.0
# HiGHS proves what is false with integers past this, so it takes them as real and they round up.
LONGEST_WHOLE = 1e5
_CLOSE = 1e-13
_HIGHS_TOLERANCE = 1e-9


def solve_slides(
    slides: Slides,
    offsets: Integers,
    gap: Floats,
    budget: Floats,
    method: str = "dp",
    *,
    quick: bool = False,
) -> tuple[Floats, Floats]:
    """Row r has the slides `offsets[r]:offsets[r + 1]`, sorted by feature and then by cost.

    A row past the limit of nodes goes to HiGHS. If `quick`, our own searches run whatever the
    `method`, with low limits, and keep the best answer so far.
    """
    amount, bound = np.full(len(slides.cost), -1.0), np.zeros(len(gap))
    if not np.any((slides.unit_gain > 0) & (slides.length > 0)):
        own = Moves(slides.feature, slides.cost, slides.gain)
        batch = CamouflageBatch(gap, budget, own=own, offsets=offsets)
        solution = (
            solve_batch(batch, max_states=QUICK_STATES) if quick else solve_batch(batch, method)
        )
        amount[solution.chosen] = 0
        return amount, solution.lower_bound
    unsolved = np.ones(len(gap), np.bool_)
    if method != "highs" or quick:
        _solve_rows(
            slides,
            offsets,
            gap,
            budget,
            QUICK_NODES if quick else MAX_NODES,
            amount,
            bound,
            unsolved,
        )
    for row in np.flatnonzero(unsolved & (not quick)):
        own_slides = slice(offsets[row], offsets[row + 1])
        part = Slides(*(field[own_slides] for field in slides))  # type: ignore[arg-type]
        amount[own_slides], bound[row] = solve_slides_by_highs(part, gap[row], budget[row])
    return amount, bound


def solve_slides_by_highs(
    slides: Slides, gap: float, budget: float, constraints: Sequence[Constraint] = ()
) -> tuple[Floats, float]:
    """One problem. HiGHS works to a tolerance, so the caller checks what the answer gains."""
    import pulp

    from solvers.highs import run_highs

    with np.errstate(divide="ignore", invalid="ignore"):
        length = np.fmin(slides.length, (budget - slides.cost) / slides.unit_cost)
        if not constraints:
            needed = (gap - slides.gain) / np.maximum(slides.unit_gain, 0)
            length = np.fmin(length, np.where(slides.unit_gain > 0, needed, 0))
    length = np.maximum(np.where(slides.whole, np.ceil(length), length), 0)
    kept = np.flatnonzero(slides.cost <= budget)
    amount = np.full(len(length), -1.0)
    if not len(kept):
        return amount, np.inf
    # HiGHS drops tiny coefficients, so real units become shares of the length and the gap is 1e3.
    whole = slides.whole & (length <= LONGEST_WHOLE)
    unit = np.where(whole | (length == 0), 1, length)[kept]
    scale = 1e3 / gap
    scaled = Slides(
        slides.feature[kept],
        slides.cost[kept],
        slides.gain[kept] * scale,
        slides.unit_cost[kept] * unit,
        slides.unit_gain[kept] * unit * scale,
        length[kept] / unit,
        whole[kept],
    )
    rows = [(fixed[kept], per_unit[kept] * unit, limit) for fixed, per_unit, limit in constraints]
    program, taken, units = sliding_program(scaled, 1e3 * (1 - _CLOSE), rows)
    stats = run_highs(
        program,
        time_limit=TIME_LIMIT,
        mip_feasibility_tolerance=_HIGHS_TOLERANCE,
        primal_feasibility_tolerance=_HIGHS_TOLERANCE,
        small_matrix_value=1e-12,
        large_matrix_value=1e30,
    )
    if not stats.has_solution:
        return amount, np.inf if stats.status == pulp.LpSolveStatus.Infeasible else 0.0
    is_taken, went = (np.array([v.value() or 0.0 for v in each]) for each in (taken, units))
    went = np.clip(np.where(scaled.whole, np.rint(went), went), 0, scaled.length) * unit
    went = np.where(slides.whole[kept], np.ceil(went - 1e-6), went)
    amount[kept] = np.where(is_taken > 0.5, went, -1)
    return amount, max(float(stats.best_bound or 0.0), 0.0)


@kernel
def _solve_rows(
    slides: Slides,
    offsets: Integers,
    gap: Floats,
    budget: Floats,
    max_nodes: int,
    amount: Floats,
    bound: Floats,
    unsolved: np.ndarray,
) -> None:
    """A node gives each feature a run of slides, and a run of one slide a range of units.

    The place before a feature's first slide stands for leaving it alone.
    """
    for row in range(len(gap)):
        starts = [
            j
            for j in range(offsets[row], offsets[row + 1])
            if j == offsets[row] or slides.feature[j] != slides.feature[j - 1]
        ]
        starts.append(offsets[row + 1])
        first = np.array(starts)
        root = np.zeros((len(first) - 1, 4))
        for k in range(len(root)):
            root[k, 0], root[k, 1], root[k, 3] = first[k] - 1, first[k + 1], np.inf
        stack, best, nodes = [root], budget[row] * (1 + 1e-12), 0
        at, units, bound[row] = np.empty(len(root), np.int64), np.empty(len(root)), np.inf
        while stack and nodes < max_nodes:
            node, nodes = stack.pop(), nodes + 1
            cost, k, towards, short = _relax(slides, first, node, gap[row], at, units)
            if cost >= best * (1 - _CLOSE):
                continue
            here, went, paid = -1, 0.0, cost
            if k >= 0:
                here, went, paid = _finish(slides, first, node, k, at, units, short)
            if paid < best:
                best = bound[row] = paid
                amount[first[0] : first[-1]] = -1
                for other in range(len(root)):
                    if other != k and at[other] >= first[other]:
                        amount[at[other]] = units[other]
                if k >= 0:
                    amount[here] = went
            if paid > cost * (1 + _CLOSE):
                low, high = node.copy(), node.copy()
                if node[k, 1] - node[k, 0] > 1:
                    low[k, 1] = high[k, 0] = max(towards, at[k], node[k, 0] + 1)
                else:
                    low[k, 3], high[k, 2] = went - 1, went
                stack.append(high)
                stack.append(low)
        unsolved[row] = len(stack) > 0
        for node in stack:
            bound[row] = min(bound[row], _relax(slides, first, node, gap[row], at, units)[0])


@kernel
def _point(slides: Slides, first: int, j: int, units: float) -> tuple[float, float]:
    """The cost and gain of so many units of slide j, of a feature whose slides begin at `first`."""
    if j < first:
        return 0.0, 0.0
    cost = slides.cost[j] + units * slides.unit_cost[j]
    return cost, slides.gain[j] + units * slides.unit_gain[j]


@kernel
def _relax(
    slides: Slides, first: Integers, node: Floats, gap: float, at: Integers, units: Floats
) -> tuple[float, int, int, float]:
    """The LP bound: features move along their convex hulls, the best gain for its cost first.

    Leaves each feature's last corner in `at` and `units`. Returns the bound, the feature that
    stopped short of its next corner (or -1), that corner's slide, and the gain that it lacked.
    """
    cost, short = 0.0, gap
    price = np.full(len(node), -1.0)
    next_at, next_units = at.copy(), units.copy()
    for k in range(len(node)):
        at[k], units[k] = int(node[k, 0]), node[k, 2]
        paid, gained = _point(slides, first[k], at[k], units[k])
        cost, short = cost + paid, short - gained
    while short > 0:
        for k in range(len(node)):
            if price[k] >= 0:
                continue
            price[k] = np.inf
            paid, gained = _point(slides, first[k], at[k], units[k])
            for j in range(max(int(node[k, 0]), first[k]), int(node[k, 1])):
                for went in (node[k, 2], min(node[k, 3], slides.length[j])):
                    dearer, better = _point(slides, first[k], j, went)
                    if better > gained and max(dearer - paid, 0) / (better - gained) < price[k]:
                        price[k] = max(dearer - paid, 0) / (better - gained)
                        next_at[k], next_units[k] = j, went
        if len(node) == 0 or price.min() == np.inf:
            return np.inf, -1, -1, short
        k = int(price.argmin())
        paid, gained = _point(slides, first[k], at[k], units[k])
        dearer, better = _point(slides, first[k], next_at[k], next_units[k])
        if better - gained > short:
            return cost + short * price[k], k, next_at[k], short
        cost, short = cost + dearer - paid, short - (better - gained)
        at[k], units[k], price[k] = next_at[k], next_units[k], -1.0
    return cost, -1, -1, short


@kernel
def _finish(
    slides: Slides, first: Integers, node: Floats, k: int, at: Integers, units: Floats, short: float
) -> tuple[int, float, float]:
    """The cheapest slide and units of feature k that gain `short` more, and the whole cost."""
    goal = _point(slides, first[k], at[k], units[k])[1] + short
    here, went, cost = -1, 0.0, np.inf
    for j in range(max(int(node[k, 0]), first[k]), int(node[k, 1])):
        needed = node[k, 2]
        if _point(slides, first[k], j, needed)[1] < goal:
            most = min(node[k, 3], slides.length[j])
            if _point(slides, first[k], j, most)[1] < goal:
                continue
            needed = (goal - slides.gain[j]) / slides.unit_gain[j]
            needed = min(max(np.ceil(needed), node[k, 2] + 1) if slides.whole[j] else needed, most)
        if _point(slides, first[k], j, needed)[0] < cost:
            here, went, cost = j, needed, _point(slides, first[k], j, needed)[0]
    for other in range(len(node)):
        if other != k:
            cost += _point(slides, first[other], at[other], units[other])[0]
    return here, went, cost
