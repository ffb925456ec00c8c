"""The search by queries on models whose optimum is known, hidden behind `predict`.

Each line is the total cost of its evasions over that of the exact ones, on the rows that it evades.
HopSkipJump is stopped at the same number of queries a row, and keeps the cheapest point that passed
among all that it asked about. It is given the nearest training ham that passes, for nothing.
"""

import argparse
import time
from contextlib import suppress
from types import SimpleNamespace

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from advgame import AddWords, Adversary, FeatureCosts
from advgame.files import split_rows
from benchmarks import corpora

QUERIES, REWARD, TRAINING_TEXTS = 1000, 100, 1500


def split(instances, malicious, seed):
    order = np.random.default_rng(seed).permutation(len(malicious))
    train, test = (order[part] for part in split_rows(instances[order], malicious[order]))
    return instances[train], malicious[train].astype(int), instances[test][malicious[test]]


def games(develop, with_text):
    """Name, fitted model, threat, training rows and malicious test rows."""
    seed = 1 if develop else 2
    if with_text:
        mail = corpora.lingspam() if develop else corpora.enron1()
        texts, labels, spam = split(np.array(mail.instances, object), mail.malicious, seed)
        texts, labels = texts[:TRAINING_TEXTS], labels[:TRAINING_TEXTS]
        words = make_pipeline(CountVectorizer(binary=True), LogisticRegression()).fit(texts, labels)
        yield "text", words, AddWords(), texts, spam

    table = corpora.spambase()
    X, y, spam = split(table.instances.to_numpy(float), table.malicious, seed)
    cuts = np.append(np.zeros(X.shape[1] - 3), np.median(X[:, -3:], axis=0))
    bits, spam_bits = ((rows > cuts).astype(float) for rows in (X, spam))
    flips = FeatureCosts({}, default={"cost": 1, "values": [0, 1]})
    yield "flips", BernoulliNB(binarize=0.5).fit(bits, y), flips, bits, spam_bits

    distance = FeatureCosts({j: {"per_unit": 1 / unit} for j, unit in enumerate(X.std(axis=0))})
    linear = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    yield "distance", linear, distance, X, spam
    trees = GradientBoostingClassifier(n_estimators=50, random_state=0).fit(X, y)
    yield "trees", trees, FeatureCosts({}, default=1), X, spam
    yield "trees, distance", trees, distance, X, spam


def hidden(model, scores):
    methods = ["predict", *["predict_proba"] * scores]
    return SimpleNamespace(**{name: getattr(model, name) for name in methods})


def hop_skip_jump(model, spam, known, price):
    """Each row's cost. Columns are scaled to their range, in which the toolbox works."""
    from art.attacks.evasion import HopSkipJump
    from art.estimators.classification import BlackBoxClassifier

    top, passing = known.max(axis=0), known[model.predict(known) == 0]
    np.random.seed(0)  # the toolbox draws from numpy's global generator

    def attack(row):
        start = passing[price(row, passing).argmin()]
        costs = [price(row, start[None])[0]]

        def predict(points):
            points = points[: QUERIES + 1 - len(costs)] * top
            verdicts = model.predict(points)
            costs.extend(np.where(verdicts == 0, price(row, points), np.inf))
            if len(costs) > QUERIES:
                raise InterruptedError
            return np.eye(2)[verdicts]

        box = BlackBoxClassifier(predict, row.shape, 2, clip_values=(0, 1))
        with suppress(InterruptedError):
            HopSkipJump(box, init_eval=20, verbose=False).generate(
                row[None] / top, x_adv_init=start[None] / top
            )
        return min(costs)

    return np.array([attack(row) for row in spam])


def pricing(name, known):
    """What it costs to turn a row into each of some points."""
    if "distance" in name:
        weights = 1 / known.std(axis=0)
        return lambda row, points: cdist([row], points, "cityblock", w=weights)[0]
    if name == "flips":
        return lambda row, points: ((points > 0.5) != row).sum(axis=1)
    return lambda row, points: (~np.isclose(points, row)).sum(axis=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=30, help="flagged test rows to attack")
    parser.add_argument("--develop", action="store_true", help="use the data for development")
    parser.add_argument("--peer", action="store_true", help="run HopSkipJump in our place")
    parser.add_argument("--only", nargs="*", help="the games to play")
    arguments = parser.parse_args()
    with_text = not arguments.peer and "text" in (arguments.only or ["text"])
    for name, model, threat, known, spam in games(arguments.develop, with_text):
        if arguments.only and name not in arguments.only:
            continue
        spam = spam[model.predict(spam) == 1][: arguments.rows]
        exact = Adversary(model, threat, REWARD, reference=known).attack(spam)
        spam, optimum = spam[exact.status == "optimal"], exact.cost[exact.status == "optimal"]
        for access in ["HopSkipJump"] if arguments.peer else ["scores", "verdicts"]:
            start = time.process_time()
            if arguments.peer:
                cost, queries = hop_skip_jump(model, spam, known, pricing(name, known)), QUERIES
            else:
                asked = hidden(model, access == "scores")
                attack = Adversary(asked, threat, REWARD, reference=known).attack(spam)
                cost, queries = attack.cost, attack.queries.mean()
            found = np.isfinite(cost)
            print(
                f"{name:16}{access:12}{found.sum()} of {len(spam)} evade, "
                f"{cost[found].sum() / optimum[found].sum():.2f}x the optimum, "
                f"{queries:.0f} queries a row, {time.process_time() - start:.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
