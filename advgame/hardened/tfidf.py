"""The hardening problem over TF-IDF of single words."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from advgame.core.arrays import Floats
from advgame.hardened.exposure import Exposure, Replacements
from advgame.hardened.linear import set_weights
from advgame.hardened.problem import Oracle, Problem
from advgame.hardened.words import append_costs
from advgame.scores import UnsupportedModelError
from advgame.scores.words import find_text_input, read_text_score
from advgame.search.normalised import NormalisedSearch


def tfidf_problem(search: NormalisedSearch, instances: Any, reward: Floats) -> Problem:
    """This overwrites the weights of the search's model.

    The loss expects added words, and holds each text's norm fixed. The threshold is placed by the
    search itself, which also knows the other edits and what they do to the norm.
    """
    target, text = search.target, find_text_input(search.target)
    assert text is not None
    width = len(text.terms)
    features = sparse.csr_array(target.transform(instances), dtype=np.float64)
    probe = np.arange(1.0, features.shape[1] + 1)
    set_weights(target, probe)
    score = read_text_score(target, text)
    assert score.tfidf is not None
    idf = score.tfidf.idf
    if len(probe) != width or not np.allclose(score.weight, probe * idf):
        raise UnsupportedModelError(
            "cannot harden TF-IDF unless it goes straight to the classifier"
        )
    batch = search.space.read(instances)
    # A word that occurs once has the feature idf / norm, and one that recurs has more.
    inverse_norm = _least(features @ sparse.diags_array(1 / idf))
    unit = float(np.median(features.data))
    typical = float(np.median(idf[features.indices]))
    cost = append_costs(
        batch.edits, sparse.eye_array(len(batch.edits.lexicon), width, format="csr")
    )
    exposure = Exposure.of(reward, cost, Replacements.none(features))
    exposure = replace(
        exposure,
        budget=exposure.budget * inverse_norm * typical / unit,
        append_cost=exposure.append_cost * typical / idf,
    )

    def oracle_for(weights: Floats) -> Oracle:
        scored = replace(score, weight=weights / unit * idf)
        return partial(NormalisedSearch(target, search.space, "greedy", scored).solve, batch)

    units = np.full(width, unit)
    return Problem(features / unit, width, np.arange(width), units, exposure, oracle_for, True)


def _least(rows: Any) -> Floats:
    """The least entry that each row stores, or 0."""
    return np.asarray(rows.min(axis=1, explicit=True).toarray())
