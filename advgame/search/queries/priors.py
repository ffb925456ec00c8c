"""A first guess at each move's worth, from which of the known rows the model flags."""

import numpy as np

from advgame.core.arrays import Flags, Floats
from advgame.search.queries.tables import read_columns
from advgame.spaces.tables import TableBatch
from advgame.spaces.words import WordBatch


def word_prior(batch: WordBatch, flagged: Flags) -> Floats:
    """For each edit, the log odds of passing that naive Bayes gives it, and a little for use."""
    present = (batch.counts > 0).astype(np.float64)
    passing, caught = (side.astype(np.float64) @ present for side in (~flagged, flagged))
    weight = 0.1 * np.log1p(passing + caught)
    if flagged.any() and not flagged.all():
        rate = (passing + caught + 1) / len(flagged)
        # Smoothing towards the word's own rate leaves a rare word near 0.
        weight = np.log((passing + 1) / (rate * (~flagged).sum() + 1))
        weight -= np.log((caught + 1) / (rate * flagged.sum() + 1))
        weight += 0.1 * np.log1p(passing)
    edits = batch.edits
    return np.asarray(edits.changes @ weight + 0.5 * (edits.old >= 0))


def column_prior(batch: TableBatch, flagged: Flags) -> Floats:
    """For each column of numbers, its correlation with passing."""
    prior = np.zeros(batch.space.firsts[-1] + 1)
    for column in read_columns(batch):
        known = np.isfinite(column.current)
        numbers, passes = column.current[known], ~flagged[known]
        if passes.any() and not passes.all() and np.ptp(numbers):
            prior[column.first] = 4 * np.corrcoef(numbers, passes)[0, 1]
    return prior
