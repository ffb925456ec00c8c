"""Batch `dp` against HiGHS on the add-length problems of Ling-Spam."""

import math
import time

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB

from advgame.core.progress import track
from benchmarks.corpora import lingspam
from formulations import CamouflageBatch, Moves, total_cost
from solvers import solve_batch
from solvers.benchmark.peers import highs
from solvers.presolve import presolve

REWARD = 20
COST_PER_CHARACTER = 0.1
LOG_THRESHOLD = math.log(5.5)  # utilities 1, -10, -1, 1
RUNS = 20


def add_length_problems():
    """The words that a spammer can add, and the gap and the words of each spam that is flagged."""
    mail = lingspam()
    vectorizer = CountVectorizer(binary=True).fit(mail.instances)
    counts = vectorizer.transform(mail.instances)
    model = BernoulliNB().fit(counts, mail.malicious)
    odds = model.feature_log_prob_ - np.log1p(-np.exp(model.feature_log_prob_))
    lengths = np.array([len(word) for word in vectorizer.get_feature_names_out()])
    words = Moves(np.arange(len(lengths)), COST_PER_CHARACTER * lengths, odds[0] - odds[1])
    gap = model.predict_joint_log_proba(counts) @ [-1, 1] - LOG_THRESHOLD
    flagged = mail.malicious & (gap > 0)
    return words, gap[flagged], counts[flagged]


def time_dp(words, gap, counts):
    started = time.perf_counter()
    solve_batch(CamouflageBatch(gap, REWARD, words, counts))
    return time.perf_counter() - started


def time_highs(batch, solution):
    """HiGHS's own time for one solve of each presolved row, whose cost must be dp's."""
    seconds = []
    for row in track(range(len(batch)), "HiGHS"):
        problem, _ = batch.problem(row)
        problem = problem.restricted_to(presolve(problem))
        cost = math.inf
        if len(problem):
            answer = highs(problem, time_limit=60)
            seconds.append(answer.seconds)
            if answer.is_optimal and problem.accepts(answer.chosen):
                cost = total_cost(problem.cost[answer.chosen].tolist())
        if cost != solution.cost[row]:
            raise SystemExit(f"Row {row}: HiGHS found cost {cost}, and dp {solution.cost[row]}")
    return seconds


def main():
    words, gap, counts = add_length_problems()
    batch = CamouflageBatch(gap, REWARD, words, counts)
    solution = solve_batch(batch)
    first = time_dp(Moves(words.feature, words.cost, words.gain), gap, counts)
    later = np.median([time_dp(words, gap, counts) for _ in range(RUNS)])
    peer = time_highs(batch, solution)

    print(
        f"{len(batch)} flagged spam, {len(words):,} words; {np.isfinite(solution.cost).sum()} can "
        f"evade. Presolve settles {len(batch) - len(peer)} at no charge to HiGHS. All costs agree."
    )
    seconds = pd.Series(
        {"HiGHS, presolved": sum(peer), "dp": later, "dp, sorting the vocabulary too": first}
    )
    table = pd.DataFrame(
        {"µs a message": 1e6 * seconds / len(batch), "speed-up": sum(peer) / seconds}
    )
    print(table.to_string(float_format="{:,.1f}".format))


if __name__ == "__main__":
    main()
