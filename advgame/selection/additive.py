"""Games whose payoffs add over the groups, and so split into one small game each."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from advgame.core.arrays import Floats
from advgame.selection.game import SelectionGame
from advgame.selection.groups import Columns
from advgame.selection.solution import Solution, dominant_row
from advgame.selection.strategies import Attacker, Strategy, support
from formulations.zero_sum import payoff_matrix
from solvers.zero_sum import solve_opponent_types

type Marginal = tuple[list[int], Floats]


class AdditiveGame(SelectionGame):
    """`blocks[g][i, j]` is earned when the learner picks group g's feature i and the attacker j.

    A group that the attacker leaves alone earns `untouched[g][i]`, by default 0.

    >>> blocks = [[[0.5, 0.9], [0.9, 0.5]], [[0.2, 0.3], [0.1, 0.1]]]
    >>> round(AdditiveGame([[0, 1], [2, 3]], blocks).solve().value, 3)
    0.9
    """

    def __init__(
        self,
        groups: Sequence[Sequence[Hashable]],
        blocks: Sequence[ArrayLike],
        attackers: Sequence[Attacker] | None = None,
        untouched: Sequence[ArrayLike] | None = None,
        names: Iterable[Hashable] | None = None,
    ) -> None:
        super().__init__(groups, self._sum_of_blocks, attackers, names=names)
        sizes = [len(group) for group in self.groups]
        squares = [payoff_matrix(block) for block in blocks]
        untouched = [np.zeros(size) for size in sizes] if untouched is None else untouched
        spared = [payoff_matrix(np.reshape(payoffs, (-1, 1))) for payoffs in untouched]
        if [b.shape for b in squares] != [(n, n) for n in sizes] or list(map(len, spared)) != sizes:
            raise ValueError("each group needs a payoff for every pair of its features")
        # The last column of each block is for no tampering.
        self._blocks = [np.hstack(pair) for pair in zip(squares, spared, strict=True)]
        self._place = {
            f: (g, i) for g, group in enumerate(self.groups) for i, f in enumerate(group)
        }

    def _split(self) -> Solution | None:
        if any(space.picks < len(space.groups) for space in self.tamperings):
            return None  # a limit on the number of groups hit ties them together
        reach = [{self._place[g[0]][0]: g for g in space.groups} for space in self.tamperings]
        chosen: list[Marginal] = []
        tampered: list[list[Marginal]] = [[] for _ in reach]
        fixed, totals, dominant = [], np.zeros(3), True
        for g, (group, block) in enumerate(zip(self.groups, self._blocks, strict=True)):
            options = [reachable.get(g, []) for reachable in reach]
            games = [block[:, [self._place[f][1] for f in some] or [-1]] for some in options]
            equilibrium = solve_opponent_types(games, self.prior)
            joined = np.hstack(games)
            best = dominant_row(joined)
            row = equilibrium.row if best is None else np.eye(len(group))[best]
            dominant &= best is not None
            chosen.append((group, row))
            columns = np.split(equilibrium.column, np.cumsum([game.shape[1] for game in games]))
            for marginals, some, column in zip(tampered, options, columns, strict=False):
                if some:
                    marginals.append((some, column / column.sum()))
            fixed.append(group[np.dot(self.prior, [game.min(axis=1) for game in games]).argmax()])
            lower = np.dot(self.prior, [(row @ game).min() for game in games])
            totals += equilibrium.value, lower, (joined @ equilibrium.column).max()
        value, lower, upper = totals.tolist()
        return Solution(
            CoupledMix([chosen], [1.0]),
            CoupledMix(tampered, self.prior),
            value,
            lower,
            upper,
            proven=True,
            dominant=dominant,
            best_fixed=Strategy(tuple(sorted(fixed))),
            method="splitting",
        )

    def _sum_of_blocks(self, choice: Strategy, tampering: Strategy) -> float:
        tampered = dict(self._place[feature] for feature in tampering.features)
        chosen = (self._place[feature] for feature in choice.features)
        return float(sum(self._blocks[g][i, tampered.get(g, -1)] for g, i in chosen))


def partition_game(
    groups: Sequence[Sequence[Hashable]],
    attackers: Sequence[Attacker] | None = None,
    names: Iterable[Hashable] | None = None,
) -> AdditiveGame:
    """The paper's first game: the learner loses 1 for every group in which it is hit.

    >>> partition_game([[0, 1], [2, 3, 4, 5]]).solve().value
    -0.75
    """
    return AdditiveGame(groups, [-np.eye(len(group)) for group in groups], attackers, names=names)


def expected_hits(groups: Sequence[Sequence[Hashable]]) -> float:
    """The closed form of the partition game's payment, under uniform play: the sum of 1 / size.

    >>> expected_hits([[0, 1], [2, 3, 4, 5]])
    0.75
    """
    return sum(1 / len(group) for group in Columns.of(groups).partition(groups))


class CoupledMix(Mapping[Strategy, float]):
    """Few whole strategies that give every feature its chance within its group.

    One uniform draw picks the feature in all groups, so there are no more strategies than
    features. They are listed only when asked for: `chances` has the same facts in linear space.
    """

    def __init__(self, kinds: list[list[Marginal]], prior: Sequence[float]) -> None:
        self._kinds, self._prior = kinds, prior

    @property
    def chances(self) -> dict[int, float]:
        """The chance of each feature."""
        total: dict[int, float] = {}
        for weight, marginals in zip(self._prior, self._kinds, strict=True):
            for features, chances in marginals:
                for feature, chance in zip(features, chances.tolist(), strict=True):
                    total[feature] = total.get(feature, 0) + weight * chance
        return total

    @cached_property
    def _listed(self) -> dict[Strategy, float]:
        listed: dict[Strategy, float] = {}
        for kind, marginals in enumerate(self._kinds):
            steps = [np.cumsum(chances[:-1]).round(12) for _, chances in marginals]
            cuts = np.unique(np.concatenate([[0.0, 1.0], *steps]))
            picks = np.zeros((len(cuts) - 1, len(marginals)), dtype=int)
            for g, ((features, _), step) in enumerate(zip(marginals, steps, strict=True)):
                picks[:, g] = np.take(features, np.searchsorted(step, cuts[:-1], side="right"))
            strategies = [Strategy(tuple(row), kind) for row in np.sort(picks).tolist()]
            listed |= support(strategies, np.diff(cuts) * self._prior[kind])
        return listed

    def __getitem__(self, strategy: Strategy) -> float:
        return self._listed[strategy]

    def __iter__(self) -> Iterator[Strategy]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    def __repr__(self) -> str:
        return f"<Mix with the features' chances {self.chances}>"
