"""Small random tree problems, and a brute force that shares no code with the solvers."""

import itertools
import math
from fractions import Fraction

import numpy as np

from formulations.trees import Forest, TreeBatch

COSTS = ("flat", "per_unit", "arbitrary", "zero", "decimal")


def forest_of(states, trees) -> Forest:
    """A tree is a leaf's value, or (column, cuts, left tree, right tree)."""
    roots, left, right, column, cuts, value = [], [], [], [], [], []

    def add(tree):
        node, is_leaf = len(left), not isinstance(tree, tuple)
        left.append(-1)
        right.append(-1)
        column.append(0 if is_leaf else tree[0])
        cuts.append([] if is_leaf else list(tree[1]))
        value.append(tree if is_leaf else 0)
        if not is_leaf:
            left[node], right[node] = add(tree[2]), add(tree[3])
        return node

    roots = [*map(add, trees), len(left)]
    offsets = np.cumsum([0, *map(len, cuts)])
    whole = states, roots, left, right, column, offsets, [*itertools.chain(*cuts)]
    return Forest(*(np.array(part, np.int64) for part in whole), np.array(value, float))


def random_batch(seed, costs="flat", *, rules=0, wide=False, rows=6) -> TreeBatch:
    """Leaves and gaps are eighths, so floats add them exactly and many answers just close the gap.

    If `wide`, one tree has over 64 cuts in column 0.
    """
    rng = np.random.default_rng([seed, COSTS.index(costs), rules, wide])
    states = rng.integers(2, 6, 3 if wide else rng.integers(3, 6))
    if wide:
        states[0] = rng.integers(70, 140)
    trees = [_tree(rng, states, rng.integers(5)) for _ in range(rng.integers(2, 9))]
    if wide:
        trees.append(_staircase(rng, states, 0, states[0]))

    # The last column is immutable, some states have no move, and some have two.
    pairs = [
        (column, state)
        for column, count in enumerate(states[:-1])
        for state in range(count)
        for _ in range(rng.choice(3, p=[0.1, 0.75, 0.15]))
    ]
    column, target = np.array(pairs, np.int64).reshape(-1, 2).T.copy()
    state = rng.integers(states, size=(rows, len(states)))
    shape = rows, len(column)
    cost = {
        "flat": np.ones(shape),
        "per_unit": abs(target - state[:, column])
        * (rng.choice([1, 2, 3], len(states)) / states)[column],
        "arbitrary": rng.uniform(0.05, 2, shape),
        "zero": rng.choice([0.0, 1.0, 2.0], shape),
        "decimal": rng.choice([0.1, 0.2, 0.3, 0.7], shape),
    }[costs]
    # Whole thousandths, so that unequal totals differ by more than rounding.
    cost = cost.round(3) if costs == "per_unit" else cost
    cost[rng.random(shape) < 0.1] = np.inf
    budgets = [0.3, 0.6, 0.8, 0.9] if costs == "decimal" else [1, 2, 2.5, 3]
    return TreeBatch(
        forest_of(states, trees),
        state,
        column,
        target,
        cost,
        gap=rng.integers(-1, 28, rows) / 8,
        budget=rng.choice([*budgets, np.inf, np.inf], rows),
        weight=rng.choice([-1.0, -0.5, 0, 0, 1, 1, 2], (rules, *shape)),
        limit=rng.choice([0.0, 1, 2], (rules, rows)),
    )


def _tree(rng, states, depth):
    if depth == 0 or rng.random() < 0.1:
        return rng.integers(-8, 9) / 8
    column = rng.integers(len(states))
    if rng.random() < 0.3:
        cuts = np.sort(rng.choice(states[column], rng.integers(1, states[column] + 1), False))
    else:
        cuts = [rng.integers(1, states[column])]
    return column, cuts, _tree(rng, states, depth - 1), _tree(rng, states, depth - 1)


def _staircase(rng, states, low, high):
    """A tree that tells apart all the states of column 0 from `low` up to `high`."""
    if high - low == 1:
        return _tree(rng, states, rng.integers(2))
    middle = (low + high) // 2
    return 0, [middle], _staircase(rng, states, low, middle), _staircase(rng, states, middle, high)


def score(forest, state) -> Fraction:
    total = Fraction(0)
    for node in forest.roots[:-1]:
        while forest.left[node] != -1:
            cuts = forest.cuts[forest.cut_offsets[node] : forest.cut_offsets[node + 1]].tolist()
            is_even = sum(cut <= state[forest.column[node]] for cut in cuts) % 2 == 0
            node = forest.left[node] if is_even else forest.right[node]
        total += Fraction(forest.value[node])
    return total


def _decimal(number):
    return Fraction(f"{number:.15g}") if math.isfinite(number) else number


def price(batch, row, moves) -> float:
    """What the moves cost, or `inf` if they are not allowed or do not evade."""
    moves = list(moves)
    if not moves:
        return 0.0 if batch.gap[row] <= 0 else math.inf
    columns, before = batch.move_column[moves], batch.state[row]
    after = before.copy()
    after[columns] = batch.move_state[moves]
    cost = sum(map(_decimal, batch.cost[row, moves]))
    is_evasion = (
        (after != before).sum() == len(moves)
        and cost < _decimal(batch.budget[row])
        and all(
            sum(map(_decimal, weight[row, moves])) <= _decimal(limit[row])
            for weight, limit in zip(batch.weight, batch.limit, strict=True)
        )
        and score(batch.forest, before) - score(batch.forest, after) >= Fraction(batch.gap[row])
    )
    return float(cost) if is_evasion else math.inf


def brute_force(batch, row) -> float:
    """The least cost of an evasion, or `inf`."""
    choices = [
        [None, *np.flatnonzero(batch.move_column == column)]
        for column in range(len(batch.forest.states))
    ]
    return min(
        price(batch, row, [move for move in moves if move is not None])
        for moves in itertools.product(*choices)
    )
