"""Checking the trees that were read against the library that made them."""

import numpy as np
import pandas as pd


def walk(trees, features):
    """Each row's score, by the definition of `Forest`."""
    forest, states = trees.forest, trees.states(features)
    assert ((states >= 0) & (states < forest.states)).all()
    total = np.full(len(states), trees.bias)
    pending = [(root, np.arange(len(states))) for root in forest.roots[:-1]]
    while pending:
        node, rows = pending.pop()
        if forest.left[node] < 0:
            total[rows] += forest.value[node]
            continue
        cuts = forest.cuts[forest.cut_offsets[node] : forest.cut_offsets[node + 1]]
        assert (np.diff(cuts) > 0).all()
        left = (cuts <= states[rows, forest.column[node], None]).sum(axis=1) % 2 == 0
        pending += [(forest.left[node], rows[left]), (forest.right[node], rows[~left])]
    return total


def check_verdicts(target, X):
    score, error = target.measure(X)
    flagged, clear = target.flags(X), np.abs(score) > error + target.threshold_error
    assert (flagged == (score > 0))[clear].all()
    assert (flagged[score == 0] == target.flags_ties).all()
    assert clear.mean() > 0.5


def check(target, X):
    score, error = target.measure(X)
    assert (np.abs(walk(target.trees, target.transform(X)) - score) <= error).all()
    assert error.max() < 1e-4
    check_verdicts(target, X)


def numbers(blanks=False, rows=400):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 5)) * [1, 1e3, 1, 2, 0]
    X[:, 2] *= rng.random(rows) < 0.5
    X[:, 3] = X[:, 3].round()
    y = X[:, 0] + X[:, 1] / 1e3 + 2 * (X[:, 2] == 0) + X[:, 3] / 2 + rng.normal(size=rows) > 1.5
    if blanks:
        X[rng.random(rows) < 0.3 * y, 0] = np.nan
        X[rng.random(rows) < 0.1, 2] = np.nan
    return X, y.astype(int)


def table(rows=600):
    rng = np.random.default_rng(1)
    shop, code = rng.choice(list("fedcba"), rows), rng.choice([30, 10, 20, 7], rows)
    amount = rng.normal(size=rows)
    y = amount + 2 * np.isin(shop, list("ad")) - 2 * (code == 20) + rng.normal(size=rows) > 0
    X = pd.DataFrame({"amount": amount, "shop": pd.Categorical(shop, list("fedcba")), "code": code})
    X.loc[rng.random(rows) < 0.2 * y, "shop"] = np.nan
    return X.astype({"code": "category"}), y.astype(int)


def around_edges(trees, X):
    """Rows with each edge, the floats beside it, and other awkward numbers, in each column."""
    rng, blocks = np.random.default_rng(0), []
    tiny = float(np.float32(1e-35))
    awkward = [0.0, tiny, -tiny, 2e-35, -2e-35, -999, -999.00001] + [np.nan] * trees.takes_blank
    for j, edges in enumerate(trees.edges):
        edges = edges[np.abs(edges) < 1e30]
        beside = [np.nextafter(edges, -np.inf), np.nextafter(edges, np.inf), np.float32(edges)]
        values = np.repeat(np.concatenate([edges, *beside, awkward]), 8)
        blocks.append(X[rng.integers(len(X), size=len(values))])
        blocks[-1][:, j] = values
    return np.vstack(blocks)
