"""What each attacker gets past a defence."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from advgame.adversary import Adversary
from advgame.auditing.comparison.defences import Defence
from advgame.core.arrays import Flags, Floats
from advgame.core.instances import Instances, replace_rows, take
from solvers import Status

ATTACKERS = ("none", "paper", "overshoot", "informed", "double reward")
# The attacker who overshoots takes the first of these scores that it can afford, or else 0.
_OVERSHOOT_LEVELS = (-8.0, -4.0, -2.0, -1.0)
# The attacker who knows the aware classifier tries each of these against its base model.
_TRIED_LEVELS = (0.0, -2.0, -8.0, -32.0, -128.0)
# On a table it then asks the aware classifier itself, so many times a row.
_AWARE_QUERIES = 30


class Sent(NamedTuple):
    """What an attacker sends; `exact` if each row reached its goal or provably could not."""

    instances: Instances
    exact: bool


class Outcome(NamedTuple):
    """Which rows a defence catches at its own threshold, and which at another level."""

    caught: Flags
    caught_at_level: Flags
    exact: bool


class Attackers:
    """They hold the malicious `instances`. The naive ones aim at the model of `plain`."""

    def __init__(self, plain: Adversary, instances: Instances) -> None:
        self._plain, self._instances = plain, instances

    def face(self, defence: Defence, level: float) -> list[Outcome]:
        """An outcome for each of ATTACKERS."""
        adversary, instances = defence.adversary, self._instances
        naive = _naive(adversary, instances) if defence.aware else self._naive
        sents = [Sent(instances, True), *naive]
        scores = [defence.score(sent.instances) for sent in sents]
        outcomes = [
            Outcome(defence.flags(sent.instances), score > level, sent.exact)
            for sent, score in zip(sents, scores, strict=True)
        ]
        for factor in (1, 2):
            reward = factor * adversary.rewards(instances)
            if defence.aware:
                scores.append(self._against_aware(defence, reward, level, scores))
                outcomes.append(Outcome(scores[-1] > 0, scores[-1] > level, False))
            else:
                own, other = (
                    adversary.attack(instances, reward, threshold=threshold, follow=True)
                    for threshold in (defence.threshold, level)
                )
                exact = not np.any([attack.status == Status.UNKNOWN for attack in (own, other)])
                outcomes.append(Outcome(own.flagged_after, other.flagged_after, exact))
        return outcomes

    def _against_aware(
        self, defence: Defence, reward: Floats, level: float, known: list[Floats]
    ) -> Floats:
        """The lowest score that is found for each row."""
        adversary, instances = defence.adversary, self._instances
        scores, rows = np.min(known, axis=0), np.arange(len(reward))
        for tried in _TRIED_LEVELS:
            attack = adversary.attack(take(instances, rows), reward[rows], threshold=tried)
            if len(edited := np.flatnonzero(attack.evaded)):
                found = defence.score(take(attack.instances, edited))
                scores[rows[edited]] = np.minimum(scores[rows[edited]], found)
            # A row that cannot reach this level cannot reach the next.
            if not len(rows := rows[attack.status != Status.INFEASIBLE]):
                break
        # A text takes too long to score for enough queries to improve on those.
        if adversary.edits_words:
            return np.asarray(scores)
        asker = Adversary(
            defence.aware,
            adversary.threat,
            pos_label=adversary.target.malicious,
            reference=adversary.options.reference,
            max_queries=min(_AWARE_QUERIES, adversary.options.max_queries),
        ).among(defence.training)
        for goal in sorted({0.0, level}):
            if len(rows := np.flatnonzero(scores > goal)):
                attack = asker.attack(take(instances, rows), reward[rows], threshold=goal)
                scores[rows] = np.minimum(scores[rows], attack.score_after)
        return np.asarray(scores)

    @cached_property
    def _naive(self) -> list[Sent]:
        return _naive(self._plain, self._instances)


def _naive(adversary: Adversary, instances: Instances) -> list[Sent]:
    """What the paper's attacker sends, and the one who overshoots."""
    paper = adversary.attack(instances)
    sent = Sent(paper.instances, not np.any(paper.status == Status.UNKNOWN))
    (furthest, exact), rows = sent, np.arange(len(paper))
    for level in _OVERSHOOT_LEVELS:
        attack = adversary.attack(take(instances, rows), threshold=level)
        reached = np.flatnonzero(~attack.flagged_after)
        furthest = replace_rows(furthest, rows[reached], take(attack.instances, reached))
        exact &= not np.any(attack.status == Status.UNKNOWN)
        if not len(rows := rows[attack.flagged_after]):
            break
    return [sent, Sent(furthest, exact)]
