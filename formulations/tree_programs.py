"""The 0-1 program of Kantchelian, Tygar and Joseph (2016), with priced moves and rules."""

import math
from collections import defaultdict

import pulp

from formulations.camouflage import BUDGET_ROW, GAP_ROW, most_under_budget
from formulations.tree_reach import Reach, Split
from formulations.trees import TreeBatch


class TreeProgram(pulp.LpProblem):
    """A PuLP program for the one row of `batch`. All of its variables are binary.

    Attributes
    ----------
    moves : by move number; 1 if the move is made. Absent if the row cannot make or afford it.
    below : by (column, cut); 1 if the column ends in a state under the cut.
    leaves : by node number; 1 if the edited row ends there. Only for trees that moves can affect.
    origin : for each of `leaves`, the leaf of the same tree that the unedited row ends in.
    """

    def __init__(self, batch: TreeBatch) -> None:
        super().__init__("tree_evasion", pulp.LpMinimize)
        self.batch = batch
        self.moves: dict[int, pulp.LpVariable] = {}
        self.below: dict[tuple[int, int], pulp.LpVariable] = {}
        self.leaves: dict[int, pulp.LpVariable] = {}
        self.origin: dict[int, int] = {}


def tree_program(batch: TreeBatch, row: int = 0) -> TreeProgram:
    """State one row in PuLP, to print, export, or extend and give to `solve_tree_program`.

    >>> import numpy as np
    >>> from formulations.trees import Forest
    >>> stump = [2], [0, 3], [1, -1, -1], [2, -1, -1], [0, 0, 0], [0, 1, 1, 1], [1], [0, -1.0, 1.0]
    >>> row = [[1]], [0], [0], [[2.5]], [1.0], [np.inf]
    >>> program = tree_program(TreeBatch(Forest(*map(np.array, stump)), *map(np.array, row)))
    >>> [row.name for row in program.constraints()]
    ['order_0_1', 'one_leaf_of_tree_0', 'left_of_0', 'right_of_0', 'close_gap']
    """
    row = range(len(batch))[row]
    batch = batch.take(slice(row, row + 1))
    program, reach = TreeProgram(batch), Reach(batch)
    trees = {number: tree for number, tree in enumerate(reach.trees()) if tree.splits}
    cuts_of: defaultdict[int, set[int]] = defaultdict(set)
    for tree in trees.values():
        for split in tree.splits:
            cuts_of[split.column].update(split.cuts)

    for column, moves in reach.moves.items():
        _add_column(program, column, moves, sorted(cuts_of[column]))
    for number, tree in trees.items():
        for leaf in tree.leaves:
            program.leaves[leaf] = program.add_variable(f"leaf_{leaf}", cat="Binary")
            program.origin[leaf] = tree.origin
        program.add(_ends_in(program, tree.leaves) == 1, f"one_leaf_of_tree_{number}")
        for split in tree.splits:
            _add_split(program, split)

    value, gap, budget = batch.forest.value, float(batch.gap[0]), float(batch.budget[0])
    gain = pulp.lpSum_vars_coefs(
        (reached, float(value[program.origin[leaf]] - value[leaf]))
        for leaf, reached in program.leaves.items()
    )
    costs = batch.cost[0].tolist()
    cost = _weighted(program, costs)
    program.setObjective(cost)
    program.add(gain >= gap, GAP_ROW)
    if budget < math.inf:
        most = most_under_budget([costs[move] for move in program.moves], budget, gap)
        program.add(cost <= most, BUDGET_ROW)
    for rule, (weight, limit) in enumerate(zip(batch.weight, batch.limit, strict=True)):
        if limit[0] < math.inf:
            program.add(_weighted(program, weight[0].tolist()) <= float(limit[0]), f"rule_{rule}")
    return program


def _add_column(program: TreeProgram, column: int, moves: list[int], cuts: list[int]) -> None:
    """Each predicate exceeds the last by whether the column ends between their cuts."""
    state, target = program.batch.state[0, column], program.batch.move_state
    for move in moves:
        program.moves[move] = program.add_variable(f"move_{move}", cat="Binary")
    moved = pulp.lpSum_vars(program.moves[move] for move in moves)
    if len(moves) > 1:
        program.add(moved <= 1, f"one_move_for_column_{column}")

    for low, cut in zip([0, *cuts], cuts, strict=False):
        below = program.add_variable(f"below_{column}_{cut}", cat="Binary")
        program.below[column, cut] = below
        between = pulp.lpSum_vars(
            program.moves[move] for move in moves if low <= target[move] < cut
        )
        if low <= state < cut:
            between += 1 - moved
        program.add(below - program.below.get((column, low), 0) == between, f"order_{column}_{cut}")


def _add_split(program: TreeProgram, split: Split) -> None:
    """A leaf can be reached only if the predicates send the row its way."""
    on_first_side = pulp.lpSum_vars_coefs(
        (program.below[split.column, cut], (-1.0) ** place) for place, cut in enumerate(split.cuts)
    ) + (1 - len(split.cuts) % 2)
    goes_left = on_first_side if split.starts_left else 1 - on_first_side
    if split.left:
        program.add(_ends_in(program, split.left) <= goes_left, f"left_of_{split.node}")
    if split.right:
        program.add(_ends_in(program, split.right) <= 1 - goes_left, f"right_of_{split.node}")


def _ends_in(program: TreeProgram, leaves: list[int]) -> pulp.LpAffineExpression:
    return pulp.lpSum_vars(program.leaves[leaf] for leaf in leaves)


def _weighted(program: TreeProgram, weights: list[float]) -> pulp.LpAffineExpression:
    return pulp.lpSum_vars_coefs((made, weights[move]) for move, made in program.moves.items())
