"""The raw score at which a wrapper's verdict turns."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.svm import SVC, NuSVC

from advgame.core.arrays import Flags, Floats, Values
from advgame.core.labels import malicious_index
from advgame.naive_bayes import NaiveBayes
from advgame.scores.steps import Step, refuse
from advgame.scores.trees import Ensemble
from advgame.scores.wrappers import THRESHOLD_WRAPPERS, is_calibration

# Relative rounding error allowed for in a probability.
_DOUBLE_ROUNDING, _SINGLE_ROUNDING = 1e-12, 3e-7
# Beyond these log odds, a probability is 1 or 0 in float64.
_SURE, _IMPOSSIBLE = 38.0, -750.0
_FARTHEST, _GRID = 1e30, 1025


class Turn(NamedTuple):
    """Where the class changes along the raw score, give or take `error`.

    The second class lies above `threshold`, or below it if not `rises`.
    """

    threshold: float
    second_wins_ties: bool
    error: float = 0.0
    rises: bool = True


@dataclass(frozen=True)
class _Link:
    """From a raw score to the probability of the second class.

    That is `expit(scale * raw)`, or without a `scale`, `offset + slope * raw`.
    """

    scale: float | None
    is_single: bool
    offset: float = 0.0
    slope: float = 1.0

    def probability(self, raw: Floats) -> Values:
        chance: Values
        if self.scale is None:
            chance = np.clip(self.offset + self.slope * raw, 0, 1)
        else:
            chance = raw > 0 if self.scale == np.inf else expit(self.scale * raw)
        return np.asarray(chance, np.float32 if self.is_single else np.float64)

    def raw_scores(self, chance: float, slack: float = 0.0) -> tuple[float, float]:
        """The least and the greatest raw score that may come out within `slack` of `chance`."""
        if self.scale is None:
            raw = (chance - self.offset) / self.slope
            error = _SINGLE_ROUNDING * self.is_single
            return raw - error, raw + error
        # Probabilities near 1 are coarse, so one there stands for a range of log odds.
        unit = _SINGLE_ROUNDING if self.is_single else _DOUBLE_ROUNDING
        ends = logit([max(chance * (1 - unit) - slack, 0), min(chance * (1 + unit) + slack, 1)])
        low, high = np.clip(ends, _IMPOSSIBLE, _SURE) / self.scale
        return float(low), float(high)


def find_turn(layers: list[Step], ensemble: Ensemble | None) -> Turn:
    """Where the verdict of the outermost of a model's `layers` turns."""
    calibrations = [step for step in layers if is_calibration(step[1])]
    if len(calibrations) > 1:
        raise refuse(calibrations[0], "it calibrates a model that is calibrated already")
    # A calibration does not ask for the verdict of what it wraps, so thresholds there do nothing.
    outer = layers[: layers.index(calibrations[0])] if calibrations else layers
    thresholder = next((step for step in outer if isinstance(step[1], THRESHOLD_WRAPPERS)), None)
    if calibrations:
        return _under_calibration(layers[-1], ensemble, calibrations[0], thresholder)
    if thresholder is not None:
        return _under_threshold(layers[-1], ensemble, thresholder)
    if ensemble is not None:
        return Turn(ensemble.threshold, ensemble.second_wins_ties)
    classifier = layers[-1][1]
    if isinstance(classifier, NaiveBayes):
        malicious = malicious_index(classifier.classes_, classifier.pos_label)
        return Turn(classifier.threshold, malicious == 0)
    return Turn(0.0, isinstance(classifier, SVC | NuSVC))


def _own_threshold(classifier: Any) -> float:
    """The raw score at which the decision function is 0."""
    return classifier.threshold if isinstance(classifier, NaiveBayes) else 0.0


def _link(step: Step, ensemble: Ensemble | None) -> _Link:
    classifier = step[1]
    if ensemble is not None:
        return _Link(ensemble.log_odds_scale, ensemble.is_single)
    if isinstance(classifier, SVC | NuSVC) and hasattr(classifier, "predict_proba"):
        raise refuse(step, "threshold its decision_function, not its probability")
    if getattr(classifier, "loss", None) == "modified_huber":
        return _Link(None, False, offset=0.5, slope=0.5)
    return _Link(1.0, getattr(classifier, "coef_", np.zeros(0)).dtype == np.float32)


def _read_threshold(thresholder: Any, wrapped: Any) -> tuple[float, int, bool]:
    """Its level, the place of the class that it is for, and whether it is on a probability."""
    method = thresholder.response_method
    on_chance = hasattr(wrapped, "predict_proba") if method == "auto" else "proba" in method
    if isinstance(thresholder, FixedThresholdClassifier):
        level, label = thresholder.threshold, thresholder.pos_label
        level = (0.5 if on_chance else 0.0) if level == "auto" else level
    else:
        # scikit-learn records the class of a tuned threshold nowhere public.
        level, label = thresholder.best_threshold_, thresholder._curve_scorer._get_pos_label()
    return level, 1 if label is None else malicious_index(wrapped.classes_, label), on_chance


def _under_threshold(step: Step, ensemble: Ensemble | None, thresholder: Step) -> Turn:
    level, index, on_chance = _read_threshold(thresholder[1], step[1])
    level, side = float(level), 2 * index - 1
    if not on_chance:
        return Turn(side * level + _own_threshold(step[1]), index == 1)
    if not 0 < level <= 1:
        raise refuse(thresholder, f"its threshold {level} gives every row the same class")
    link = _link(step, ensemble)
    if link.scale == np.inf:
        return Turn(0.0, False)
    if link.scale is None:
        low, high = link.raw_scores(level if index else 1 - level)
        return Turn((low + high) / 2, index == 1, (high - low) / 2)
    # The first class's probability is 1 less the second's, so it is coarse near 0 as well.
    low, high = link.raw_scores(level, _SINGLE_ROUNDING if link.is_single and not index else 0.0)
    return Turn(side * (low + high) / 2, index == 1, (high - low) / 2)


def _under_calibration(
    step: Step, ensemble: Ensemble | None, calibration: Step, thresholder: Step | None
) -> Turn:
    calibrated, *others = calibration[1].calibrated_classifiers_
    if others:
        raise refuse(
            calibration,
            f"it averages {1 + len(others)} calibrated models; "
            "fit it with ensemble=False, or on a FrozenEstimator",
        )
    link = _link(step, ensemble)
    stand_in = _StandIn(step[1], link)
    wrapper = copy(calibration[1])
    wrapper.calibrated_classifiers_ = [copy(calibrated)]
    wrapper.calibrated_classifiers_[0].estimator = stand_in

    def is_second(raw: Floats, shift: float = 0.0) -> Flags:
        chances = wrapper.predict_proba(raw[:, None])
        chances += np.array([-shift, shift])
        if thresholder is None:
            return np.asarray(chances.argmax(axis=1) == 1)
        level, index, _ = _read_threshold(thresholder[1], wrapper)
        return np.asarray((chances[:, index] >= level) == index)

    def locate(shift: float) -> tuple[float, bool]:
        first, last = is_second(np.array([-_FARTHEST, _FARTHEST]), shift)
        if first == last:
            raise refuse(
                thresholder or calibration, "it gives every row the same class, but for rounding"
            )
        return _bisect(lambda raw: is_second(raw, shift) == last), bool(last)

    threshold, rises = locate(0.0)
    error = _DOUBLE_ROUNDING * (1 + abs(threshold))
    if link.is_single:
        # In float32 a flat step wobbles, so the verdict is unsure all along one at the threshold.
        ends = locate(-_SINGLE_ROUNDING)[0], locate(_SINGLE_ROUNDING)[0]
        threshold = sum(ends) / 2
        error = abs(ends[1] - ends[0]) / 2 + _SINGLE_ROUNDING * (1 + abs(threshold))
    if stand_in.gave_probability and link.scale is None:
        # An isotonic step ends on a score that occurs, and a forest gives that one to many rows.
        knots = getattr(calibrated.calibrators[0], "X_thresholds_", np.zeros(0))
        knots = (knots.astype(np.float64) - link.offset) / link.slope
        threshold = float(next(iter(knots[np.abs(knots - threshold) < error / 2]), threshold))
    elif stand_in.gave_probability:
        low, high = link.raw_scores(float(link.probability(np.array(threshold))))
        error += max(threshold - low, high - threshold)
    return Turn(threshold, bool(is_second(np.array([threshold]))[0]), error, rises)


def _bisect(is_past: Callable[[Floats], Flags]) -> float:
    """The least number for which `is_past` holds, trying many at a time as each call is slow."""
    low, high = -_FARTHEST, _FARTHEST
    while high - low > np.spacing(max(abs(low), abs(high), 0.01)):
        grid = np.linspace(low, high, _GRID)
        first = is_past(grid).argmax()
        low, high = grid[first - 1], grid[first]
    return float(high)


class _StandIn(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Answers as `classifier` would for rows whose raw scores are its one column of input.

    It has the same methods, because a calibration chooses between them.
    """

    def __init__(self, classifier: Any, link: _Link) -> None:
        self.classifier, self.link = classifier, link
        self.classes_, self.gave_probability = classifier.classes_, False
        for method in ("predict_proba", "decision_function"):
            if not hasattr(classifier, method):
                setattr(self, method, None)

    def predict_proba(self, raw: Floats) -> Values:
        self.gave_probability = True
        chance = self.link.probability(raw)
        return np.hstack([1 - chance, chance])

    def decision_function(self, raw: Floats) -> Values:
        decision = raw[:, 0] - _own_threshold(self.classifier)
        return decision.astype(np.float32 if self.link.is_single else np.float64)
