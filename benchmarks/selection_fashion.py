"""Figures 2 and 3 of Farchi et al.: accuracy on Fashion-MNIST from one pixel in each of k groups.

The paper does not say how it partitions the pixels, and its text draws a new pixel for every
image, which no deployed learner does. Two partitions and both readings are reported.
"""

import argparse
import gzip
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from advgame.core.progress import track
from advgame.selection.groups import correlated_groups

PIXELS, IMAGES, TRAINING = 784, 1000, 800
GRID = [2, 5, 10, 20, 50, 100, 150, 200, 250, 275, 300, 400, 600, PIXELS]
LEARNERS = {"SVM": SVC, "tree": lambda: DecisionTreeClassifier(random_state=0)}


def read_idx(path, header):
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header)


def accuracies(images, labels, k, seed):
    rng = np.random.default_rng([seed, k])
    partitions = {
        "runs": np.array_split(np.arange(PIXELS), k),
        "correlated": correlated_groups(images[:TRAINING], n_groups=k),
    }
    rows = []
    for partition, (pixels, draws) in product(partitions, [("fixed", 1), ("per image", IMAGES)]):
        chosen = np.column_stack([rng.choice(group, draws) for group in partitions[partition]])
        X = np.take_along_axis(images, chosen, axis=1) / 255
        for name, learner in LEARNERS.items():
            model = learner().fit(X[:TRAINING], labels[:TRAINING])
            accuracy = model.score(X[TRAINING:], labels[TRAINING:])
            rows.append((name, partition, pixels, k, seed, accuracy))
    return rows


def plot(results, path):
    figure = Figure(figsize=(11, 4), layout="constrained")
    for axes, (name, rows) in zip(figure.subplots(1, 2), results.groupby("learner"), strict=True):
        rows.pivot_table("accuracy", "k", ["groups", "pixels"]).plot(ax=axes, title=name)
        axes.set_ylabel("accuracy")
        if name == "SVM":
            axes.axhspan(0.786 - 0.03, 0.786 + 0.03, alpha=0.15, label="the paper, all pixels")
            axes.errorbar(275, 0.77, 0.013, 25, color="black", label="the paper, k = 250 to 300")
            axes.legend()
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--all", action="store_true", help="every k from 2 to 784, not a grid")
    parser.add_argument("--samples", type=int, default=5, help="samples of 1000 images")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    if not options.folder.is_dir():
        parser.error(f"{options.folder} is missing: install Debian's dataset-fashion-mnist")
    images = read_idx(options.folder / "train-images-idx3-ubyte.gz", 16).reshape(-1, PIXELS)
    labels = read_idx(options.folder / "train-labels-idx1-ubyte.gz", 8)

    jobs = []
    for seed in range(options.samples):
        sample = np.random.default_rng(seed).choice(len(images), IMAGES, replace=False)
        drawn = images[sample], labels[sample]
        ks = range(2, PIXELS + 1) if options.all else GRID
        jobs += [delayed(accuracies)(*drawn, k, seed) for k in ks]
    done = track(Parallel(options.jobs, return_as="generator")(jobs), "Training", len(jobs))
    results = pd.DataFrame(
        [row for rows in done for row in rows],
        columns=["learner", "groups", "pixels", "k", "sample", "accuracy"],
    )

    print(
        results.pivot_table("accuracy", "k", ["learner", "groups", "pixels"]).round(3).to_string()
    )
    for title, rows in [
        ("All pixels (the paper's SVM: 0.786 +- 0.030)", results.k == PIXELS),
        ("k from 250 to 300 (the paper's SVM: 0.77 +- 0.013)", results.k.between(250, 300)),
    ]:
        summary = results[rows].groupby(["learner", "groups", "pixels"]).accuracy
        print(f"\n{title}\n{summary.agg(['mean', 'std']).round(3)}")
    Path("results").mkdir(exist_ok=True)
    results.to_csv("results/selection_fashion.csv", index=False)
    plot(results, "results/selection_fashion.png")


if __name__ == "__main__":
    main()
