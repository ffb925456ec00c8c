"""From a user's columns, through the model's steps, to the states that its trees tell apart."""

import warnings
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse

from advgame.core.arrays import Floats, Indices, Values
from advgame.core.instances import Instances, column, column_type, replace_cells, take
from advgame.scores import Model
from advgame.scores.columns import ColumnUse
from advgame.scores.trees import Trees
from advgame.spaces.domains import unseen_value
from advgame.spaces.probing import accepted, probe_columns
from advgame.threats.column_cost import is_numeric
from advgame.threats.ranges import FARTHEST, NumberRange

_ROWS_A_PROBE = 2000
_TEXTS_A_PROBE = 200
_REALS = NumberRange(-FARTHEST, FARTHEST)


class Encoding:
    """Which of the trees' features each column feeds, found by trying values in a row.

    `uses` is by position. Each has the trees' thresholds as its edges, in the column's own units.
    `texts` has samples of each column of free text. They may miss some of the features it feeds.
    """

    def __init__(
        self, target: Model, trees: Trees, uses: Mapping[int, ColumnUse], table: Instances
    ) -> None:
        row = take(table, np.zeros(1, np.int64))
        self._target, self._trees, self._row = target, trees, row
        self.texts = _free_texts(table, uses) if target.steps else {}
        numeric = [p for p, use in uses.items() if use.effect not in ("steps", "any")]
        numeric = [p for p in numeric if uses[p].categories is None and p not in self.texts]
        if target.steps or target.front:
            edges = self._probe({p: self._samples(p, use) for p, use in uses.items()}, numeric)
        else:
            self.features = {p: np.array([p])[: int(trees.forest.states[p] > 1)] for p in uses}
            edges = {p: trees.edges[p] for p in numeric}
        self.uses = dict(uses)
        for p, found in edges.items():
            # To XGBoost, a zero that a sparse matrix leaves out is a blank.
            jumps = np.concatenate([found, uses[p].edges, [0] * sparse.issparse(row)])
            jumps = np.unique(jumps[np.abs(jumps) < FARTHEST])
            self.uses[p] = replace(
                uses[p],
                effect="steps",
                edges=jumps,
                examples=_round_numbers(jumps),
                examples_suffice=True,
            )

    def signatures(self, values: Mapping[int, Values]) -> dict[int, Indices]:
        """For each position, the states of its features at each of its `values`."""
        values = {p: each for p, each in values.items() if len(each)}
        height = max(map(len, values.values()), default=1)
        cells = {p: (np.arange(height), np.resize(each, height)) for p, each in values.items()}
        rows = replace_cells(take(self._row, np.zeros(height, np.int64)), cells)
        features = [self.features[p] for p in values]
        wanted = np.concatenate([np.empty(0, np.int64), *features])
        with warnings.catch_warnings(action="ignore"):
            states = self._trees.states(self._target.transform(rows), columns=wanted)
        parts = np.split(states, np.cumsum(list(map(len, features)))[:-1], axis=1)
        return {p: part[: len(values[p])] for p, part in zip(values, parts, strict=False)}

    def _probe(self, samples: Mapping[int, Values], numeric: list[int]) -> dict[int, Floats]:
        """Set `features`, and return the edges of the `numeric` columns."""
        taken = dict(zip(samples, accepted(self._row, samples, self._all_states), strict=True))
        kept = {p: each[taken[p]] for p, each in samples.items()}
        base, split = self._all_states(self._row), split_features(self._trees)
        with warnings.catch_warnings(action="ignore"):
            probed = probe_columns(self._row, kept, self._all_states)
        self.features = {
            p: split[(states != base).any(axis=0)] for p, states in zip(kept, probed, strict=True)
        }
        brackets, holes = {}, {}
        for p in numeric:
            knots = samples[p].astype(np.float64)
            is_open = taken[p][:-1] & taken[p][1:] & ~np.isnan(knots[1:])
            brackets[p], holes[p] = (knots[:-1][is_open], knots[1:][is_open]), knots[~taken[p]]
        return {p: np.append(edges, holes[p]) for p, edges in self._bisect(brackets).items()}

    def _all_states(self, rows: Instances) -> Indices:
        features = self._target.transform(rows)
        return self._trees.states(features, columns=split_features(self._trees))

    def _samples(self, position: int, use: ColumnUse) -> Values:
        """Values that between them move every feature that the column feeds."""
        if position in self.texts:
            return self.texts[position]
        blanks = [np.nan] * use.takes_blank
        if use.categories is not None:
            numeric = is_numeric(use.categories)
            others = [*[unseen_value(use.categories.tolist(), numeric)] * use.takes_unseen, *blanks]
            values = [*use.categories.tolist(), *others, *use.sentinels]
            return np.array(values, None if numeric else object)
        if column_type(self._row, position).kind not in "biuf" and use.effect in ("steps", "any"):
            return np.array(["", *blanks, *use.sentinels], object)
        # Logarithms and roots end at -1 and 0.
        numbers = _REALS.around([-FARTHEST, -1, 0, FARTHEST, *use.edges])
        return np.append(numbers, blanks)

    def _bisect(self, ends: Mapping[int, tuple[Floats, Floats]]) -> dict[int, Floats]:
        """The last number before each change of state. Between `ends`, features are monotone."""
        brackets = {p: (_rank(low), _rank(high)) for p, (low, high) in ends.items() if len(low)}
        edges = {p: [np.empty(0)] for p in ends}
        while brackets:
            # A call to the steps costs more than its rows do, so cut each bracket many times.
            parts = max(4, _ROWS_A_PROBE // max(len(low) for low, _ in brackets.values()))
            points = {}
            for p, (low, high) in brackets.items():
                width = (high - low)[:, None]
                points[p] = low[:, None] + np.minimum(
                    (width // parts + 1) * np.arange(parts + 1), width
                )
            states = self.signatures({p: _number(each.ravel()) for p, each in points.items()})
            brackets = {}
            for p, each in points.items():
                differ = np.diff(states[p].reshape(*each.shape, states[p].shape[1]), axis=1).any(
                    axis=2
                )
                low, high = each[:, :-1][differ], each[:, 1:][differ]
                edges[p].append(_number(low[high == low + 1]))
                if (wide := high > low + 1).any():
                    brackets[p] = low[wide], high[wide]
        return {p: np.concatenate(found) for p, found in edges.items()}


def split_features(trees: Trees) -> Indices:
    """The features that some tree splits on."""
    return np.flatnonzero(trees.forest.states > 1)


def _free_texts(table: Instances, uses: Mapping[int, ColumnUse]) -> dict[int, Values]:
    """For each column of strings that is read, and not as categories: none, all and some texts."""
    texts = {}
    for p, use in uses.items():
        is_read = use.categories is None and use.effect != "steps"
        if is_read and column_type(table, p).kind not in "biuf":
            seen = list(dict.fromkeys(cell for cell in column(table, p) if isinstance(cell, str)))
            if seen:
                texts[p] = np.array(["", " ".join(seen), *seen[:_TEXTS_A_PROBE]], object)
    return texts


def _rank(numbers: Floats) -> Indices:
    """Each number's place among all floats, so that a search ends at neighbours."""
    bits = np.abs(numbers).view(np.int64)
    return np.where(numbers < 0, -bits, bits)


def _number(ranks: Indices) -> Floats:
    return np.asarray(np.copysign(np.abs(ranks).view(np.float64), ranks))


def _round_numbers(edges: Floats) -> Floats:
    """The number of fewest digits in each bin. The outer bins are as wide as their neighbours."""
    if not len(edges):
        return np.zeros(1)
    widths = np.diff(edges)[[0, -1]] if len(edges) > 1 else np.ones(2)
    low, high = np.append(edges[0] - widths[0], edges), np.append(edges, edges[-1] + widths[1])
    digits = np.arange(-15.0, 16)[:, None]
    up, down = 10 ** np.maximum(digits, 0), 10 ** np.maximum(-digits, 0)
    rounded = np.floor(high * up / down) * down / up
    rounded = np.vstack([np.where(rounded > high, -np.inf, rounded), high])
    return np.asarray(rounded[np.argmax(rounded > low, axis=0), np.arange(len(high))])
