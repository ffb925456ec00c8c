"""Small audits whose every evasion can be listed."""

from itertools import combinations, product

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

WORDS = ["ab", "cde", "fghi", "jk", "lmnop", "qrs", "tu", "vwxyz"]
PRICES = {"a": 0.1, "b": 0.2, "c": 0.7, "d": 1.5}


def mail(seed=0, rows=80, vectorizer=None, classifier=None):
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % 2
    rates = random.uniform(0.05, 0.7, (2, len(WORDS)))
    present = random.random((rows, len(WORDS))) < rates[labels]
    texts = [" ".join(np.array(WORDS)[row]) for row in present]
    model = make_pipeline(vectorizer or CountVectorizer(binary=True), classifier or BernoulliNB())
    return model.fit(texts, labels), texts, labels


def cheapest_addition(model, text, locked=()):
    """In characters, by trying every set of words on `predict`."""
    free = [word for word in WORDS if word not in locked]
    sets = [added for size in range(len(free) + 1) for added in combinations(free, size)]
    passes = model.predict([" ".join([text, *added]) for added in sets]) == 0
    return min((len("".join(s)) for s, ok in zip(sets, passes, strict=True) if ok), default=np.inf)


def table(seed=0, rows=200):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.choice(list("xyz"), (rows, 6)), columns=list("abcdef"))
    risk = (frame == "x") @ np.array([1, 1, 1, 1, 1.5, 1.5]) + random.normal(0, 0.7, rows)
    labels = np.where(risk > 2, "fraud", "honest")
    model = make_pipeline(OneHotEncoder(), LogisticRegression())
    return model.fit(frame, labels), frame, labels


def cheapest_changes(model, frame, locked=()):
    """Each row's cost at `PRICES`, by trying every row that it can become on `predict`."""
    names = [name for name in PRICES if name not in locked]
    best = np.full(len(frame), np.inf)
    for values in product("xyz", repeat=len(names)):
        edited = frame.assign(**dict(zip(names, values, strict=True)))
        cost = ((edited != frame)[list(PRICES)] @ np.array([*PRICES.values()])).round(9)
        best = np.where(model.predict(edited) == "honest", np.minimum(best, cost), best)
    return best
