"""Count the better moves that each move of a long shared menu has.

A canonical answer uses a move only if every move that costs no more and gains no less is blocked
or in use. A window jumps over the moves that have too many, and those are nearly all.
"""

from formulations.validation import Integers
from solvers.dp.decimals import float_bits
from solvers.dp.menu import Menu
from solvers.dp.sorting import ITEM, KEY, sort_items
from solvers.jit import subkernel


@subkernel
def count_betters(menu: Menu, sorter: Integers, scratch: Integers) -> None:
    """Set `betters` and `fewer_betters` of each place. `scratch` is zeros, (2, n_moves + 1)."""
    options, steps, order = menu.options, menu.steps, menu.order
    cost_rank, seen = scratch[0], scratch[1]
    count = 0
    for place in range(menu.totals[0].steps):
        step = steps[order[place].step]
        sorter[KEY, count], sorter[ITEM, count] = float_bits(options[step.first].cost), place
        count += step.stop == step.first + 1 and options[step.first].cost > 0
    sort_items(sorter, 0, count)
    rank = cost = 0
    for index in range(count):
        place = sorter[ITEM, index]
        rank, cost = rank + (sorter[KEY, index] != cost), sorter[KEY, index]
        cost_rank[place] = rank
        sorter[KEY, index] = -float_bits(options[steps[order[place].step].first].gain)
    sort_items(sorter, 0, count)

    # By falling gain, with a Fenwick tree of the costs seen so far.
    for index in range(count):
        place = sorter[ITEM, index]
        node = cost_rank[place]
        while node > 0:
            order[place].betters += seen[node]
            node -= node & -node
        node = cost_rank[place]
        while node <= rank:
            seen[node] += 1
            node += node & -node

    for place in range(menu.totals[0].steps - 1, -1, -1):
        later = place + 1
        while later < menu.totals[0].steps and order[later].betters >= order[place].betters:
            later = order[later].fewer_betters
        order[place].fewer_betters = later
