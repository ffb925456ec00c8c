"""The game of Farchi et al. under any payoff."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from advgame.core.names import require_known
from advgame.selection.double_oracle import double_oracle
from advgame.selection.groups import Columns
from advgame.selection.payoffs import FunctionPayoffs, Payoffs, check_budget
from advgame.selection.replies import MAX_ENUMERATED, Game, Reply, ReplySearch
from advgame.selection.solution import MatrixGame, Solution
from advgame.selection.strategies import Attacker, Mix, Space, Strategy, attacker_types

METHODS = ("auto", "enumerate", "double_oracle")
DEFAULT_BUDGET = 100_000


class SelectionGame(Game):
    """The learner picks an algorithm and one feature a group; the attacker, one feature a group.

    Parameters
    ----------
    groups : a partition of the columns, by position or by name.
    payoff : what the learner maximises, from its `Strategy` and the attacker's.
    attackers : types, drawn by their priors; by default one, who reaches everything.
    n_learners : how many algorithms the learner can pick from.
    names : the columns in order, if that is not the order of the groups.

    >>> def payoff(choice, tampering):
    ...     return 0.5 if choice.features == tampering.features else 0.9
    >>> round(SelectionGame([[0, 1], [2, 3]], payoff).solve().value, 3)
    0.8
    """

    def __init__(
        self,
        groups: Sequence[Sequence[Hashable]],
        payoff: Callable[[Strategy, Strategy], float] | Payoffs,
        attackers: Sequence[Attacker] | None = None,
        n_learners: int = 1,
        names: Iterable[Hashable] | None = None,
    ) -> None:
        self.columns = Columns.of(groups) if names is None else Columns(names)
        self.groups = self.columns.partition(groups)
        attackers = attacker_types(attackers)
        if n_learners < 1:
            raise ValueError("a game needs at least one learner")
        self.payoffs = payoff if isinstance(payoff, Payoffs) else FunctionPayoffs(payoff)
        self.choices = Space(self.groups, len(self.groups), range(n_learners))
        self.tamperings = [a.space(self.groups, self.columns, i) for i, a in enumerate(attackers)]
        self.prior = [a.prior / sum(other.prior for other in attackers) for a in attackers]

    def solve(
        self,
        method: str = "auto",
        budget: int = DEFAULT_BUDGET,
        random_state: int | None = 0,
        progress: bool = False,
    ) -> Solution:
        """Find a dominant choice or an equilibrium, evaluating at most `budget` new payoffs.

        "auto" splits an additive game, enumerates another if the budget allows, and otherwise
        uses the double oracle.
        """
        require_known(method, METHODS, "method")
        check_budget(budget, "budget")
        if method == "auto" and (solution := self._split()):
            return solution
        cells = self.choices.size * sum(space.size for space in self.tamperings)
        if method != "double_oracle" and cells <= MAX_ENUMERATED:
            choices = list(self.choices)
            tamperings = [tampering for space in self.tamperings for tampering in space]
            if (cost := self.payoffs.cost(choices, tamperings, budget)) <= budget:
                with self.payoffs.progress(cost, progress):
                    return MatrixGame(self.payoffs, choices, tamperings, self.prior).solve()
        if method == "enumerate":
            limit = f"{MAX_ENUMERATED:,} cells" if cells > MAX_ENUMERATED else "the budget"
            raise ValueError(
                f"the game is too large to enumerate: it exceeds {limit}; use method='auto'"
            )
        with self.payoffs.progress(budget, progress):
            return double_oracle(self, budget, np.random.default_rng(random_state))

    def best_response(
        self,
        frequencies: Mapping[Any, float],
        budget: int = DEFAULT_BUDGET,
        random_state: int | None = 0,
    ) -> Reply:
        """The best choice against an attacker who tampers with these columns this often.

        >>> game = SelectionGame([[0, 1]], lambda mine, theirs: float(mine != theirs))
        >>> game.best_response({(0,): 9, (1,): 1})
        Reply(strategy=Strategy(features=(1,), kind=0), payoff=0.9, proven=True)
        """
        search = ReplySearch(self, budget, np.random.default_rng(random_state))
        return search.best(self.choices, self.observed_attack(frequencies))

    def worst_case(
        self,
        mix: Mix,
        budget: int = DEFAULT_BUDGET,
        random_state: int | None = 0,
        suspects: Sequence[Strategy] = (),
    ) -> list[Reply]:
        """Each attacker type's best reply to the learner's `mix`. `suspects` are tried first."""
        rng = np.random.default_rng(random_state)
        share = budget // len(self.tamperings)
        return [ReplySearch(self, share, rng).best(s, mix, suspects) for s in self.tamperings]

    def observed_attack(self, frequencies: Mapping[Any, float]) -> Mix:
        """`frequencies` as chances. A key is a `Strategy`, some columns, or one column."""
        counts = np.array(list(frequencies.values()), dtype=float)
        if not (np.isfinite(counts).all() and (counts >= 0).all() and counts.sum() > 0):
            raise ValueError("frequencies must be finite, not negative, and not all zero")
        attack: dict[Strategy, float] = {}
        for seen, chance in zip(frequencies, (counts / counts.sum()).tolist(), strict=True):
            tampering = self.tampering(seen)
            attack[tampering] = attack.get(tampering, 0) + chance
        return attack

    def tampering(self, seen: Strategy | Sequence[Hashable] | Hashable) -> Strategy:
        """Tampered columns as a `Strategy`, by default of the first type that reaches them all."""
        kinds: Sequence[int] = range(len(self.prior))
        if isinstance(seen, Strategy):
            if seen.kind not in kinds:
                raise ValueError(f"unknown attacker type {seen.kind!r}")
            kinds, seen = [seen.kind], seen.features
        columns: Any = [seen] if np.isscalar(seen) else seen
        features = sorted(set(self.columns.positions(columns)))
        for kind in kinds:
            if self.tamperings[kind].features.issuperset(features):
                return Strategy(tuple(features), kind)
        names = [self.columns.names[feature] for feature in features]
        raise ValueError(f"columns {names} are beyond the reach of attacker types {list(kinds)}")

    def _split(self) -> Solution | None:
        """The solution found group by group, if the payoffs are known to add over the groups."""
        return None
