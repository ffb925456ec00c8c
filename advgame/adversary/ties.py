"""The search and the attack under a threat that ties columns, or whose reward is a column."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from advgame.adversary.attack import Attack
from advgame.adversary.by_value import ByValue
from advgame.adversary.loop import verified_attack
from advgame.adversary.options import Options
from advgame.core.instances import Instances, form_of
from advgame.scores import Model
from advgame.search.base import Search
from advgame.spaces.folding import Folding
from advgame.spaces.tables import TableSpace
from advgame.threats import FeatureCosts, Threat


def folded(
    target: Model, threat: Threat, options: Options, table: Instances
) -> tuple[Model, Any, Options]:
    """The model, threat and options as the searches take them, for `target.fold(table)`."""
    if not (isinstance(threat, FeatureCosts) and threat.has_ties):
        return target, threat, options
    if threat.groups:
        front = Folding(threat.groups, options.column_names(table), table)
        reference = None if options.reference is None else front.fold(options.reference)
        target, options = replace(target, front=front), replace(options, reference=reference)
    return target, threat.folded(), options


@dataclass
class TiedChoice:
    """Leaves the choice of search to `choose`, on the folded table."""

    target: Model
    threat: Threat
    options: Options
    choose: Callable[[Model, Threat, Options], Any]
    _latest: tuple[list[object], Model, Any] | None = None

    def __call__(self, table: Instances) -> Search[Any]:
        if self._latest is None or self._latest[0] != form_of(table):
            given = folded(self.target, self.threat, self.options, table)
            self._latest = form_of(table), given[0], self.choose(*given)
        _, target, choice = self._latest
        search: Search[Any] = choice(target.fold(table))
        return search


def attacker(search: Search[Any], threat: Any, prize: str | None) -> Callable[..., Attack]:
    """`verified_attack` with this search, keeping to the ties. `prize` is the reward's column."""
    space, attack = search.space, partial(verified_attack, search)
    if not isinstance(space, TableSpace):
        return attack
    if not any(name in space.moves for name in space.sources(prize)):
        prize = None
    if leading := [name for name in space.moves if name in space.inputs or name == prize]:
        by_value = ByValue(search, space.listing(leading, threat, search.target), prize)
        return partial(_unfolded, by_value, search.target)
    return attack if search.target.front is None else partial(_unfolded, attack, search.target)


def is_tied(search: Search[Any], prize: str | None) -> bool:
    """Whether a move brings other changes with it, in other columns or in the reward."""
    space = search.space
    if not isinstance(space, TableSpace):
        return False
    leading = {*space.inputs, *space.sources(prize)}
    return search.target.front is not None or not leading.isdisjoint(space.moves)


def _unfolded(solve: Callable[..., Attack], target: Model, table: Instances, *goal: Any) -> Attack:
    attack = solve(target.fold(table), *goal)
    sent, edits = attack.instances, attack.edits
    if target.front is not None:
        sent, edits = target.front.unfold(sent), target.front.unfold_edits(edits)
    return replace(attack, instances=sent, edits=edits)
