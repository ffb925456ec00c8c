"""Naive Bayes's held-out losses with each candidate feature added, for all candidates at once.

A candidate moves the gap of every row in which it is zero by one number, the same for all of
them. Sorting the rows once answers that for every candidate, and only the stored entries are then
put right one by one. A step thus costs the non-zeros, not rows times features.
"""

from typing import Any

import numpy as np
from sklearn.base import clone

from advgame.core.arrays import Flags, Floats, Indices, Values
from advgame.core.instances import canonical_csr
from advgame.core.labels import malicious_index, read_labels
from advgame.core.utilities import read_utilities
from advgame.naive_bayes import NaiveBayes
from solvers.jit import kernel

type Folds = list[tuple[Indices, Indices]]

# The hinge loss counts a row as safe once it is this many nats on the right side.
MARGIN = 10.0
# A gap within rounding error of zero is a tie, and a tie is innocent.
TIE = 1e-9


class PlainTrials:
    """Tries out features for naive Bayes with no adversary, over the test rows of all `folds`.

    `bare` is the mean utility with no feature, and `ceiling` that of making no error.
    """

    def __init__(self, model: NaiveBayes, X: Any, y: Values, folds: Folds) -> None:
        X = canonical_csr(X)
        self.model = _covering(model, X, y)
        _, malicious = read_labels(y, model.pos_label)
        self._folds = [
            _Fold(clone(self.model).fit(X[train], y[train]), X[test], malicious[test])
            for train, test in folds
        ]
        tested = malicious[np.concatenate([test for _, test in folds])]
        utilities = read_utilities(model.utilities)
        self._rows, self._width = len(tested), X.shape[1]
        self.ceiling = utilities.score(tested, tested)
        self.bare = utilities.score(tested, np.concatenate([f.prior_flags for f in self._folds]))

    def add(self, feature: int) -> None:
        for fold in self._folds:
            fold.add(feature)

    def utilities(self, costs: Floats) -> tuple[Floats, Floats]:
        """With each feature added in turn, the mean utility and its hinge bound, less `costs`."""
        lost, hinge = np.zeros((2, self._width))
        for fold in self._folds:
            fold.add_losses(lost, hinge)
        utility = self.bare if self._folds[0].awaits_a_word else self.ceiling - lost / self._rows
        return utility - costs, self.ceiling - hinge / self._rows - costs


def _covering(model: NaiveBayes, X: Any, y: Values) -> Any:
    """`model`, set to allow in each fold the categories that occur only in others."""
    fitted = clone(model).fit(X, y)
    return clone(model).set_params(min_categories=getattr(fitted, "n_categories_", 1))


class _Fold:
    """`model`, fitted on all features of other rows, cut down to the features added so far."""

    def __init__(self, model: NaiveBayes, X: Any, malicious: Flags) -> None:
        utilities = read_utilities(model.utilities)
        positive = malicious_index(model.classes_, model.pos_label)
        odds = np.array([-1.0, 1.0] if positive else [1.0, -1.0])
        at_zero, step = (odds @ terms for terms in model.log_terms())
        events = model.events(X).tocsc()
        self._at_zero = at_zero
        self._row, self._count = events.indices, events.data.astype(np.float64)
        self._term = self._count * np.repeat(step, np.diff(events.indptr))
        widths = getattr(model, "n_categories_", np.ones(X.shape[1], np.int64))
        self._offsets = events.indptr[np.append(0, np.cumsum(widths))]
        self._malicious = malicious
        self._stake = np.where(malicious, utilities.miss_loss, utilities.block_loss).astype(float)
        self._sum = np.full(X.shape[0], odds @ model.class_log_prior_ - utilities.log_threshold)
        self.prior_flags = self._sum > TIE

        # The multinomial model spreads its probability over the chosen words only, so a new word
        # moves a row in proportion to its length. Otherwise every row moves alike.
        self._counts_words = model.event_model == "multinomial"
        self._length = np.full(X.shape[0], 0.0 if self._counts_words else 1.0)
        self._chosen_mass = np.zeros((2, 1))
        if self._counts_words:
            mass = np.exp(model.feature_log_prob_[[1 - positive, positive]])
            # Rare words are many and have few distinct counts, so each kind is worked out once.
            kinds, self._kind = np.unique(mass[0] + 1j * mass[1], return_inverse=True)
            self._mass = np.array([kinds.real, kinds.imag])
        else:
            self._shifts, self._kind = np.unique(at_zero, return_inverse=True)

    @property
    def awaits_a_word(self) -> bool:
        """A multinomial model of one word knows nothing, since that word is certain in both
        classes. The guide then goes by each word's weight in the whole vocabulary.
        """
        return self._counts_words and not self._chosen_mass.any()

    def add(self, feature: int) -> None:
        entries = slice(*self._offsets[feature : feature + 2])
        self._sum += self._at_zero[feature]
        self._sum[self._row[entries]] += self._term[entries]
        if self._counts_words:
            self._length[self._row[entries]] += self._count[entries]
            self._chosen_mass += self._mass[:, [self._kind[feature]]]

    def add_losses(self, lost: Floats, hinge: Floats) -> None:
        """Add each candidate's total of lost utility, and of its hinge bound, to the arguments."""
        if self.awaits_a_word:
            shifts = np.zeros(self._mass.shape[1])
        elif self._counts_words:
            innocent, malicious = np.log(self._chosen_mass + self._mass)
            shifts = innocent - malicious
        else:
            shifts = self._shifts
        lost_at_zero, hinge_at_zero = np.zeros((2, len(shifts)))
        for rows, side in ((self._malicious, -1.0), (~self._malicious, 1.0)):
            stake, length = self._stake[rows], self._length[rows]
            wrong = side * (self._sum[rows] - TIE)
            lost_at_zero += _above_zero(wrong, length, side * shifts, stake)[0]
            hinge_at_zero += _above_zero(wrong + MARGIN, length, side * shifts, stake)[1] / MARGIN
        _add_stored_entries(
            (self._offsets, self._row, self._term, self._count),
            (self._sum - TIE, self._length, np.where(self._malicious, -1.0, 1.0), self._stake),
            (self._kind, shifts, lost_at_zero, hinge_at_zero),
            self._counts_words,
            lost,
            hinge,
        )


def _above_zero(
    start: Floats, slope: Floats, shifts: Floats, stake: Floats
) -> tuple[Floats, Floats]:
    """For each shift, over the rows whose `start + slope * shift` is above zero: the sum of their
    stakes, and the sum of those values times their stakes. No slope is negative.
    """
    turn = np.divide(-start, slope, out=np.where(start > 0, -np.inf, np.inf), where=slope > 0)
    order = np.argsort(turn)
    sums = np.zeros((3, len(order) + 1))
    np.cumsum(np.array([stake, stake * start, stake * slope])[:, order], axis=1, out=sums[:, 1:])
    stakes, starts, slopes = sums[:, np.searchsorted(turn[order], shifts)]
    return stakes, starts + slopes * shifts


@kernel
def _add_stored_entries(
    entries: tuple[Any, ...],
    rows: tuple[Floats, ...],
    kinds: tuple[Any, ...],
    counts_words: bool,
    lost: Floats,
    hinge: Floats,
) -> None:
    offsets, row_of, term, count = entries
    gap, length, side, stake = rows
    kind, shifts, lost_at_zero, hinge_at_zero = kinds
    for feature in range(len(kind)):
        shift = shifts[kind[feature]]
        more_lost, more_hinge = 0.0, 0.0
        for entry in range(offsets[feature], offsets[feature + 1]):
            row = row_of[entry]
            at_zero = side[row] * (gap[row] + length[row] * shift)
            actual = at_zero + side[row] * (term[entry] + counts_words * count[entry] * shift)
            more_lost += stake[row] * ((actual > 0) - (at_zero > 0))
            more_hinge += stake[row] * (max(actual, -MARGIN) - max(at_zero, -MARGIN))
        lost[feature] += lost_at_zero[kind[feature]] + more_lost
        hinge[feature] += hinge_at_zero[kind[feature]] + more_hinge / MARGIN
