"""Turning splits on numbers and codes into splits on states."""

import numpy as np

from advgame.core.arrays import Flags, Floats, Indices
from advgame.scores.trees.ensemble import Trees
from advgame.scores.trees.inputs import Inputs
from advgame.scores.trees.nodes import Nodes
from formulations.trees import Forest


def build_trees(nodes: Nodes, inputs: Inputs) -> Trees:
    width = len(inputs.categories)
    counts, edges = np.ones(width, np.int64), [np.zeros(0)] * width
    splits = np.flatnonzero(nodes.left >= 0)
    splits = splits[np.argsort(nodes.feature[splits], kind="stable")]
    used, starts = np.unique(nodes.feature[splits], return_index=True)
    owners, cuts = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for j, group in zip(used.tolist(), np.split(splits, starts)[1:], strict=True):
        if j in inputs.codes:
            counts[j] = len(inputs.codes[j]) + 1
            states = np.tile(np.arange(counts[j]), (len(group), 1))
            goes_left = _route_codes(nodes, group, inputs.codes[j], inputs)
        else:
            edges[j], states, goes_left = _route_numbers(nodes, group, inputs)
            counts[j] = len(edges[j]) + 2
        rows, turns = np.nonzero(np.diff(goes_left, axis=1, prepend=True))
        owners.append(group[rows])
        cuts.append(states[rows, turns])
    owner = np.concatenate(owners)
    forest = Forest(
        counts,
        nodes.roots,
        nodes.left,
        nodes.right,
        nodes.feature,
        cut_offsets=np.append(0, np.cumsum(np.bincount(owner, minlength=len(nodes.left)))),
        cuts=np.concatenate(cuts)[np.argsort(owner, kind="stable")],
        value=nodes.value,
    )
    return Trees(forest, nodes.base, tuple(edges), inputs)


def _route_numbers(nodes: Nodes, group: Indices, inputs: Inputs) -> tuple[Floats, Indices, Flags]:
    """A feature's edges; and for each split, the states where it may turn and their sides."""
    thresholds, sentinel = nodes.threshold[group], inputs.sentinel
    band = [] if sentinel is None else [sentinel.low, sentinel.high]
    edges = np.unique(np.append(thresholds, band))
    edges = edges[edges < np.inf]
    last_left, missing = edges.searchsorted(thresholds)[:, None], len(edges) + 1
    low, high = edges.searchsorted(band) + 1 if band else (missing, missing)
    fixed = np.tile([0, low, high, missing], (len(group), 1))
    states = np.sort(np.hstack([fixed, last_left + 1]), axis=1)
    is_missing = (states == missing) | ((states >= low) & (states < high))
    return edges, states, np.where(is_missing, nodes.missing_left[group, None], states <= last_left)


def _route_codes(nodes: Nodes, group: Indices, codes: Floats, inputs: Inputs) -> Flags:
    """For each split on a feature with categories, whether each state goes left."""
    codes = np.append(codes, np.nan)
    goes_left = codes <= nodes.threshold[group, None]
    missing, sentinel = np.tile(np.isnan(codes), (len(group), 1)), inputs.sentinel
    for row, node in enumerate(group.tolist()):
        if node in nodes.sets:
            listed, left = nodes.sets[node]
            goes_left[row] = (codes[:, None] == listed).any(axis=1) == left
        elif sentinel is not None:
            missing[row] |= sentinel.covers(codes)
    return np.where(missing, nodes.missing_left[group, None], goes_left)
