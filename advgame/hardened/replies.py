"""The attacker's replies to trees that are still growing."""

import warnings
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from advgame.adversary import Adversary
from advgame.adversary.ties import folded
from advgame.core.arrays import Floats, Indices, Values
from advgame.core.instances import Instances, column, concatenate, replace_cells, take
from advgame.scores import Model
from advgame.search.trees.encoding import Encoding, split_features
from advgame.search.trees.tables import ScoredTrees, TreeTableSearch
from advgame.spaces.tables import TableSpace
from advgame.threats import TableThreat

_GRID = 32


class TreeAttacker:
    """The tree search on moves that are listed and encoded once, for any trees behind the steps.

    Building a search calls the steps dozens of times, which would be most of the training time.
    """

    def __init__(self, adversary: Adversary, table: Instances) -> None:
        target, threat, options = folded(
            adversary.target, adversary.threat, adversary.options, table
        )
        self._target, table = target, target.fold(table)
        assert target.trees is not None
        assert isinstance(threat, TableThreat)
        names = options.column_names(table)
        given = target.column_uses(names, by_name=isinstance(table, pd.DataFrame))
        uses = Encoding(target, target.trees, dict(enumerate(given[n] for n in names)), table).uses
        self._numeric: list[str] = []
        self._random = np.random.default_rng(0)
        for p, use in uses.items():
            # Later trees may split where these do not.
            if use.effect == "steps" and given[names[p]].effect != "steps":
                numbers = pd.Series(column(table, p)).dropna().to_numpy(np.float64)
                cuts = np.quantile(numbers, np.linspace(0, 1, _GRID)) if len(numbers) else []
                uses[p] = replace(use, edges=np.union1d(use.edges, cuts))
                self._numeric.append(names[p])
        by_name = dict(zip(names, uses.values(), strict=True))
        self._space = space = TableSpace.build(target, threat, names, table, table, uses=by_name)
        self._encoded: dict[int, Instances] = {}
        with warnings.catch_warnings(action="ignore"):
            for name, moves in space.moves.items():
                if len(values := np.asarray(moves.values)):
                    p, rows = space.positions[name], np.arange(len(values))
                    edited = replace_cells(take(space.row, rows * 0), {p: (rows, values)})
                    self._encoded[p] = concatenate([space.row, edited])
            if self._encoded:
                sizes = [each.shape[0] for each in self._encoded.values()]
                features = target.transform(concatenate(list(self._encoded.values())))
                parts = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
                self._encoded = {
                    p: take(features, part) for p, part in zip(self._encoded, parts, strict=True)
                }

    def reply(
        self, bare: Model, table: Instances, features: Instances, goal: Floats, reward: Floats
    ) -> tuple[Indices, Instances]:
        """The rows whose score by the trees `bare` can fall to `goal`, and their features then."""
        listed = _Listed(bare, self._space, self._encoded)
        search = TreeTableSearch(bare, self._space, "dp", listed)
        # Training wants edits that exist, and no bound on those that are not listed.
        search.sampled = search.unsure = []
        scored = ScoredTrees(
            search, self._space.read(self._target.fold(table)), *search.model.read(features)
        )
        plan = scored.solve(np.arange(len(goal)), scored.score - goal, reward)
        self._scatter(plan.edit, listed.signatures({}))
        if not len(found := np.unique(plan.row)):
            return found, take(features, found)
        with warnings.catch_warnings(action="ignore"):
            return found, self._target.transform(take(scored.batch.apply(plan), found))

    def _scatter(self, edit: Indices, signatures: Mapping[int, Indices]) -> None:
        """Redraw each new number among those of the same cost and leaves, in place.

        The search gives every row the same one, which the next tree would just fence off.
        """
        space = self._space
        for (name, moves), first in zip(space.moves.items(), space.firsts, strict=False):
            made = np.flatnonzero((edit >= first) & (edit < first + np.size(moves.values)))
            if (
                len(made)
                and name in self._numeric
                and not (callable(moves.cost) or name in space.tied)
            ):
                keys = np.column_stack(
                    [signatures[space.positions[name]], moves.costs_from(np.zeros(1))[0]]
                )
                kind = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
                counts, own = np.bincount(kind), kind[edit[made] - first]
                place = (np.cumsum(counts) - counts)[own] + self._random.integers(counts[own])
                edit[made] = first + np.argsort(kind, kind="stable")[place]


class _Listed(Encoding):
    """`encoded` has, by position, the features of one row and then of each move on it."""

    def __init__(self, bare: Model, space: TableSpace, encoded: dict[int, Instances]) -> None:
        assert bare.trees is not None
        split = split_features(bare.trees)
        self.texts, self._states = {}, {}
        self.features = dict.fromkeys(space.positions.values(), split[:0])
        if encoded:
            states = bare.trees.states(concatenate(list(encoded.values())), columns=split)
            ends = np.cumsum([each.shape[0] for each in encoded.values()])
            for p, part in zip(encoded, np.split(states, ends[:-1]), strict=True):
                moved = (part != part[0]).any(axis=0)
                self.features[p], self._states[p] = split[moved], part[1:, moved]

    def signatures(self, values: Mapping[int, Values]) -> dict[int, Indices]:
        return self._states
