"""The attacker's replies to trees that are still growing."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from advgame.adversary import Adversary
from advgame.adversary.ties import folded
from advgame.core.arrays import Floats, Indices, Values
from advgame.core.instances import Instances, column, concatenate, replace_cells, take
from advgame.scores import Model
from advgame.search.trees.encoding import Encoding, split_features
from advgame.search.trees.tables import ScoredTrees, TreeTableSearch
from advgame.spaces.tables import TableSpace
from advgame.threats import TableThreat
from formulations.trees import TreeBatch

_GRID, _MOST_OWN_VALUES, _OFFERED = 32, 300, 4
_WORK = 1e5  # visits to nodes, for each row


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
        self._effects = _effects(target, space, table)

    def reply(
        self, bare: Model, table: Instances, features: Instances, goal: Floats, reward: Floats
    ) -> tuple[Indices, Instances]:
        """The rows whose score by the trees `bare` can fall to `goal`, and their features then."""
        listed = _Listed(bare, self._space, self._effects)
        search = TreeTableSearch(bare, self._space, "dp", listed)
        scored = ScoredTrees(
            search, self._space.read(self._target.fold(table)), *search.model.read(features)
        )
        # The first edit that is enough: the deepest ones are too alike to learn from.
        gap = scored.score - goal
        plan = scored.deepest(gap, np.zeros(len(gap)), reward, 1.0, _WORK, self._thinned)
        self._scatter(plan.edit, listed.signatures({}))
        found, row = np.unique(plan.row, return_inverse=True)
        changes = {}
        for (name, moves), first in zip(
            self._space.moves.items(), self._space.firsts, strict=False
        ):
            made = (plan.edit >= first) & (plan.edit < first + np.size(moves.values))
            if made.any():
                effect = self._effects[self._space.positions[name]]
                for feature, values in effect.cells.items():
                    changes[feature] = row[made], values[plan.edit[made] - first]
        return found, replace_cells(take(features, found), changes)

    def _thinned(self, problems: TreeBatch) -> TreeBatch:
        """Offer each row a random part of the moves on a column that has many at one price.

        Otherwise all rows crowd into its lowest interval, which the next tree would just fence off.
        """
        cost, columns = problems.cost, problems.move_column
        prices = pd.DataFrame(np.where(np.isinf(cost), np.nan, cost).T)
        is_dearest = prices == prices.groupby(columns).transform("max")
        alike = (is_dearest * is_dearest.groupby(columns).transform("sum")).to_numpy().T
        # Some rows see every move, so that no lone gap stays hidden.
        offered = _OFFERED / np.sqrt(1 - self._random.random((len(cost), 1)))
        is_open = self._random.random(cost.shape) * alike < offered
        return replace(problems, cost=np.where(is_open, cost, np.inf))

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


class _Effect(NamedTuple):
    """The features of one row after each move on a column, and by feature those that it feeds."""

    rows: Instances
    cells: dict[int, Values]


def _effects(target: Model, space: TableSpace, table: Instances) -> dict[int, _Effect]:
    """By position. The column's own values are tried too: a move clears their features."""
    tried, counts = {}, {}
    for name, moves in space.moves.items():
        if len(values := np.asarray(moves.values)):
            p, rows = space.positions[name], np.arange(len(values))
            own = pd.Series(column(table, p)).drop_duplicates()[:_MOST_OWN_VALUES].to_numpy()
            parts = [(rows, values), (np.arange(len(own)), own)]
            tried[p] = concatenate(
                [replace_cells(take(space.row, r * 0), {p: (r, v)}) for r, v in parts]
            )
            counts[p] = len(values)
    if not tried:
        return {}
    with warnings.catch_warnings(action="ignore"):
        features = target.transform(concatenate(list(tried.values())))
    ends, effects = np.cumsum([each.shape[0] for each in tried.values()]), {}
    for p, rows in zip(tried, np.split(np.arange(ends[-1]), ends[:-1]), strict=True):
        part = take(features, rows)
        cells = pd.DataFrame(part.toarray() if sparse.issparse(part) else part)
        fed = np.flatnonzero(
            (cells.ne(cells.iloc[0]) & ~(cells.isna() & cells.iloc[0].isna())).any()
        )
        moved = take(part, slice(counts[p]))
        effects[p] = _Effect(moved, {j: column(moved, j) for j in fed.tolist()})
    return effects


class _Listed(Encoding):
    """The encoding of the listed moves, read from their `effects`."""

    def __init__(self, bare: Model, space: TableSpace, effects: dict[int, _Effect]) -> None:
        assert bare.trees is not None
        split = split_features(bare.trees)
        self.texts, self._states = {}, {}
        self.features = dict.fromkeys(space.positions.values(), split[:0])
        if effects:
            rows = [effect.rows for effect in effects.values()]
            states = bare.trees.states(concatenate(rows), columns=split)
            ends = np.cumsum([each.shape[0] for each in rows])
            for p, part in zip(effects, np.split(states, ends[:-1]), strict=True):
                fed = np.isin(split, list(effects[p].cells))
                self.features[p], self._states[p] = split[fed], part[:, fed]

    def signatures(self, values: Mapping[int, Values]) -> dict[int, Indices]:
        return self._states
