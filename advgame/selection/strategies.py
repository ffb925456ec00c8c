"""What the learner and the attacker can play, without listing it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from advgame.core.arrays import Floats, Indices
from advgame.selection.groups import Columns
from advgame.selection.poisoning import Attack


class Strategy(NamedTuple):
    """The columns that a player learns from or tampers with, as ascending positions.

    `kind` numbers the learner's algorithm, or the attacker's type.
    """

    features: tuple[int, ...]
    kind: int = 0


type Mix = Mapping[Strategy, float]


def hits(choice: Strategy, tampering: Strategy) -> tuple[int, ...]:
    """The features that are both learned from and tampered with."""
    return tuple(sorted(set(choice.features).intersection(tampering.features)))


def support(strategies: Sequence[Strategy], chances: Floats) -> dict[Strategy, float]:
    """The strategies that are played, likeliest first."""
    order = np.argsort(-chances, kind="stable")
    return {strategies[i]: float(chances[i]) for i in order if chances[i] > 1e-12}


def feature_chances(mix: Mix) -> dict[int, float]:
    """The chance that a strategy drawn from `mix` includes each feature."""
    chances: dict[int, float] = defaultdict(float)
    for strategy, chance in mix.items():
        for feature in strategy.features:
            chances[feature] += chance
    return dict(chances)


@dataclass(frozen=True)
class Attacker:
    """One type of attacker, who tampers with one feature in each group that it can reach.

    `features` (columns) and `groups` (group numbers) limit its reach, and `max_groups` the number
    of groups that it tampers with at once. `attack` replaces the selector's attack for this type.
    `prior` is its weight among the types.

    >>> insider = Attacker(features=["income", "rent"], max_groups=1, prior=0.2)
    """

    features: Sequence[Hashable] | None = None
    groups: Sequence[int] | None = None
    max_groups: int | None = None
    attack: Attack | None = None
    prior: float = 1.0

    def space(self, groups: list[list[int]], columns: Columns, kind: int) -> "Space":
        if not 0 < self.prior < np.inf:
            raise ValueError(f"an attacker's prior must be positive and finite, not {self.prior}")
        if self.max_groups is not None and self.max_groups < 1:
            raise ValueError(f"max_groups must be at least 1, not {self.max_groups}")
        if self.groups is not None:
            if unknown := [g for g in self.groups if g not in range(len(groups))]:
                raise ValueError(f"unknown group {unknown[0]!r}; they are 0 to {len(groups) - 1}")
            groups = [groups[g] for g in sorted(set(self.groups))]
        if self.features is not None:
            reach = set(columns.positions(self.features))
            groups = [[f for f in group if f in reach] for group in groups]
        options = [group for group in groups if group]
        return Space(options, min(self.max_groups or len(options), len(options)), [kind])


def attacker_types(attackers: Sequence[Attacker] | None) -> Sequence[Attacker]:
    """`attackers`, checked; by default one who reaches everything."""
    if attackers is None:
        return [Attacker()]
    listed = isinstance(attackers, Sequence) and all(isinstance(a, Attacker) for a in attackers)
    if not (listed and attackers):
        raise ValueError(f"attackers must be a list of at least one Attacker, not {attackers!r}")
    return attackers


@dataclass(frozen=True, eq=False)
class Space:
    """The strategies that take one of the `kinds`, and one feature from `picks` of the `groups`."""

    groups: list[list[int]]
    picks: int
    kinds: Sequence[int]

    @cached_property
    def size(self) -> int:
        ways = {0: len(self.kinds)}  # by the number of groups passed over
        spare = len(self.groups) - self.picks
        for group in self.groups:
            ways = {
                passed: ways.get(passed, 0) * len(group) + ways.get(passed - 1, 0)
                for passed in range(min(len(ways), spare) + 1)
            }
        return ways[spare]

    @cached_property
    def features(self) -> set[int]:
        return {feature for group in self.groups for feature in group}

    def __contains__(self, strategy: object) -> bool:
        if not isinstance(strategy, Strategy) or strategy.kind not in self.kinds:
            return False
        used = set(strategy.features)
        touched = sum(not used.isdisjoint(group) for group in self.groups)
        return touched == len(used) == self.picks and strategy.features == tuple(sorted(used))

    def __iter__(self) -> Iterator[Strategy]:
        for kind, groups in product(self.kinds, combinations(self.groups, self.picks)):
            for features in product(*groups):
                yield Strategy(tuple(sorted(features)), kind)

    def best(self, score: Floats, kind: int) -> Strategy:
        """The strategy whose features have the highest total `score` (columns,)."""
        winners = [max(group, key=score.__getitem__) for group in self.groups]
        winners.sort(key=score.__getitem__, reverse=True)
        return Strategy(tuple(sorted(winners[: self.picks])), kind)

    def sample(self, count: int, rng: np.random.Generator) -> list[Strategy]:
        """Uniform draws, balanced so that each group's features take turns."""

        def turns(options: Sequence[int]) -> Indices:
            return rng.permutation(np.resize(rng.permutation(options), count))

        kinds = turns(self.kinds).tolist()
        drawn = np.array([turns(group) for group in self.groups], int).reshape(-1, count)
        picked = np.sort(rng.permuted(drawn, axis=0)[: self.picks], axis=0).T.tolist()
        return [Strategy(tuple(f), kind) for f, kind in zip(picked, kinds, strict=True)]

    def neighbours(self, strategy: Strategy) -> Iterator[Strategy]:
        """The strategies that differ in their kind or in one feature."""
        yield from (Strategy(strategy.features, kind) for kind in self.kinds)
        used = set(strategy.features)
        for group in self.groups:
            replaceable = used.intersection(group) or used
            for old, new in product(sorted(replaceable), group):
                yield Strategy(tuple(sorted(used - {old} | {new})), strategy.kind)
