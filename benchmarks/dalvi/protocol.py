"""The paper's set-up: its three scenarios, three utility matrices and greedy word selection."""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

from advgame import AddLength, AddWords, AdversaryAwareClassifier, NaiveBayes, Synonyms, Utilities
from advgame.core.instances import replace_rows
from advgame.core.progress import track
from advgame.measurement import UtilitySelector

REWARD = 20
PENALTIES = (10, 100, 1000)
SCENARIOS = {"bernoulli": ("add words", "add length"), "multinomial": ("synonyms",)}
SETTINGS = {"paper": {"attack_rate": 1, "preimage": "lower"}, "default": {}}
RESULTS = Path("results")


def parser(description, lingspam=True):
    options = argparse.ArgumentParser(description=description)
    if lingspam:
        options.add_argument("--version", choices=["lemm_stop", "bare"], default="lemm_stop")
    options.add_argument("--words", choices=["greedy", "top100", "all"], default="greedy")
    options.add_argument("--penalties", type=int, nargs="+", default=PENALTIES)
    options.add_argument("--jobs", type=int, default=1)
    return options


@cache
def threat(scenario):
    makers = {"add words": AddWords, "add length": AddLength, "synonyms": Synonyms.from_wordnet}
    return makers[scenario]()


def fit_plain(train, event_model, penalty, words="greedy", fit_prior=True):
    """Naive Bayes on words that are chosen from the training messages alone."""
    utilities = Utilities(false_positive=-penalty)
    classifier = NaiveBayes(event_model, utilities=utilities, fit_prior=fit_prior)
    vectorizer = CountVectorizer(binary=event_model == "bernoulli")
    counts = vectorizer.fit_transform(train.instances)
    kept = np.arange(counts.shape[1])
    if words == "greedy":
        kept = UtilitySelector(classifier, progress=False).fit(counts, train.malicious).selected_
    elif words == "top100":
        common = np.flatnonzero((counts > 0).sum(axis=0) >= 20)
        by_information = SelectKBest(mutual_info_classif, k=100)
        kept = common[by_information.fit(counts[:, common] > 0, train.malicious).get_support()]
    vectorizer.set_params(vocabulary=vectorizer.get_feature_names_out()[kept].tolist()).fit([])
    return make_pipeline(vectorizer, classifier.fit(counts[:, kept], train.malicious))


def fit_aware(plain, scenario, train, **settings):
    aware = AdversaryAwareClassifier(FrozenEstimator(plain), threat(scenario), REWARD, **settings)
    return aware.fit(train.instances, train.malicious)


def attacked_mail(aware, test):
    """The test messages, with the spam as the adversary sends it."""
    spam = np.flatnonzero(test.malicious)
    attack = aware.adversary_.attack(test.take(spam).instances)
    return replace_rows(test.instances, spam, attack.instances)


def play(train, test, event_model, penalty, words, fit_prior=True):
    """One line per scenario, classifier and kind of mail, for one split."""
    plain, spam = fit_plain(train, event_model, penalty, words, fit_prior), test.malicious
    lines = []
    for scenario in SCENARIOS[event_model]:
        aware = fit_aware(plain, scenario, train)
        defaults = aware.get_params(deep=False)
        for mail, texts in [("unedited", test.instances), ("attacked", attacked_mail(aware, test))]:
            verdicts = {"naive Bayes": (plain.predict(texts), 0)}
            for name, settings in SETTINGS.items():
                bounds = aware.set_params(**defaults | settings).bounds(texts)
                verdicts[f"aware, {name}"] = bounds.flagged.to_numpy(), bounds.capped.sum()
            for classifier, (flagged, capped) in verdicts.items():
                lines.append(
                    {
                        "scenario": scenario,
                        "mail": mail,
                        "classifier": classifier,
                        "penalty": penalty,
                        "missed": (spam & ~flagged).sum(),
                        "blocked": (~spam & flagged).sum(),
                        "capped": capped,
                        "payoff": plain[-1].utilities.per_instance(spam, flagged).sum(),
                        "messages": len(spam),
                        "words": len(plain[0].vocabulary_),
                    }
                )
    return lines


def play_all(splits, options, title, fit_prior=True):
    """Totals over (train, test) splits, by scenario, mail, classifier and penalty."""
    jobs = [
        delayed(play)(train, test, event_model, penalty, options.words, fit_prior)
        for train, test in splits
        for event_model in SCENARIOS
        for penalty in options.penalties
    ]
    done = track(Parallel(options.jobs, return_as="generator")(jobs), title, len(jobs))
    lines = pd.DataFrame([line for lines in done for line in lines])
    totals = lines.groupby(["scenario", "mail", "classifier", "penalty"], sort=False).sum()
    return totals.assign(utility=totals.payoff / totals.messages, words=totals.words / len(splits))


def splits_of(data, folds):
    return [(data.take(train), data.take(test)) for train, test in folds]
