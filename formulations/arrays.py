"""A problem as named arrays of numbers, and back."""

from typing import Any

import numpy as np
from scipy import sparse

from formulations.kinds import Problem
from formulations.normalised import NormalisedBatch, Rewrites, Weighting
from formulations.problem import CamouflageProblem
from formulations.trees import Forest, TreeBatch


def to_arrays(problem: Problem) -> tuple[str, dict[str, Any]]:
    """The problem's kind, and its arrays."""
    if isinstance(problem, CamouflageProblem):
        kind = "additive"
        parts = {n: getattr(problem, n) for n in ("feature", "cost", "gain", "gap", "budget")}
    elif isinstance(problem, TreeBatch):
        kind, parts = "trees", vars(problem) | problem.forest._asdict()
        del parts["forest"]
    else:
        kind, parts = "normalised", problem.weighting._asdict() | problem.rewrites._asdict()
        parts |= {name: getattr(problem, name) for name in ("goal", "budget", "most_every")}
        parts["counts"] = problem.counts.toarray()
    return kind, {name: np.asarray(part) for name, part in parts.items()}


def from_arrays(kind: str, parts: dict[str, Any]) -> Problem:
    """The inverse of `to_arrays`. Indices are checked, since the kernels trust them."""
    if kind == "additive":
        return CamouflageProblem(**parts)
    if kind == "trees":
        forest = Forest(*(parts[name] for name in Forest._fields))
        batch = TreeBatch(forest, **{n: a for n, a in parts.items() if n not in Forest._fields})
        _check_trees(batch)
        return batch
    if kind != "normalised":
        raise ValueError(f"there is no kind of problem {kind!r}")
    weight, idf, presence, sublinear, power = (parts[name] for name in Weighting._fields)
    edits = Rewrites(*(parts[name] for name in Rewrites._fields))
    _require(
        weight.shape == idf.shape == parts["counts"].shape[1:],
        edits.old.shape == edits.cost.shape == edits.repeat.shape == edits.every.shape,
        _within(edits.old + 1, len(weight) + 1) and _within(edits.written, len(weight)),
        _are_offsets(edits.offsets, len(edits.old), len(edits.written)),
        (parts["counts"] >= 0).all() and (edits.cost >= 0).all(),
    )
    weighting = Weighting(weight, idf, bool(presence), bool(sublinear), int(power))
    goals = parts["goal"], parts["budget"], parts["most_every"]
    return NormalisedBatch(weighting, edits, sparse.csr_array(parts["counts"]), *goals)


def _check_trees(batch: TreeBatch) -> None:
    forest, nodes, moves = batch.forest, len(batch.forest.left), len(batch.move_column)
    splits = np.flatnonzero(forest.left >= 0)
    children = np.concatenate([forest.left[splits], forest.right[splits]])
    _require(
        nodes == len(forest.right) == len(forest.column) == len(forest.value),
        _are_offsets(forest.roots, len(forest.roots) - 1, nodes),
        _are_offsets(forest.cut_offsets, nodes, len(forest.cuts)),
        _within(children, nodes),
        len(np.union1d(children, forest.roots[:-1])) == len(children) + len(forest.roots) - 1,
        _within(forest.column[splits], len(forest.states)),
        _within(forest.cuts, forest.states.max(initial=0) + 1),
        batch.state.shape == (len(batch), len(forest.states)),
        _within(batch.state, forest.states) and _within(batch.move_column, len(forest.states)),
        _within(batch.move_state, forest.states[batch.move_column]),
        batch.cost.shape == (len(batch), moves) and (batch.cost >= 0).all(),
        not len(batch.weight) or batch.weight.shape == (*batch.limit.shape, moves),
    )


def _within(indices: Any, size: Any) -> bool:
    return bool(indices.dtype.kind == "i" and ((indices >= 0) & (indices < size)).all())


def _are_offsets(offsets: Any, runs: int, size: int) -> bool:
    rises = _within(np.diff(offsets), size + 1)
    return bool(len(offsets) == runs + 1 and offsets[0] == 0 and offsets[-1] == size and rises)


def _require(*conditions: object) -> None:
    if not all(conditions):
        raise ValueError("its arrays do not fit together")
