"""Running an audit."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from advgame.adversary.adversary import CHUNK_ROWS, Adversary, Reward
from advgame.auditing.assumptions import read_assumptions
from advgame.auditing.costs import Evasions, cheapest_evasions, name_outcomes
from advgame.auditing.examples import pick_examples
from advgame.auditing.findings import Origin
from advgame.auditing.hashes import hash_object, hash_rows
from advgame.auditing.locks import lock_features, no_locks
from advgame.auditing.plan import no_plan, plan_locks
from advgame.auditing.result import Audit
from advgame.core.arrays import Flags
from advgame.core.instances import Instances, count_rows, take
from advgame.core.labels import malicious_rows
from advgame.core.utilities import Utilities
from advgame.core.workers import workers_starting
from advgame.hardened import HardenedClassifier
from advgame.scores.wrappers import layers, own_utilities
from advgame.threats import Threat
from advgame.threats.moves import check_cost

MAX_RETRIED_ROWS = 20_000
MAX_RETRIED_CELLS = 500_000
MAX_REQUERIED_ROWS = 30
_COLUMNS = ["malicious", "outcome", "score", "reward", "cost", "lower_bound", "edits"]


def audit(
    model: Any,
    instances: Instances,
    labels: ArrayLike,
    threat: Threat,
    reward: Reward = None,
    *,
    utilities: Utilities | None = None,
    max_budget: float | None = None,
    locks: int = 5,
    examples: int = 3,
    reference: Any = None,
    progress: bool = False,
    **options: Any,
) -> Audit:
    """Find how cheaply each malicious row gets past a fitted model, and what to fix.

    Parameters
    ----------
    model, threat, reward : as for `Adversary`.
    instances : n texts, or a table or matrix of n rows, that the model was not trained on.
    labels : shape (n,); the model's classes. Unless those are 0 and 1, booleans that mark the
        malicious rows will do.
    utilities : what each outcome is worth. By default the model's own, or else 1 and -1.
    max_budget : how far past the reward to follow the security curve. By default without
        limit, but to twice the reward where the costs need HiGHS row by row: synonyms against a
        model that sees only whether a word is present, and for TF-IDF. For queries, to the reward.
    locks : how many of the leading features to lock, each alone and then together. The plan for
        a table locks up to twice as many columns, one after another.
    examples : how many evasions to keep in full.
    reference : a table that states the range of each column of numbers, where the threat does
        not. Without one, the audited rows only suggest values: no proof rests on them.
    progress : whether to show a progress bar on a terminal.
    options : for `Adversary`: `method`, `pos_label`, `feature_names`, `text_column`,
        `max_queries`, `n_jobs`.

    >>> from sklearn.feature_extraction.text import CountVectorizer
    >>> from sklearn.pipeline import make_pipeline
    >>> from advgame import AddWords, NaiveBayes
    >>> model = make_pipeline(CountVectorizer(binary=True), NaiveBayes())
    >>> model = model.fit(["agenda today", "agenda notes", "pills today"], [0, 0, 1])
    >>> audit(model, ["pills", "notes"], [1, 0], AddWords())
    <Audit of 2 rows: detection 100.0% with no attacker, 0.0% under attack>
    """
    if locks < 0 or examples < 0:
        raise ValueError("the numbers of locks and examples must not be negative")
    is_large = np.size(labels) > CHUNK_ROWS
    with workers_starting(options.get("n_jobs") if is_large else 1, __name__):
        model_hash = hash_object(model)
        adversary = Adversary(model, threat, reward, reference=reference, **options)
        instances = adversary.read_instances(instances)
        target = adversary.target
        malicious = malicious_rows(
            labels, count_rows(instances), target.classes_among(labels), target.malicious
        )
        if not malicious.any():
            raise ValueError(f"no row is of the malicious class, {str(target.malicious)!r}")
        adversary = adversary.among(instances)
        search = adversary.search(instances)
        rewards = adversary.rewards(instances, where=malicious)
        per_row = rewards if len(np.unique(rewards[malicious])) > 1 else None
        data_hash = hash_rows(instances, malicious, per_row)
    max_budget = _choose_max_budget(
        adversary.asks, search.is_slow_when_rich, float(rewards.max()), max_budget
    )

    kept = Evasions() if adversary.asks else None
    # With no budget, legitimate rows are only classified, in the same stream of chunks.
    results = cheapest_evasions(
        adversary, instances, rewards, np.where(malicious, max_budget, 0.0), progress, kept
    ).assign(malicious=malicious)
    results["outcome"] = name_outcomes(results)
    results.loc[~malicious, ["reward", "cost", "lower_bound"]] = np.nan
    queries, results = int(results["queries"].sum()), results[_COLUMNS]

    evaded = np.flatnonzero(results["outcome"] == "evaded")
    most = MAX_REQUERIED_ROWS if adversary.asks else MAX_RETRIED_ROWS
    most = min(
        most, max(MAX_REQUERIED_ROWS, MAX_RETRIED_CELLS // (search.space.cells_per_row or 1))
    )
    retried = np.sort(np.random.default_rng(0).permutation(evaded)[:most])
    fixes, plan, shown = no_locks(), no_plan(), []
    if len(retried) and (locks or examples):
        sample = take(instances, retried)
        attack = (
            kept.of(retried) if kept else adversary.attack(sample, rewards[retried], follow=True)
        )
        shown = pick_examples(adversary, sample, retried, attack, examples)
        lines = results.iloc[retried]
        fixes, more = lock_features(adversary, sample, lines, attack, locks, max_budget, progress)
        queries += more
        if not adversary.edits_words:
            plan, more = plan_locks(
                adversary, sample, rewards[retried], attack, 2 * locks, progress
            )
            queries += more
    held = results["outcome"].isin(["caught", "unknown"]).sum()
    regained = fixes["stopped"].astype(float) * len(evaded) / max(1, len(retried))
    fixes.insert(4, "detection", (held + regained) / malicious.sum())
    regained = plan["stopped"].astype(float) * len(evaded) / plan["rows"].astype(float)
    plan["detection"] = (held + regained) / malicious.sum()
    plan["gain"] = np.diff(regained, prepend=0) / malicious.sum()
    assumptions = read_assumptions(adversary, search, model_hash, data_hash)
    utilities = utilities or own_utilities(model)
    origin = _describe(adversary, instances, malicious, assumptions.summary)
    return Audit(
        results,
        fixes,
        retried,
        shown,
        utilities,
        max_budget,
        reference is not None,
        origin,
        missing_bounds=search.missing_bounds(),
        search=search.name,
        reason=search.reason,
        queries=queries,
        plan=plan,
        is_hardened=any(isinstance(layer, HardenedClassifier) for _, layer in layers(model)),
        assumptions=assumptions,
    )


def _choose_max_budget(asks: bool, is_slow: bool, reward: float, given: float | None) -> float:
    if given is not None:
        check_cost(given, "max_budget")
        return max(float(given), reward)
    return reward if asks else 2 * reward if is_slow else math.inf


def _describe(adversary: Adversary, instances: Instances, malicious: Flags, threat: str) -> Origin:
    target, rows, positives = adversary.target, len(malicious), int(malicious.sum())
    steps = [*(step for _, step in target.steps), target.classifier]
    named = (
        "" if isinstance(target.malicious, bool | np.bool_) else f" (labelled {target.malicious})"
    )
    return Origin(
        rows,
        positives,
        f"{rows:,} rows, {positives:,} malicious{named} and {rows - positives:,} legitimate.",
        " + ".join(type(step).__name__ for step in steps),
        threat,
        instances.index if isinstance(instances, pd.DataFrame | pd.Series) else None,
    )
