"""What the defences cost in CPU time, over the plain model's fit or `predict`."""

import argparse
import gc
import time
from functools import partial
from timeit import repeat

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from advgame import (
    AddWords,
    AdversaryAwareClassifier,
    FeatureCosts,
    HardenedClassifier,
    NaiveBayes,
    RemoveWords,
)
from advgame.core.instances import replace_rows, take
from advgame.core.table_encoding import describe_columns, table_encoder
from advgame.files import Dataset
from advgame.measurement import UtilitySelector
from benchmarks import corpora


def seconds(call, repeats=1):
    return min(repeat(call, timer=time.process_time, number=1, repeat=repeats, setup=gc.enable))


def generated():
    X, y = make_classification(20_000, 30, n_informative=20, n_clusters_per_class=1, random_state=1)
    return Dataset(pd.DataFrame(X).add_prefix("c"), y == 1)


def every_third(table):
    return FeatureCosts(dict.fromkeys(table.columns[::3], 1), reward=2.5)


def by_the_unit(table):
    return FeatureCosts({name: {"per_unit": 1 / table[name].std()} for name in table}, reward=2)


def hardening():
    model = make_pipeline(StandardScaler(), LogisticRegression())
    for load in (corpora.spambase, generated):
        data = load()
        X, y = data.instances, data.malicious
        for threat in (every_third, by_the_unit)[: 1 + (load is corpora.spambase)]:
            hardened = HardenedClassifier(model, threat(X))
            hardened.fit(X[::40], y[::40])  # loads compiled code
            plain = seconds(partial(clone(model).fit, X, y), 5)
            yield f"{load.__name__}, {threat.__name__}", plain, seconds(partial(hardened.fit, X, y))


def aware():
    """On rows that it has not met, of which the malicious ones are attacked."""
    tables = corpora.phishing, corpora.credit, corpora.spambase, generated
    for load in (*tables, corpora.lingspam, corpora.enron1, corpora.sms):
        train, test = load().split(0.5)
        model, threat = make_pipeline(CountVectorizer(), NaiveBayes("multinomial")), RemoveWords()
        if load in tables:
            columns, threat = describe_columns(train.instances), every_third(train.instances)
            bayes = NaiveBayes("categorical", min_categories=[each.codes for each in columns])
            model = make_pipeline(FrozenEstimator(table_encoder(columns, one_hot=False)), bayes)
        fitted = AdversaryAwareClassifier(model, threat).fit(train.instances, train.malicious)
        rows = np.flatnonzero(test.malicious)
        attack = fitted.adversary_.attack(take(test.instances, rows))
        sent = replace_rows(test.instances, rows, attack.instances)
        fitted.predict(take(sent, slice(100)))
        plain = seconds(partial(fitted.estimator_.predict, sent), 3)
        yield load.__name__, plain, seconds(partial(fitted.predict, sent))


def selection():
    mail = corpora.enron1()
    X, times = CountVectorizer().fit_transform(mail.instances), []
    for model in (NaiveBayes(), AdversaryAwareClassifier(threat=AddWords())):
        fit = partial(UtilitySelector(model, 0.002, progress=False).fit, X, mail.malicious)
        UtilitySelector(model, max_features=1, progress=False).fit(X, mail.malicious)
        times.append(seconds(fit))
    yield "enron1", *times


def main():
    parts = {part.__name__: part for part in (hardening, aware, selection)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts, help="by default, all")
    threadpool_limits(1)  # idle threads spin, which would count as CPU time
    for name in parser.parse_args().parts or parts:
        for case, plain, ours in parts[name]():
            print(
                f"{name}, {case}: {ours:.3f} s, {ours / plain:.1f} times {plain:.3f} s", flush=True
            )


if __name__ == "__main__":
    main()
