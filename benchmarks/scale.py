"""Time and memory of a whole audit: a million messages, a million table rows, and a tenth of each.

Each audit runs in a fresh process. Its memory, with that of its workers, is sampled from outside
and counted from the moment when the input and the model are ready.
"""

import argparse
import hashlib
import multiprocessing
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import pandas as pd
import psutil
from joblib.externals.loky import get_reusable_executor
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from advgame import AddLength, FeatureCosts
from advgame.auditing import audit
from advgame.core.progress import track

VOCABULARY, WORDS_PER_MESSAGE = 200_000, 30
CATEGORICAL, NUMERIC = [f"c{n}" for n in range(15)], [f"n{n}" for n in range(5)]
TRAINING_ROWS, BLOCK = 40_000, 10_000


def mail(rows: int) -> tuple[Any, ...]:
    """Half are spam. Words follow Zipf's law, each leaning a little to one class."""
    random = np.random.default_rng(0)
    words = np.array([f"w{n:x}" for n in range(VOCABULARY)], object)
    rates = np.exp(random.normal(0, 0.6, (2, VOCABULARY))) / np.arange(10, VOCABULARY + 10)

    def draw(count: int) -> tuple[list[str], Any]:
        texts = [
            " ".join(message)
            for rate in rates
            for block in np.array_split(np.arange(count // 2), 1 + count // BLOCK)
            for message in random.choice(
                words, (len(block), WORDS_PER_MESSAGE), p=rate / rate.sum()
            )
        ]
        order = random.permutation(len(texts))
        return [texts[row] for row in order], order >= count // 2

    model = make_pipeline(CountVectorizer(binary=True, vocabulary=words), BernoulliNB())
    return model.fit(*draw(TRAINING_ROWS)), *draw(rows), AddLength(0.1), 2


def table(rows: int) -> tuple[Any, ...]:
    """Half are fraud. Of 20 columns, 10 can change: 8 at a flat cost and 2 by the unit."""
    random = np.random.default_rng(0)
    risks = random.normal(0, 0.7, (len(CATEGORICAL), 6))
    risks -= risks.mean(axis=1, keepdims=True)

    def draw(count: int) -> tuple[Any, Any]:
        columns, risk = {}, random.logistic(size=count)
        for name, by_level in zip(CATEGORICAL, risks, strict=True):
            levels = random.integers(6, size=count)
            columns[name] = pd.Categorical.from_codes(levels, list("uvwxyz"))
            risk += by_level[levels]
        for name in NUMERIC:
            columns[name] = random.integers(41, size=count)
            risk += (columns[name] - 20) / 12
        return pd.DataFrame(columns), risk > 0

    steps = make_column_transformer((OneHotEncoder(), CATEGORICAL), (StandardScaler(), NUMERIC))
    model = make_pipeline(steps, LogisticRegression()).fit(*draw(TRAINING_ROWS))
    flat = {name: 1 + n / 2 for n, name in enumerate(CATEGORICAL[:8])}
    by_unit = {name: {"per_unit": 0.15, "min": 0, "max": 40} for name in NUMERIC[:2]}
    return model, *draw(rows), FeatureCosts(flat | by_unit), 4


def run(make: Any, rows: int, n_jobs: int, parent: Connection) -> None:
    model, instances, labels, threat, reward = make(rows)
    audit(model, instances[:50], labels[:50], threat, reward, locks=0)  # loads compiled kernels
    parent.send(psutil.Process().memory_info().rss)
    start = time.perf_counter()
    report = audit(model, instances, labels, threat, reward, n_jobs=n_jobs)
    seconds = time.perf_counter() - start
    parent.send({"seconds": seconds, "evaded": report.outcomes["evaded"], "exact": report.exact})
    digest = hashlib.sha256(report.to_json().encode())
    digest.update(pd.util.hash_pandas_object(report.results).to_numpy().tobytes())
    parent.send(digest.hexdigest()[:8])
    get_reusable_executor().shutdown()


def measure(make: Any, rows: int, n_jobs: int) -> dict[str, Any]:
    context = multiprocessing.get_context("spawn")
    here, there = context.Pipe()
    process = context.Process(target=run, args=(make, rows, n_jobs, there))
    process.start()
    there.close()
    base = peak = here.recv()
    root, cpu = psutil.Process(process.pid), {}
    cpu_before = sum(root.cpu_times()[:2])
    while not here.poll(0.1):
        with suppress(psutil.NoSuchProcess):
            family = [root, *root.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
    result, digest = here.recv(), here.recv()
    process.join()
    cpu_seconds = sum(cpu.values()) - cpu_before
    return {
        "data": make.__name__,
        "rows": rows,
        "n_jobs": n_jobs,
        **result,
        "CPU seconds": cpu_seconds,
        "cores": cpu_seconds / result["seconds"],
        "peak MB": peak / 1e6,
        "MB beyond input": (peak - base) / 1e6,
        "digest": digest,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", choices=["mail", "table"])
    options = parser.parse_args()
    cases = [
        (make, rows, n_jobs)
        for make in (mail, table)
        if options.only in (None, make.__name__)
        for rows, n_jobs in [(options.rows // 10, 1), (options.rows, 1), (options.rows, 2)]
    ]
    results = pd.DataFrame([measure(*case) for case in track(cases, "Auditing")])
    print(results.round(1).to_string(index=False))
    if results.groupby(["data", "rows"])["digest"].nunique().max() > 1:
        raise SystemExit("n_jobs changed a report")


if __name__ == "__main__":
    main()
