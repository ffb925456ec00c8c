"""Best replies to a mixed strategy: exact where the budget allows, else the best found."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr

from advgame.core.arrays import Floats
from advgame.selection.groups import Columns
from advgame.selection.payoffs import Payoffs
from advgame.selection.strategies import Mix, Space, Strategy, feature_chances, hits

MAX_ENUMERATED = 1_000_000
_GUESSES = 3
_MAX_NEIGHBOURS = 5_000
_PROBES_PER_FEATURE = 6
_MODELLED_PAYOFFS = 2_000


class Effort(IntEnum):
    GUESS = 0
    NEIGHBOURS = 1
    EVERYTHING = 2


class Reply(NamedTuple):
    """A `strategy`, the learner's `payoff` when it is played, and whether none is better."""

    strategy: Strategy
    payoff: float
    proven: bool


class Game:
    """The learner's `choices`, each attacker type's `tamperings` and `prior`, and the `payoffs`."""

    columns: Columns
    choices: Space
    tamperings: list[Space]
    prior: list[float]
    payoffs: Payoffs

    def expected(self, replies: Sequence[Reply]) -> float:
        """The learner's payoff, over the prior, when each attacker type plays its reply."""
        return float(np.dot(self.prior, [reply.payoff for reply in replies]))


class ReplySearch:
    """Looks for either player's best replies, within one budget of new evaluations."""

    def __init__(self, game: Game, budget: int, rng: np.random.Generator) -> None:
        self._game, self._rng = game, rng
        self._limit = len(game.payoffs.known) + budget
        self._seen: dict[tuple[Strategy, Strategy], float] = {}

    def extend(self, budget: int) -> None:
        self._limit += budget

    def measure(self, choices: Sequence[Strategy], tamperings: Sequence[Strategy]) -> Floats | None:
        """The payoffs (choices, tamperings), or None if they are beyond the budget."""
        payoffs = self._game.payoffs
        if payoffs.cost(choices, tamperings, self.left()) > self.left():
            return None
        matrix = payoffs.matrix(choices, tamperings)
        for choice, row in zip(choices, matrix.tolist(), strict=True):
            self._seen.update(zip(((choice, t) for t in tamperings), row, strict=True))
        return matrix

    def aimed_at(self, choice: Strategy, space: Space) -> Strategy:
        """A tampering that hits as many of the features of `choice` as it can."""
        score = self._rng.random(len(self._game.columns.names))
        score[list(choice.features)] += 1
        return space.best(score, space.kinds[0])

    def explore(self, space: Space, opponents: Sequence[Strategy], budget: int) -> None:
        """Play different random strategies against each opponent, to inform the guesses.

        Scattered payoffs tell the additive model far more than as many in full rows or columns.
        """
        count = min(budget, _PROBES_PER_FEATURE * len(space.features)) // len(opponents)
        for opponent in opponents if count else ():
            self._best_of(space, {opponent: 1.0}, space.sample(count, self._rng))

    def best(self, space: Space, mix: Mix, suspects: Sequence[Strategy] = ()) -> Reply:
        """The best reply in `space` to the other player's `mix` that the budget can find."""
        if proven := self.improve(space, mix, [], Effort.EVERYTHING):
            return proven
        if space is self._game.choices:
            starts = space.sample(1, self._rng)
        else:
            starts = [self.aimed_at(choice, space) for choice in islice(mix, 2)]
        best = None
        for start in [s for s in suspects if s.kind in space.kinds] + starts:
            best = self._best_of(space, mix, [best.strategy, start] if best else [start]) or best
        if best is None:
            raise ValueError("the budget is too small to evaluate a single reply; raise it")
        self.explore(space, list(mix), self.left() // 3)
        stalled = 0
        while stalled < 6:
            effort = Effort.GUESS if stalled < 3 else Effort.NEIGHBOURS
            found: Reply = self.improve(space, mix, [best.strategy], effort) or best
            stalled = stalled + 1 if found.strategy == best.strategy else 0
            best = found
        return best

    def improve(
        self, space: Space, mix: Mix, known: Sequence[Strategy], effort: Effort
    ) -> Reply | None:
        """The best of `known` and of what `effort` turns up, or None if that costs too much."""
        if effort is Effort.EVERYTHING:
            if space.size * len(mix) > MAX_ENUMERATED:
                return None
            return self._best_of(space, mix, space)
        incumbent = self._best_of(space, mix, known)
        if incumbent is None:
            return None
        if effort is Effort.GUESS:
            candidates = self._guesses(space, mix)
        else:
            candidates = self._neighbours(space, mix, incumbent.strategy)
        return self._best_of(space, mix, [incumbent.strategy, *candidates])

    def left(self) -> int:
        return self._limit - len(self._game.payoffs.known)

    def _best_of(self, space: Space, mix: Mix, candidates: Iterable[Strategy]) -> Reply | None:
        listed, learning = list(dict.fromkeys(candidates)), space is self._game.choices
        matrix = self.measure(listed, list(mix)) if learning else self.measure(list(mix), listed)
        if matrix is None:
            return None
        payoffs = (matrix if learning else matrix.T) @ list(mix.values())
        best = payoffs.argmax() if learning else payoffs.argmin()
        return Reply(listed[best], float(payoffs[best]), proven=len(listed) == space.size)

    def _neighbours(self, space: Space, mix: Mix, strategy: Strategy) -> list[Strategy]:
        """All the neighbours, or a random few if all would take much of the budget."""
        nearby = list(dict.fromkeys(islice(space.neighbours(strategy), _MAX_NEIGHBOURS)))
        count = max(self.left() // 3 // len(mix), 1)
        return [nearby[i] for i in self._rng.permutation(len(nearby))[:count]]

    def _guesses(self, space: Space, mix: Mix) -> list[Strategy]:
        """The best reply by the additive model, then by noisy copies of that model."""
        use, harm, algorithm = self._additive_model()
        exposure = np.zeros(harm.shape)
        if space is self._game.choices:
            for kind in range(len(harm)):
                chances = feature_chances({t: p for t, p in mix.items() if t.kind == kind})
                exposure[kind, list(chances)] = list(chances.values())
            score = use + (exposure * harm).sum(axis=0)
            kinds = [int(algorithm.argmax()), *self._rng.choice(space.kinds, _GUESSES).tolist()]
        else:
            chances = feature_chances(mix)
            exposure[:, list(chances)] = list(chances.values())
            score = -(exposure * harm)[space.kinds[0]]
            kinds = [space.kinds[0]] * _GUESSES
        noise = (score.std() or 1) * self._rng.normal(size=(_GUESSES, len(score)))
        return [space.best(score + i / 3 * noise[i], kinds[i]) for i in range(_GUESSES)]

    def _additive_model(self) -> tuple[Floats, ...]:
        """Ridge estimates of the worth of each feature, each type's hit on it, each algorithm."""
        n_features, n_types = len(self._game.columns.names), len(self._game.prior)
        shared_harm = n_features * (1 + n_types)
        algorithms = shared_harm + n_types
        recent = list(islice(reversed(self._seen.items()), _MODELLED_PAYOFFS))
        terms: list[int] = []
        ends = [0]
        for (choice, tampering), _ in recent:
            hit = hits(choice, tampering)
            terms += [*choice.features, algorithms + choice.kind]
            terms += [n_features * (1 + tampering.kind) + feature for feature in hit]
            terms += [shared_harm + tampering.kind] * len(hit)
            ends.append(len(terms))
        shape = len(recent), algorithms + len(self._game.choices.kinds)
        design = csr_array((np.ones(len(terms)), terms, ends), shape=shape)
        payoffs = np.array([payoff for _, payoff in recent])
        weights = lsqr(design, (payoffs - payoffs.mean()) / (payoffs.std() or 1), damp=1)[0]
        use, harm, shared, algorithm = np.split(weights, [n_features, shared_harm, algorithms])
        return use, harm.reshape(n_types, n_features) + shared[:, None], algorithm
