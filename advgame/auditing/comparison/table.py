"""The table of defences against attackers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length

from advgame.auditing.comparison.attackers import ATTACKERS, Attackers
from advgame.auditing.comparison.defences import DEFENCES, DefenceTrainer
from advgame.core.instances import Instances, take
from advgame.core.labels import read_labels
from advgame.core.names import require_known
from advgame.core.progress import track
from advgame.core.utilities import Utilities, read_utilities
from advgame.hardened.threshold import TIE
from advgame.search.queries import DEFAULT_QUERIES
from advgame.threats import Threat

COLUMNS = (
    "defence",
    "attacker",
    "utility",
    "missed",
    "blocked",
    "exact",
    "detection_at_fpr",
    "model",
)


def compare_defences(
    model: Any,
    X_train: Instances,
    y_train: ArrayLike,
    X_test: Instances,
    y_test: ArrayLike,
    threat: Threat,
    reward: float | str | None = None,
    *,
    utilities: Utilities | None = None,
    pos_label: Any = None,
    defences: Sequence[str] = DEFENCES,
    false_positive_rate: float = 0.01,
    random_state: int | None = 0,
    progress: bool = False,
    reference: Instances | None = None,
    max_queries: int = DEFAULT_QUERIES,
) -> pd.DataFrame:
    """Train each defence on the training rows, and attack it in each way on the test rows.

    Parameters
    ----------
    model : anything that `Adversary` takes; copies of it are fitted. A defence that cannot use
        its classifier gets a stand-in, and one that still cannot be built is left out, with the
        reason in the result's `attrs["skipped"]`.
    X_train, y_train, X_test, y_test : instances that nobody has edited, and their classes.
    threat, reward, pos_label, reference, max_queries : as for `Adversary`. The training rows
        suggest values, but only `reference` states a range.
    utilities : what each outcome is worth; by default both errors cost the same.
    defences : which of "none", "threshold", "retrained", "non-negative", "aware" and "hardened".
    false_positive_rate : the share of innocent test rows blocked for `detection_at_fpr`.
    random_state : seeds the folds on which thresholds are chosen.
    progress : whether to show a progress bar on a terminal.

    Returns
    -------
    A row per defence and attacker: `utility`, `missed`, `blocked`, `exact` (False if the attack
    is only the best that was found), `detection_at_fpr` (the share of malicious rows caught with
    the threshold moved to that rate) and `model` (the classifier).

    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.pipeline import make_pipeline
    >>> from advgame import AddWords
    >>> texts = ["cheap pills", "pills now", "buy pills", "agenda now", "the agenda", "buy lunch"]
    >>> model = make_pipeline(CountVectorizer(binary=True), LogisticRegression())
    >>> table = compare_defences(
    ...     model, texts, [1, 1, 1, 0, 0, 0], ["pills", "lunch"], [1, 0], AddWords()
    ... )
    >>> missed = table.pivot(index="defence", columns="attacker", values="missed")
    >>> missed.loc[["none", "hardened"], "informed"].tolist()
    [1, 0]
    """
    defences = [defences] if isinstance(defences, str) else defences
    for name in defences:
        require_known(name, DEFENCES, "defence")
    if not 0 <= false_positive_rate < 1:
        raise ValueError(f"false_positive_rate must be in [0, 1), not {false_positive_rate!r}")
    check_consistent_length(X_test, y_test)
    utilities = read_utilities(utilities)
    classes, test_classes = (read_labels(y, pos_label)[0] for y in (y_train, y_test))
    if classes.tolist() != test_classes.tolist():
        raise ValueError(f"the test rows have the classes {test_classes}, not {classes}")
    trainer = DefenceTrainer(
        model,
        X_train,
        np.asarray(y_train),
        threat,
        reward,
        utilities,
        pos_label,
        random_state,
        reference,
        max_queries,
    )
    malicious = np.asarray(y_test) == trainer.plain.target.malicious
    X_test = trainer.plain.read_instances(X_test)
    attackers = Attackers(trainer.plain, take(X_test, np.flatnonzero(malicious)))
    innocent = take(X_test, np.flatnonzero(~malicious))
    lines, skipped = [], {}
    for name in track(defences, "Comparing defences", show=progress):
        try:
            defence = trainer.train(name)
        except ValueError as error:
            skipped[name] = str(error)
            continue
        scores = defence.score(innocent)
        blocked = defence.flags(innocent)
        level = np.quantile(scores, 1 - false_positive_rate, method="inverted_cdf") + TIE
        outcomes = attackers.face(defence, level)
        for attacker, (caught, caught_at_level, exact) in zip(ATTACKERS, outcomes, strict=True):
            flagged = np.empty(len(malicious), np.bool_)
            flagged[malicious], flagged[~malicious] = caught, blocked
            counts = utilities.score(malicious, flagged), (~caught).sum(), blocked.sum()
            classifier = type(defence.adversary.target.classifier).__name__
            lines.append((name, attacker, *counts, exact, caught_at_level.mean(), classifier))
    table = pd.DataFrame(lines, columns=COLUMNS)
    positives = int(malicious.sum())
    table.attrs.update(skipped=skipped, positives=positives, negatives=len(malicious) - positives)
    return table
