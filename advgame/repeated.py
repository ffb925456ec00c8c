"""The repeated game of section 6.3 of Dalvi et al."""

from collections.abc import Mapping
from copy import deepcopy
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from advgame.aware import AdversaryAwareClassifier
from advgame.aware.likelihood import Likelihood
from advgame.core.arrays import Flags
from advgame.core.instances import count_rows, replace_rows, take
from advgame.core.labels import malicious_rows
from advgame.core.progress import track
from advgame.core.utilities import Utilities
from advgame.scores import read_model
from advgame.scores.wrappers import own_utilities


def play_repeated_game(
    aware: AdversaryAwareClassifier,
    X: Any,
    y: ArrayLike,
    rounds: int = 10,
    *,
    utilities: Utilities | None = None,
    progress: bool = True,
) -> Any:
    """Let the adversary and a fitted aware classifier answer each other on the rows X.

    In each round the adversary camouflages the original malicious rows against a plain model, and
    that model's aware version classifies what is sent. The next round's plain model learns from
    those rows and verdicts, with the same features; the true labels `y` never reach it.

    Returns a DataFrame with a line per round: how many rows were `camouflaged`; the `utility`,
    `missed` and `blocked` of the `plain_` and the `aware_` classifier; how many rows were
    `capped`; and the next plain model's `agreement` with the verdicts that it learned from.
    `utilities` are by default those of the `NaiveBayes` inside `aware`.

    >>> from advgame import AddWords, NaiveBayes
    >>> X, y = [[1, 0], [1, 0], [0, 0], [0, 1], [0, 1], [0, 0]], [0, 0, 0, 1, 1, 1]
    >>> aware = AdversaryAwareClassifier(NaiveBayes(), AddWords()).fit(X, y)
    >>> play_repeated_game(aware, X, y, rounds=3).index.tolist()
    [1, 2, 3]
    """
    if not isinstance(aware, AdversaryAwareClassifier):
        raise ValueError("the repeated game starts from a fitted AdversaryAwareClassifier")
    check_is_fitted(aware)
    if not isinstance(rounds, Integral) or rounds < 1:
        raise ValueError(f"rounds must be a whole number from 1, not {rounds!r}")
    X, target = aware.adversary_.read_instances(X), aware.adversary_.target
    malicious = malicious_rows(y, count_rows(X), aware.classes_, target.malicious)
    if not malicious.any():
        raise ValueError("no row is malicious, so the adversary has nothing to send")
    utilities = utilities or own_utilities(aware)
    attacked, lines = np.flatnonzero(malicious), []
    for _ in track(range(rounds), "Playing rounds", show=progress):
        attack = aware.adversary_.attack(take(X, attacked))
        sent = replace_rows(X, attacked, attack.instances)
        verdicts = aware.bounds(sent)
        flagged = verdicts.flagged.to_numpy()
        line: dict[str, float] = {"camouflaged": attack.evaded.sum()}
        for name, flags in [("plain", verdicts.plain_score.to_numpy() > 0), ("aware", flagged)]:
            line[f"{name}_utility"] = utilities.score(malicious, flags)
            line[f"{name}_missed"] = (malicious & ~flags).sum()
            line[f"{name}_blocked"] = (~malicious & flags).sum()
        # Verdicts of one class teach nothing, so the model then stays as it is.
        if flagged.any() and not flagged.all():
            aware = _retrained(aware, sent, flagged)
        agreement = np.mean(aware.adversary_.target.flags(sent) == flagged)
        lines.append(line | {"capped": verdicts.capped.sum(), "agreement": agreement})
    return pd.DataFrame(lines, index=pd.RangeIndex(1, rounds + 1, name="round"))


def plot_repeated_game(games: Any) -> Figure:
    """Both classifiers' utility by round, for one game or for a dict from title to game."""
    games = games if isinstance(games, Mapping) else {"": games}
    figure = Figure(figsize=(2 + 3.5 * len(games), 3.5), layout="constrained")
    panels = figure.subplots(1, len(games), squeeze=False)[0]
    for axes, (title, game) in zip(panels, games.items(), strict=True):
        axes.plot(game.aware_utility, "o-", label="adversary-aware")
        axes.plot(game.plain_utility, "s--", label="naive Bayes")
        axes.set(title=str(title), xlabel="round", ylabel="mean utility")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _retrained(
    aware: AdversaryAwareClassifier, sent: Any, flagged: Flags
) -> AdversaryAwareClassifier:
    model = deepcopy(aware.estimator_)
    likelihood = Likelihood.of(read_model(model, aware.pos_label))
    classifier = likelihood.classifier
    if likelihood.event_model == "categorical":
        # The attack may have emptied a category that the original rows still hold.
        classifier.set_params(min_categories=classifier.n_categories_)
    labels = aware.classes_[(flagged == (likelihood.sign > 0)).astype(np.intp)]
    classifier.fit(likelihood.transform(sent), labels)
    parameters = aware.get_params(deep=False) | {"threat": aware.adversary_.threat}
    del parameters["estimator"]
    return type(aware).from_fitted(model, background=aware.background_, **parameters)
