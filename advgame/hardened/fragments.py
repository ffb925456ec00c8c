"""The hardening problem over words, their fragments and the number of unknown words."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from advgame.core.arrays import Floats, Indices
from advgame.hardened.exposure import Exposure, Replacements
from advgame.hardened.problem import Oracle, Problem
from advgame.hardened.words import append_costs
from advgame.normalising.fragments import FRAGMENT
from advgame.scores import UnsupportedModelError
from advgame.search.fragments import FragmentSearch
from advgame.search.fragments.row import Menu, RowAttack
from advgame.spaces.plan import Plan

# A column's size sets how freely its weight grows; docs/figures.md says how these were chosen.
_FRAGMENT_SIZE, _LEVEL_SIZE = 0.6, 3.0
# A floor of zero would mean none. This one keeps a weight from being negative.
_NEXT_TO_NOTHING = 1e-12


def fragment_problem(search: FragmentSearch, instances: Any, reward: Floats) -> Problem:
    """Only words may count towards innocence, so an added word gains its own weight at most.

    The loss expects added words. Only the choice of features meets misspelling.
    """
    if len(search.target.steps) > 1:
        raise UnsupportedModelError("cannot harden fragments with a step before the classifier")
    terms, batch = search.terms, search.space.read(instances).words
    is_fragment = np.char.startswith(terms.names, FRAGMENT)
    size = np.select([terms.is_word, is_fragment], [1.0, _FRAGMENT_SIZE], _LEVEL_SIZE)
    features = sparse.csr_array(search.target.transform(instances) @ sparse.diags_array(size))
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
                RowAttack(menu, batch.texts[r], batch.most_misspelt[r]).lower_bound(*g)
                for r, *g in zip(rows, gap, budget, strict=True)
            ]
            plan.cost[plan.cost >= budget] = np.inf
            return plan

        return oracle

    exposure = replace(exposure, append_cost=floors)
    position = np.arange(width)
    return Problem(features, width, position, 1 / size, exposure, oracle_for, True, is_fragment)
