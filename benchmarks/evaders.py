"""Detection of disguised spam on held-out mail, with 1% of its ham blocked."""

import argparse
import subprocess
import time
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from advgame import AddWords, Adversary, HardenedClassifier
from advgame.models.command.feeds import FEEDS
from advgame.models.recipes import choose_scenario, default_model
from benchmarks import corpora
from benchmarks.evasion import WORST_OF, Evaders, detection, threshold_of

CORPORA = ("enron1", "spamassassin", "lingspam", "sms")
FILTERS = (
    "default",
    "hardened words",
    "hardened tf-idf",
    "tf-idf words",
    "tf-idf characters",
    "bogofilter",
)
PROVABLE = FILTERS[:4]
ATTACKED_ROWS = 100


class Bogofilter:
    def fit(self, texts, malicious):
        self._folder = TemporaryDirectory()
        for flag, label in (("-s", True), ("-n", False)):
            self._run(flag, [t for t, m in zip(texts, malicious, strict=True) if m == label])
        return self

    def decision_function(self, texts):
        return np.array(self._run("-TT", texts).split(), float)

    def _run(self, flag, texts):
        command = ["bogofilter", "-C", "-d", self._folder.name, "-M", "-e", flag]
        mbox = FEEDS["mbox"](texts).encode(errors="replace")
        return subprocess.run(command, input=mbox, check=True, capture_output=True).stdout


def filters(texts):
    words = make_pipeline(CountVectorizer(binary=True, min_df=3), LogisticRegression(max_iter=1000))
    tfidf = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC(random_state=0))
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    models = (
        default_model(texts, choose_scenario(texts), "hardened"),
        HardenedClassifier(words, AddWords()),
        HardenedClassifier(tfidf, AddWords()),
        tfidf,
        make_pipeline(characters, LinearSVC(random_state=0)),
        Bogofilter(),
    )
    return dict(zip(FILTERS, models, strict=True))


def informed(model, ham, spam):
    """Detection under the default threat: what is proved, and what the best attack found leaves."""
    scores = model.decision_function(ham)
    adversary = Adversary(model, choose_scenario(spam).threat)
    attack = adversary.attack(spam[:ATTACKED_ROWS], threshold=threshold_of(scores))
    return {
        "proved": np.mean(attack.status == "infeasible"),
        "found": attack.flagged_after.mean(),
        "own threshold blocks": np.mean(scores > 0),
    }


def measure(corpus, names):
    training, test = getattr(corpora, corpus)().split(0.25, 0)
    texts, malicious = training.instances, training.malicious
    ham, spam = (test.take(np.flatnonzero(test.malicious == m)).instances for m in (False, True))
    sent, models, rows = Evaders(texts, malicious).edit(spam), filters(texts), {}
    for name in names:
        start = time.process_time()
        model = models[name].fit(texts, malicious)
        seconds = time.process_time() - start
        row = detection(model.decision_function, ham, sent)
        row["worst"] = min(row[evader] for evader in WORST_OF)
        if name in PROVABLE:
            row |= informed(model, ham, spam)
        rows[name] = {key: 100 * share for key, share in row.items()} | {"fit seconds": seconds}
    return pd.DataFrame(rows).T


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=CORPORA)
    parser.add_argument("--filters", nargs="+", choices=FILTERS, default=FILTERS)
    arguments = parser.parse_args()
    for corpus in arguments.corpora:
        table = measure(corpus, arguments.filters).round(1)
        print(corpus, table.to_string(na_rep=""), sep="\n", flush=True)


if __name__ == "__main__":
    main()
