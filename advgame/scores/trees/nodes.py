"""The nodes of all trees in flat arrays, as treelite reads them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from advgame.core.arrays import Flags, Floats, Indices, Values, rows_of

_CATEGORICAL_SPLIT = 2


class UnreadableError(ValueError):
    """The trees cannot be read exactly; the message says why."""


@dataclass(frozen=True)
class Nodes:
    """Trees on numbers. Tree t has the nodes `roots[t]:roots[t + 1]`; a leaf's `left` is -1.

    Attributes
    ----------
    threshold : a number goes left if it is at most this.
    missing_left : whether a missing value goes left.
    sets : for each categorical split, some codes and whether they go left. Others go the other way.
    value, base : what each leaf adds to the raw score, and the score before any tree. Of a score
        for each class, they are the second's less the first's.
    """

    roots: Indices
    left: Indices
    right: Indices
    feature: Indices
    threshold: Floats
    missing_left: Flags
    sets: dict[int, tuple[Values, bool]]
    value: Floats
    base: float

    def leaf_ranges(self) -> tuple[Floats, Floats]:
        """The least and the greatest leaf of each tree."""
        leaves, starts = np.where(self.left < 0, self.value, np.nan), self.roots[:-1]
        return np.fmin.reduceat(leaves, starts), np.fmax.reduceat(leaves, starts)

    def double_rounding_error(self) -> float:
        """A bound on the error of adding up a leaf of each tree in float64, in any order."""
        size = abs(self.base) + np.abs(self.leaf_ranges()).max(axis=0).sum()
        return float(max(1e-12, len(self.roots) * np.finfo(np.float64).eps * size))


class SeveralTargetsError(UnreadableError):
    """Queries would be no use either."""


def read_nodes(model: Any) -> Nodes:
    """The nodes of a treelite model, with its thresholds as they are and no averaging."""
    if not model.num_tree:
        raise UnreadableError("it has no trees")
    trees = [model.get_tree_accessor(t) for t in range(model.num_tree)]
    header = model.get_header_accessor()

    def field(name: str, dtype: type = np.int64) -> Values:
        # Concatenating copies the fields, which are views of memory that the model owns.
        return np.concatenate([tree.get_field(name) for tree in trees]).astype(dtype)

    roots = np.append(0, np.cumsum(field("num_nodes")))
    tree_of, left = rows_of(roots), field("cleft")
    is_leaf, class_of = left < 0, header.get_field("class_id")[tree_of]
    value = np.where(is_leaf, field("leaf_value", np.float64), 0.0)
    base = np.array(header.get_field("base_scores"))
    if header.get_field("num_class").tolist() == [2]:
        value[class_of == 0] *= -1
        if (class_of < 0).any():
            vectors = field("leaf_vector", np.float64)
            sizes = np.array([len(tree.get_field("leaf_vector")) for tree in trees])
            starts = field("leaf_vector_begin") + (np.cumsum(sizes) - sizes)[tree_of]
            both = is_leaf & (class_of < 0)
            value[both] = vectors[starts[both] + 1] - vectors[starts[both]]
        base = base[-1:] - base[:1]
    elif header.get_field("num_class").tolist() != [1]:
        raise SeveralTargetsError("it predicts several targets, not one of two classes")
    categorical = np.flatnonzero(field("node_type") == _CATEGORICAL_SPLIT)
    return Nodes(
        roots,
        left=np.where(is_leaf, -1, left + roots[tree_of]),
        right=np.where(is_leaf, -1, field("cright") + roots[tree_of]),
        feature=np.where(is_leaf, -1, field("split_index")),
        threshold=field("threshold", np.float64),
        missing_left=field("default_left", np.bool_),
        sets=_read_sets(trees, roots, categorical, tree_of[categorical]),
        value=value,
        base=float(base[0]),
    )


def _read_sets(
    trees: list[Any], roots: Indices, nodes: Indices, tree_of: Indices
) -> dict[int, tuple[Values, bool]]:
    sets = {}
    for t in np.unique(tree_of).tolist():
        codes, begin, end, go_right = (
            np.array(trees[t].get_field(f"category_list{part}"), np.int64)
            for part in ("", "_begin", "_end", "_right_child")
        )
        for node in nodes[tree_of == t].tolist():
            at = node - roots[t]
            sets[node] = codes[begin[at] : end[at]], not go_right[at]
    return sets


def last_single_at_most(limits: Floats) -> Floats:
    """For each limit, the last float64 that is at most it once rounded to float32."""
    with np.errstate(over="ignore"):
        below = limits.astype(np.float32)
        below = np.where(below > limits, np.nextafter(below, np.float32(-np.inf)), below)
        above = np.nextafter(below, np.float32(np.inf))
        # Rounding overflows as if the float32 after the greatest were 2**128.
        ends = np.clip(np.array([below, above], np.float64), -(2.0**128), 2.0**128)
        middle = ends.mean(axis=0)
        last = np.where(middle.astype(np.float32) > below, np.nextafter(middle, -np.inf), middle)
    return np.where(limits == np.inf, np.inf, last)


def last_single_below(limits: Floats) -> Floats:
    """For each limit, the last float64 that is below it once rounded to float32."""
    return last_single_at_most(np.nextafter(limits, -np.inf))
