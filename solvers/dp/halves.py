"""Meet in the middle (Horowitz and Sahni, 1974): two lists stand for all the sums of their states.

Each list varies groups of its own, from BASE. So a pair's totals are the sum of the two, less BASE.
"""

from solvers.dp.bounds import Slopes, aims_of, can_hit
from solvers.dp.lineage import NO_CHOICE, NO_DIFFERENCE, difference, settle_rivals
from solvers.dp.scaling import limb_ends
from solvers.dp.states import Span, offer
from solvers.dp.wide import COST, GAIN, LINK, add, compare_gain, compare_merit, copy, subtract
from solvers.dp.workspace import BASE, BEST, GOAL, TRIAL, Workspace
from solvers.jit import subkernel

# The most by which lower limbs can move a sum of three leading ones.
_CARRY = 2


@subkernel
def offer_pairs(space: Workspace, states: Span, partners: Span, is_final: bool) -> None:
    """Offer each state with its cheapest partner. Finally, equal pairs go by canonical order."""
    frame, table = space.frame[0], space.table
    ends = limb_ends(frame)
    frame.work += (states[1] - states[0] + partners[1] - partners[0]) // 2
    first, has_match = partners[1], False
    for row in range(states[0], states[1]):
        missing = table[GOAL, GAIN] + table[BASE, GAIN] - table[row, GAIN] - _CARRY
        while first > partners[0] and table[first - 1, GAIN] >= missing:
            first -= 1
        for partner in range(first, partners[1]):
            cost = table[row, COST] + table[partner, COST] - table[BASE, COST]
            if cost > table[BEST, COST] + _CARRY:
                break
            subtract(table, TRIAL, row, BASE, ends)
            add(table, TRIAL, TRIAL, partner, ends)
            if compare_gain(table, TRIAL, GOAL, ends) < 0:
                continue
            link, other = table[row, LINK], table[partner, LINK]
            order = compare_merit(table, TRIAL, BEST, ends)
            if is_final and order <= 0:
                settle_rivals(space, link)
                settle_rivals(space, other)
                if has_match and order == 0:
                    lowest = difference(space, link, frame.best_link, NO_DIFFERENCE)
                    if not difference(space, other, frame.best_partner, lowest)[1]:
                        break
            if offer(table, frame, TRIAL, link, NO_CHOICE):
                frame.best_partner, has_match = other, True
            break


@subkernel
def keep_partnered(
    space: Workspace, states: Span, partners: Span, spare: int, slopes: Slopes
) -> Span:
    """The states that are promising with some partner. A list's rows from `spare` are scratch."""
    frame, table = space.frame[0], space.table
    frame.work += (states[1] - states[0] + partners[1] - partners[0]) // 2
    # For each partner, the best up to it if cost is left, and the best from it on if it is not.
    count = partners[1] - partners[0]
    for side in range(2):
        best, most = partners[0], -1e300
        for turn in range(count):
            index = count - 1 - turn if side else turn
            row = partners[0] + index
            extra_cost = table[row, COST] - table[BASE, COST]
            surplus = (table[row, GAIN] - table[BASE, GAIN]) - slopes[side] * extra_cost
            best, most = (row, surplus) if surplus > most else (best, most)
            table[spare + index, side] = best

    aims, kept = aims_of(table, frame), states[0]
    cheaper = equal = count
    for row in range(states[0], states[1]):
        cost, gain = table[row, COST] - table[BASE, COST], table[row, GAIN] - table[BASE, GAIN]
        while cheaper and cost + table[partners[0] + cheaper - 1, COST] > aims[0][0]:
            cheaper -= 1
        while equal and cost + table[partners[0] + equal - 1, COST] > aims[1][0]:
            equal -= 1
        is_kept = False
        for target, fitting in ((aims[0], cheaper), (aims[1], equal)):
            for best in (
                table[spare + max(fitting - 1, 0), 0],
                table[spare + min(fitting, count - 1), 1],
            ):
                is_kept |= can_hit(
                    cost + table[best, COST], gain + table[best, GAIN], target, slopes
                )
        copy(table, kept, row, limb_ends(frame))
        table[kept, LINK] = table[row, LINK]
        kept += is_kept
    return states[0], kept
