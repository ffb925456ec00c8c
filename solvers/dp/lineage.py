"""How each state came about, and which of two ways to one state is the canonical one.

A node holds the link of its parent state, the choice that it adds, and perhaps the link of a
*rival* with the same totals. A link is twice a node, plus one if a rival lies on the way to it.
Noting a rival costs next to nothing; only those on the way to the answer are ever compared.
"""

from solvers.dp.sorting import SCRATCH
from solvers.dp.workspace import Workspace
from solvers.jit import subkernel

type Difference = tuple[int, bool]
"""The lowest feature on which two camouflages differ, and whether the first gains more there."""

PARENT, CHOICE, RIVAL = range(3)
ROOT_LINK = -2
NO_RIVAL = -4
NO_CHOICE = -1
NO_DIFFERENCE = (2**63 - 1, False)


@subkernel
def pick_best(space: Workspace) -> None:
    """Set each group's `pick` to its choice in the best camouflage found."""
    frame, groups, nodes = space.frame[0], space.groups, space.nodes
    for index in range(frame.steps):
        group = groups[space.steps[index].group]
        group.pick = group.base
    if frame.best_extra != NO_CHOICE:
        groups[space.choices[frame.best_extra].group].pick = frame.best_extra
    for link in (frame.best_link, frame.best_partner):
        while link >= 0:
            link, choice = nodes[link >> 1, PARENT], nodes[link >> 1, CHOICE]
            if choice != NO_CHOICE:
                groups[space.choices[choice].group].pick = choice


@subkernel
def settle_rivals(space: Workspace, link: int) -> None:
    """Make `link` lead to its state by the canonical choices, parents first."""
    # Each node on the stack was made for an earlier choice than the last, so they all fit.
    nodes, stack = space.nodes, space.sorter[SCRATCH]
    stack[0], depth = link >> 1, link & 1
    while depth:
        node = stack[depth - 1]
        side = PARENT if nodes[node, PARENT] & 1 else RIVAL
        if nodes[node, side] & 1:
            nodes[node, side] -= 1
            stack[depth], depth = nodes[node, side] >> 1, depth + 1
            continue
        rival, depth = nodes[node, RIVAL], depth - 1
        if rival != NO_RIVAL and difference(space, rival, 2 * node, NO_DIFFERENCE)[1]:
            nodes[node, PARENT], nodes[node, CHOICE] = rival, NO_CHOICE
        nodes[node, RIVAL], parent = NO_RIVAL, nodes[node, PARENT] >> 1
        if parent >= 0 and nodes[parent, CHOICE] == NO_CHOICE:  # keeps the ways short
            nodes[node, PARENT] = nodes[parent, PARENT]


@subkernel
def difference(space: Workspace, link: int, other_link: int, lowest: Difference) -> Difference:
    """Where two states of one list differ, unless that is past `lowest`."""
    nodes, choices = space.nodes, space.choices
    ours, theirs = link >> 1, other_link >> 1
    while ours != theirs:
        # The later node was made for the later group, where the other state may keep the base.
        later, earlier = max(ours, theirs), min(ours, theirs)
        choice, step_both = nodes[later, CHOICE], False
        if choice != NO_CHOICE:
            other = nodes[earlier, CHOICE] if earlier >= 0 else NO_CHOICE
            if earlier >= 0 and other == NO_CHOICE:
                later = earlier
            else:
                step_both = other != NO_CHOICE and choices[other].group == choices[choice].group
                other = other if step_both else space.groups[choices[choice].group].base
                if choice != other and choices[min(choice, other) + 1].feature <= lowest[0]:
                    is_ours = (choice > other) == (later == ours)
                    lowest = choices[min(choice, other) + 1].feature, is_ours
        ours = nodes[ours, PARENT] >> 1 if step_both or later == ours else ours
        theirs = nodes[theirs, PARENT] >> 1 if step_both or later == theirs else theirs
    return lowest
