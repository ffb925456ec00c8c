"""One row's options, in groups of which it takes one each: a cost, and changes to A and to Q.

Without swaps a group is a word, and the options are exact. A swap changes two words, so each
occurrence is then a group of its own, priced as if the other edits fell out at their best.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from formulations.normalised import Rewrites, Weighting
from formulations.validation import Floats, Integers
from solvers.jit import inlined, subkernel
from solvers.normalised.words import Shortlist, WordTable

# It makes `edit` so many `times`, and before that the edit `also`, if there is one.
OPTION = np.dtype(
    [(name, np.float64) for name in ("cost", "total", "size")]
    + [(name, np.int32) for name in ("edit", "times", "also", "is_every")]
)
# A word has `count` occurrences, of which `left` can be edited. It was in the text if `original`.
# Swaps can write it `supply` times, and each at best adds `gained` to A and `grown` to Q.
WORD = np.dtype(
    [(name, np.float64) for name in ("gained", "grown")]
    + [(name, np.int32) for name in ("count", "left", "original", "supply", "is_listed")],
    align=True,
)
MAX_COPIES = 1000

type Records = NDArray[Any]


class Text(NamedTuple):
    """The row being solved. `listed` holds its words, and `state` is by word."""

    weighting: Weighting
    rewrites: Rewrites
    table: WordTable
    tf: Floats
    banned: NDArray[np.bool_]
    state: Records
    listed: Integers
    options: Records
    starts: Integers
    tally: Integers


# What `Text.tally` counts, and whether any option is only optimistic. IS_CUT is 1 if an option was
# left out for its cost, and 2 if for want of room.
WORDS, OPTIONS, GROUPS, IS_CUT, HAS_SWAPS = range(5)


@inlined
def terms(text: Text, word: int, count: int) -> tuple[float, float]:
    weighting = text.weighting
    tf = text.tf[count] if count < len(text.tf) else frequency(weighting, count)
    size = weighting.idf[word] * tf
    return weighting.weight[
        word
    ] * tf, size * size if weighting.power == 2 else size * weighting.power


@inlined
def frequency(weighting: Weighting, count: int) -> float:
    if weighting.presence or count == 0:
        return min(count, 1.0)
    return 1 + np.log(count) if weighting.sublinear else count * 1.0


@subkernel
def list_options(
    text: Text, extra: Shortlist, bias: float, most: float, may_misspell: bool
) -> None:
    """The options that cost at most `most`, where a text passes if A + bias * N <= 0."""
    tally, table, rewrites, own = text.tally, text.table, text.rewrites, text.tally[WORDS]
    tally[OPTIONS] = tally[GROUPS] = tally[IS_CUT] = tally[HAS_SWAPS] = 0
    listed = _list_written(text, bias, most)
    # A rival that the row holds may be no use to it, so its cost does not count.
    excused, last = 0.0, 0.0
    while True:
        excused = 0.0
        for k in range(listed):
            rank = extra.rank[text.listed[k]]
            if rank < len(extra.words) and extra.rivals[rank] <= most + last:
                excused += rewrites.cost[table.first[text.listed[k]]]
        if excused == last:
            break
        last = excused
    for k in range(listed):
        _list_word(text, text.listed[k], bias, most, may_misspell)
    for k in range(len(extra.words)):
        if extra.rivals[k] > most + excused:
            tally[IS_CUT] = 1
            break
        if not text.state[extra.words[k]].is_listed:
            _list_word(text, extra.words[k], bias, most, False)
    for k in range(listed):
        text.state[text.listed[k]].supply = 0
        text.state[text.listed[k]].is_listed = k < own


@subkernel
def _list_written(text: Text, bias: float, most: float) -> int:
    """Append the words that swaps can write to the row's, price them, and return how many are."""
    table, rewrites, listed, most_writes = text.table, text.rewrites, text.tally[WORDS], 0
    for k in range(text.tally[WORDS]):
        old = text.listed[k]
        for swap in range(table.swap_offsets[old], table.swap_offsets[old + 1]):
            edit = table.swaps[swap]
            if not (text.state[old].left and _is_open(text, edit, most)):
                continue
            text.tally[HAS_SWAPS], times = 1, int(min(most / rewrites.cost[edit], 1e6))
            for at in range(rewrites.offsets[edit], rewrites.offsets[edit + 1]):
                new, copies = rewrites.written[at], 1
                for earlier in range(rewrites.offsets[edit], at):
                    copies += rewrites.written[earlier] == new
                most_writes = max(most_writes, copies * (times + 1) - 1)
                state = text.state[new]
                state.supply += min(text.state[old].left, times)
                if not state.is_listed:
                    state.is_listed, text.listed[listed], listed = 1, new, listed + 1
    for k in range(listed):
        state = text.state[text.listed[k]]
        state.supply, low = min(state.supply, most_writes), _lowest(text, text.listed[k])
        state.gained, grown, side = np.inf, np.inf, 1.0 if bias >= 0 else -1.0
        # However many copies are written, each has at best the best average effect.
        for copies in range(1, state.supply + 1):
            more, bigger = _rise(text, text.listed[k], low, state.count, copies, bias)
            state.gained, grown = (
                min(state.gained, more / copies),
                min(grown, side * bigger / copies),
            )
        state.grown = side * grown
    return int(listed)


@subkernel
def _list_word(text: Text, word: int, bias: float, most: float, may_misspell: bool) -> None:
    state, table, cost = text.state[word], text.table, text.rewrites.cost
    has_swaps, every, removal = text.tally[HAS_SWAPS], table.every[word], table.removal[word]
    is_whole = may_misspell and state.left > 0 and state.left == state.original
    first = (
        table.first[word] if not state.original and _is_open(text, table.first[word], most) else -1
    )
    again = table.again[word] if _is_open(text, table.again[word], most) else -1
    total, size = terms(text, word, state.count)
    _open_group(text)
    if is_whole and _is_open(text, every, most):
        kept = state.count - state.left
        for copies in range(state.left if again >= 0 and not has_swaps else 1):
            after, larger = terms(text, word, kept + copies)
            paid = cost[every] + copies * cost[again]
            _add(text, bias, most, paid, after - total, larger - size, again, copies, every)
    if has_swaps:
        _open_group(text)
        _list_occurrences(text, word, bias, most)
        _open_group(text)
    elif _is_open(text, removal, most):
        for times in range(min(state.left, int(min(most / cost[removal], 1e6)) + 1), 0, -1):
            after, larger = terms(text, word, state.count - times)
            _add(
                text,
                bias,
                most,
                times * cost[removal],
                after - total,
                larger - size,
                removal,
                times,
                -1,
            )
    first = first if first >= 0 else again
    lowest = _lowest(text, word) if has_swaps else state.count
    limit = 1 if again < 0 or text.weighting.presence else MAX_COPIES
    for copies in range(1, limit + 1 if first >= 0 else 0):
        paid = cost[first] + (copies - 1) * cost[again]
        if paid > most or copies == MAX_COPIES:
            text.tally[IS_CUT] = max(text.tally[IS_CUT], 1 if paid > most else 2)
            break
        gained, grown = _rise(text, word, lowest, state.count + state.supply, copies, bias)
        _add(text, bias, most, paid, gained, grown, again, copies - 1, first)


@subkernel
def _list_occurrences(text: Text, word: int, bias: float, most: float) -> None:
    """A group for each occurrence, which gets the best average effect of taking any number."""
    state, table, rewrites = text.state[word], text.table, text.rewrites
    low, high = table.swap_offsets[word], table.swap_offsets[word + 1]
    cheapest = rewrites.cost[table.removal[word]] if table.removal[word] >= 0 else np.inf
    for swap in range(low, high):
        cheapest = min(cheapest, rewrites.cost[table.swaps[swap]])
    copies = min(state.left, int(min(most / cheapest, 1e6)))
    text.tally[IS_CUT] = max(text.tally[IS_CUT], copies < state.left and cheapest < np.inf)
    total, size = terms(text, word, state.count)
    lost, shrunk = np.inf, np.inf
    for times in range(1, copies + 1):
        after, larger = terms(text, word, state.count - times)
        lost = min(lost, (after - total) / times)
        shrunk = min(shrunk, np.sign(bias) * (larger - size) / times)
    for _ in range(copies):
        for swap in range(low - 1, high):
            edit = table.swaps[swap] if swap >= low else table.removal[word]
            if _is_open(text, edit, most):
                gained, grown = lost, np.sign(bias) * shrunk
                for at in range(rewrites.offsets[edit], rewrites.offsets[edit + 1]):
                    new = text.state[rewrites.written[at]]
                    gained, grown = gained + new.gained, grown + new.grown
                _add(text, bias, most, rewrites.cost[edit], gained, grown, edit, 1, -1)
        _open_group(text)


@inlined
def _lowest(text: Text, word: int) -> int:
    """The fewest occurrences that edits can leave."""
    table, state = text.table, text.state[word]
    has_swaps = table.swap_offsets[word + 1] > table.swap_offsets[word]
    can_go = has_swaps or table.removal[word] >= 0 or table.every[word] >= 0
    return state.count - state.left * can_go  # type: ignore[no-any-return]


@inlined
def _rise(
    text: Text, word: int, low: int, high: int, copies: int, bias: float
) -> tuple[float, float]:
    """The best change to A, and to Q, of adding copies to any count from `low` to `high`."""
    gained, grown, side = np.inf, np.inf, 1.0 if bias >= 0 else -1.0
    for count in range(low, high + 1):
        (total, size), (after, larger) = terms(text, word, count), terms(text, word, count + copies)
        gained, grown = min(gained, after - total), min(grown, side * (larger - size))
    return gained, side * grown


@inlined
def _is_open(text: Text, edit: int, most: float) -> bool:
    if edit < 0 or text.banned[edit]:
        return False
    text.tally[IS_CUT] = max(text.tally[IS_CUT], text.rewrites.cost[edit] > most)
    return text.rewrites.cost[edit] <= most  # type: ignore[no-any-return]


@inlined
def _open_group(text: Text) -> None:
    """Begin a group with the option of doing nothing, unless the last has only that."""
    tally = text.tally
    if tally[GROUPS] and text.starts[tally[GROUPS] - 1] == tally[OPTIONS] - 1:
        return
    if tally[OPTIONS] + 2 < len(text.options) and tally[GROUPS] + 2 < len(text.starts):
        option = text.options[tally[OPTIONS]]
        option.cost = option.total = option.size = 0.0
        option.edit, option.times, option.also, option.is_every = -1, 0, -1, 0
        text.starts[tally[GROUPS]] = tally[OPTIONS]
        tally[GROUPS], tally[OPTIONS] = tally[GROUPS] + 1, tally[OPTIONS] + 1
        text.starts[tally[GROUPS]] = tally[OPTIONS]
    else:
        tally[IS_CUT] = 2


@inlined
def _add(
    text: Text, bias: float, most: float, cost: float, total: float, size: float,
    edit: int, times: int, also: int,
) -> None:  # fmt: skip
    """Add an option to the last group, if it can lower A + bias * N in some text."""
    tally = text.tally
    help_from_norm = bias * size
    if text.weighting.power == 2:
        help_from_norm = -abs(bias) * np.sqrt(abs(size)) if help_from_norm < 0 else 0.0
    if total + help_from_norm >= 0:
        return
    if cost > most or tally[OPTIONS] + 2 >= len(text.options):
        tally[IS_CUT] = max(tally[IS_CUT], 1 if cost > most else 2)
        return
    option = text.options[tally[OPTIONS]]
    option.cost, option.total, option.size = cost, total, size
    option.edit, option.times, option.also = edit, times, also
    option.is_every = also >= 0 and text.rewrites.every[also]
    tally[OPTIONS] += 1
    text.starts[tally[GROUPS]] = tally[OPTIONS]
