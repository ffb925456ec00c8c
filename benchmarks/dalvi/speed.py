"""Time per message of both players, and the aware `predict` against the plain pipeline's.

Models learn from five of Ling-Spam's folds and classify the other five, with the spam attacked.
"""

import argparse
import timeit
from itertools import product

import numpy as np
import pandas as pd

from advgame.core.progress import track
from benchmarks.corpora import lingspam
from benchmarks.dalvi.protocol import SCENARIOS, attacked_mail, fit_aware, fit_plain


def microseconds(call, texts, repeats):
    call(texts)  # compiles the kernels
    return 1e6 * min(timeit.repeat(lambda: call(texts), number=1, repeat=repeats)) / len(texts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", choices=["bare", "lemm_stop"], default="bare")
    parser.add_argument("--repeats", type=int, default=5, help="the fastest run counts")
    options = parser.parse_args()
    data = lingspam(options.version)
    train, test = (data.take(np.flatnonzero(half)) for half in (data.folds < 5, data.folds >= 5))
    spam = test.take(np.flatnonzero(test.malicious))
    lines = {}
    for words, event_model in track(list(product(["greedy", "all"], SCENARIOS)), "Timing"):
        plain = fit_plain(train, event_model, 10, words)
        for scenario in SCENARIOS[event_model]:
            aware = fit_aware(plain, scenario, train)
            attack = microseconds(aware.adversary_.attack, spam.instances, options.repeats)
            for name, mail in [("spam", spam), ("all", test)]:
                texts = attacked_mail(aware, mail)
                bounds = aware.bounds(texts)
                base, ours, chances = (
                    microseconds(call, texts, repeats)
                    for call, repeats in [
                        (plain.predict, options.repeats),
                        (aware.predict, options.repeats),
                        (aware.predict_proba, 1),
                    ]
                )
                lines[len(plain[0].vocabulary_), scenario, name] = {
                    "attack, per spam": attack,
                    "plain predict": base,
                    "aware predict": ours,
                    "ratio": ours / base,
                    "aware predict_proba": chances,
                    "queries": bounds.queries.mean(),
                    "capped": bounds.capped.sum(),
                }
    table = pd.DataFrame.from_dict(lines, "index").rename_axis(["words", "scenario", "mail"])
    print(f"Microseconds per message: {len(spam)} spam, {len(test)} in all")
    print(table.round(2).to_string())


if __name__ == "__main__":
    main()
