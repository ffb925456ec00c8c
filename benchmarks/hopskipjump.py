"""The cheapest evasion on binarised Spambase: `Adversary` against HopSkipJump.

Both attack the same held-out spam and the same BernoulliNB, and pay 1 for each flipped feature.
HopSkipJump works on real numbers, so the model reads a value above 0.5 as present, and only the
features that cross that line count. It also starts from the nearest training ham that passes, so
it always succeeds. It sees only decisions, whereas `Adversary` reads the model.
"""

import argparse
import time
from functools import partial

import numpy as np
import pandas as pd
from art.attacks.evasion import HopSkipJump
from art.estimators.classification import SklearnClassifier
from scipy.spatial.distance import cdist
from sklearn.naive_bayes import BernoulliNB

from advgame import Adversary, FeatureCosts
from advgame.core.progress import track
from advgame.files import split_rows
from benchmarks.corpora import spambase

REPEATS = 5


def binarised_spambase():
    """Words and characters are present or absent; the last three columns are cut at the median."""
    data = spambase()
    values = data.instances.to_numpy(float)
    train, test = split_rows(values, data.malicious)
    cuts = np.append(np.zeros(values.shape[1] - 3), np.median(values[train, -3:], axis=0))
    X = (values > cuts).astype(float)
    return X[train], data.malicious[train], X[test], data.malicious[test]


def exact(model, spam):
    flips = FeatureCosts({}, default={"cost": 1, "values": [0, 1]})
    attack = Adversary(model, flips, reward=spam.shape[1] + 1).attack(spam)
    if not (attack.status == "optimal").all():
        raise SystemExit("Adversary did not prove every evasion cheapest.")
    return attack.instances


def hop_skip_jump(model, spam, starts, **options):
    np.random.seed(0)  # the toolbox draws from numpy's global generator
    attack = HopSkipJump(SklearnClassifier(model, clip_values=(0, 1)), verbose=False, **options)
    return attack.generate(spam, x_adv_init=starts.copy())


def timed(attack, model, spam):
    """The seconds taken, setting up included, and each row's flips; inf where it is caught."""
    start = time.perf_counter()
    sent = attack(model, spam) > 0.5
    seconds = time.perf_counter() - start
    return seconds, np.where(model.predict(sent), np.inf, (sent != spam).sum(axis=1))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100, help="flagged test spam to attack")
    rows = parser.parse_args().rows

    X, is_spam, X_test, test_is_spam = binarised_spambase()
    model = BernoulliNB(binarize=0.5).fit(X, is_spam.astype(int))
    flagged = X_test[test_is_spam & (model.predict(X_test) == 1)]
    spam = np.random.default_rng(0).permutation(flagged)[:rows]
    passing = X[~is_spam & (model.predict(X) == 0)]
    starts = passing[cdist(spam, passing, "hamming").argmin(axis=1)]

    exact(model, spam)  # loads the compiled solver
    runs = [timed(exact, model, spam) for _ in range(REPEATS)]
    our_seconds, fewest = np.median([seconds for seconds, _ in runs]), runs[0][1]
    results = {"Adversary": (our_seconds, fewest)}
    settings = {"HopSkipJump, defaults": {}, "HopSkipJump, 5 iterations": {"max_iter": 5}}
    for name, options in track(settings.items(), "HopSkipJump"):
        results[name] = timed(partial(hop_skip_jump, starts=starts, **options), model, spam)

    table = pd.DataFrame(
        {
            "attack": name,
            "evaded": np.isfinite(flips).sum(),
            "mean flips": flips[np.isfinite(flips)].mean(),
            "fewer than exact": (flips < fewest).sum(),
            "more than exact": (flips > fewest).sum(),
            "ms a row": 1000 * seconds / len(spam),
            "time ratio": seconds / our_seconds,
        }
        for name, (seconds, flips) in results.items()
    )
    print(f"{len(spam)} of {len(flagged)} flagged test spam, {spam.shape[1]} binary features")
    print(table.to_string(index=False, float_format="{:.2f}".format))
    if table["fewer than exact"].any() or np.isinf(fewest).any():
        raise SystemExit("Adversary was costlier than HopSkipJump on some row.")


if __name__ == "__main__":
    main()
