"""Greedy selection by utility on Ling-Spam: what measurement costs buy, and how fast it runs."""

import argparse
import time

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, SequentialFeatureSelector, chi2
from sklearn.pipeline import make_pipeline

from advgame import AddWords, AdversaryAwareClassifier, NaiveBayes, Utilities
from advgame.core.progress import track
from advgame.measurement import UtilitySelector, classifier_utility
from benchmarks.corpora import lingspam

MODEL = NaiveBayes(utilities=Utilities(false_positive=-10))
AWARE_COST = 0.002


def folds(X, data):
    """Each given fold's training and test rows, over the words of its training rows."""
    for train, test in data.given_folds():
        known = X[:, np.unique(X[train].indices)]
        yield known[train], data.malicious[train], known[test], data.malicious[test]


def by_cost(X, data):
    for cost in track([0, 0.0005, 0.002, 0.01], "Costs"):
        rows = []
        for X_train, y_train, X_test, y_test in folds(X, data):
            model = make_pipeline(UtilitySelector(MODEL, cost, progress=False), MODEL)
            selector = model.fit(X_train, y_train)[0]
            utility = classifier_utility(model, X_test, y_test, measurement_costs=0)
            net = classifier_utility(model, X_test, y_test)
            rows.append((len(selector.selected_), utility, net, selector.net_utility_))
        columns = ["words", "test utility", "test net utility", "net utility in the search"]
        yield {"cost a word": cost, **pd.DataFrame(rows, columns=columns).mean()}


def for_the_aware_classifier(X, data):
    judges = {"plain": MODEL, "aware": AdversaryAwareClassifier(MODEL, AddWords())}
    for name, judge in judges.items():
        rows = []
        for X_train, y_train, X_test, y_test in track(folds(X, data), name, 10):
            selector = UtilitySelector(judge, AWARE_COST, progress=False)
            aware = AdversaryAwareClassifier(make_pipeline(selector, MODEL), AddWords())
            aware.fit(X_train, y_train)
            net = [classifier_utility(aware, X_test, y_test, t) for t in (None, AddWords())]
            rows.append((len(aware.estimator_[0].selected_), *net))
        columns = ["words", "net utility unedited", "net utility attacked"]
        yield {"selected for": name, **pd.DataFrame(rows, columns=columns).mean()}


def speed(X, y):
    few = SelectKBest(chi2, k=100).fit_transform(X, y)
    peer = SequentialFeatureSelector(MODEL, n_features_to_select=3, scoring=classifier_utility)
    runs = [
        ("SequentialFeatureSelector", peer, few),
        ("UtilitySelector", UtilitySelector(MODEL, min_features=3, max_features=3), few),
    ]
    for event_model in ("bernoulli", "multinomial"):
        model = NaiveBayes(event_model, utilities=MODEL.utilities)
        selector = UtilitySelector(model, min_features=300, max_features=300)
        runs.append((f"UtilitySelector, {event_model}", selector, X))
    for name, selector, words in runs:
        start = time.perf_counter()
        kept = selector.fit(words, y).get_support().sum()
        seconds = time.perf_counter() - start
        yield {"selector": name, "kept": kept, "of": words.shape[1], "seconds": seconds}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--aware", action="store_true", help="select for the aware classifier")
    aware, data = parser.parse_args().aware, lingspam()
    X = CountVectorizer().fit_transform(data.instances)
    tables = (
        [for_the_aware_classifier(X, data)]
        if aware
        else [by_cost(X, data), speed(X, data.malicious)]
    )
    for rows in tables:
        print(pd.DataFrame(rows).round(4).to_string(index=False), end="\n\n")


if __name__ == "__main__":
    main()
