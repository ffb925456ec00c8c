"""The hardening problem over words, their fragments and the number of unknown words."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from advgame.core.arrays import Flags, Floats, Indices, one_hot
from advgame.core.instances import Instances, take
from advgame.hardened.exposure import Exposure, Replacements
from advgame.hardened.fragment_training import log_ratio
from advgame.hardened.problem import FragmentProblem, Oracle
from advgame.hardened.training import holders
from advgame.hardened.words import append_costs
from advgame.normalising.fragments import UNKNOWN
from advgame.scores import UnsupportedModelError
from advgame.search.fragments import FragmentSearch
from advgame.search.fragments.row import Menu, RowAttack
from advgame.spaces.plan import Plan
from advgame.spaces.texts import TextBatch

# A column's size sets how freely its weight grows; docs/figures.md says how these were chosen.
_FRAGMENT_SIZE, _LEVEL_SIZE = 0.9, 2.0
# A floor of zero would mean none. This one keeps a weight from being negative.
_NEXT_TO_NOTHING = 1e-12


def fragment_problem(
    search: FragmentSearch, instances: Any, malicious: Flags, reward: Floats
) -> FragmentProblem:
    """Only words may count towards innocence, so an added word gains its own weight at most."""
    if len(search.target.steps) > 1:
        raise UnsupportedModelError("cannot harden fragments with a step before the classifier")
    terms, batch = search.terms, search.space.read(instances).words
    is_level = np.char.startswith(terms.names, UNKNOWN)
    size = np.select([terms.is_word, is_level], [1.0, _LEVEL_SIZE], _FRAGMENT_SIZE)

    def features_of(rows: Any) -> Any:
        return sparse.csr_array(search.target.transform(rows) @ sparse.diags_array(size))

    features, spam = features_of(instances), np.flatnonzero(malicious)
    width, words = len(size), np.flatnonzero(terms.is_word)
    to_features = sparse.csr_array(
        (np.ones(len(words)), (np.arange(len(words)), words)), (len(batch.edits.lexicon), width)
    )
    exposure = Exposure.of(
        reward, append_costs(batch.edits, to_features), Replacements.none(features)
    )
    floors = np.where(terms.is_word, exposure.append_cost, _NEXT_TO_NOTHING)

    def oracle_for(weights: Floats) -> Oracle:
        menu = Menu(terms, batch.edits, weights * size)

        def oracle(rows: Indices, gap: Floats, budget: Floats) -> Plan:
            plan = Plan.idle(len(rows))
            plan.cost[:] = [
                RowAttack(menu, batch.texts[r], most).lower_bound(*g)
                for r, most, *g in zip(
                    rows, batch.most_misspelt_within(rows, budget), gap, budget, strict=True
                )
            ]
            plan.cost[plan.cost >= budget] = np.inf
            return plan

        return oracle

    ratio = log_ratio(holders(features[:, words], malicious))
    misspelt = features_of(take(_misspell(batch, ratio, reward), spam))
    return FragmentProblem(
        features,
        width,
        np.arange(width),
        1 / size,
        replace(exposure, append_cost=floors),
        oracle_for,
        misspelt=one_hot(spam, len(malicious)).T.tocsr() @ misspelt,
        is_word=terms.is_word,
        must_incriminate=~(terms.is_word | is_level),
    )


def _misspell(batch: TextBatch, ratio: Floats, reward: Floats) -> Instances:
    """Each row after misspelling the words of the highest `ratio` that its reward pays for."""
    edits, counts = batch.edits, batch.counts
    # The lexicon begins with the model's words, which are those that have a ratio.
    offered = np.flatnonzero(edits.every & (edits.old < len(ratio)))
    offered = offered[ratio[edits.old[offered]] > 0]
    offered = offered[np.lexsort((edits.cost[offered], -ratio[edits.old[offered]]))]
    offered = offered[np.sort(np.unique(edits.old[offered], return_index=True)[1])]
    rows = np.flatnonzero(reward > 0)
    held = sparse.csr_array(counts[rows][:, edits.old[offered]]).tolil().rows
    made: list[tuple[int, int]] = []
    for row, places, most in zip(
        rows, held, batch.most_misspelt_within(rows, reward[rows]), strict=True
    ):
        best = offered[places[:most]]
        made += [(int(row), edit) for edit in best[np.cumsum(edits.cost[best]) < reward[row]]]
    return batch.apply(Plan.of(Plan.idle(len(reward)), *np.array(made, np.int64).reshape(-1, 2).T))
