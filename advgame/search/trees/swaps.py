"""One row of word edits that tie a forest's columns together, solved exactly by HiGHS."""

from dataclasses import replace

import numpy as np
import pulp
from scipy import sparse

from advgame.core.arrays import Floats, Indices
from advgame.search.trees.counts import CountMoves
from advgame.spaces.edits import WordEdits
from advgame.spaces.plan import Plan
from formulations import tree_program
from formulations.trees import TreeBatch
from solvers.trees.highs import solve_tree_program


def settle(
    problem: TreeBatch,
    moves: CountMoves,
    edits: WordEdits,
    changes: sparse.csr_array,
    counts: Floats,
    words: Indices,
    most_misspelt: int,
) -> Plan:
    """The cheapest edits for the one row of `problem`, which has these `counts` of the lexicon.

    `changes` has what each edit does to the forest's `words`. States come free, and each is tied
    to its word's count; the edits are priced, in lots of 1, 2, 4... in columns that no tree reads.
    """
    most = np.where(edits.repeat, moves.low.max(initial=1), counts[edits.new] == 0)
    most = np.where(edits.old < 0, most, counts[edits.old]) * (np.diff(changes.indptr) > 0)
    most = np.minimum(most, np.where(edits.every, 1, np.ceil(problem.budget[0] / edits.cost)))
    edit, power = np.nonzero(2 ** np.arange(32) <= most[:, None])
    size, now, forest = 2**power, counts[words], problem.forest
    amount = np.where(edits.every[edit], counts[edits.old[edit]], size)
    effect = sparse.csc_array(sparse.diags_array(amount, dtype=None) @ changes[edit])
    rise, fall = effect.maximum(0).sum(axis=0), effect.minimum(0).sum(axis=0)
    reachable = (moves.low <= (now + rise)[moves.word]) & (moves.high >= (now + fall)[moves.word])
    program = tree_program(
        replace(
            problem,
            forest=forest._replace(states=np.append(forest.states, np.full(len(edit), 2))),
            state=np.pad(problem.state, ((0, 0), (0, len(edit)))),
            move_column=np.append(problem.move_column, len(forest.states) + np.arange(len(edit))),
            move_state=np.append(problem.move_state, np.ones(len(edit), np.int64)),
            cost=np.append(np.where(reachable, 0, np.inf), size * edits.cost[edit])[None],
            weight=np.zeros((0, 0, 0)),
            limit=np.zeros((0, 0)),
        )
    )

    def total(lots: Indices, amounts: Floats) -> pulp.LpAffineExpression:
        pairs = zip((len(reachable) + lots).tolist(), map(float, amounts), strict=True)
        return pulp.lpSum_vars_coefs((program.moves[m], a) for m, a in pairs if m in program.moves)

    for word in np.flatnonzero(np.diff(effect.indptr)).tolist():
        own = np.flatnonzero(moves.word == word)
        high = np.minimum(moves.high[own], now[word] + rise[word])
        here = np.searchsorted(moves.low[own], now[word], "right") - 1
        count = float(now[word]) + total(effect[:, [word]].indices, effect[:, [word]].data)
        lowest, highest = (
            float(ends[here]) + total(own - len(reachable), ends - ends[here])
            for ends in (moves.low[own], high)
        )
        program.add(count >= lowest, f"least_of_word_{word}")
        program.add(count <= highest, f"most_of_word_{word}")
    for word in np.unique(edits.old[edit][edits.old[edit] >= 0]).tolist():
        lots = np.flatnonzero(edits.old[edit] == word)
        program.add(total(lots, amount[lots]) <= float(counts[word]), f"occurrences_of_{word}")
    if len(lots := np.flatnonzero(edits.every[edit])):
        program.add(total(lots, size[lots]) <= most_misspelt, "most_misspelt")
    solution = solve_tree_program(program)
    lots = solution.chosen[solution.chosen >= len(reachable)] - len(reachable)
    return Plan.of(solution, np.zeros_like(lots), edit[lots], size[lots])
