"""Both players' utilities on labelled rows. Each function is a scikit-learn scorer as it stands."""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import check_is_fitted

from advgame.adversary import Adversary
from advgame.aware import AdversaryAwareClassifier
from advgame.core.arrays import Flags, Floats
from advgame.core.instances import count_rows, own_copy, take
from advgame.core.labels import malicious_index, malicious_rows
from advgame.core.utilities import Utilities
from advgame.measurement.costs import MeasurementCosts, read_costs
from advgame.measurement.selector import UtilitySelector
from advgame.scores.wrappers import own_setting, own_utilities, peel
from advgame.threats import Threat


def classifier_utility(
    model: Any,
    X: Any,
    y: ArrayLike,
    threat: Threat | Adversary | None = None,
    *,
    utilities: Utilities | None = None,
    measurement_costs: MeasurementCosts | None = None,
    pos_label: Any = None,
    **attack_options: Any,
) -> float:
    """The classifier's mean utility per row, less what it pays to measure (Equation 1).

    Parameters
    ----------
    model : a fitted classifier. Its own `predict` decides.
    X, y : n unedited instances and their classes.
    threat : if given, the malicious rows are first attacked. An aware classifier's adversary aims
        at its plain model, as in the paper. Pass an `Adversary` to aim at any other model.
    utilities, pos_label : by default the model's own, if it has them.
    measurement_costs : one number, one per feature, or a mapping by name; by default those of the
        model's `UtilitySelector`. The features are the inputs of the model's first selector, and
        those that it keeps are paid for. Without one, all columns or words are.
    attack_options : `reward` and the other options of `Adversary`.

    >>> from functools import partial
    >>> from sklearn.model_selection import cross_val_score
    >>> from advgame import AddWords, NaiveBayes
    >>> X, y = [[1, 0, 0], [0, 1, 1]] * 4, [1, 0] * 4
    >>> scorer = partial(classifier_utility, threat=AddWords(), measurement_costs=0.1)
    >>> cross_val_score(NaiveBayes(), X, y, scoring=scorer, cv=2).round(2)
    array([-0.3, -0.3])
    """
    utilities = utilities or own_utilities(model)
    if not isinstance(utilities, Utilities):
        raise ValueError(f"utilities must be a Utilities object, not {utilities!r}")
    label, malicious = _malicious(model, X, y, pos_label, threat)
    flagged = np.asarray(model.predict(own_copy(X)) == label)
    if threat is not None:
        adversary = _adversary(model, threat, label, attack_options)
        flagged[malicious] = _play(model, adversary, X, malicious)[0]
    elif attack_options:
        raise ValueError(f"{next(iter(attack_options))}= describes an attack, so give a threat too")
    return utilities.score(malicious, flagged) - _measurement_cost(model, measurement_costs)


def adversary_utility(
    model: Any,
    X: Any,
    y: ArrayLike,
    threat: Threat | Adversary,
    *,
    pos_label: Any = None,
    **attack_options: Any,
) -> float:
    """The rewards of the malicious rows delivered, less the cost of edits, per row (Equation 2).

    The arguments are those of `classifier_utility`. The mean is over all n rows, and edits are
    paid for even if `model` catches them. Greater is better for the adversary.

    >>> from advgame import AddWords, NaiveBayes
    >>> X, y = [[1, 0, 0], [0, 1, 1]] * 4, [1, 0] * 4
    >>> adversary_utility(NaiveBayes().fit(X, y), X, y, AddWords(), reward=20)
    9.0
    """
    label, malicious = _malicious(model, X, y, pos_label, threat)
    adversary = _adversary(model, threat, label, attack_options)
    return float(_play(model, adversary, X, malicious)[1].sum() / len(malicious))


def _play(model: Any, adversary: Adversary, X: Any, malicious: Flags) -> tuple[Flags, Floats]:
    """For each malicious row, whether `model` flags what is sent, and the adversary's profit."""
    if not malicious.any():
        return np.empty(0, np.bool_), np.empty(0)
    instances = adversary.read_instances(X)
    rewards = adversary.rewards(instances, where=malicious)[malicious]
    attack = adversary.attack(take(instances, np.flatnonzero(malicious)), rewards, follow=True)
    if isinstance(adversary.reward, str):
        rewards = adversary.rewards(attack.instances)
    flagged = np.asarray(model.predict(attack.instances) == adversary.target.malicious)
    return flagged, np.where(flagged, 0, rewards) - np.where(attack.evaded, attack.cost, 0)


def _adversary(model: Any, threat: Any, label: Any, options: dict[str, Any]) -> Adversary:
    if isinstance(threat, Adversary):
        if options or threat.target.malicious != label:
            raise ValueError("an Adversary has its own reward, options and malicious class")
        return threat
    *steps, (_, aware) = peel(model)
    if isinstance(aware, AdversaryAwareClassifier):
        options = {"reward": aware.reward, "feature_names": aware.feature_names} | options
        model = make_pipeline(*(step for _, step in steps), aware.estimator_)
    return Adversary(model, threat, pos_label=label, **options)


def _malicious(model: Any, X: Any, y: ArrayLike, pos_label: Any, threat: Any) -> tuple[Any, Flags]:
    """The malicious class and its rows. A test fold need not hold both classes."""
    if pos_label is None:
        is_given = isinstance(threat, Adversary)
        pos_label = threat.target.malicious if is_given else own_setting(model, "pos_label")
    check_is_fitted(model)
    classes = np.asarray(model.classes_)
    label = classes[malicious_index(classes, pos_label)]
    return label, malicious_rows(y, count_rows(X), classes, label)


def _measurement_cost(model: Any, costs: MeasurementCosts | None) -> float:
    steps = [step for _, step in peel(model, through_defences=True)]
    if costs is None:
        own = (step for step in steps if isinstance(step, UtilitySelector))
        return float(sum(selector.costs_[selector.selected_].sum() for selector in own))
    # The steps that read text, such as vectorisers, have no count of input features.
    start = next((i for i, s in enumerate(steps) if hasattr(s, "n_features_in_")), 0)
    first = next((i for i, s in enumerate(steps) if isinstance(s, SelectorMixin)), start)
    names = getattr(steps[first], "feature_names", None)
    if names is None and isinstance(costs, Mapping | pd.Series):
        names = getattr(steps[0], "feature_names_in_", None)
        for step in steps[:first]:
            names = step.get_feature_names_out(names)
    if names is None:
        names = range(steps[first].n_features_in_)
    each = read_costs(costs, list(map(str, names)))
    for selector in takewhile(lambda step: isinstance(step, SelectorMixin), steps[first:]):
        each = each[selector.get_support()]
    return float(each.sum())
