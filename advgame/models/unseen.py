"""Table models that give an attacker nothing for a category that they have not seen.

Unseen, blank and very rare categories are encoded alike, as a column's *other* category. After
fitting, no category is more suspicious than that one.
"""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from advgame.core.arrays import Floats, Indices
from advgame.core.labels import malicious_index
from advgame.core.table_encoding import category_codes
from advgame.hardened import HardenedClassifier

# Far above the rounding error of a score, so that rounding cannot favour the other category.
_MARGIN = 1e-9


class WaryBayes(Pipeline):  # type: ignore[misc]
    """A frozen ordinal `table_encoder`, then categorical `NaiveBayes`."""

    def fit(self, X: pd.DataFrame, y: ArrayLike | None = None, **params: Any) -> Self:
        super().fit(X, y, **params)
        bayes = self[-1]
        index = malicious_index(bayes.classes_, bayes.pos_label)
        ends = np.cumsum(bayes.n_categories_)
        for output, counts in _category_counts(self[0].estimator, X):
            terms = bayes.feature_log_prob_[
                :, ends[output.start] - len(counts) : ends[output.start]
            ]
            malicious, legitimate = terms[index], terms[1 - index]
            level = _pooled(malicious - legitimate, counts)
            np.minimum(malicious, legitimate + level, out=malicious)
            legitimate[-1] = malicious[-1] - level - _MARGIN
        return self


class WaryHardened(HardenedClassifier):
    """Hardens a frozen one-hot `table_encoder`, then a linear classifier."""

    def fit(self, X: pd.DataFrame, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        super().fit(X, y, sample_weight)
        encoder, linear = self.estimator_[0].estimator, self.estimator_[-1]
        sign = 2 * malicious_index(self.classes_, self.pos_label) - 1
        for output, counts in _category_counts(encoder, X):
            weights = sign * linear.coef_[0, output]
            level = _pooled(np.append(weights, 0), counts)
            # The other category sets no feature, so its weight has to go into the intercept.
            linear.coef_[0, output] = sign * np.minimum(weights - level, 0)
            linear.intercept_ += sign * level
        return self


def _pooled(suspicion: Floats, counts: Indices) -> float:
    """The suspicion of the other category, which comes last, and the cap on all the rest.

    With no training rows in it, this is the highest. But honest rows with blanks or rare values
    must not all take that, so it is pooled with those above it, as in isotonic regression: the
    mean score of the training rows stays as it was.

    >>> [_pooled(np.array([-1.0, 3.0, 0.0]), np.array([50, 10, rows])) for rows in (0, 20)]
    [3.0, 1.0]
    """
    order = np.append(-1, np.argsort(-suspicion[:-1]))
    rows = np.cumsum(counts[order])
    means = np.cumsum((suspicion * counts)[order]) / np.maximum(rows, 1)
    return float(np.where(rows, means, suspicion[order]).max())


def _category_counts(
    encoder: ColumnTransformer, table: pd.DataFrame
) -> Iterator[tuple[slice, Indices]]:
    """Each categorical column's features, and its rows in each category, the other one last."""
    for branch, step, (name, *_) in encoder.transformers_:
        if hasattr(step, "categories_"):
            known = step.categories_[0].tolist()
            codes = category_codes(table[name], known)
            yield encoder.output_indices_[branch], np.bincount(codes, minlength=len(known) + 1)
