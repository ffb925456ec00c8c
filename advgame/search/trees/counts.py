"""The counts at which a word changes its state in a forest."""

from typing import NamedTuple

import numpy as np

from advgame.core.arrays import Floats, Indices
from advgame.core.instances import Instances
from advgame.scores.trees import Trees
from advgame.scores.words import WordFeatures
from advgame.threats.ranges import FARTHEST


class CountMoves(NamedTuple):
    """Move m gives word `word[m]` a count from `low[m]` to `high[m]`, and so the state `to[m]`."""

    word: Indices
    to: Indices
    low: Indices
    high: Floats


def count_moves(trees: Trees, reading: WordFeatures, words: Indices, like: Instances) -> CountMoves:
    """The moves of `words`, by their places there, for instances of the same form as `like`."""
    features = reading.feature[words]
    edges = np.concatenate([[0.0], *(trees.edges[feature] for feature in features)])
    counts = np.union1d([0, 1], np.floor(edges[(edges >= 0) & (edges < FARTHEST)]) + 1)
    states = trees.states(reading.features_at(counts, words, like), columns=features).T
    word, at = np.nonzero(np.diff(states, axis=1, prepend=-1))
    low, is_last = counts[at].astype(np.int64), np.diff(word, append=-1) != 0
    return CountMoves(word, states[word, at], low, np.where(is_last, np.inf, np.roll(low, -1) - 1))
