"""Training over fragments, for the evader that shows up rather than the best informed one."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from advgame.core.arrays import Flags, Floats, Indices
from advgame.core.utilities import Utilities
from advgame.hardened.problem import FragmentProblem
from advgame.hardened.training import Fit, Setting, Trainer, holders

# docs/theory/hardening.md gives the reasons, and docs/figures.md how these were chosen.
_LEAST_RATIO = 1.2
_OBVIOUS_WORDS, _OBVIOUS_SHARE = 200, 0.33
_INNOCENT_WEIGHT, _MISSPELT_WEIGHT = 15.0, 0.15


class FragmentTrainer(Trainer):
    """Expects obviously innocent words to be added, and telling ones to be misspelt."""

    trusts, length_power, lean = (0.4,), 0.5, 0.7

    def __init__(
        self,
        problem: FragmentProblem,
        malicious: Flags,
        rows: Indices,
        utilities: Utilities,
        weight: Floats | None = None,
    ) -> None:
        seen = holders(problem.features[rows], malicious[rows])
        # A term that is common in both classes would only measure length.
        self._kept = ~problem.must_incriminate | (log_ratio(seen) > _LEAST_RATIO)
        copied = rows[malicious[rows]]
        both = np.append(rows, copied)
        is_copy = np.arange(len(both)) >= len(rows)
        features = sparse.vstack([problem.features[rows], problem.misspelt[copied]], format="csr")
        exposure = problem.exposure.take(both)
        floors, words = exposure.append_cost.copy(), problem.is_word
        floors[words] *= _obscurity(seen[:, words], malicious[rows])
        exposure = replace(
            exposure,
            budget=exposure.budget * _OBVIOUS_SHARE * ~is_copy,
            append_cost=floors,
        )
        importance = np.select([is_copy, malicious[both]], [_MISSPELT_WEIGHT, 1], _INNOCENT_WEIGHT)
        super().__init__(
            replace(
                problem, features=features @ sparse.diags_array(1.0 * self._kept), exposure=exposure
            ),
            malicious[both],
            np.arange(len(both)),
            utilities,
            importance * (1 if weight is None else weight[both]),
            seen=seen * self._kept,  # the misspelt copies are no further evidence
        )

    def fit(self, setting: Setting, start: Fit | None = None) -> Fit:
        fit = super().fit(setting, start)
        return fit._replace(weights=fit.weights * self._kept)


def log_ratio(seen: Floats) -> Floats:
    """How much commoner each term is in malicious rows, given its `holders`."""
    share = (seen + 1) / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    return np.asarray(np.log(share[0] / share[1]))


def _obscurity(seen: Floats, malicious: Flags) -> Floats:
    """Near 0 for the words that anyone would guess to be innocent, and near 1 for most others."""
    bad, good = (seen + 1) / np.maximum([[malicious.sum()], [(~malicious).sum()]], 1)
    rank = rankdata(good * np.log(bad / good))
    return np.asarray(rank / (rank + _OBVIOUS_WORDS))
